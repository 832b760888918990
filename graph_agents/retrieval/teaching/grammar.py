"""Wording a chain of steps as a question, from the inside out.

First comes the entity, then a noun phrase for each step, and a question around the last. The entity
appears as `FOCUS`, and any second one as `OTHER`.
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from graph_agents.retrieval.teaching import forms
from graph_agents.retrieval.teaching.speaker import Speaker, UnsayableError
from graph_agents.retrieval.teaching.wording import Wording
from graph_agents.retrieval.words import FOCUS, OTHER


def word_chain(
    rng: random.Random,
    steps: Sequence[Wording],
    returns: Sequence[bool],
    aside: tuple[int, Wording] | None = None,
) -> str:
    """One of the many ways to ask for the end of a chain.

    Args:
        returns: For each step, whether it goes back along the relation of the step before.
        aside: A hop, and a step that leads to it from a second entity: a further condition.
    """
    # People keep to one manner: a run of roles is "the a of X's b's c", all the way.
    by_roles = not aside and rng.random() < 0.45
    text, hop = Speaker(rng, steps[0], FOCUS).say(forms.ENTITY), 0
    while hop < len(steps):
        speaker, left = Speaker(rng, steps[hop], text), len(steps) - hop
        if aside and aside[0] == hop:
            text = _with_aside(speaker, aside[1], asked=left == 1)
        elif (
            left > 1
            and not (aside and aside[0] == hop + 1)
            and (both := _two_at_once(speaker, steps[hop + 1], returns[hop + 1], asked=left == 2))
        ):
            text, hop = both, hop + 1
        else:
            text = _one_step(speaker, by_role=by_roles, asked=left == 1)
        hop += 1

    extras = Speaker(rng, Wording(), OTHER)
    words = f"{text} {extras.say(forms.ENDING)}".split()
    if rng.random() < 0.15:
        words.insert(rng.randrange(len(words) + 1), extras.say(forms.FILLER))
    return " ".join(words)


def _one_step(speaker: Speaker, *, by_role: bool, asked: bool) -> str:
    rng, real = speaker.rng, speaker.step.asks
    if by_role and speaker.step.roles and (not asked or rng.random() < 0.7):
        request = speaker.say(forms.REQUEST) if asked and rng.random() < 0.75 else ""
        return f"{request} {speaker.say(forms.ROLE_PHRASE)}".strip()
    if asked and real and rng.random() < min(0.1 + 0.1 * len(real), 0.8):
        return rng.choice(real).replace("{}", speaker.x)
    return speaker.say(forms.QUESTION if asked else forms.PHRASE)


def _two_at_once(speaker: Speaker, after: Wording, returns: bool, *, asked: bool) -> str | None:
    """Now and then, two steps with words for only one."""
    rng, step = speaker.rng, speaker.step
    if returns:
        table = forms.SHARED_QUESTION if asked else forms.SHARED_PHRASE
        return Speaker(rng, after, speaker.x, speaker).say(table) if rng.random() < 0.45 else None

    nouns = after.roles + after.targets * after.by_type
    if asked and nouns and after.has_it and rng.random() < 0.3:
        # The last step is only the noun asked for: "in which country was X born".
        verbal = Wording(undergoes=step.undergoes, has_it=step.has_it, targets=nouns, pronouns=())
        with suppress(UnsayableError):
            return replace(speaker, step=verbal).say(forms.VERB_QUESTION)

    apart = after.targets and after.targets not in (step.sources, step.targets)
    if step.by_type and after.by_type and apart and rng.random() < 0.15:
        # The middle is left to the types: "the flights that X booked", through bookings.
        said = rng.choice([step, after])
        merged = replace(said, roles=[], held=[], asks=[], targets=after.targets, pronouns=())
        return _one_step(replace(speaker, step=merged), by_role=False, asked=asked)
    return None


def _with_aside(speaker: Speaker, aside: Wording, *, asked: bool) -> str:
    rng = speaker.rng
    table = forms.COMPARED if rng.random() < 0.2 else forms.ENTITY
    second = Speaker(rng, aside, Speaker(rng, aside, OTHER).say(table))
    one, two = rng.sample([speaker, second], 2)
    if aside is speaker.step and rng.random() < 0.7:
        both = replace(one, x=f"{rng.choice(['both', ''])} {one.x} and {two.x}")
        ending = rng.choice(["", "", "", "together", "in common"]) * asked
        return f"{_one_step(both, by_role=False, asked=asked)} {ending}"
    return replace(one, other=two).say(forms.BOTH_QUESTION if asked else forms.BOTH_PHRASE)
