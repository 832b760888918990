"""Cells from an xlsx workbook."""

import io
import re
import zipfile
from pathlib import Path

import fastexcel
import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.contents import check_size

MAX_SHEET_CELLS = 50_000_000
_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')  # one with contents, not just a style


def read_workbook(data: bytes, path: Path) -> list[pl.DataFrame]:
    """Every sheet from its first row, as text."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(path, len(data), sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                _check_extent(archive.read(name), path)
    book = fastexcel.read_excel(data)
    return [
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for name in book.sheet_names
    ]


def _check_extent(sheet: bytes, path: Path) -> None:
    """The reader allocates a sheet's whole rectangle, so one far-off cell would end the process."""
    columns, rows = set(), 0
    for cell in _CELL.finditer(sheet):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    if width * rows > MAX_SHEET_CELLS:
        raise InputError(
            f"{path} has a sheet that reaches {last.decode()}{rows}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells: delete any stray cells, or save it as CSV."
        )
