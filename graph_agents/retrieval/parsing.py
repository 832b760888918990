"""From questions to what the scorer reads: mentions, conditions, and a reading per mention."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graph_agents.errors import InputError
from graph_agents.retrieval.conditions import Condition, bounds, find_conditions, set_aside
from graph_agents.retrieval.expansion import Reading
from graph_agents.retrieval.linking import Linker, Mention
from graph_agents.retrieval.names import NameIndex
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.scorer import Scorer
from graph_agents.retrieval.stray_values import with_stray_values
from graph_agents.retrieval.words import FOCUS, OTHER, Word, split
from graph_agents.stores.protocol import GraphView

MAX_QUESTION_CHARACTERS = 2_000
MAX_QUESTION_WORDS = 200
MAX_MENTIONS = 4
_QUOTED = 6.0  # added to the log-odds that a word is part of a name
_QUOTATION = re.compile(r"""(?<!\w)['"“‘`]\S.{0,200}?['"”’`](?!\w)""")


@dataclass
class Question:
    """`mentions` are followed; `unknown` are not in the graph; `ignored` are neither."""

    text: str
    words: list[Word]
    mentions: list[Mention] = field(default_factory=list)
    unknown: list[Mention] = field(default_factory=list)
    ignored: list[Mention] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)

    def masked(self, focus: Mention) -> list[str]:
        """The words with one mention as `FOCUS`, and other names and bounds as `OTHER`."""
        others = [m for m in self.mentions + self.unknown + self.ignored if m is not focus]
        marks = dict.fromkeys(bounds(self.conditions, self.words), OTHER)
        marks |= {i: OTHER for mention in others for i in range(mention.start, mention.end)}
        marks |= dict.fromkeys(range(focus.start, focus.end), FOCUS)
        dropped = set_aside(self.conditions, self.words)
        words = [
            marks.get(i, word.text)
            for i, word in enumerate(self.words)
            if (marks[i] != marks.get(i - 1) if i in marks else i not in dropped)
        ]
        return words if FOCUS in words else [*words, FOCUS]


def check_question(text: str) -> list[Word]:
    """The question's words, if it is within the limits."""
    if not isinstance(text, str):
        raise InputError(f"A question is text, not {type(text).__name__}.")
    words = split(text[: MAX_QUESTION_CHARACTERS + 1])
    if len(text) > MAX_QUESTION_CHARACTERS or len(words) > MAX_QUESTION_WORDS:
        raise InputError(
            f"A question may have {MAX_QUESTION_CHARACTERS:,} characters and {MAX_QUESTION_WORDS} "
            "words: ask a shorter one."
        )
    return words


def parse(
    view: GraphView,
    index: NameIndex,
    scorer: Scorer,
    schema: Schema,
    texts: Sequence[str],
    entities: Sequence[str] = (),
) -> list[Question]:
    """Link and read questions. Each network runs once for all of them."""
    questions = [Question(text, check_question(text)) for text in texts]
    if worded := [question for question in questions if question.words]:
        spans = [index.spans([word.text for word in q.words]) for q in worded]
        written = [[q.text[word.start : word.end] for word in q.words] for q in worded]
        shown = [
            _for_tagging(q, s, scorer.space.common) for q, s in zip(worded, spans, strict=True)
        ]
        odds = scorer.name_odds(schema, shown, written)
        odds = [row + _QUOTED * _in_quotes(q) for q, row in zip(worded, odds, strict=True)]
        for question, matched, tagged in zip(worded, spans, odds, strict=True):
            linker = Linker(
                view, index, scorer.space, question.text, question.words, matched, tagged
            )
            if entities:
                mentions = linker.link_given(entities)
            else:
                mentions = with_stray_values(linker, schema, linker.link())
            _sort_out(question, mentions, schema)
    readings = iter(scorer.read(schema, [q.masked(m) for q in questions for m in q.mentions]))
    for question in questions:
        question.readings = [next(readings) for _ in question.mentions]
    return questions


def _in_quotes(question: Question) -> np.ndarray:
    quoted = [match.span() for match in _QUOTATION.finditer(question.text)]
    return np.array([any(a < word.start < b for a, b in quoted) for word in question.words])


def _for_tagging(
    question: Question, spans: Iterable[tuple[int, int]], common: Collection[str]
) -> list[str]:
    """Blank the rare words of plain names. Embedding them would take longer than all the rest."""
    words = question.words
    named = {
        i
        for start, end in spans
        for i in range(start, end)
        if end - start > 1 or not question.text[words[i].start].islower()
    }
    return [OTHER if i in named and w.text not in common else w.text for i, w in enumerate(words)]


def _sort_out(question: Question, mentions: list[Mention], schema: Schema) -> None:
    """Decide which mentions to follow."""
    named = {i for m in mentions if m.seeds or m.end - m.start > 1 for i in range(m.start, m.end)}
    question.conditions = find_conditions(question.text, question.words, named, schema.phrases)
    compared = bounds(question.conditions, question.words)
    negated_from = min((c.start for c in question.conditions if c.kind == "negation"), default=None)
    for mention in mentions:
        last = question.mentions[-1] if question.mentions else None
        if mention.end > mention.start and compared >= set(range(mention.start, mention.end)):
            continue
        if not mention.seeds:
            question.unknown.append(mention)
        elif last and [word.text for word in question.words[last.end : mention.start]] == ["or"]:
            question.mentions[-1] = _either(last, mention)
        elif len(question.mentions) == MAX_MENTIONS or (
            last and negated_from is not None and last.start < negated_from < mention.start
        ):
            question.ignored.append(mention)
        else:
            question.mentions.append(mention)


def _either(first: Mention, second: Mention) -> Mention:
    nodes = np.union1d(first.seeds[0].nodes, second.seeds[0].nodes)
    return replace(
        first,
        end=second.end,
        text=f"{first.text} or {second.text}",
        seeds=[first.seeds[0]._replace(nodes=nodes)],
        guessed=first.guessed or second.guessed,
    )
