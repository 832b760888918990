"""Charts, drawn by Matplotlib without pyplot, so that the user's own figures are left alone."""

import io
import warnings
from collections.abc import Callable

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graph_agents.reports.page import inline_svg
from graph_agents.reports.style import FAINT, INK


def chart(draw: Callable[[Axes], None], width: float, height: float) -> Markup:
    """What `draw` puts on a pair of axes of that size in inches."""
    svg = io.StringIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "svg.fonttype": "none",  # text stays text, and the browser supplies the glyphs
                "text.parse_math": False,  # a $ in a name is a dollar sign
                "text.color": INK,
                "font.size": 9,
                "axes.edgecolor": FAINT.line,
                "axes.spines.top": False,
                "axes.spines.right": False,
            }
        )
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return inline_svg(svg.getvalue())
