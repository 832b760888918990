"""A file of any supported format, as a header and rows of text."""

import io
import json
import re
import zipfile
from dataclasses import dataclass

import fastexcel
import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.contents import read_contents
from graph_agents.files.delimited import read_delimited
from graph_agents.files.header import SEARCHED_ROWS, Row, Wanted, width
from graph_agents.files.json_records import read_json
from graph_agents.files.workbook import read_workbook

ROW = "_row"
MAX_PARQUET_CELLS = 500_000_000  # Parquet can pack a run of equal cells into a few bytes


@dataclass(frozen=True)
class Sheet:
    """`cells` has a text column for each name in `header`, in that order, and then `ROW`."""

    header: Row
    cells: pl.DataFrame
    typed: bool = False  # JSON and Parquet have real lists, so `|` is an ordinary character
    separator: str | None = None


def read_sheet(wanted: Wanted) -> Sheet:
    """Tell the format from the first bytes, and read the file."""
    path = wanted.path
    data = read_contents(path)
    try:
        if data.startswith(b"PAR1"):
            return _parquet(data, wanted)
        if data.startswith(b"PK\x03\x04"):
            return _workbook(data, wanted)
        named_json = {".json", ".jsonl", ".ndjson"} & set(path.suffixes)
        if named_json or re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*(\{|\]\s*$)|\{\s*["}])', data):
            return _records(read_json(data.removeprefix(b"\xef\xbb\xbf"), path))
        cells, first, separator = read_delimited(data, wanted)
        return _below_header(cells, first, wanted, separator)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0][:200]
        raise InputError(f"{path} is damaged or cut short: {reason!r}.") from error


def _parquet(data: bytes, wanted: Wanted) -> Sheet:
    scan = pl.scan_parquet(io.BytesIO(data))
    if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) > MAX_PARQUET_CELLS:
        raise InputError(f"{wanted.path} has more than the limit of {MAX_PARQUET_CELLS:,} cells.")
    return _records(pl.DataFrame([_as_text(column) for column in scan.collect()]))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        values = [None if v is None else json.dumps(v, default=str) for v in column.to_list()]
        return pl.Series(column.name, values, pl.String)
    if column.dtype.is_float():  # pandas turns whole numbers into floats when one is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String, strict=False)


def _records(frame: pl.DataFrame) -> Sheet:
    columns = [pl.nth(place).replace("", None).alias(str(place)) for place in range(frame.width)]
    return Sheet(frame.columns, _numbered(frame.select(columns)), typed=True)


def _workbook(data: bytes, wanted: Wanted) -> Sheet:
    """The first sheet that has the wanted columns."""

    def matches(sheet: pl.DataFrame) -> int:
        return max(map(wanted.matches, sheet.head(SEARCHED_ROWS).rows()), default=-1)

    cells = max(read_workbook(data, wanted.path), key=matches)
    return _below_header(cells, list(cells.head(SEARCHED_ROWS).rows()), wanted)


def _below_header(
    cells: pl.DataFrame, first: list[Row], wanted: Wanted, separator: str | None = None
) -> Sheet:
    place = wanted.find_header(first)
    header = list(wanted.required) if place is None else first[place][: width(first[place])]
    cells = _numbered(pl.DataFrame([_trimmed(column) for column in cells]))
    if place is not None:
        cells = cells.slice(cells[ROW].search_sorted(place + 1, side="right"))
    named, unnamed = cells.columns[: len(header)], cells.columns[len(header) : -1]
    if separator and any(cells[column].count() for column in unnamed):
        long = cells.filter(pl.any_horizontal(pl.col(unnamed).is_not_null()))
        raise InputError(
            f"{wanted.path}, row {long[ROW][0]}: more than {len(header)} cells. "
            f"Put quotes round a cell that holds {separator!r}."
        )
    return Sheet(header, cells[[*named, ROW]], separator=separator)  # `select` would copy


def _trimmed(column: pl.Series) -> pl.Series:
    if not column.str.contains(r"^\s|\s$|^$").any():
        return column  # a copy of a large, clean column would double its memory
    return column.str.strip_chars().replace("", None)


def _numbered(cells: pl.DataFrame) -> pl.DataFrame:
    """Number the rows, then drop the empty ones."""
    numbered = cells.with_columns(pl.row_index(ROW) + 1)
    if any(not column.has_nulls() for column in cells):
        return numbered
    return numbered.filter(pl.any_horizontal(False, pl.exclude(ROW).is_not_null()))
