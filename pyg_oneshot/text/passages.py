"""Whatever a user gives as text, as marked sentences and plain ones that know their place."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import pandas as pd

from pyg_oneshot.data import Sentence
from pyg_oneshot.data.convert import dataframe_table
from pyg_oneshot.data.corpus import sentence_of
from pyg_oneshot.data.sentence import has_marks
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.labels import trimmed
from pyg_oneshot.io.paragraphs import ends_sentence, paragraphs, unwrapped, without_markup
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.io.sentences import Entry, SentenceFile, object_entries, table_entries
from pyg_oneshot.io.text import lines, source_name, suffix
from pyg_oneshot.text.hub import imported

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")
_FILE_NAME = re.compile(r"\S{1,300}\.(txt|md|[ct]sv|jsonl?|xlsx|parquet|gz)", re.IGNORECASE)
# Lines that are held while a paragraph's end is awaited: usually, and at most.
_LINES, _MOST_LINES = 100, 1000

#: A sentence: marked text, a ``Sentence``, or a plain sentence with its head and its tail.
Given = str | Sentence | tuple[str, str, str]
type Texts = Given | PathLike | pd.DataFrame | Iterable[Given | PathLike]

log = logging.getLogger(__name__)


class Passage(NamedTuple):
    """A sentence, marked or plain, with the line on which it starts."""

    content: Sentence | str
    file: str | None
    line: int


def entries(
    texts: Texts, encoding: str | None = "utf-8", what: str = "sentence"
) -> Iterator[Entry]:
    """Those of each file, directory, table or string.

    A caller that has an ``encoding=`` option passes its value, None included: see ``File``.
    """
    if isinstance(texts, pd.DataFrame):
        yield from table_entries(dataframe_table(texts)) if len(texts) else ()
        return
    if isinstance(texts, Mapping | bytes) or not isinstance(texts, Iterable | Sentence | PathLike):
        raise InputError(f"expected text, a Path, a DataFrame or a list, not {shown(texts, 60)}")
    is_one = isinstance(texts, str | Sentence | PathLike) or _is_named(texts)
    items: Any = [texts] if is_one else texts
    for number, item in enumerate(items, 1):
        if isinstance(item, PathLike):
            for path in files(Path(item)):
                yield from SentenceFile(path, encoding=encoding)
        elif not isinstance(item, str):
            yield from object_entries(what, number, item)
        elif _names_file(item, is_one):
            raise InputError(f"a string is taken as text: for a file, give Path({shown(item)})")
        elif is_one and item.lower().count("(head)") != 1:
            yield from _lines(item, what)
        else:
            # The lines of an open file keep their ends, and may go on from each other.
            yield Entry(f"{what} {number}", trimmed(item), line=number, goes_on=item[-1:] == "\n")


def passages(found: Iterable[Entry]) -> Iterator[Passage]:
    """Every sentence of some entries. Plain lines that were wrapped are joined first."""
    block: list[Entry] = []
    for entry in found:
        is_plain = isinstance(entry.content, str) and not has_marks(entry.content)
        text = without_markup(entry.content) if is_plain else ""
        has_lines = "\n" in text or "\r" in text
        if block and (has_lines or not (text and _follows(entry, block))):
            yield from _sentences(block)
            block = []
        if not is_plain:
            yield Passage(sentence_of(entry), entry.file, entry.line)
        elif has_lines:  # A document in a cell or a list has the place of the whole.
            for passage in passages(_lines(text, entry.where)):
                yield Passage(passage.content, entry.file, entry.line)
        elif text:
            block.append(entry._replace(content=text))
    yield from _sentences(block)


def files(path: Path) -> list[Path]:
    """A file, or the text files in a folder and below it."""
    if not (folder := expand_path(path)).is_dir():
        return [path]
    below = sorted(file for file in folder.rglob("*") if file.is_file())
    found = [file for file in below if not _is_hidden(file.relative_to(folder))]
    texts = [file for file in found if suffix(file) in _TEXT_SUFFIXES]
    if not texts:
        raise InputError(f"{source_name(path)} has no .txt, .md or .rst file: name its files")
    if others := sorted(set(found) - set(texts)):
        log.warning(
            f"{source_name(path)}: passed over the files that are not .txt, .md or .rst "
            f"({len(others):,}, such as {shown(others[0].name)}); name them to have them read"
        )
    return texts


def _lines(text: str, what: str) -> Iterator[Entry]:
    numbered = enumerate(map(trimmed, lines(text, what)), 1)
    return (Entry(f"{what} {n}", line, line=n, goes_on=True) for n, line in numbered if line)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _is_named(texts: object) -> bool:
    """Whether these are one sentence, its head and its tail."""
    if not (isinstance(texts, tuple) and [type(text) for text in texts] == [str] * 3):
        return False
    return all(len(name) < len(texts[0]) and name.lower() in texts[0].lower() for name in texts[1:])


def _names_file(text: str, is_alone: bool) -> bool:
    with suppress(OSError, ValueError):  # Most texts are no valid path.
        return bool(_FILE_NAME.fullmatch(text) or (is_alone and text and Path(text).exists()))
    return False


def _follows(entry: Entry, block: list[Entry]) -> bool:
    last, limit = block[-1], _LINES if ends_sentence(block[-1].content) else _MOST_LINES
    is_next = (entry.file, entry.line) == (last.file, last.line + 1)
    return last.goes_on and is_next and len(block) < limit


def _sentences(block: list[Entry]) -> Iterator[Passage]:
    for first, paragraph in paragraphs([entry.content for entry in block]):
        entry, text = block[first], normalize("NFC", paragraph.encode(errors="replace").decode())
        line = entry.line
        for sentence in imported("sentencex").segment("en", text):
            body = sentence.lstrip()
            if body:
                above = sentence.count("\n") - body.count("\n")
                yield Passage(unwrapped(body), entry.file, line + above)
            line += sentence.count("\n")
