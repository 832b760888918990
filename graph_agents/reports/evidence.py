"""The evidence subgraph: the paths from a question's entities to its answers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from graph_agents.reports.diagram import Diagram
from graph_agents.reports.page import MAX_SECTIONS, Page, render
from graph_agents.reports.style import AMBER, BLUE, FAINT, GREEN, PLAIN, Tone
from graph_agents.retrieval.results import SearchResult

MAX_ANSWERS = 12
MAX_PATHS = 4  # of one answer
MAX_ALTERNATIVES = 3

Result = SearchResult | Mapping[str, Any]


def draw_evidence(results: Result | Sequence[Result]) -> Page:
    """Search results, or their `to_dict()`, with the paths to the answers lit."""
    listed = results if isinstance(results, Sequence) else [results]
    shown = [r.to_dict() if isinstance(r, SearchResult) else r for r in listed[:MAX_SECTIONS]]
    return render(
        "evidence.html",
        shown[0]["question"] if len(shown) == 1 else "Answers",
        sections=[(result, _subgraph(result)) for result in shown],
        total=len(listed),
        drawn=MAX_ANSWERS,
    )


def _subgraph(result: Mapping[str, Any]) -> Markup | None:
    if not (result["entities"] or result["answers"]):
        return None
    diagram = Diagram()
    for entity in result["entities"]:
        namesakes = {e["key"] for e in result["entities"] if e["name"] == entity["name"]}
        note = f"{len(namesakes)} nodes have this name" * (len(namesakes) > 1)
        diagram.box((entity["name"],), entity["name"], ", ".join(entity["labels"]), note, tone=BLUE)
    lit = AMBER if result["status"] == "partial" else GREEN
    ends: dict[Hashable, Hashable] = {}
    for answer in result["answers"][:MAX_ANSWERS]:
        for path in answer["paths"][:MAX_PATHS]:
            _add_path(diagram, path, answer, lit, ends)
    for answer in result["alternatives"][:MAX_ALTERNATIVES]:
        for path in answer["paths"][:1]:
            _add_path(diagram, path, answer, FAINT, ends)
    return diagram.svg()


def _add_path(
    diagram: Diagram,
    path: Sequence[Mapping[str, Any]],
    answer: Mapping[str, Any],
    tone: Tone,
    ends: dict[Hashable, Hashable],
) -> None:
    """A hop has names and no keys, so boxes on the way are shared only by paths that start alike.

    Merging them by name would join two nodes with one name, and draw a path that does not exist.
    `ends` gives the answer's box for each whole path, so that a longer path can go on from it.
    """
    start = path[0]["head" if path[0]["forward"] else "tail"]
    place: tuple[Hashable, ...] = (start,)
    box: Hashable = place
    diagram.box(box, start, tone=BLUE)
    for depth, hop in enumerate(path, start=1):
        name = hop["tail" if hop["forward"] else "head"]
        before, place = box, (*place, hop["relation"], hop["forward"], name)
        if tone == FAINT or depth < len(path):
            box = ends.get(place, place)
            diagram.box(box, name, tone=FAINT if tone == FAINT else PLAIN)
        else:
            ends[place] = box = (None, answer["key"])
            details = ", ".join(answer["labels"]), f"score {answer['score']:.2f}"
            diagram.box(box, name, *details, tone=tone)
        values = ", ".join(f"{key}: {value}" for key, value in hop["properties"].items())
        points = "forward" if hop["forward"] else "back"
        diagram.arrow(before, box, hop["relation"], values, tone=tone, points=points)
