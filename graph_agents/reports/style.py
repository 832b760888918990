"""The colours and the text that diagrams and charts share."""

import re
from typing import NamedTuple

FONT = "Arial"
INK = "#1f2933"

# Control characters, which SVG cannot hold, and the marks that reorder text.
_UNDRAWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Tone(NamedTuple):
    line: str
    fill: str
    text: str = INK


BLUE = Tone("#2563eb", "#dbeafe")
GREEN = Tone("#15803d", "#dcfce7")
AMBER = Tone("#b45309", "#fef3c7")
RED = Tone("#b91c1c", "#fee2e2")
PLAIN = Tone("#475569", "#ffffff")
FAINT = Tone("#b6bfcc", "#f8fafc", "#64748b")


def one_line(text: str, length: int) -> str:
    """A user's text, fit to draw."""
    text = " ".join(_UNDRAWABLE.sub(" ", text).split())
    return text if len(text) <= length else f"{text[: length - 1]}…"
