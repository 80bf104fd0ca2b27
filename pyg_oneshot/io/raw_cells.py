"""Lossless reading and writing of the cells of a table that the user also edits."""

import csv
import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from pyg_oneshot.io.delimited import Delimited
from pyg_oneshot.io.text import lines


def read_raw_cells(delimited: Delimited) -> dict[int, list[str]]:
    """Return each row's cells by line number, with formula escapes and leading spaces intact."""
    source_lines = list(lines(delimited.text, delimited.source))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if delimited.quoted else csv.QUOTE_NONE
    rows = {}
    for (line, cells), (next_line, _) in pairwise([*delimited, (len(source_lines) + 1, [])]):
        row_lines = source_lines[line - 1 : next_line - 1]
        reader = csv.reader(row_lines, delimiter=delimited.delimiter, quoting=quoting)
        try:
            raw_cells = next(reader)
        except csv.Error:  # A cell exceeds csv.field_size_limit().
            raw_cells = cells
        # The table reader is the authority on malformed quoting, where csv drops characters.
        is_same_row = _strip_prefixes(raw_cells) == _strip_prefixes(cells)
        rows[line] = raw_cells if is_same_row else cells
    return rows


def format_rows(rows: Sequence[Sequence[str]], *, delimiter: str, is_quoted: bool) -> str:
    """Return ``rows`` as delimited text, without escaping any formula.

    Unless ``is_quoted``, a TSV keeps quotes as literal characters where that is unambiguous.
    """
    if delimiter == "\t" and not is_quoted and not any(map(_needs_quoting, rows)):
        return "".join("\t".join(row) + "\n" for row in rows)
    return "".join(_format_row(row, delimiter) for row in rows)


def _strip_prefixes(cells: list[str]) -> list[str]:
    return [cell.lstrip(" '") for cell in cells]


def _needs_quoting(row: Sequence[str]) -> bool:
    # A spreadsheet removes the quotes around a cell, which would turn "=1" into a formula.
    return any(cell[:1] == '"' or "\t" in cell or "\n" in cell or "\r" in cell for cell in row)


def _format_row(row: Sequence[str], delimiter: str) -> str:
    # csv.writer quotes only the line terminators that it writes, so it keeps its default of CRLF.
    buffer = io.StringIO(newline="")
    csv.writer(buffer, delimiter=delimiter).writerow(row)
    return buffer.getvalue().removesuffix("\r\n") + "\n"
