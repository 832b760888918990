import csv
import gzip

import polars as pl

from graph_agents.files.export import write_csv


def written(path, frame):
    write_csv(path, frame)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_formulas_become_text_in_cells_and_in_the_header(tmp_path):
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1", "\tx"]
    rows = written(tmp_path / "out.csv", pl.DataFrame({"=name": cells}))
    assert rows == [[f"'{cell}"] for cell in ["=name", *cells]]


def test_ordinary_values_are_written_as_they_are(tmp_path):
    ids = ["007", "-3", "@alice", 'é, "x"\ny']
    rows = written(tmp_path / "new" / "out.csv", pl.DataFrame({"id": ids, "n": [-0.5] * 4}))
    assert rows == [["id", "n"], *([cell, "-0.5"] for cell in ids)]


def test_a_gz_name_is_gzipped(tmp_path):
    write_csv(tmp_path / "out.csv.gz", pl.DataFrame({"id": ["a"]}))
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()) == b"id\na\n"
