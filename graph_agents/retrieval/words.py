"""Splitting text into words, in a form that ignores case, accents and punctuation."""

import re
import unicodedata
from typing import NamedTuple

# Scripts written without spaces give a word per character, so a name can start anywhere in them.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTERS = rf"(?:[^\W_{_UNSPACED}][\u0300-\u036f\u0900-\u0dff]*)+"
_WORD = re.compile(rf"[{_UNSPACED}]|(?<=[\w.)!])['’]s\b|{_LETTERS}(?:[+#]+(?!\w))?|&", re.I)
_ACCENTS = re.compile("[\u0300-\u036f]")
_LOOK_ALIKES = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "’": "'"}
)

# In a masked question, these stand for the mention being followed and for any other mention.
FOCUS, OTHER = "<focus>", "<other>"


class Word(NamedTuple):
    text: str
    start: int
    end: int


def split(text: str) -> list[Word]:
    """The folded words of a text, each with its place. `C++` and `C#` stay apart from `C`."""
    return [Word(_fold(match[0]), *match.span()) for match in _WORD.finditer(text)]


def folded(text: str) -> list[str]:
    return [_fold(word) for word in _WORD.findall(text)]


def name_key(words: list[str]) -> str:
    """What two spellings of a name share: "AC/DC", "ac dc" and "ACDC" have one key."""
    return "".join(words).replace("'", "")


def plain_name(name: str) -> str:
    """The key of a whole name, or the name itself if it has no letters."""
    return name_key(folded(name)) or name


def _fold(word: str) -> str:
    if word.isascii():
        return "and" if word == "&" else word.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold())).translate(_LOOK_ALIKES)
