"""A table of any origin, and the labels in its columns."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any
from unicodedata import normalize

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.borders import BORDER_ENDINGS, is_border, is_rule_cell
from pyg_oneshot.io.delimited import SAMPLE, Delimited, Row
from pyg_oneshot.io.facts import IN
from pyg_oneshot.io.headers import candidates
from pyg_oneshot.io.labels import LabelRows, as_text, clean_label, trimmed
from pyg_oneshot.io.sparse_row import SparseRow

MAX_TITLE_ROWS = 20
MAX_COLUMNS = 16_384  # as in Excel
_CHUNK = 64  # rows that are numbered in one call
_BATCH = 2048  # chunks whose labels are looked up among each other
_COMMENT = re.compile(r"#+(\s|$)")

log = logging.getLogger(__name__)


class Table:
    """Numbered rows that are read once. The first few can be looked at before that.

    Args:
        source: The table's name in messages.
        rows: Each row's number and cells.
        header: The column names, where the format keeps them apart from the rows. Without
            them all cells are text, and the header is sought among the rows.
        format: What kind of file it is.
    """

    def __init__(
        self,
        source: str,
        rows: Iterable[Row],
        header: list[str] | None = None,
        format: str = "delimited text",
    ) -> None:
        self.source, self.header, self.format = source, header, format
        self.has_lines = header is None
        self.unit = "line" if format == "delimited text" else "row"
        self._header_line = 0
        self._given, self._rest = rows, iter(rows)
        self.top: list[Row] = []
        self._border_lines: list[int] = []
        content = (row for row in self._rest if filled(row[1]) and not self._take_border(row))
        for number, cells in islice(content, SAMPLE):
            if len(cells) > MAX_COLUMNS:
                raise self.error(f"more columns than the limit of {MAX_COLUMNS:,}", number)
            self.top.append((number, cells))
        if not self.top:
            raise InputError(f"{source} is empty")
        self._is_fully_sampled = len(self.top) < SAMPLE

    @classmethod
    def from_values(
        cls, source: str, header: Iterable[object], rows: Iterable[Iterable[Any]], format: str
    ) -> Table:
        """A table whose cells may be of any type, with None for a missing one."""
        return cls(source, enumerate(map(list, rows), 1), [str(name) for name in header], format)

    def error(self, cause: str, row: int | None = None) -> InputError:
        """A mistake in a row; by default in the header, or failing that the first row."""
        if row is None and not self.has_lines:
            return InputError(f"{self.source}: {cause}")
        row = row or self._header_line or self.top[0][0]
        return InputError(f"{self.source}, {self.unit} {row}: {cause}")

    def find(self, is_header: Callable[[list[str]], bool], width: int | None = None) -> int | None:
        """Where in ``top`` the header is, if it is still among the rows.

        With ``width``, a row that fills so many cells is data, and ends the search.
        """
        for index, (_, cells) in enumerate(self.top[:MAX_TITLE_ROWS] if self.has_lines else []):
            if is_header(cells):
                return index
            if width and filled(cells) >= width:
                break
        return None

    def take_header_if(self, is_header: Callable[[list[str]], bool]) -> None:
        """Take the first row that passes, unless one as full is just above: then both are data."""
        self.skip_comments()
        index = self.find(is_header)
        if index:
            (above, cells), (line, header) = self.top[index - 1 : index + 1]
            if above + 1 == line and filled(cells) >= filled(header):
                return
        if index is not None:
            self.take_header(index)

    def take_header(self, index: int) -> None:
        """Make a row of ``top`` the header. What stands above it is a title."""
        self._skip(index, "above the header")
        self._header_line, cells = self.top.pop(0)
        self.header = [trimmed(cell) for cell in cells]
        if not self.top:
            raise self.error("there are no rows below the header")

    def is_underlined(self, index: int) -> bool:
        """Return whether a horizontal rule separates `top[index]` from the next row."""
        lines = [number for number, _ in self.top[index : index + 2]]
        return any(lines[0] < number < lines[-1] for number in self._border_lines)

    def skip_comments(self) -> None:
        """Drop the ``# `` lines that open a file. ``#metoo`` is a label."""
        found = self.find(lambda cells: filled(cells) > 1 or not _COMMENT.match(cells[0]))
        self._skip(found or 0, "of comments")

    def take_count(self, width: int) -> int | None:
        """Drop and give OpenKE's first line: a count, above rows that end in a whole number."""
        (_, first), *rest = self.top
        if not (self.has_lines and rest and filled(first) == 1 and first[0].strip().isdecimal()):
            return None
        if any(
            used_width(row) != width or not row[width - 1].strip().isdecimal() for _, row in rest
        ):
            return None
        return int(self.top.pop(0)[1][0])

    def words(self, position: int) -> set[str]:
        """What the first rows have in a column, in lower case."""
        return {word(cells[position]) for _, cells in self.top if position < len(cells)} - {""}

    def scan_words(self, positions: Collection[int], width: int) -> dict[int, set[str]]:
        """Return the distinct values in all rows of some columns, as `word` returns them.

        This does not consume the rows. `width` is the table's column count.
        """
        if not positions:
            return {}
        first_line = self.top[0][0]
        rows: Iterable[Row]
        if self._is_fully_sampled:
            rows = self.top
        elif isinstance(self._given, Delimited):
            if columns := self._given.columns(first_line, width, list(positions)):
                distinct = {
                    position: {word(cell.decode()) for cell in column.unique().to_pylist()}
                    for position, column in zip(positions, columns, strict=True)
                }
                # Only the rows tell a repeated header or a rule from a value.
                names = {word(name) for name in self.header or [] if name}
                values = chain.from_iterable(distinct.values())
                if not any(value in names or "--" in value[:3] for value in values):
                    return distinct
            rows = (row for row in self._given if row[0] >= first_line)
        else:
            remaining = list(self._rest)
            self._rest = iter(remaining)
            rows = chain(self.top, remaining)

        distinct = {position: set() for position in positions}
        for _, cells in rows:
            for position, known in distinct.items():
                value = word(cells[position]) if position < len(cells) else ""
                if value not in known and not self._is_decoration(cells):
                    known.add(value)
        return distinct

    def is_row_index(self, position: int) -> bool:
        """Return whether a column counts the first rows from 0 or 1."""
        values = [word(cells[position]) for _, cells in self.top if position < len(cells)]
        counts = ([str(start + offset) for offset in range(len(values))] for start in (0, 1))
        return values in counts

    def column(self, role: str, advice: str, header: list[str] | None = None) -> int | None:
        """The position of the column whose name says that it holds ``role``."""
        header = header or self.header or []
        found = candidates(header, role)
        if len(found) > 1:
            names = " or ".join(shown(header[i]) for i in found[:3])
            raise self.error(f"the {role} could be in column {names}; {advice}")
        return found[0] if found else None

    def width(self) -> int:
        """How many columns most rows have, not counting empty ones at the right."""
        widths = [used_width(cells) for _, cells in self.top]
        return max(widths, key=widths.count)

    def rows(self, width: int, advice: str) -> Iterator[Row]:
        """The rows below the header, each with ``width`` cells, or with as many as the header."""
        # Files that were joined end to end repeat their header.
        last_name = self.header[-1] if self.header and self.has_lines else None
        width = len(self.header) if self.header else width
        usual = len(self.top[0][1])
        is_ruled = bool(self._border_lines)
        has_lines = self.has_lines
        for row in chain(self.top, self._rest):
            number, cells = row
            may_be_border = has_lines and (
                is_ruled or len(cells) < width or cells[-1][-1:] in BORDER_ENDINGS
            )
            if may_be_border and self._take_border(row):
                continue
            if len(cells) < width:
                row = number, cells + [""] * (width - len(cells))
            # An unquoted delimiter pushes the last cell out, and that cell may be an empty one.
            elif len(cells) > width and (
                filled(cells[width:]) or (width > 3 and len(cells) > usual and filled(cells))
            ):
                raise self.error(
                    f"{len(cells)} cells where {width} are expected, in {shown(cells)}; "
                    f"put a label that holds the delimiter in quotes, or {advice}",
                    number,
                )
            if (
                last_name
                and cells
                and cells[-1] == last_name
                and list(map(trimmed, cells)) == self.header
            ):
                log.warning("%s, line %d: skipped a repeat of the header", self.source, number)
                continue
            yield row
        if skipped := [number for number in self._border_lines if number > self.top[0][0]]:
            log.warning(
                "%s: skipped the table's rules and row counts (%d; the first is %s %d)",
                *(self.source, len(skipped), self.unit, skipped[0]),
            )

    def labels(self, columns: Mapping[str, int], rows: Iterable[Row]) -> LabelRows:
        """The labels in ``columns``, which are given by role, of each row that is not empty."""
        positions, result, rows = list(columns.values()), LabelRows(len(columns)), iter(rows)
        pick = itemgetter(*positions) if len(positions) > 1 else lambda row: [row[positions[0]]]
        chunks = iter(lambda: list(islice(rows, _CHUNK)), [])
        count = 0
        for count, chunk in enumerate(chunks, start=1):
            if not count % _BATCH:
                result.forget()
            done, cells = len(result.codes), chain.from_iterable(pick(row) for _, row in chunk)
            try:
                result.append(cells if self.has_lines else map(as_text, cells))
            except InputError:  # Row by row, to pass the empty ones and to say where a mistake is.
                del result.codes[done:]
                for number, row in (row for row in chunk if filled(row[1])):
                    result.append(self.label(row, i, role, number) for role, i in columns.items())
        if count >= _BATCH:
            result.merge()
        return result

    def plain_labels(self, positions: list[int], width: int) -> LabelRows | None:
        """The same for all of :meth:`rows` at once, or None if any row needs a closer look."""
        if not isinstance(self._given, Delimited):
            return None
        width = len(self.header) if self.header else width
        if not (columns := self._given.columns(self.top[0][0], width, positions)):
            return None
        try:
            result = LabelRows.of_columns(columns)
        except InputError:
            return None
        names = (self.header[position] for position in positions) if self.header else ()
        has_header = self.header and all(normalize("NFC", n) in result.labels for n in names if n)
        has_rule = any(map(is_rule_cell, result.get_distinct(1)))
        return None if has_header or has_rule else result

    def label(self, cells: list[str], position: int, role: str, row: int) -> str:
        """One cell as a label, or the error that says where it is wrong."""
        try:
            return clean_label(cells[position], role)
        except InputError as error:
            plain = [cell.partition(IN)[0] if isinstance(cell, str) else cell for cell in cells]
            raise self.error(f"{error}, in {shown(plain[: used_width(plain)])}", row) from None

    def _take_border(self, row: Row) -> bool:
        """Record the row's number if it is a rule or a footer, and return whether it is."""
        is_skipped = self.has_lines and is_border(row[1])
        if is_skipped:
            self._border_lines.append(row[0])
        return is_skipped

    def _is_decoration(self, cells: list[str]) -> bool:
        """Return whether a row is a border or a repeat of the header."""
        return self.has_lines and (is_border(cells) or list(map(trimmed, cells)) == self.header)

    def _skip(self, count: int, what: str) -> None:
        if count:
            first, last = self.top[0][0], self.top[count - 1][0]
            span = f"line {first}" if first == last else f"lines {first} to {last}"
            log.warning("%s: skipped %s %s", self.source, span, what)
            del self.top[:count]


def is_blank(cell: object) -> bool:
    """Whether a cell has nothing in it."""
    return not trimmed(cell) if isinstance(cell, str) else cell is None


def word(cell: object) -> str:
    """A cell as it is compared with words such as ``yes``, without an emoji variation selector."""
    return "" if cell is None else str(cell).strip().casefold().removesuffix("\ufe0f")


def filled(cells: Sequence[object]) -> int:
    """How many of the cells have something in them."""
    values = cells.cells.values() if isinstance(cells, SparseRow) else cells
    return sum(not is_blank(cell) for cell in values)


def used_width(cells: Sequence[object]) -> int:
    """How many cells there are, not counting empty ones at the right."""
    return max((i + 1 for i, cell in enumerate(cells) if not is_blank(cell)), default=0)
