"""Boxes and arrows, laid out by Graphviz. All text reaches it through `_label`."""

import html
import textwrap
from collections.abc import Hashable

import pygraphviz
from markupsafe import Markup

from graph_agents.reports.page import inline_svg
from graph_agents.reports.style import FAINT, FONT, PLAIN, Tone, one_line


class Diagram:
    """Boxes have any hashable key. Of two boxes or arrows that are the same, the first stands."""

    def __init__(self, *, downwards: bool = False, columns: int = 22) -> None:
        self._graph = pygraphviz.AGraph(
            directed=True,
            strict=False,
            rankdir="TB" if downwards else "LR",
            bgcolor="transparent",
            nodesep=0.22,
            ranksep=0.3 if downwards else 0.55,
        )
        self._graph.node_attr.update(
            shape="box", style="rounded,filled", margin="0.12,0.06", fontname=FONT, fontsize=12
        )
        self._graph.edge_attr.update(fontname=FONT, fontsize=10, arrowsize=0.7)
        self._columns = columns
        self._boxes: dict[Hashable, str] = {}

    def box(self, key: Hashable, title: str, *details: str, tone: Tone = PLAIN) -> None:
        if key not in self._boxes:
            self._boxes[key] = name = f"n{len(self._boxes)}"
            label = self._label(title, *details)
            self._graph.add_node(
                name, label=label, color=tone.line, fillcolor=tone.fill, fontcolor=tone.text
            )

    def arrow(
        self,
        start: Hashable,
        end: Hashable,
        *text: str,
        tone: Tone = PLAIN,
        points: str = "forward",
        style: str = "solid",
    ) -> None:
        """`start` is laid out before `end`. The arrow `points` forward, back or "none"."""
        ends, label = (self._boxes[start], self._boxes[end]), self._label(*text) if text else ""
        key = str(hash((label, points)))
        if not self._graph.has_edge(*ends, key):
            look = {"color": tone.line, "fontcolor": tone.text, "style": style, "dir": points}
            self._graph.add_edge(*ends, key, label=label, penwidth=1 + (tone != FAINT) / 2, **look)

    def svg(self) -> Markup:
        return inline_svg(self._graph.draw(format="svg", prog="dot").decode())

    def _label(self, title: str, *details: str) -> str:
        """A table with a row for each line, since Graphviz sets plain lines too close together."""
        small = f'<font point-size="9.5" color="{PLAIN.line}">{{}}</font>'
        lines = _lines(title, self._columns, 3) or [" "]
        wider = int(1.3 * self._columns)
        lines += [small.format(line) for text in details for line in _lines(text, wider, 2)]
        rows = "".join(f"<tr><td>{line}</td></tr>" for line in lines)
        return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _lines(text: str, columns: int, most: int) -> list[str]:
    text = one_line(text, 2 * columns * most)
    lines = textwrap.wrap(text, columns, max_lines=most, placeholder="…")
    # Graphviz reads \N and the like as variables, even inside HTML.
    return [html.escape(line).replace("\\", "\\\\") for line in lines]
