"""Which row of a table is its header, and which column is which."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from graph_agents.errors import InputError

logger = logging.getLogger(__name__)

SEARCHED_ROWS = 30  # a title and notes may stand above the header

Names = Mapping[str, Sequence[str]]
Row = Sequence[str | None]


@dataclass(frozen=True)
class Wanted:
    """The columns a caller asked for, each with its other usual names."""

    path: Path
    required: Names
    optional: Names
    headerless: bool

    def positions(self, header: Row) -> dict[str, int]:
        """Where each wanted column is. A column's own name wins over another's alias."""
        cells = [_plain(cell) for cell in header]
        columns = {**self.required, **self.optional}
        candidates = [(column, column) for column in columns]
        candidates += [(column, alias) for column in columns for alias in columns[column]]
        found: dict[str, int] = {}
        for column, name in candidates:
            # `Name` and `name` may both be columns, and then the exact spelling decides.
            spellings, name = (list(header), name) if name in header else (cells, _plain(name))
            if name and name in spellings and spellings.index(name) not in found.values():
                found.setdefault(column, spellings.index(name))
        return found

    def matches(self, row: Row) -> int:
        """How many required columns this row names."""
        return len(self.required.keys() & self.positions(row))

    def find_header(self, rows: Sequence[Row]) -> int | None:
        """The header's place among a table's first rows, or None if it may and does lack one."""
        filled = [place for place, row in enumerate(rows) if width(row)]
        if not filled:
            raise InputError(f"{self.path} is empty.")
        best = max(filled, key=lambda place: self.matches(rows[place]))
        if self.matches(rows[best]) == len(self.required):
            return best
        # One match may be chance: `type` is a column's name, and also a relation's.
        named = self.matches(rows[filled[0]]) > 1
        if self.headerless and not named and max(map(width, rows)) == len(self.required):
            logger.info("%s has no header: reading it as %s.", self.path, ", ".join(self.required))
            return None
        raise self.missing(rows[best] if self.matches(rows[best]) else max(rows, key=width))

    def missing(self, header: Row) -> InputError:
        """The error for a header that lacks a required column."""
        column = next(name for name in self.required if name not in self.positions(header))
        others = [name for name in self.required[column] if name != column]
        aliases = f" (or {', '.join(others)})" if others else ""
        found = ", ".join(repr(cell[:30]) for cell in header[:12] if cell)
        return InputError(f"{self.path} has no column {column!r}{aliases}. It has: {found}.")


def width(row: Row) -> int:
    """The number of cells up to the last filled one."""
    return max((place + 1 for place, cell in enumerate(row) if cell and cell.strip()), default=0)


def _plain(name: str | None) -> str:
    return "".join(filter(str.isalnum, (name or "")[:200].casefold()))
