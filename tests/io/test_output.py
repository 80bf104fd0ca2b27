import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from reading import read_pairs

from pyg_oneshot import InputError
from pyg_oneshot.io.labels import clean_label, trimmed
from pyg_oneshot.io.output import format_for, write_rows
from pyg_oneshot.io.pairs import read_labels
from pyg_oneshot.io.triples import read_triples

COLUMNS = ["head", "tail", "score", "why"]
TEXT = st.text("ab\"',;\t\r\n \\#=+-@\x1b\x85\u2028é東", max_size=8)
LABELS = TEXT.filter(trimmed).map(clean_label)


ROWS = st.lists(st.tuples(LABELS, LABELS, LABELS, st.floats(-9, 9), TEXT), min_size=1, max_size=4)
FIVE = ["head", "relation", "tail", "score", "source"]


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl"])
@given(ROWS)
@example([("+44", "'=x", "''-", 0.0, "'"), ("'a", "@", "1.50", -1.0, "")])
@example([("<http://x/a>", "<http://x/r>", '"b"@en', 0.0, "")])
def test_all_that_is_written_reads_back_exactly(tmp_path_factory, format, rows):
    path = tmp_path_factory.getbasetemp() / "rows"
    write_rows(FIVE, rows, format, path)
    assert read_triples(path) == [row[:3] for row in rows]
    assert read_pairs(path) == [(row[0], row[2]) for row in rows]


@given(ROWS)
def test_other_programs_read_it_too(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "rows"
    write_rows(FIVE, rows, "tsv", path)
    with path.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter="\t"))[1:] == [list(map(str, r)) for r in rows]
    objects = [dict(zip(FIVE, row, strict=True)) for row in rows]
    write_rows(FIVE, rows, "json", path)
    assert json.loads(path.read_bytes()) == objects
    write_rows(FIVE, rows, "jsonl", path)
    assert list(map(json.loads, path.read_text("utf-8").splitlines())) == objects


def test_a_csv_file_tells_excel_its_encoding(tmp_path):
    write_rows(COLUMNS, [("+44", "é", 1, "→")], "csv", tmp_path / "out")
    assert (tmp_path / "out").read_text("utf-8") == "\ufeffhead,tail,score,why\n'+44,é,1,→\n"
    assert read_labels(tmp_path.joinpath("out").rename(tmp_path / "out.csv")) == ["+44"]


def test_an_open_log_is_added_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    code = "from pyg_oneshot.io.output import *; write_rows(['a'], [[1]], 'csv', '/dev/stdout')"
    with log.open("a") as stream:
        subprocess.run([sys.executable, "-c", code], stdout=stream, check=True)
        write_rows(["b"], [], "tsv", f"/dev/fd/{stream.fileno()}")
    assert log.read_text() == "earlier\na\n1\nb\n"


def test_a_read_only_file_stays(tmp_path):
    (path := tmp_path / "kept").write_text("mine")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_rows(["a"], [], "csv", path)
    assert path.read_text() == "mine"


def test_csv_labels_are_not_formulas(capsys):
    write_rows(COLUMNS, [("=1+1", "@a, b", -1.5, "-x"), ("a=b", "+1", 2, None)], "csv")
    assert capsys.readouterr().out == (
        "head,tail,score,why\n'=1+1,\"'@a, b\",-1.5,'-x\na=b,'+1,2,\n"
    )


def test_json_of_numpy_values_and_of_no_rows(capsys):
    write_rows(["a", "b", "c"], [(np.float32(0.5), np.int64(2), float("nan"))], "json")
    assert json.loads(capsys.readouterr().out) == [{"a": 0.5, "b": 2, "c": None}]
    write_rows(COLUMNS, [], "json")
    assert json.loads(capsys.readouterr().out) == []


def test_table_aligns_wraps_and_escapes(capsys, monkeypatch):
    why = "one two three four five six seven eight nine ten eleven"
    rows = [("東京", "b", 12.5, why), ("\x1b[2J", "c\n", -1.0, "")]
    monkeypatch.setenv("COLUMNS", "64")
    write_rows(COLUMNS, rows, "table")
    assert capsys.readouterr().out.splitlines() == [
        "head     tail   score  why",
        "東京     b     12.500  one two three four five six seven eight",
        "                       nine ten eleven",
        "\\x1b[2J  c\\n   -1.000",
    ]
    monkeypatch.setenv("COLUMNS", "40")
    write_rows(COLUMNS, rows, "table")
    assert capsys.readouterr().out.splitlines()[1:4] == [
        "東京     b     12.500",
        "    one two three four five six seven",
        "    eight nine ten eleven",
    ]


def test_a_terminal_gets_no_controls_and_an_ascii_locale_no_crash(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(stdout, "isatty", lambda: True, raising=False)
    monkeypatch.setattr(sys, "stdout", stdout)
    for format in ("table", "tsv", "json"):
        write_rows(["a"], [("é\x9b",)], format)
    assert stdout.buffer.getvalue().decode() == (
        'a\n\\xe9\\x9b\na\né\\x9b\n[\n {"a": "é\\u009b"}\n]\n'
    )


@pytest.mark.parametrize("format", ["csv", "tsv", "json"])
def test_rows_stream_and_a_failure_keeps_the_old_file(tmp_path, capsys, format):
    def rows():
        yield ("first",)
        raise RuntimeError

    path = tmp_path / "out"
    path.write_text("old")
    for target in (None, path):
        with pytest.raises(RuntimeError):
            write_rows(["a"], rows(), format, target)
    assert "first" in capsys.readouterr().out
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_formats_and_mistakes(tmp_path):
    names = ["a.CSV", "a.tsv", "a.jsonl", "a.txt", None]
    assert [format_for(name) for name in names] == ["csv", "tsv", "jsonl", "table", "table"]
    with pytest.raises(InputError, match=r"cannot write \.xlsx"):
        format_for("a.xlsx")
    with pytest.raises(InputError, match="unknown format"):
        write_rows(["a"], [], "xml")
    for path in (tmp_path, tmp_path / "missing" / "out.csv"):
        with pytest.raises(InputError, match="cannot write"):
            write_rows(["a"], [], "csv", path)
