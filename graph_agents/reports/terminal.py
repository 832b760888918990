"""A search result as a tree in the terminal."""

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from graph_agents.reports.printable import printable
from graph_agents.retrieval.results import Hop, SearchResult


def print_result(result: SearchResult, reply: str | None = None) -> None:
    """Paths share their common start, and each answer is marked with its score."""
    root = Tree(_text(result.question, "bold"))
    branches: dict[tuple[str, ...], Tree] = {}
    for answer in result.answers:
        for path in answer.paths:
            place: tuple[str, ...] = (path[0].head if path[0].forward else path[0].tail,)
            if place not in branches:
                branches[place] = root.add(_text(place[0], "cyan"))
            for depth, hop in enumerate(path, start=1):
                parent, place = branches[place], (*place, repr(hop))
                if depth == len(path):
                    parent.add(_step(hop, "bold green") + Text(f"  {answer.score:.2f}", "dim"))
                elif place not in branches:
                    branches[place] = parent.add(_step(hop, ""))
    console = Console()
    console.print(root)
    console.print(_text(result.context.partition("\n")[0], "bold"))
    for note in result.notes:
        console.print(_text(note, "yellow"))
    for line in (reply or "").splitlines():
        console.print(_text(line))


def _step(hop: Hop, style: str) -> Text:
    values = ", ".join(f"{name}: {value}" for name, value in hop.properties.items())
    relation = f"{hop.relation} ({values})" if values else hop.relation
    arrow = f"{relation} → " if hop.forward else f"← {relation} "
    return _text(arrow, "dim") + _text(hop.tail if hop.forward else hop.head, style)


def _text(text: str, style: str = "") -> Text:
    """A graph's text is never markup, and never an escape sequence."""
    return Text.assemble((printable(text), style))
