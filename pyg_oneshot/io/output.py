"""Rows out: a table for people, CSV for spreadsheets, TSV and JSON for programs."""

import codecs
import csv
import io
import json
import math
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.atomic import replacing
from pyg_oneshot.io.delimited import inert
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.io.text import COMPRESSED, source_name

FORMATS = ("table", "csv", "tsv", "json", "jsonl")
#: These hold the columns head, relation and tail, and no other.
RDF_FORMATS = ("ttl", "nt")

Rows = Iterable[Sequence[Any]]

_WIDTH = 100  # of a table where there is no terminal to ask
_NARROWEST = 40  # that a wrapped column may be and stay beside the others
_GAP = "  "
# Controls, line separators, and the marks that reverse the direction of what follows.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
_SUFFIXES = {f".{format}": format for format in FORMATS + RDF_FORMATS}
_SUFFIXES |= {".tab": "tsv", ".ndjson": "jsonl"}
# Under such a name, a table for people would be taken for what it is not.
_UNWRITTEN = {*COMPRESSED, ".zip", ".xlsx", ".xls", ".ods", ".parquet", ".html"}
_UNWRITTEN |= {".nq", ".rdf", ".owl", ".xml", ".graphml"}


def format_for(path: str | Path | None, default: str = "table", triples: bool = False) -> str:
    """The format that a file's extension asks for, for rows that are ``triples`` or not."""
    suffix = Path(path or "").suffix.lower()
    if suffix in _UNWRITTEN or (suffix[1:] in RDF_FORMATS and not triples):
        usable = ".csv, .tsv, .json, .jsonl" + ", .ttl, .nt" * triples
        raise InputError(f"cannot write {suffix} files: use {usable} or .txt")
    return _SUFFIXES.get(suffix, default)


def write_rows(
    columns: Sequence[str],
    rows: Rows,
    format: str,
    path: str | Path | None = None,
) -> None:
    """Write to standard output, or to a file that is replaced only once it is complete.

    Every format but ``table`` writes each row as it comes. No cell of a CSV can run as a formula.
    """
    if format not in FORMATS + RDF_FORMATS:
        raise InputError(f"unknown format {shown(format)}: use one of {', '.join(FORMATS)}")
    rows = ([_plain(value) for value in row] for row in rows)
    if format == "csv":
        rows = ([inert(v) if isinstance(v, str) else v for v in row] for row in rows)
    if path is None and format in ("csv", "tsv") and sys.stdout.isatty():
        rows = ([printable(v) if isinstance(v, str) else v for v in row] for row in rows)
    width = shutil.get_terminal_size((_WIDTH, 0)).columns if path is None else _WIDTH
    _write(_pieces(columns, rows, format, width), path, format)


def write_object(value: dict[str, Any], path: str | Path | None = None) -> None:
    """Write one JSON object, as ``write_rows`` would."""
    _write([json.dumps(value, indent=1), "\n"], path, "json")


def write_line(text: str) -> None:
    """Print a line for people, as ``write_rows`` would a table."""
    _write([printable(text), "\n"], None, "table")


def _write(pieces: Iterable[str], path: str | Path | None, format: str) -> None:
    def write(stream: BinaryIO) -> None:
        if format == "csv" and _is_new_file(stream):  # Without this mark, Excel garbles UTF-8.
            stream.write(codecs.BOM_UTF8)
        stream.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)

    if path is not None:
        try:
            with replacing(expand_path(path)) as stream:
                write(stream)
        except OSError as error:
            raise InputError(f"cannot write {source_name(path)}: {error.strerror}") from error
        return

    if format != "table" and hasattr(sys.stdout, "buffer"):  # data is UTF-8 in any locale
        sys.stdout.flush()
        write(sys.stdout.buffer)
    else:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.writelines(
            p.encode(encoding, "backslashreplace").decode(encoding) for p in pieces
        )
    sys.stdout.flush()


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey: controls are written as escapes."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _plain(value: Any) -> Any:
    """A Python value for a NumPy or torch scalar, and None for a number that JSON lacks."""
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_new_file(stream: BinaryIO) -> bool:
    """Whether output starts a file, and does not go to a program or the end of a log."""
    with suppress(OSError):  # Standard output need not be a real stream.
        status = os.fstat(stream.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False


def _pieces(columns: Sequence[str], rows: Rows, format: str, width: int) -> Iterator[str]:
    if format == "table":
        return _table(columns, list(rows), width)
    if format in ("json", "jsonl"):
        objects = (_object(columns, row) for row in rows)
        return _listed(objects) if format == "json" else (f"{text}\n" for text in objects)
    if format in RDF_FORMATS:
        from pyg_oneshot.io.rdf_output import statements  # Its library is seldom needed.

        return statements(map(itemgetter(*map(columns.index, ("head", "relation", "tail"))), rows))
    return _delimited(chain([columns], rows), "\t" if format == "tsv" else ",")


def _delimited(rows: Rows, delimiter: str) -> Iterator[str]:
    for row in rows:
        # The writer quotes only the line ends that it writes itself, so it is left with CRLF.
        line = io.StringIO(newline="")
        csv.writer(line, delimiter=delimiter).writerow(row)
        yield line.getvalue().removesuffix("\r\n") + "\n"


def _object(columns: Sequence[str], row: Sequence[Any]) -> str:
    text = json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _listed(objects: Iterable[str]) -> Iterator[str]:
    yield "["
    for number, text in enumerate(objects):
        yield f"{',' * bool(number)}\n {text}"
    yield "\n]\n"


def _table(columns: Sequence[str], rows: list[Sequence[Any]], width: int) -> Iterator[str]:
    """Labels stay whole, to be copied. A last column of prose wraps, below its row if it must."""
    import wcwidth

    text = [[_cell(value) for value in row] for row in [columns, *rows]]
    widths = [max(map(wcwidth.width, column)) for column in zip(*text, strict=True)]
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(columns))]
    indent = sum(widths[:-1]) + len(_GAP) * (len(columns) - 1)
    wraps = indent + widths[-1] > width and not numeric[-1] and len(columns) > 1
    below = wraps and width - indent < _NARROWEST and widths[-1] > _NARROWEST
    if below:
        indent = 2 * len(_GAP)
    room = max(width - indent, _NARROWEST // 2 if below else _NARROWEST)

    for number, row in enumerate(text):
        cells = [
            (wcwidth.rjust if right else wcwidth.ljust)(cell, size)
            for cell, size, right in zip(row, widths, numeric, strict=True)
        ]
        more = []
        if wraps and number:
            more = wcwidth.wrap(row[-1], room, break_long_words=False, break_on_hyphens=False)
            cells[-1] = more.pop(0) if more and not below else ""
        yield _GAP.join(cells).rstrip() + "\n"
        yield from (f"{' ' * indent}{line}\n" for line in more)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else printable(str(value))
