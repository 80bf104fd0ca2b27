"""A sheet of an xlsx, xls or ods workbook, as a :class:`Table`."""

import io
import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import text, workbook_worker
from pyg_oneshot.io.decompression import check_size
from pyg_oneshot.io.delimited import Row
from pyg_oneshot.io.facts import IN
from pyg_oneshot.io.labels import LabelRows
from pyg_oneshot.io.tables import Table

MAX_CELLS = 50_000_000  # in the rectangle that holds a sheet's values
MAX_MEMORY = 2**32  # bytes of address space for the parser


class WorkbookTable(Table):
    """A sheet whose error cells, such as ``#REF!``, read as their text and are no labels."""

    def __init__(self, source: str, batches: Iterable[dict[str, Any]]) -> None:
        self.error_texts: set[str] = set()  # of the rows read so far
        super().__init__(source, self._unpack_batches(batches), format="workbook")

    def labels(self, columns: Mapping[str, int], rows: Iterable[Row]) -> LabelRows:
        """As :meth:`Table.labels`, but an error cell is refused."""

        def check_rows() -> Iterator[Row]:
            for row in rows:
                if self.error_texts:
                    check_error_cells(self, columns, row)
                yield row

        return super().labels(columns, check_rows())

    def label(self, cells: list[str], position: int, role: str, row: int) -> str:
        """As :meth:`Table.label`, but an error cell is refused."""
        check_error_cells(self, {role: position}, (row, cells))
        return super().label(cells, position, role, row)

    def _unpack_batches(self, batches: Iterable[dict[str, Any]]) -> Iterator[Row]:
        for batch in batches:
            self.error_texts.update(batch["errors"])
            yield from map(tuple, batch["rows"])


def check_error_cells(table: Table, columns: Mapping[str, int | None], row: Row) -> None:
    """Refuse a workbook's error cell in ``columns``, which maps roles to indices, of ``row``."""
    if not (isinstance(table, WorkbookTable) and table.error_texts):
        return
    number, cells = row
    for role, index in columns.items():
        # `IN` joins an id to the type and the name from other columns.
        for part_index, part in enumerate([] if index is None else cells[index].split(IN)):
            if part in table.error_texts:
                subject = f"the type or name of the {role}" if part_index else f"the {role}"
                raise table.error(
                    f"{subject} is the spreadsheet error {shown(part)}: correct the cell", number
                )


def read_sheet(file: text.File) -> Table:
    """Return the sheet that ``file`` names, or else its only sheet that is not empty."""
    check_size(_sum_member_sizes(file.data), file.source, max_bytes=text.MAX_FILE)
    messages = map(json.loads, io.BytesIO(_run_worker(file)))
    summary = next(messages)
    if (names := summary.get("sheet_names")) is not None:
        if not names:
            raise InputError(f"{file.source} is empty")
        raise InputError(
            f"{file.source}: the workbook has the sheets {shown(names)}; "
            f"name one after the file, as in {shown(f'{file.path}#{names[0]}', 300)}"
        )
    if summary["cell_count"] > MAX_CELLS:
        raise _build_cell_count_error(file.source)
    return WorkbookTable(file.source, messages)


def _sum_member_sizes(data: bytes) -> int:
    """Return the uncompressed size of a zip archive, or 0 for data that the parser must judge."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return 0


def _run_worker(file: text.File) -> bytes:
    options = {
        "sheet_name": file.sheet,
        "max_cells": MAX_CELLS,
        "max_bytes": text.MAX_FILE,
        "max_memory": MAX_MEMORY,
    }
    result = subprocess.run(
        [sys.executable, "-P", workbook_worker.__file__, json.dumps(options)],
        input=file.data,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "RUST_BACKTRACE": "0"},
        check=False,
    )
    if not result.returncode:
        return result.stdout
    stderr = result.stderr.decode(errors="replace").strip()
    if "cell limit exceeded" in stderr.lower():  # calamine's own limit, above `MAX_CELLS`
        raise _build_cell_count_error(file.source)
    is_out_of_memory = "memory allocation" in stderr or "MemoryError" in stderr
    if is_out_of_memory or result.returncode == workbook_worker.MEMORY_STATUS:
        raise InputError(
            f"{file.source} expands beyond the limit of {text.MAX_FILE / 2**30:g} GiB of text or "
            f"{MAX_MEMORY / 2**30:g} GiB of memory: save the sheet as CSV"
        )
    cause = stderr.rpartition("\n")[2] or f"exit status {result.returncode}"
    # For ods and xls, calamine reports its cell limit as an unknown format.
    raise InputError(
        f"{file.source} cannot be read as a workbook ({shown(cause)}); if it is a zip archive, "
        "unpack it; if a sheet has a stray cell far from the table, delete that cell"
    )


def _build_cell_count_error(source: str) -> InputError:
    return InputError(
        f"{source}: a sheet spans more than the limit of {MAX_CELLS:,} cells; delete any stray "
        "cell far from the table (Ctrl+End goes to the last), or save the sheet as CSV"
    )
