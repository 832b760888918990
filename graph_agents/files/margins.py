"""Rows of a sheet that are not data: units under the header, and a total at the end."""

import logging
import math
import re
from pathlib import Path

import polars as pl

from graph_agents.files.formats import ROW
from graph_agents.files.values import readings

logger = logging.getLogger(__name__)

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_LONGEST_UNIT = 20


def without_margins(cells: pl.DataFrame, key: int, path: Path) -> pl.DataFrame:
    """`key` is the place of a column that every row of data fills."""
    if cells.height > 1 and list(_filled(cells, -1).values()) == ["```"]:  # pasted from a chat
        cells = cells.head(-1)
    if cells.height > 1 and cells[0, key] is None and _starts_with_units(cells):
        logger.warning("%s, row %s holds units, and is skipped.", path, cells[ROW][0])
        cells = cells.slice(1)
    if cells.height > 1 and _ends_with_total(cells, path):
        logger.warning("%s, row %s is a total, and is skipped.", path, cells[ROW][-1])
        cells = cells.head(-1)
    return cells


def _starts_with_units(cells: pl.DataFrame) -> bool:
    """Each of its cells is a short word over a column of numbers."""
    return all(
        len(unit) <= _LONGEST_UNIT
        and not readings(cells[column].head(1))
        and readings(cells[column].slice(1))
        for column, unit in _filled(cells, 0).items()
    )


def _ends_with_total(cells: pl.DataFrame, path: Path) -> bool:
    """The word is not enough, since Total is also a company: a figure must add up."""
    (_, title), *figures = _filled(cells, -1).items() or [("", "")]
    if not _TOTAL.fullmatch(title) or not all(readings(cells[c].tail(1)) for c, _ in figures):
        return False
    for column, figure in figures:
        if figure == str(cells.height - 1) or any(map(_adds_up, readings(cells[column]))):
            return True
    row = cells[ROW][-1]
    logger.warning("%s, row %s says %r and sums no column: it is read as data.", path, row, title)
    return False


def _adds_up(numbers: pl.Series) -> bool:
    # A sheet sums exact values, and exports rounded ones.
    return math.isclose(numbers[-1] or 0, numbers.head(-1).sum(), rel_tol=0.01)


def _filled(cells: pl.DataFrame, place: int) -> dict[str, str]:
    row = cells.drop(ROW).row(place, named=True)
    return {column: cell for column, cell in row.items() if cell is not None}
