"""Error cells, early dates and size limits in xlsx, xls and ods files."""

import zipfile
from datetime import date, datetime, time
from typing import NamedTuple

import openpyxl
import pytest
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from pyg_oneshot import InputError
from pyg_oneshot.io import text, workbook
from pyg_oneshot.io.sentences import SentenceFile
from pyg_oneshot.io.table_formats import read_table
from pyg_oneshot.io.triples import read_facts, read_triples

HEADER = ["head", "relation", "tail"]


class Serial(NamedTuple):
    """A day number with a date format."""

    days: float


def write_xlsx(path, rows, *, is_1904=False):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    for row_number, row in enumerate(rows, 1):
        for column_number, value in enumerate(row, 1):
            cell = book.active.cell(row_number, column_number, getattr(value, "days", value))
            if isinstance(value, Serial):
                cell.number_format = "yyyy-mm-dd"
    book.save(path)


def write_xls(path, rows, *, is_1904=False):
    book = xlwt.Workbook()
    book.dates_1904 = is_1904
    sheet = book.add_sheet("Sheet")
    date_style = xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            if isinstance(value, Serial):
                sheet.write(row_index, column_index, value.days, date_style)
            elif value == "#REF!":
                sheet.row(row_index).set_cell_error(column_index, value)
            elif value is not None:
                sheet.write(row_index, column_index, value)
    book.save(path)


def write_ods(path, rows):
    def format_cell(value):
        attributes = 'office:value-type="string"'
        if value == "#REF!":  # as LibreOffice writes it
            attributes += ' office:string-value="" calcext:value-type="error"'
        elif isinstance(value, date):
            attributes = f'office:value-type="date" office:date-value="{value.isoformat()}"'
        elif isinstance(value, time):
            attributes = f'office:value-type="time" office:time-value="{value:PT%HH%MM%SS}"'
        return f"<table:table-cell {attributes}><text:p>{value}</text:p></table:table-cell>"

    body = "".join(
        f"<table:table-row>{''.join(map(format_cell, r))}</table:table-row>" for r in rows
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Sheet">{body}</table:table>')


WRITERS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods}
each_format = pytest.mark.parametrize("format", WRITERS)


@pytest.fixture
def save_workbook(tmp_path):
    def save(rows, format="xlsx", **options):
        path = tmp_path / f"book.{format}"
        WRITERS[format](path, rows, **options)
        return path

    return save


@each_format
def test_error_cell_reads_as_its_text(save_workbook, format):
    path = save_workbook([[*HEADER, "note"], ["a", "r", "b", "#REF!"]], format)
    assert read_table(text.File(path), 3).top[1] == (2, ["a", "r", "b", "#REF!"])
    assert read_triples(path) == [("a", "r", "b")]


@each_format
def test_error_cell_is_no_label(save_workbook, format):
    path = save_workbook([HEADER, *[["a", "r", "b"]] * 1500, ["a", "r", "#REF!"]], format)
    with pytest.raises(InputError, match="row 1502: the tail is the spreadsheet error '#REF!'"):
        read_triples(path)


def test_error_cell_is_no_name_type_or_relation(save_workbook, saved):
    header = ["head_id", "relation", "tail_id", "head_name", "tail_name"]
    with pytest.raises(InputError, match=r"row 2: the type or name of the tail .* '#N/A'"):
        read_triples(save_workbook([header, ["1", "r", "2", "Lima", "#N/A"]]))
    for role in ("name", "type"):
        with pytest.raises(InputError, match=f"row 2: the {role} is the spreadsheet error"):
            read_facts(saved("a\tr\tb"), save_workbook([["id", role], ["a", "#N/A"]]))
    rows = [["relation", "sentence"], ["#N/A", "[Lima](head) is in [Peru](tail)."]]
    with pytest.raises(InputError, match="row 2: the relation is the spreadsheet error"):
        list(SentenceFile(save_workbook(rows), labelled=True))


@pytest.mark.parametrize("format", ["xlsx", "xls"])
@pytest.mark.parametrize(("is_1904", "offset"), [(False, 0), (True, -1462)])
def test_negative_day_numbers_are_dates(save_workbook, format, is_1904, offset):
    serials = [-30701 + offset, -18259.75 + offset, -1 + offset, 36526 + offset, 0.5]
    rows = [[], [None, *HEADER], *([None, "a", "on", Serial(days)] for days in serials)]
    triples = read_triples(save_workbook(rows, format, is_1904=is_1904))
    expected = ["1815-12-10", "1850-01-01 06:00:00", "1899-12-29", "2000-01-01", "12:00:00"]
    assert [tail for _, _, tail in triples] == expected


@pytest.mark.parametrize("format", ["xlsx", "ods"])
def test_early_dates_read_as_written(save_workbook, format):
    values = [date(1815, 12, 10), datetime(1850, 1, 2, 3, 4), time(0, 0)]
    triples = read_triples(save_workbook([HEADER, *(["a", "on", v] for v in values)], format))
    assert [tail for _, _, tail in triples] == list(map(str, values))


def test_date_before_the_year_1_is_no_label(save_workbook):
    with pytest.raises(InputError, match="row 2: the tail is the spreadsheet error '#####'"):
        read_triples(save_workbook([HEADER, ["a", "on", Serial(-800_000)]]))


@each_format
def test_cell_limit(save_workbook, monkeypatch, format):
    path = save_workbook([HEADER, ["a", "r", "b"]], format)
    monkeypatch.setattr(workbook, "MAX_CELLS", 6)
    assert read_triples(path) == [("a", "r", "b")]
    monkeypatch.setattr(workbook, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="more than the limit of 5 cells"):
        read_triples(path)


@pytest.mark.parametrize(
    ("reference", "cause"), [("XFD1048576", "stray cell"), ("XFD3000", "GiB of memory")]
)
@pytest.mark.skipif("sys.platform != 'linux'", reason="needs RLIMIT_AS")
def test_distant_cell(tmp_path, monkeypatch, reference, cause):
    monkeypatch.setattr(workbook, "MAX_MEMORY", 2**29)
    book = openpyxl.Workbook()
    book.active.append(["a", "r", "b"])
    book.active[reference] = "x"
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=cause):
        read_triples(path)


@pytest.mark.parametrize(("format", "cause"), [("xlsx", "uncompressed"), ("xls", "GiB of text")])
def test_size_limit(save_workbook, monkeypatch, format, cause):
    path = save_workbook([["a" * 1000, "r", "b"]] * 1000, format)
    monkeypatch.setattr(text, "MAX_FILE", path.stat().st_size)
    with pytest.raises(InputError, match=cause):
        read_triples(path)
