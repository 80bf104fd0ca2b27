"""A file of sentences to its entries: lines of text, a table, JSON or JSON lines."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import corpora
from pyg_oneshot.io.headers import ends, named_roles
from pyg_oneshot.io.json_values import json_values
from pyg_oneshot.io.labels import folded, trimmed
from pyg_oneshot.io.table_formats import JSON_SUFFIXES, read_table
from pyg_oneshot.io.tables import Table, filled, is_blank
from pyg_oneshot.io.text import File, split_sheet
from pyg_oneshot.io.workbook import check_error_cells

_SENTENCE_COLUMNS = ("sentence", "sentences", "text", "example")
_HEADER_ADVICE = "add the header row: relation, sentence, and head and tail if it has no marks"
# OpenNRE keeps JSON lines in .txt files, so the content decides and not only the extension.
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_HEADER = re.compile(r'\s*([\w "]+[\t,;])*"?(sentence|text)"?([\t,;][\w"]+)*[\r\n]', re.IGNORECASE)
_SENTENCES = re.compile(
    r'] ?\( *(head|tail) *\)|<e1>|"(tokens?|sents|vertexSet)"\s*:\s*\[|"h"\s*:\s*\{[^{}]*"pos"',
    re.IGNORECASE,
)


class Entry(NamedTuple):
    """One sentence as its file has it."""

    where: str  # the file and line, for messages
    content: Any  # text, a FewRel or OpenNRE object, or text with its head and its tail
    relation: Any = None
    description: Any = None
    is_none: bool = False  # labelled as having no relation
    file: str | None = None
    line: int = 0  # or the row, or the place in a list
    goes_on: bool = False  # whether its sentence may go on in the next line


class SentenceFile:
    """The entries of a file. One of lines is read as they are needed, and any other whole.

    Args:
        path: The file, which may be compressed.
        labelled: Whether each sentence comes with its relation, so that a line has two cells.
        encoding: That of a file without a byte order mark; by default UTF-8.
    """

    def __init__(
        self, path: str | Path, labelled: bool = False, encoding: str | None = None
    ) -> None:
        self._file, self._labelled = File(path, encoding, whole=False), labelled
        self._path = path
        self.source = self._file.source

    def __iter__(self) -> Iterator[Entry]:
        return (entry._replace(file=self.source) for entry in self._entries(self._file))

    def _entries(self, file: File) -> Iterator[Entry]:
        def whole() -> File:
            return file if file.is_whole else File(self._path, file.encoding)

        if file.binary:
            return table_entries(read_table(whole(), 2), self._labelled)
        if file.suffix in JSON_SUFFIXES or _JSON.match(file.text):
            return self._objects(whole().text)
        if corpora.is_semeval(file.text):
            found = corpora.semeval(file.lines())
            return (_entry(f"{self.source}, line", number, item) for number, item in found)
        # Above plain prose, the one word "Text" is a heading.
        header = _HEADER.match(file.text, 0, 500)
        has_header = header and (header[1] or header[3] or _SENTENCES.search(file.text, 0, 2**16))
        if self._labelled or file.suffix in (".csv", ".tsv") or has_header:
            # A table of one column is still quoted as its extension says.
            only_tabs = file.suffix == ".tsv" and "\t" not in file.text and not self._labelled
            table = read_table(whole(), 2, "tab" if only_tabs else None, _HEADER_ADVICE)
            return table_entries(table, self._labelled)
        return (
            Entry(f"{self.source}, line {number}", line, line=number, goes_on=True)
            for number, line in enumerate(map(trimmed, file.lines()), 1)
            if line
        )

    def _objects(self, text: str) -> Iterator[Entry]:
        for line, value in json_values(text, self.source):
            if isinstance(value, list):
                for number, item in enumerate(value, 1):
                    yield from object_entries(f"{self.source}, sentence", number, item)
            elif isinstance(value, dict) and not _is_one_sentence(value):
                if not any(isinstance(own, list | dict) for own in value.values()) and not (
                    self._labelled or _SENTENCES.search(str(value))
                ):
                    raise InputError(f"{self.source}, line {line}: no key is 'text' or 'sentence'")
                for relation, items in value.items():
                    where = f"{self.source}, relation {shown(relation)}"
                    if not items:
                        raise InputError(f"{where}: it has no sentences")
                    for number, item in enumerate(items if isinstance(items, list) else [items], 1):
                        yield _entry(f"{where}, sentence", number, item)._replace(relation=relation)
            else:
                yield from object_entries(f"{self.source}, line", line, value)


def table_entries(table: Table, labelled: bool = False) -> Iterator[Entry]:
    """The rows of a table. ``labelled`` is as in :class:`SentenceFile`."""
    found = table.find(lambda cells: _position(cells, _SENTENCE_COLUMNS) is not None)
    if found is not None:
        table.take_header(found)
    columns = _columns(table, labelled)
    label_columns = dict(zip(("relation", "description", "head", "tail"), columns[1:], strict=True))
    for number, cells in table.rows(table.width(), "separate the columns by tabs"):
        if filled(cells):
            check_error_cells(table, label_columns, (number, cells))
            text, relation, description, head, tail = (
                None if i is None or is_blank(cells[i]) else cells[i] for i in columns
            )
            where, content = f"{table.source}, {table.unit} {number}", _with_names(text, head, tail)
            yield Entry(where, content or "", relation, description, line=number)


def _columns(table: Table, labelled: bool) -> list[int | None]:
    """The positions of the sentence, the relation, the description, the head and the tail."""
    if header := table.header:
        sentence = _position(header, _SENTENCE_COLUMNS)
        if sentence is None:
            raise table.error(f"no column is named 'sentence', in {shown(header)}")
        relation = table.column("relation", "rename one") if labelled else None
        names = ends(header) if len(named_roles(header, ("head", "tail"))) == 2 else None
        return [sentence, relation, _position(header, ("description",)), *(names or [None] * 2)]
    first, width = table.top[0][1], table.width()
    if width == 1:
        return [0, None, None, None, None]
    marked = ["(head)" in cell.lower() for cell in first[:2]]
    if labelled and width == 2 and sum(marked) == 1:
        return [marked.index(True), marked.index(False), None, None, None]
    holds = [all(name.lower() in cell.lower() for name in first[2:4]) for cell in first[:2]]
    if labelled and width == 4 and sum(holds) == 1:
        return [holds.index(True), holds.index(False), None, 2, 3]
    wanted = _HEADER_ADVICE if labelled else "name it 'sentence' in a header row"
    raise table.error(f"cannot tell which column holds the sentence: {wanted}")


def _with_names(text: Any, head: Any, tail: Any) -> Any:
    return text if head is None and tail is None else (text, head, tail)


def holds_sentences(path: str | Path, encoding: str | None = None) -> bool:
    """Whether a file starts with marked sentences, and so is no graph."""
    if not split_sheet(path)[0].is_file():  # A pipe can be read only once.
        return False
    file = File(path, encoding, whole=False)
    if file.binary:
        return bool(_SENTENCES.search(str(read_table(File(path), 2).top)))
    return bool(_SENTENCES.search(file.text, 0, 2**16))


def _position(cells: list[str], names: tuple[str, ...]) -> int | None:
    words = [folded(cell) for cell in cells]
    return next((words.index(name) for name in names if name in words), None)


def _is_one_sentence(value: dict[str, Any]) -> bool:
    """Otherwise its keys are relations, as in FewRel's files."""
    has_text = any(isinstance(value.get(key), str) for key in _SENTENCE_COLUMNS)
    return has_text or bool(value.keys() & {"token", "tokens", "vertexSet"})


def object_entries(unit: str, number: int, item: Any) -> Iterator[Entry]:
    """Those of one JSON value, which messages name by its ``unit`` and ``number``."""
    try:
        found = corpora.as_opennre(item) if isinstance(item, dict) else [item]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{unit} {number}: not laid out as TACRED or DocRED is: {shown(str(error))}"
        ) from error
    return (_entry(unit, number, own) for own in found)


def _entry(unit: str, number: int, item: Any) -> Entry:
    if not isinstance(item, dict):
        return Entry(f"{unit} {number}", item, line=number)
    text = next((item[key] for key in _SENTENCE_COLUMNS if key in item), None)
    is_placed = text is None or "h" in item or "t" in item
    content = item if is_placed else _with_names(text, item.get("head"), item.get("tail"))
    labels = item.get("relation"), item.get("description")
    return Entry(f"{unit} {number}", content, *labels, "none" in item, line=number)
