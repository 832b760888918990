"""Numbers and lists from cells of text."""

import ast
import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.formats import ROW

_NO_NUMBER = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-"]
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def with_numbers(
    frame: pl.DataFrame, columns: Sequence[str], path: Path, separator: str | None
) -> pl.DataFrame:
    """Turn columns into Float64. One decimal mark, a point or a comma, holds for the whole file."""
    plain = frame.select(pl.col(columns).cast(pl.Float64, strict=False))
    finite = all(column.is_finite().all() for column in plain)
    if finite and plain.null_count().equals(frame.select(columns).null_count()):
        return frame.with_columns(plain)

    text = frame.select(_bare(column) for column in columns)
    point, comma = (text.select(_number(c, *marks) for c in columns) for marks in (".,", ",."))
    unread = [sum(reading.null_count().row(0)) for reading in (point, comma)]
    # Where both readings work, the separator tells which country's spreadsheet wrote the file.
    best = comma if (unread[1], separator != ";") < (unread[0], separator == ";") else point
    for column in columns:
        wrong = text[column].is_not_null() & best[column].is_null()
        problem = "is not a number, or not written like the file's other numbers"
        if not wrong.any() and unread[0] == unread[1] and separator not in (",", ";"):
            wrong = (point[column] != comma[column]) & text[column].str.contains(",")
            problem = "has two readings: write it with a decimal point and no thousands mark"
        if wrong.any():
            row, value = frame.filter(wrong).select(ROW, column).row(0)
            raise InputError(f"{path}, row {row}: {column} {value[:40]!r} {problem}.")
    return frame.with_columns(best)


def readings(column: pl.Series) -> list[pl.Series]:
    """The column as numbers, under each decimal mark that reads all of its cells."""
    text = column.to_frame().select(_bare(column.name))
    empty = text.to_series().null_count()
    both = (text.select(_number(column.name, *marks)).to_series() for marks in (".,", ",."))
    return [numbers for numbers in both if numbers.null_count() == empty < len(column)]


def _bare(column: str) -> pl.Expr:
    text = pl.col(column).str.to_lowercase().str.replace_all(r"[\s$€£'’]", "")
    return text.str.replace("−", "-").replace(_TRUTH).replace(dict.fromkeys(_NO_NUMBER))


def _number(column: str, decimal: str, thousands: str) -> pl.Expr:
    text = pl.col(column)
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    valid = text.str.contains(rf"^[+-]?{whole}([{decimal}]\d*)?(e[+-]?\d{{1,2}})?%?$")
    digits = text.str.replace_all(f"[{thousands}%]", "").str.replace(",", ".")
    scale = pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    return pl.when(valid).then(digits.cast(pl.Float64, strict=False) / scale).alias(column)


def as_lists(column: pl.Series, *, split: bool) -> pl.Series:
    """Each cell as a list of text: an array, or values between `|` if `split`, or one value."""
    lists = [None if cell is None else _items(cell, split) for cell in column]
    return pl.Series(column.name, lists, pl.List(pl.String))


def _items(cell: str, split: bool) -> list[str]:
    if cell.startswith("[") and cell.endswith("]"):
        # pandas saves a list in Python's notation.
        for parse in (json.loads, ast.literal_eval):
            try:
                items = [item for item in parse(cell) if item is not None]
                return [item if isinstance(item, str) else json.dumps(item) for item in items]
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue  # a name in brackets, such as the film [REC]
    return [item.strip() for item in cell.split("|") if item.strip()] if split else [cell]
