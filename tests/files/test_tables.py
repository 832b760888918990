import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_agents.errors import InputError
from graph_agents.files import contents
from graph_agents.files.tables import ROW, read_table
from tests.support.data import data_path

TRIPLES = {"head": ["subject"], "relation": ["predicate", "type"], "tail": ["object"]}
NAMES = list(TRIPLES)
ROWS = [("007", "played by", "NA"), ("1984", "None", "Café, Paris")]
CSV = 'head,relation,tail\n007,played by,NA\n1984,None,"Café, Paris"\n'
BODY = CSV.partition("\n")[2]
TSV = "head\trelation\ttail\n"
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


@pytest.fixture
def read(tmp_path):
    def read(content, required=TRIPLES, *optional, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, required, *optional, **options)

    return read


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def workbook(*sheets, stray=None):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
        if stray:
            sheet.write(stray, "x")
    return file.getvalue()


SAVED = {
    "csv": CSV,
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "semicolons": "sep=;\nhead;relation;tail\n007;played by;NA\n1984;None;Café, Paris",
    "title": "Films, 2020,\n,,\n\n" + CSV,
    "empty rows": CSV.replace("NA\n", "NA\n\n,,\n  \n") + "\n\n",
    "other names": " Subject ,PREDICATE,object\n" + BODY,
    "spaces": 'head, relation, tail\n007, played by , NA\n1984, None,"Café, Paris"\n',
    "trailing separator": CSV.replace("\n", ",\n"),
    "index column": ',head,relation,tail\n0,007,played by,NA\n1,1984,None,"Café, Paris"\n',
    "tsv": TSV + "007\tplayed by\tNA\n1984\tNone\tCafé, Paris\n",
    "tsv from a spreadsheet": TSV + '007\tplayed by\tNA\n1984\tNone\t"Café, Paris"\n',
    "tsv all quoted": "\ufeff" + "".join('"{}"\t"{}"\t"{}"\n'.format(*r) for r in [NAMES, *ROWS]),
    "gzip": gzip.compress(CSV.encode()),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).replace('"1984"', "1984"),
    "json lines with NaN": "\r".join(json.dumps(r | {"n": float("nan")}) for r in RECORDS),
    "json array": "\ufeff" + json.dumps(RECORDS, indent=2),
    "parquet": parquet(pl.DataFrame(RECORDS)),
    "xlsx": workbook([["Notes"]], [["Films"], [], NAMES, ROWS[0], [], [1984, *ROWS[1][1:]]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_rows(read, form):
    assert read(SAVED[form]).rows() == ROWS


@pytest.mark.parametrize("name", ['"Weird Al" Yankovic', '"Heroes"', '"unclosed', '5" disk'])
def test_quotes_in_an_unquoted_tsv_are_part_of_the_name(read, name):
    assert read(f"{TSV}{name}\tis\tx\ny\tis\t{name}\n").rows() == [
        (name, "is", "x"),
        ("y", "is", name),
    ]


def test_a_quote_inside_a_typed_csv_cell_is_kept(read):
    assert read('head,relation,tail\n5" disk,is,old\n')["head"].to_list() == ['5" disk']


CELL = st.text('ab ",;\t\n|é', min_size=1, max_size=6).filter(lambda cell: cell == cell.strip())


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(st.tuples(CELL, CELL, CELL), max_size=4),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_saves_comes_back(tmp_path_factory, rows, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([NAMES, *rows])
    assert read_table(path, TRIPLES).rows() == rows


def test_real_triples_keep_names_that_begin_with_a_quote():
    path = data_path("kgqa/fb15k237/triples.tsv.gz")
    lines = gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")[1:]
    assert read_table(path, TRIPLES).rows() == [tuple(line.split("\t")) for line in lines]


@pytest.mark.parametrize("separator", ["\t", "|", ";"])
def test_a_file_with_no_header_is_read_only_where_allowed(read, separator):
    rows = [("Paris, Texas", "type", "film"), *ROWS]
    text = "\n".join(separator.join(row) for row in rows)
    assert read(text, headerless=True).rows() == rows
    with pytest.raises(InputError, match="no column 'head'"):
        read(text)


def test_a_header_with_one_unknown_name_is_not_taken_for_data(read):
    with pytest.raises(InputError, match=r"no column 'tail' \(or object\). It has: .*'end'"):
        read("head,relation,end\n" + BODY, headerless=True)


def test_optional_and_remaining_columns(read):
    frame = read("Name,ID,Year\nx,1,\n", {"id": ["name"]}, {"label": []}, keep_rest=True)
    assert frame.to_dicts() == [{"id": "1", "label": None, "Name": "x", "Year": None}]
    assert set(frame.dtypes) == {pl.String}


@pytest.mark.parametrize(
    ("body", "kept", "told"),
    [
        ("a,x,1.5\nb,y,2\nTotal,,3.5\n", "a b", "row 4 is a total"),
        ('a,x,"1.200,5"\nb,y,"2,5"\nGRAND TOTAL:,,1203\n', "a b", "row 4 is a total"),
        ("a,x,\nb,y,\nTotal,2,\n", "a b", "row 4 is a total"),
        (",,(GB)\na,x,1\nb,y,\n", "a b", "row 2 holds units"),
        ("a,x,1\n```\n", "a", ""),
        ("Shell,,1907\nTotal,,1924\nEni,,1953\n", "Shell Total Eni", ""),
        ("Eni,,1953\nTotal,,1924\n", "Eni Total", "row 3 says 'Total' and sums no column"),
        ("Eni,Italy,5\nTotal,France,5\n", "Eni Total", ""),
        (",x,\na,y,1\n", "None a", ""),
    ],
)
def test_units_and_a_total_that_adds_up_are_not_data(read, caplog, body, kept, told):
    table = read(f"id,note,size\n{body}", {"id": ()})
    assert " ".join(map(str, table["id"])) == kept
    assert told in caplog.text and bool(caplog.text) == bool(told)


def test_a_single_column_keeps_its_commas(read):
    assert read("question\nwho, and when?\nwhy; how\n", {"question": []}).rows() == [
        ("who, and when?",),
        ("why; how",),
    ]


def test_a_cell_may_be_longer_than_the_sample(read):
    text = "word, " * 50_000 + "end"
    assert read(f'id,text\n1,"{text}"\n2,b\n', {"id": [], "text": []})["text"][0] == text


def test_row_numbers_are_those_a_spreadsheet_shows(read):
    text = 'Title\n\nhead,relation,tail\na,b,"two\nlines"\n\nd,e,f\n'
    assert read(text, row_numbers=True)[ROW].to_list() == [4, 6]
    assert read(SAVED["xlsx"], row_numbers=True)[ROW].to_list() == [4, 6]
    assert read(SAVED["json lines"], row_numbers=True)[ROW].to_list() == [1, 2]


def test_whole_numbers_in_typed_files_stay_ids(read):
    frame = pl.DataFrame({"id": [12.0, None, 1.5], "n": [1, 2, 3]})
    assert read(parquet(frame), {"id": []})["id"].to_list() == ["12", None, "1.5"]
    assert read('{"id": 9007199254740993}', {"id": []}).item() == "9007199254740993"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("id,n\na,1e-3\nb,\nc,n/a\nd,NaN", [0.001, None, None, None]),
        ("id;n\na;0,5\nb;1.234,5", [0.5, 1234.5]),
        ("id;n\na;1,234", [1.234]),
        ("id;n\na;0.125\nb;1.125", [0.125, 1.125]),
        ('id,n\na,"1,234"\nb,$0.25\nc,50%\nd,TRUE', [1234, 0.25, 0.5, 1]),
        ("id\tn\na\t0,125", [0.125]),
    ],
)
def test_numbers(read, text, values):
    assert read(text, {"id": [], "n": []}, numbers=["n"])["n"].to_list() == values


@pytest.mark.parametrize(
    ("cell", "problem"), [("1,234", "two readings"), ("about 1", "not a number"), ("inf", "not a")]
)
def test_a_doubtful_number_names_its_row(read, cell, problem):
    with pytest.raises(InputError, match=f"row 3: n '{cell}' .*{problem}"):
        read(f"id\tn\na\t1\nb\t{cell}\n", {"id": [], "n": []}, numbers=["n"])


def test_lists(read):
    def answers(content):
        return read(content, {"q": [], "a": []}, lists=["a"])["a"].to_list()

    text = 'q,a\n1,x | y\n2,"[""007"", 1984]"\n3,[REC]\n4,\n5,"[\'x\', \'y\']"\n6,[]'
    assert answers(text) == [["x", "y"], ["007", "1984"], ["[REC]"], None, ["x", "y"], []]
    assert answers('{"q":1,"a":["é\\"\\n",2]}\n{"q":2,"a":"x|y"}') == [['é"\n', "2"], ["x|y"]]
    assert answers(parquet(pl.DataFrame({"q": [1], "a": [["x", "y"]]}))) == [["x", "y"]]


BAD = {
    "is empty": "\n \n",
    "row 4: more than 3 cells": CSV + "a,b,Paris, Texas\n",
    "line 44: too many cells": CSV + "a,b,c\n" * 40 + "a,b,c,,e\n",
    "line 4: a stray or unclosed quote": CSV + '"a,b,c\nd,e,f\n',
    "line 3: this is not UTF-8": CSV.encode("cp1252"),
    "line 1: this is not UTF-8": CSV.encode("utf-16"),
    "line 2: this is not valid JSON": json.dumps(RECORDS[0]) + '\n{"head": "a", "rel',
    "line 1: this is not valid JSON": json.dumps(RECORDS)[:-9],
    "row 2 is not a JSON object": json.dumps([RECORDS[0], "text"]),
    "nested too deeply": '{"head": ' + "[" * 100_000,
    "XFD1048576": workbook([NAMES], stray="XFD1048576"),
    "two columns named 'head'": "head,head,relation,tail\na,b,c,d\n",
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_one_line_with_the_place(read, message):
    with pytest.raises(InputError, match=message) as caught:
        read(BAD[message])
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("form", ["gzip", "parquet", "xlsx"])
def test_a_truncated_file_is_refused(read, form):
    with pytest.raises(InputError, match="cut short"):
        read(SAVED[form][:-20])


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "none.csv", TRIPLES)
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path, TRIPLES)


def test_the_size_limit_holds_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 1 << 20)
    large = (CSV + "a,b,c\n" * 200_000).encode()
    understated = gzip.compress(large) + gzip.compress(b"a,b,c\n")
    long_cells = workbook([NAMES, *([f"{n}" + "x" * 30_000, "b", "c"] for n in range(40))])
    for content in (large, gzip.compress(large), understated, long_cells):
        with pytest.raises(InputError, match="limit of 1 MiB"):
            read(content)


def test_a_small_file_that_unpacks_to_gigabytes_is_refused(read):
    with pytest.raises(InputError, match="200 times its size"):
        read(gzip.compress(b"a" * (1 << 24)) * 64)
