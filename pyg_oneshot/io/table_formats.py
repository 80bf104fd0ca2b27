"""A file of any format that holds rows, as a :class:`Table`."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.delimited import split_rows
from pyg_oneshot.io.json_values import json_values
from pyg_oneshot.io.parquet import read_parquet
from pyg_oneshot.io.sparse_row import SparseRow
from pyg_oneshot.io.tables import Table
from pyg_oneshot.io.text import File, report_memory_error
from pyg_oneshot.io.workbook import read_sheet
from pyg_oneshot.io.workbook_worker import format_cell

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".jsonld", ".srj", ".cyjs")

_MAX_DENSE_WIDTH = 256  # distinct keys, above which records become sparse rows

# An object, a list of objects or of lists, or a line that is one list.
_JSON = re.compile(
    r'\s*+((\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[\s*"|\[ *["\d][^\t\r\n\]]*,[^\t\r\n\]]*] *(?![^\r\n]))'
)


def read_table(
    file: File, width: int, delimiter: str | None = None, advice: str = "add a header row"
) -> Table:
    """The table in a file whose rows should have ``width`` cells or more."""
    if file.binary:
        with report_memory_error(file.source):
            return read_parquet(file) if file.binary == "Parquet" else read_sheet(file)
    if is_json(file) and not delimiter:
        return json_table(file.source, json_rows(file))
    return Table(file.source, split_rows(file.text, file.source, delimiter, width, advice))


def is_json(file: File) -> bool:
    """By its extension or by how it opens."""
    return not file.binary and (file.suffix in JSON_SUFFIXES or bool(_JSON.match(file.text)))


def json_rows(file: File) -> list[Any]:
    """The lines of JSON lines, or the items of one list. Numbers keep their spelling."""
    rows = [value for _, value in json_values(file.text, file.source, fraction=str)]
    is_list = len(rows) == 1 and isinstance(rows[0], list)
    return rows[0] if is_list and all(isinstance(r, list | dict) for r in rows[0]) else rows


def json_table(source: str, rows: Iterable[Any], format: str = "JSON") -> Table:
    """Objects as rows with their keys for a header, or lists as rows."""
    rows = list(rows)
    if all(isinstance(row, dict) for row in rows):
        return _tabulate_records(source, list(map(flattened, rows)), format)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or any(isinstance(cell, list | dict) for cell in row):
            raise InputError(
                f"{source}, row {number}: expected objects, or lists of labels, not {shown(row)}"
            )
    return Table(source, enumerate(([*map(format_cell, row)] for row in rows), 1), format=format)


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """``start.id`` for a key within ``start``. Properties stand beside the record's own keys."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            prefix = "" if key in ("data", "properties") else f"{key}."
            flat |= {prefix + inner: cell for inner, cell in value.items()}
    return flat | {key: value for key, value in record.items() if not isinstance(value, dict)}


def _tabulate_records(source: str, records: list[dict[str, Any]], format: str) -> Table:
    header = list(dict.fromkeys(chain.from_iterable(records)))
    if len(header) <= _MAX_DENSE_WIDTH:
        return Table.from_values(source, header, (map(r.get, header) for r in records), format)
    indices = {key: index for index, key in enumerate(header)}
    rows: Iterable[Any] = (
        SparseRow({indices[key]: value for key, value in record.items()}, len(header))
        for record in records
    )
    return Table(source, enumerate(rows, 1), list(map(str, header)), format)
