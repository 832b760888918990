"""Cells from JSON Lines or a JSON array. A nested value comes back as its JSON text."""

import json
import re
from pathlib import Path

import polars as pl

from graph_agents.errors import InputError

_ONE_DOCUMENT = re.compile(rb"\s*(\[|\{\s*\n)")


def read_json(data: bytes, path: Path) -> pl.DataFrame:
    """A text column for every key that any record has."""
    if _ONE_DOCUMENT.match(data):
        document = _parse(data, path, 1)
        records = document if isinstance(document, list) else [document]
    else:
        try:
            return _read_lines(data)
        except pl.exceptions.PolarsError:
            # polars names no line, and refuses the NaN that Python writes for a missing value.
            data.decode()  # raises with the place, if the text is at fault
            lines = enumerate(data.splitlines(), 1)
            records = [_parse(line, path, number) for number, line in lines if line.strip()]
    if not records:
        raise InputError(f"{path} is empty.")
    for row, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {row} is not a JSON object.")
    return _read_lines("\n".join(map(json.dumps, records)).encode())


def _read_lines(data: bytes) -> pl.DataFrame:
    names = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
    return pl.read_ndjson(data, schema=dict.fromkeys(names, pl.String))


def _parse(text: bytes, path: Path, first_line: int) -> object:
    try:
        return json.loads(text.decode(), parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: this is not valid JSON ({error.msg}).") from error
    except RecursionError:
        raise InputError(f"{path}, line {first_line}: this JSON is nested too deeply.") from None
