"""Cells from delimited text: which separator it uses, and whether its quotes are quoting."""

import codecs
import csv
import io
import re
from itertools import islice

import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.header import SEARCHED_ROWS, Row, Wanted, width

_SEPARATORS = "\t,;|"
_SAMPLE_BYTES = 1 << 17  # no more than the csv module's limit for one cell
_SAMPLE_QUOTES = 10_000


def read_delimited(data: bytes, wanted: Wanted) -> tuple[pl.DataFrame, list[Row], str]:
    """Every row's cells, the first rows again as lists, and the separator."""
    sample = codecs.getincrementaldecoder("utf-8-sig")().decode(data[:_SAMPLE_BYTES])
    newline = "\r" if "\r" in sample and "\n" not in sample else "\n"
    separator = max(_SEPARATORS, key=lambda s: _fit(_first_rows(sample, s, False), wanted))
    quoted = _is_quoted(data, separator, sample)
    first = _first_rows(sample, separator, quoted)
    wanted.find_header(first)  # refuse the wrong file before parsing all of it
    columns = max(map(len, first)) + 1  # a later row may end with a separator
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            quote_char='"' if quoted else None,
            eol_char=newline,
            schema={str(place): pl.String for place in range(columns)},
            missing_columns="insert",
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError as error:
        data.decode()  # raises with the place, if the text is at fault and not its quotes
        raise InputError(f"{wanted.path}{_fault(data, separator, quoted, columns)}") from error
    return cells, first, separator


def _first_rows(sample: str, separator: str, quoted: bool) -> list[Row]:
    text = io.StringIO(sample, newline="")
    reader = csv.reader(
        text, delimiter=separator, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )
    return [[cell.strip() for cell in row] for row in islice(reader, SEARCHED_ROWS)]


def _fit(rows: list[Row], wanted: Wanted) -> tuple[int, int, int]:
    """The right separator shows the header, or else cuts rows into the number of cells wanted."""
    named = max(rows, key=wanted.matches, default=[])
    header = wanted.matches(named) if wanted.matches(named) >= min(2, len(wanted.required)) else 0
    widths = [width(row) for row in rows]
    if header:
        return header, len(wanted.positions(named)), widths.count(width(named))
    return 0, sum(count >= len(wanted.required) for count in widths), max(widths, default=0)


def _quotes(separator: str) -> re.Pattern[bytes]:
    """Matches a whole quoted cell, with its inside as group 1, or else one stray quote."""
    edge = rf"[^{separator}\r\n]".encode()
    start = rb'(?:(?<!%b")|(?<=^\xef\xbb\xbf"))' % edge
    return re.compile(rb'"(?:%b((?:[^"]++|"")*+)"(?!%b))?' % (start, edge))


def _is_quoted(data: bytes, separator: str, sample: str) -> bool:
    """Whether quotes wrap cells, as spreadsheets write them, or belong to names like "Heroes"."""
    if separator in ",;":  # quoted, unless its only quotes are inside cells, as in 5" disk
        return bool(re.search(rb'"(?<![^,;\r\n\xbf]")', data))
    insides = [match[1] for match in islice(_quotes(separator).finditer(data), _SAMPLE_QUOTES)]
    if None in insides:
        return False
    # A writer quotes all text, and then the whole first row too, or only the cells that need it.
    all_text = re.match(rf'"[^"]*"([{separator}]+"|[{separator}]*[\r\n])', sample)
    return bool(all_text) or all(re.search(rb'^$|["\t\r\n,;|]', cell) for cell in insides)


def _fault(data: bytes, separator: str, quoted: bool, columns: int) -> str:
    """Where and why the text could not be cut into cells. polars does not name the line."""

    def flatten(match: re.Match[bytes]) -> bytes:
        return match[0] if match[1] is None else b"\n" * match[1].count(b"\n")

    flat = _quotes(separator).sub(flatten, data) if quoted else data
    for number, line in enumerate(io.BytesIO(flat), 1):
        if quoted and b'"' in line:
            advice = 'Put the cell in quotes, and write each " inside it twice.'
            return f", line {number}: a stray or unclosed quote. {advice}"
        if line.count(separator.encode()) >= columns:
            return (
                f", line {number}: too many cells. Put quotes round one that holds {separator!r}."
            )
    return " cannot be read as a table."
