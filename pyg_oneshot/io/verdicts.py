"""The verdict file: heads, tails and a curator's verdicts, with any columns of their own."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeGuard
from unicodedata import normalize

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.delimited import inert, split_rows
from pyg_oneshot.io.headers import REVISION_COLUMN, UNNAMED_RELATION, matching, named_roles
from pyg_oneshot.io.labels import trimmed
from pyg_oneshot.io.mark_words import NO, UNDECIDED, YES
from pyg_oneshot.io.raw_cells import format_rows, read_raw_cells
from pyg_oneshot.io.table_formats import is_json, read_table
from pyg_oneshot.io.tables import Table, filled, is_blank, word
from pyg_oneshot.io.text import File, lines

Verdict = Literal["accept", "reject", "skip"]
Pair = tuple[int, int]
type EntityLookup = Callable[[str], int]

COLUMNS = ("head", "tail", "verdict")
_MEANINGS: dict[Verdict, set[str]] = {"accept": YES, "reject": NO}
_MEANINGS["skip"] = UNDECIDED - {"", "-", "pending"}
_WORDS = {said: verdict for verdict, words in _MEANINGS.items() for said in words}
_VERDICT_COLUMN = r"(is[ _]?)?(verdict|correct|valid|true|accept(ed)?|keep|ok|holds)(\W.*)?"
_ADVICE = "name the columns head, tail and verdict in a header"
_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", "": "\t"}


class Row(NamedTuple):
    """One row of a verdict file.

    Attributes:
        head: The head's label or name, without its formula escape. Likewise ``tail``.
        verdict: None where the cell is empty.
        relation: None where the cell is empty or the column is missing.
        cells: All cells as the file has them. Missing ones at the right are empty.
        line: The line number, or 0 for a row that the file does not have yet.
    """

    head: str
    tail: str
    verdict: Verdict | None
    relation: str | None = None
    cells: Sequence[str] = ()
    line: int = 0


@dataclass(frozen=True)
class VerdictTable:
    """The rows of a verdict file, in its order.

    Attributes:
        rows: The rows that are not blank.
        header: The column names as the file has them. Empty for a file without content.
        column_indices: The indices of the head, tail and verdict columns.
        revision: The last journal record that the file included when ``review`` wrote it.
        source: The file's name in messages.
        path: The file, if its journal has not been merged into ``rows`` yet.
        has_title: Whether anything stood above the header, which writing would lose.
        is_quoted: Whether quotes are syntax. In most TSV files they are literal characters.
        has_byte_order_mark: Whether the file starts with one.
    """

    rows: Sequence[Row] = ()
    header: Sequence[str] = ()
    column_indices: tuple[int, int, int] = (0, 1, 2)
    revision: str | None = None
    source: str = "the verdicts"
    path: Path | None = field(default=None, compare=False)
    has_title: bool = False
    is_quoted: bool = True
    has_byte_order_mark: bool = False

    @classmethod
    def read(cls, path: str | PathLike, encoding: str | None = None) -> Self:
        """Read a file in any table format. An empty one has no verdicts."""
        return cls.from_file(File(Path(path), encoding))

    @classmethod
    def from_file(cls, file: File) -> Self:
        """Parse ``file``. Its ``encoding`` is a fallback, because ``review`` writes UTF-8."""
        if not file.binary and b"\0" not in file.data:
            with suppress(UnicodeDecodeError):
                file.data.decode()
                file.encoding = "utf-8-sig"
        if file.binary or (file.text.strip() and is_json(file)):
            table = cls.from_table(read_table(file, 3, advice=_ADVICE))
        else:
            table = cls.from_text(file.text, file.source)
        has_mark = file.data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return replace(table, path=file.path, has_byte_order_mark=has_mark)

    @classmethod
    def from_text(cls, text: str, source: str) -> Self:
        """Parse delimited text, and keep each cell exactly as it is written."""
        if not text.strip():
            return cls(source=source)
        delimited = split_rows(text, source, None, 3, _ADVICE)
        raw_cells = read_raw_cells(delimited)
        source_table = Table(source, delimited)
        header_index = _find_header(source_table)
        first_line = source_table.top[header_index or 0][0]
        table = cls.from_table(source_table)
        column_count = len(table.header)
        preamble = list(lines(text, source))[: first_line - 1]
        return replace(
            table,
            rows=[row._replace(cells=raw_cells[row.line][:column_count]) for row in table.rows],
            header=table.header if header_index is None else raw_cells[first_line],
            has_title=any(line.strip(",;\t\r\n ") and "sep=" not in line[:5] for line in preamble),
            is_quoted=delimited.quoted,
        )

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """Parse a table, whose header may still be among its rows."""
        header_index = _find_header(table)
        is_header_only = header_index == len(table.top) - 1
        if is_header_only:
            table.header = list(map(trimmed, table.top[-1][1]))
        elif header_index is not None:
            table.take_header(header_index)
        elif table.header is None and table.width() == 3 and table.words(2) <= _WORDS.keys():
            table.header = list(COLUMNS)
        header = table.header or []
        column_indices = _find_columns(table)
        verdict_words = table.words(column_indices[2])
        if "x" in verdict_words and len(verdict_words & YES) > 1:
            raise table.error("beside other words for yes, x may mean no: write accept or reject")
        revisions = [word(header[index]).split()[1] for index in matching(header, REVISION_COLUMN)]
        return cls(
            rows=[] if is_header_only else list(_parse_rows(table, column_indices)),
            header=header,
            column_indices=column_indices,
            revision=revisions[0] if len(revisions) == 1 else None,
            source=table.source,
            has_title=bool(header_index),
        )

    def get_relation(self) -> str | None:
        """Return the relation that the judged rows name. A name supersedes any placeholder.

        Raises:
            InputError: If they name several.
        """
        relations = {row.relation for row in self.rows if row.verdict and row.relation}
        relations = {name for name in relations if not is_placeholder(name)} or relations
        if len(relations) > 1:
            raise InputError(
                f"{self.source}: verdicts are about one relation, and these are about "
                f"{shown(sorted(relations))}; keep the rows of each in a file of its own"
            )
        return relations.pop() if relations else None

    def get_pairs(self, get_index: EntityLookup) -> list[Pair]:
        """Return the entity indices of each row's head and tail."""
        pairs = []
        for row in self.rows:
            try:
                pairs.append((get_index(row.head), get_index(row.tail)))
            except InputError as error:
                location = f"line {row.line}" if row.line else "in its journal"
                raise InputError(f"{self.source}, {location}: {error}") from None
        return pairs

    def get_verdicts(self, get_index: EntityLookup) -> dict[Pair, Verdict]:
        """Return the verdict on each judged pair. Any other verdict overrides a skip."""
        verdicts: dict[Pair, Verdict] = {}
        line_numbers: dict[Pair, int] = {}
        for pair, row in zip(self.get_pairs(get_index), self.rows, strict=True):
            earlier = verdicts.get(pair, "skip")
            if row.verdict and earlier == "skip":
                verdicts[pair] = row.verdict
                line_numbers[pair] = row.line
            elif {earlier, row.verdict} == {"accept", "reject"}:
                raise InputError(
                    f"{self.source}, lines {line_numbers[pair]} and {row.line}: "
                    f"{shown((row.head, row.tail))} is both accepted and rejected; "
                    "delete one of them"
                )
        return verdicts

    def get_extra_cells(self, row: Row) -> list[tuple[str, str]]:
        """Return (column name, cell) for each filled cell of ``row`` outside the four columns."""
        standard_indices = {*self.column_indices, *matching(self.header, "relation")[:1]}
        return [
            (name, cell)
            for index, (name, cell) in enumerate(zip(self.header, row.cells, strict=False))
            if index not in standard_indices and not is_blank(cell)
        ]

    def assign_relation(self, relation: str) -> Self:
        """Return a copy in which each judged row that names no relation has ``relation``."""
        rows = [
            row._replace(relation=relation) if row.verdict and not is_name(row.relation) else row
            for row in self.rows
        ]
        return replace(self, rows=rows)

    def format_text(self, delimiter: str) -> str:
        """Return the table as text. Labels are escaped as formulas; other cells are unchanged."""
        header = list(self.header or COLUMNS)
        # The reader removes formula escapes only under these names.
        for index, name in zip(self.column_indices, COLUMNS, strict=True):
            header[index] = name
        relation_index = _set_column(header, "relation", "relation")
        if self.revision:
            _set_column(header, REVISION_COLUMN, f"revision {self.revision}")
        head_index, tail_index, verdict_index = self.column_indices
        rows = [header]
        for row in self.rows:
            cells = [*row.cells, *[""] * (len(header) - len(row.cells))]
            cells[head_index] = inert(row.head)
            cells[tail_index] = inert(row.tail)
            cells[relation_index] = inert(row.relation or "")
            if row.verdict or word(cells[verdict_index]) in _WORDS:
                cells[verdict_index] = row.verdict or ""
            rows.append(cells)
        return format_rows(rows, delimiter=delimiter, is_quoted=self.is_quoted)

    def encode(self, delimiter: str) -> bytes:
        """Return the content of the file in UTF-8."""
        # Excel garbles UTF-8 that has no byte order mark.
        needs_mark = delimiter == "," or self.has_byte_order_mark
        text = self.format_text(delimiter)
        return text.encode("utf-8-sig" if needs_mark else "utf-8", "backslashreplace")


def get_delimiter(path: Path) -> str:
    """Return the delimiter with which verdicts are written to ``path``."""
    if (delimiter := _DELIMITERS.get(path.suffix.lower())) is None:
        raise InputError(f"verdicts are written as .tsv or .csv, not as {path.suffix}")
    return delimiter


def format_placeholder(example: tuple[str, str] | None) -> str:
    """Return the relation cell for a relation without a name, which an ``example`` identifies."""
    return "(unnamed: {} -> {})".format(*example) if example else "(unnamed)"


def is_placeholder(relation: str) -> bool:
    """Return whether ``relation`` is a result of :func:`format_placeholder`."""
    return bool(UNNAMED_RELATION.fullmatch(relation))


def is_name(relation: str | None) -> TypeGuard[str]:
    """Return whether a relation cell is neither empty nor a placeholder."""
    return relation is not None and not is_placeholder(relation)


def _set_column(header: list[str], pattern: str, name: str) -> int:
    """Rename the first column that matches ``pattern``, or append one, and return its index."""
    index = next(iter(matching(header, pattern)), len(header))
    header[index : index + 1] = [name]
    return index


def _find_header(table: Table) -> int | None:
    return table.find(lambda cells: len(named_roles(cells, ("head", "tail"))) == 2)


def _find_columns(table: Table) -> tuple[int, int, int]:
    head_index = table.column("head", _ADVICE)
    tail_index = table.column("tail", _ADVICE)
    header = table.header or []
    verdict_indices = matching(header, "verdict") or matching(header, _VERDICT_COLUMN)
    if head_index is None or tail_index is None or len(verdict_indices) != 1:
        raise table.error(f"expected one head, tail and verdict; {_ADVICE}")
    if len(matching(header, "relation")) > 1:
        raise table.error("several columns are named relation; rename all but one")
    return head_index, tail_index, verdict_indices[0]


def _parse_rows(table: Table, column_indices: tuple[int, int, int]) -> Iterator[Row]:
    head_index, tail_index, verdict_index = column_indices
    relation_indices = matching(table.header or [], "relation")
    for line, values in table.rows(3, _ADVICE):
        if not filled(values):
            continue
        head = table.label(values, head_index, "head", line)
        tail = table.label(values, tail_index, "tail", line)
        verdict_word = word(values[verdict_index])
        if verdict_word not in _WORDS and verdict_word not in UNDECIDED:
            message = f"the verdict {shown(verdict_word)} is not accept, reject or skip"
            raise table.error(message, line)
        cells = list(map(_format_cell, values))
        relation = (
            normalize("NFC", trimmed(cells[relation_indices[0]])) if relation_indices else None
        )
        yield Row(head, tail, _WORDS.get(verdict_word), relation or None, cells, line)


def _format_cell(value: Any) -> str:
    return "" if value is None else str(value)
