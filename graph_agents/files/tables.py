"""The one reader of users' tables."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.formats import ROW, read_sheet
from graph_agents.files.header import Names, Wanted
from graph_agents.files.margins import without_margins
from graph_agents.files.saving import PathLike
from graph_agents.files.values import as_lists, with_numbers

__all__ = ["ROW", "read_table"]


def read_table(
    path: PathLike,
    required: Names,
    optional: Names = {},  # noqa: B006 (never changed)
    *,
    numbers: Collection[str] = (),
    lists: Collection[str] = (),
    keep_rest: bool = False,
    headerless: bool = False,
    row_numbers: bool = False,
) -> pl.DataFrame:
    """Read CSV, TSV, JSON Lines, a JSON array, Parquet or xlsx, gzipped or not.

    Args:
        required: The columns to return, each with its other usual names. Case, spaces and
            punctuation in a name do not matter. Their cells may still be empty.
        optional: More columns; one that the file lacks is all null.
        numbers: Columns to return as Float64. All others are text, and an empty cell is null.
        lists: Columns to return as lists of text.
        keep_rest: Return the file's other columns too, as text under their own names.
        headerless: Accept a file with no header and exactly the required columns, in order.
        row_numbers: Add the column `ROW`, for messages such as "{path}, row {row}: ...". It is
            the row a spreadsheet shows, or in JSON and Parquet the record's number from 1.
    """
    wanted = Wanted(Path(path).expanduser(), required, optional, headerless)
    sheet = read_sheet(wanted)
    found = wanted.positions(sheet.header)
    if not found.keys() >= required.keys():
        raise wanted.missing(sheet.header)
    asked = [*required, *optional]
    rest = {
        name: place
        for place, name in enumerate(sheet.header)
        if keep_rest and name and name not in (*asked, ROW) and place not in found.values()
    }
    found |= rest
    for place in found.values():
        if sheet.header.count(sheet.header[place]) > 1:
            raise InputError(f"{path} has two columns named {sheet.header[place]!r}: rename one.")

    columns = {
        name: pl.nth(found[name]) if name in found else pl.lit(None, pl.String)
        for name in [*asked, *rest]
    }
    key = found[next(iter(required))]
    rows = sheet.cells if sheet.typed else without_margins(sheet.cells, key, wanted.path)
    frame = rows.select(*(cells.alias(name) for name, cells in columns.items()), ROW)
    if numbers:
        frame = with_numbers(frame, list(numbers), wanted.path, sheet.separator)
    frame = frame.with_columns(as_lists(frame[name], split=not sheet.typed) for name in lists)
    return frame if row_numbers else frame.drop(ROW)
