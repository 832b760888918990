"""Verbalising a result as short sentences, inside a token budget."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from graph_agents.llm.text import estimate_tokens
from graph_agents.retrieval.results import Answer, Hop, SearchResult
from graph_agents.retrieval.schema import name_parts

_NAMES_SHARE = 0.3
_ALTERNATIVES_SHARE = 0.3
_SOURCES_SHARE = 0.35
_ENDS_PER_LINE = 8


def verbalise(result: SearchResult, budget: int) -> str:
    """The count and names of the answers, notes, then numbered paths for a reader to cite."""
    notes = [f"Note: {note}" for note in result.notes]
    lines = within([*_heading(result, budget), *notes], budget)
    left = budget - _tokens(lines)

    share = _SOURCES_SHARE * left / max(len(result.sources), 1)
    sources = [_cut(f"Source: {' '.join(text.split())}", share) for text in result.sources]
    others = within(
        path_lines(result.alternatives, {}, first_only=True), _ALTERNATIVES_SHARE * left
    )
    left -= _tokens([*sources, *others]) + 20  # for two short headings
    wanted = path_lines(result.answers, result.facts)
    shown = within((f"[{i}] {line}" for i, line in enumerate(wanted, 1)), left - 4 * len(others))
    lines += shown
    if shown and next(wanted, None) is not None:
        lines.append("More paths exist than fit here.")
    if others:
        lines.append("If the question means something else:")
        lines += [f"[{i}] {line}" for i, line in enumerate(others, len(shown) + 1)]
    return "\n".join(within(lines + sources, budget))


def path_lines(
    answers: Sequence[Answer], facts: Mapping[str, Mapping[str, str]], *, first_only: bool = False
) -> Iterator[str]:
    """A line for each group of paths that differ only in their last node.

    Every answer's first path comes before any answer's second.
    """
    groups: dict[tuple[str, ...], tuple[list[Hop], list[Hop]]] = {}
    most = 1 if first_only else max((len(answer.paths) for answer in answers), default=0)
    for path in (a.paths[i] for i in range(most) for a in answers if i < len(a.paths)):
        *prefix, last = path
        key = (*map(repr, prefix), _start(last), last.relation, str(last.forward))
        while key in groups and len(groups[key][1]) == _ENDS_PER_LINE:
            key = (*key, "")
        groups.setdefault(key, (prefix, []))[1].append(last)
    told: set[str] = set()
    for prefix, lasts in groups.values():
        sentences = [_sentence([hop]) for hop in prefix] + [_sentence(lasts)]
        for name in (end for hop in prefix + lasts for end in (hop.head, hop.tail)):
            if name in facts and name not in told:
                told.add(name)
                sentences.append(f"{name}: {_pairs(facts[name])}.")
        yield " ".join(" ".join(sentences).split())


def _heading(result: SearchResult, budget: int) -> list[str]:
    if not result.answers:
        return ["The graph holds no answer."]
    names = within((" ".join(a.name.split()) for a in result.answers), _NAMES_SHARE * budget)
    more = ["..."] * (len(names) < result.total)
    noun = ("candidate" if result.status == "partial" else "answer") + "s" * (result.total != 1)
    return [f"{'At least ' * result.truncated}{result.total} {noun}: {'; '.join(names + more)}"]


def _sentence(hops: Sequence[Hop]) -> str:
    """Hops that share their start, in the edges' own direction."""
    ends = "; ".join(
        (hop.tail if hop.forward else hop.head)
        + f" ({_pairs(hop.properties)})" * bool(hop.properties)
        for hop in hops
    )
    start, relation = _start(hops[0]), relation_words(hops[0].relation)
    return f"{start} {relation} {ends}." if hops[0].forward else f"{ends} {relation} {start}."


def _start(hop: Hop) -> str:
    return hop.head if hop.forward else hop.tail


def _pairs(values: Mapping[str, str]) -> str:
    return ", ".join(
        f"{'inverse ' * k.startswith('~')}{relation_words(k)} {v}" for k, v in values.items()
    )


@lru_cache(maxsize=4096)
def relation_words(name: str) -> str:
    last, before, _ = name_parts(name)
    return last if before == last else f"{before} {last}"


def within(lines: Iterable[str], budget: float) -> list[str]:
    kept = []
    for line in lines:
        budget -= _tokens([line])
        if budget < 0:
            break
        kept.append(line)
    return kept


def _cut(text: str, budget: float) -> str:
    while text and _tokens([text]) > budget:
        text = text[: int(0.9 * len(text) * budget / _tokens([text]))]
    return text


def _tokens(lines: Sequence[str]) -> int:
    return sum(estimate_tokens(line) + 1 for line in lines)
