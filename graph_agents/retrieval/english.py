"""Just enough English inflection for relation names and practice questions.

A wrong form still embeds near the right one.
"""

import re
from typing import NamedTuple

_IRREGULAR = """
    beat/beat/beaten begin/began/begun bind/bound/bound bring/brought/brought build/built/built
    buy/bought/bought come/came/come cost/cost/cost deal/dealt/dealt draw/drew/drawn
    drive/drove/driven eat/ate/eaten feed/fed/fed fight/fought/fought fly/flew/flown get/got/got
    give/gave/given go/went/gone grow/grew/grown hang/hung/hung hear/heard/heard hit/hit/hit
    hold/held/held keep/kept/kept know/knew/known lead/led/led leave/left/left lie/lay/lain
    lose/lost/lost make/made/made meet/met/met oversee/oversaw/overseen pay/paid/paid put/put/put
    read/read/read run/ran/run see/saw/seen sell/sold/sold send/sent/sent set/set/set
    show/showed/shown sing/sang/sung sit/sat/sat slay/slew/slain speak/spoke/spoken
    stand/stood/stood take/took/taken teach/taught/taught win/won/won write/wrote/written
"""
IRREGULAR = {base: rest for base, *rest in (entry.split("/") for entry in _IRREGULAR.split())}
PREPOSITIONS = frozenset(
    "about against as at by for from in into of on over through to under with within".split()
)
AUXILIARIES = frozenset("a an are had has have is the was were".split())
PRONOUNS = frozenset("he she it they him her them his its their there those these".split())
_ASKING = frozenset(
    "and any did do does how no not or that what when where which who whose".split()
)
_MUTUAL = frozenset(
    """adjacent adjoin ally associate associated between border brother colleague competitor
    connect connected connection contact cousin enemy friend know link linked married meet near
    neighbor neighbour partner peer related relative rival same sibling similar sister spouse
    synonym teammate twin with""".split()
)
_VOWELS = "aeiou"


class Verb(NamedTuple):
    """The forms of a verb with its particles: "work for", "works for", ..."""

    base: str
    present: str
    past: str
    participle: str
    gerund: str

    @property
    def bare(self) -> "Verb":
        return Verb(*(form.split()[0] for form in self))


def conjugate(phrase: str) -> Verb:
    verb, _, rest = phrase.partition(" ")
    stem = verb.removesuffix("e") if len(verb) > 2 and not verb.endswith("ee") else verb
    vowels = [letter in _VOWELS for letter in verb]
    if sum(vowels) == 1 and vowels[-3:] == [False, True, False] and verb[-1] not in "wxy":
        stem += verb[-1]
    regular = f"{verb[:-1]}ied" if _ends_in_consonant_y(verb) else f"{stem}ed"
    past, participle = IRREGULAR.get(verb, (regular, regular))
    forms = (verb, _add_s(verb), past, participle, f"{stem}ing")
    return Verb(*(f"{form} {rest}".strip() for form in forms))


def bases(word: str) -> list[str]:
    """The plain verbs that `word` could be a form of."""
    irregular = [base for base, forms in IRREGULAR.items() if word in forms]
    # Without a dictionary "directe" is as good a base as "direct"; most that end in e show it.
    silent_e = re.search(r"([^aeiou][aeiou][^aeiouwxy]|[cgvuz]|[^aeioul]l|[^s]s)ed$", word)
    stems = [word[:-1], word[:-2]] if silent_e or word.endswith("s") else [word[:-2], word[:-1]]
    guesses = [f"{word[:-3]}y", *([word[:-3]] if word[-3:-2] not in "lsf" else []), *stems]
    return irregular or [g for g in guesses if len(g) > 2 and word in conjugate(g)[1:4]]


def doer(word: str) -> str | None:
    """Who does what a verb form says: "written" gives "writer"."""
    verbs = bases(word)
    if not verbs:
        return None
    stem = conjugate(verbs[0]).gerund.removesuffix("ing")
    if _ends_in_consonant_y(stem):
        return f"{stem[:-1]}ier"
    return stem + ("or" if re.search("(ct|[^r]it|[^e]at)$", stem) else "er")


def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    if head.endswith("s") and not head.endswith(("ss", "us")):
        return noun
    return {"person": "people", "child": "children"}.get(head, _add_s(head)) + of + rest


def singular(noun: str) -> str:
    if noun.endswith("ies"):
        return f"{noun[:-3]}y"
    if noun.endswith("s") and not noun.endswith(("ss", "us", "is")):
        return noun[:-1]
    return {"people": "person", "children": "child"}.get(noun, noun)


def is_function_word(word: str) -> bool:
    return any(word in words for words in (PREPOSITIONS, AUXILIARIES, PRONOUNS, _ASKING))


def is_mutual(phrase: str) -> bool:
    """Whether a relation of this name holds both ways, however its edges are stored."""
    return any(_MUTUAL & {word, singular(word)} for word in phrase.split())


def _add_s(word: str) -> str:
    if _ends_in_consonant_y(word):
        return f"{word[:-1]}ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh", "go")) else "s")


def _ends_in_consonant_y(word: str) -> bool:
    return len(word) > 1 and word[-1] == "y" and word[-2] not in _VOWELS
