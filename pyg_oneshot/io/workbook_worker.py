"""The script that parses one sheet of a workbook in a child process with a memory limit.

A small workbook can expand without bound, through shared strings, repeated rows or one distant
cell, and the native parser aborts its process when an allocation fails.

Standard input is the workbook, and the argument is the JSON of :func:`main`'s options. Standard
output is JSON lines. The first has ``sheet_names`` if no single sheet was selected, or else the
sheet's ``cell_count``. Each further one has a batch of ``rows``, and the ``errors`` among their
cells. A failure exits with the status ``MEMORY_STATUS`` or with its cause on standard error.
"""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import batched
from typing import Any

MEMORY_STATUS = 3

_BATCH_ROWS = 1024
_INVALID_DATE = "#####"  # as Excel displays a date that is out of range
_STYLES_PART = re.compile(r"(^|/)styles\w*\.(xml|bin)$", re.IGNORECASE)
_DATE_1904 = re.compile(rb"""\bdate1904\s*=\s*["'](1|true)["']""")


def format_cell(value: object) -> str:
    """Return a cell as a spreadsheet displays it in the general format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return "" if value is None else str(value)


def main(*, sheet_name: str | None, max_cells: int, max_bytes: int, max_memory: int) -> None:
    """Write the sheet named ``sheet_name``, or else the only sheet that is not empty."""
    from python_calamine import load_workbook

    _limit_memory(max_memory)
    data = sys.stdin.buffer.read()
    book = load_workbook(io.BytesIO(data))
    selected_names = [name for name in book.sheet_names if sheet_name in (None, name)]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in selected_names]
    sheets = [sheet for sheet in sheets if sheet.height]
    if not selected_names or len(sheets) > 1:
        print(json.dumps({"sheet_names": [sheet.name for sheet in sheets] or book.sheet_names}))
        return
    cell_count = sum(sheet.height * sheet.width for sheet in sheets)
    print(json.dumps({"cell_count": cell_count}))
    if not 0 < cell_count <= max_cells:
        return
    size = 0
    errors: set[str] = set()
    for rows in batched(_read_rows(sheets[0], data, errors), _BATCH_ROWS, strict=False):
        line = json.dumps({"rows": rows, "errors": sorted(errors)}, separators=(",", ":"))
        errors.clear()
        size += len(line)
        if size > max_bytes:
            raise MemoryError
        print(line)


def _limit_memory(max_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        current_limit, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
        if current_limit == resource.RLIM_INFINITY or current_limit > max_bytes:
            with suppress(ValueError, OSError):  # macOS may refuse it.
                resource.setrlimit(resource.RLIMIT_AS, (max_bytes, hard_limit))


def _read_rows(sheet: Any, data: bytes, errors: set[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and cells of each non-empty row, adding error cells' text to ``errors``."""
    from python_calamine import CellError

    serial_dates = _SerialDates(data, sheet.name)

    def convert_cell(value: object, row_index: int, column_index: int) -> str:
        if isinstance(value, CellError):
            errors.add(text := value.value.strip() or "#ERROR!")
            return text
        if isinstance(value, time):
            try:
                value = serial_dates.restore_date(value, row_index, sheet.start[1] + column_index)
            except OverflowError:
                errors.add(_INVALID_DATE)
                return _INVALID_DATE
        return format_cell(value)

    # The rows start at the sheet's first, and the columns at the first that is used.
    for row_index, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        if row.count("") < len(row):
            cells = [
                value if type(value) is str else convert_cell(value, row_index, column_index)
                for column_index, value in enumerate(row)
            ]
            yield row_index + 1, cells


class _SerialDates:
    """The day numbers of a sheet's dates. calamine reads any below 1 as a time of day."""

    def __init__(self, data: bytes, sheet_name: str) -> None:
        self._data = data
        self._sheet_name = sheet_name

    def restore_date(self, value: time, row_index: int, column_index: int) -> object:
        """Return the cell's date if its day number is negative, and else ``value``.

        Raises:
            OverflowError: If the date is before the year 1, or the epoch is unknown.
        """
        rows, epoch = self._rows_and_epoch
        serial = rows[row_index][column_index] if rows else None
        if not isinstance(serial, int | float) or serial >= 0:
            return value
        if epoch is None:
            raise OverflowError
        moment = epoch + timedelta(milliseconds=round(serial * 86_400_000))
        return moment if moment.time() != time.min else moment.date()

    @cached_property
    def _rows_and_epoch(self) -> tuple[list[list[Any]], datetime | None]:
        """The sheet's values without their number formats, and day 0 of its date system."""
        epochs = (datetime(1899, 12, 30), datetime(1904, 1, 1))
        if not self._data.startswith(b"PK"):
            import xlrd

            book = xlrd.open_workbook(file_contents=self._data, on_demand=True, logfile=sys.stderr)
            sheet = book.sheet_by_name(self._sheet_name)
            return [sheet.row_values(index) for index in range(sheet.nrows)], epochs[book.datemode]

        from python_calamine import load_workbook

        epoch = None
        unstyled = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            if "content.xml" in archive.namelist():  # ODS stores dates as text.
                return [], None
            with zipfile.ZipFile(unstyled, "w") as copy:
                for name in archive.namelist():
                    if not _STYLES_PART.search(name):
                        copy.writestr(name, archive.read(name))
                    if name.lower().endswith("workbook.xml"):
                        epoch = epochs[bool(_DATE_1904.search(archive.read(name)))]
        unstyled.seek(0)
        sheet = load_workbook(unstyled).get_sheet_by_name(self._sheet_name, load_merged_cells=False)
        return sheet.to_python(skip_empty_area=False), epoch


if __name__ == "__main__":
    try:
        main(**json.loads(sys.argv[1]))
    except MemoryError:
        sys.exit(MEMORY_STATUS)
    except Exception as error:
        sys.exit(str(error))
