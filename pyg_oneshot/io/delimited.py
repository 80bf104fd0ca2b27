"""Delimited text to rows of cells: which delimiter it has, and whether its quotes are syntax."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.headers import named_roles
from pyg_oneshot.io.text import MAX_LINE, lines

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
SAMPLE = 100  # rows that decide the delimiter and the header

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[\t,;]*(?=[\r\n])', re.IGNORECASE)
# A line with no tab is no row of a TSV. SSSOM and GAF open with hundreds of these.
_TSV_PREAMBLE = re.compile(r"(?:[#!][^\t\r\n]*+(?:\r\n?|\n))++(?=[^\t\r\n]*+\t)")
_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
# Those of results, of exported facts and of verdicts: the files whose cells `inert` has been at.
_OWN_HEADER = re.compile(
    r'^"?head"?(?:[,;].*\btail\b.*\bscore\b|[,;]"?relation"?[,;]"?tail"?\r?$)'
    r"|^(?i:(?=.*\bhead\b)(?=.*\btail\b).*\bverdict\b)",
    re.MULTILINE,
)
_QUOTED_TSV_CELL = re.compile(r'"(?<![^\t\r\n]")((?:[^"]++|"")*+)" *(?![^\t\r\n])')

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Delimited:
    """A text whose delimiter and quoting are known. Iterating gives every row, empty ones too."""

    text: str
    source: str
    delimiter: str
    quoted: bool

    def __iter__(self) -> Iterator[Row]:
        rows = _split(self.text, self.source, self.delimiter, self.quoted)
        if _OWN_HEADER.search(self.text, 0, 2**12):
            return ((number, [*map(_as_written, cells)]) for number, cells in rows)
        return rows

    def columns(self, line: int, width: int, positions: list[int]) -> list[Any] | None:
        """Some columns from a line on, as Arrow's arrays, which is ten times as fast as rows.

        None unless a cell is simply what stands between delimiters, and each row has ``width``.
        """
        import pyarrow.csv

        text = self.text
        is_simple = self.delimiter.isascii() and self.delimiter != " "
        if not is_simple or (self.quoted and '"' in text) or _OWN_HEADER.search(text, 0, 2**12):
            return None
        start = sum(map(len, islice(lines(text, self.source), line - 1)))
        names = [str(position) for position in range(width)]
        wanted = {names[position]: pyarrow.large_binary() for position in positions}
        try:
            return pyarrow.csv.read_csv(
                pyarrow.BufferReader(text[start:].encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=MAX_LINE // 2),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, quote_char=False),
                pyarrow.csv.ConvertOptions(column_types=wanted, include_columns=list(wanted)),
            ).columns
        except pyarrow.ArrowInvalid:
            return None


def split_rows(text: str, source: str, delimiter: str | None, width: int, advice: str) -> Delimited:
    """The rows of a text.

    Args:
        text: The whole file.
        source: Its name in messages.
        delimiter: A character or a key of ``DELIMITERS``; found from the text if None.
        width: The fewest cells that a row should have.
        advice: What to do when two delimiters fit.
    """
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], delimiter or hint[1]
    if width > 1 and (preamble := _TSV_PREAMBLE.match(text)):
        count = sum(1 for _ in lines(preamble[0], source))
        log.warning("%s: skipped the comments down to line %d", source, count)
        text = "\n" * count + text[preamble.end() :]
    delimiter = _character(delimiter) if delimiter else _guess(text, source, width, advice)
    return Delimited(text, source, delimiter, delimiter != "\t" or _is_quoted_tsv(text, source))


def inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula.

    A label that has one there already gets another, so that reading can take one off.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def _as_written(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _character(delimiter: str) -> str:
    character = {**DELIMITERS, "\\t": "\t"}.get(delimiter.lower(), delimiter)
    if len(character) != 1 or character in '"\r\n':
        raise InputError(
            f"the delimiter must be one character or one of {', '.join(DELIMITERS)}, "
            f"not {shown(delimiter)}"
        )
    return character


def _guess(text: str, source: str, width: int, advice: str) -> str:
    samples = {name: _sample(text, source, mark) for name, mark in DELIMITERS.items()}
    spaced = samples.pop("space")
    if spaced[1:] and " ".join(spaced[0][1]).isdecimal():  # OpenKE's count
        del spaced[0]

    def splits_most(name: str) -> bool:
        return 2 * sum(len(cells) > 1 for _, cells in samples[name]) > len(samples[name])

    def fit(name: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in samples[name] if len(cells) > 1)
        return sum(n for w, n in widths.items() if w >= width), max(widths.values(), default=0)

    for name, rows in samples.items():
        if rows and len(named_roles(rows[0][1], ("head", "tail"))) == 2:
            return DELIMITERS[name]
    # Labels often hold commas, and hardly ever tabs.
    if splits_most("tab") or any(len(cells) > 2 for _, cells in samples["tab"][:1]):
        return "\t"
    best, second, *_ = sorted(samples, key=fit, reverse=True)
    # Two words on a line are more likely one label than a pair, so only triples go by spaces.
    if width > 2 and not splits_most(best) and all(len(cells) == width for _, cells in spaced):
        return " "
    if fit(best) == fit(second) and fit(best)[0]:
        raise InputError(
            f"{source}, line {samples[best][0][0]}: "
            f"the delimiter could be a {best} or a {second}; {advice}"
        )
    return DELIMITERS[best]


def _sample(text: str, source: str, delimiter: str) -> list[Row]:
    rows = _split(text[:MAX_LINE], source, delimiter, quoted=delimiter != "\t")
    sample: list[Row] = []
    with suppress(InputError):  # a wrong delimiter may well leave a quote open
        sample.extend(islice((row for row in rows if "".join(row[1]).strip()), SAMPLE))
    return sample


def _is_quoted_tsv(text: str, source: str) -> bool:
    """Whether a CSV writer made the quotes of this TSV. If not, they belong to the labels.

    Most TSV has no quoting, as in ``"Weird Al" Yankovic``, but spreadsheets and pandas quote it.
    They leave no quote outside a quoted cell, and they quote for a reason or as a rule.
    """
    if '"' not in text:
        return False
    count = quotes = 0
    needed = spans_lines = False
    for match in _QUOTED_TSV_CELL.finditer(text):
        count, quotes = count + 1, quotes + match[0].count('"')
        needed = needed or any(mark in match[1] for mark in '"\t\r\n,;')
        spans_lines = spans_lines or "\n" in match[1] or "\r" in match[1]
    if quotes != text.count('"'):
        return False
    full = (line for line in lines(text, source) if line.replace('""', "").strip())
    tabs = Counter(line.count("\t") for line in full)
    if spans_lines and len(tabs) == 1 and 0 not in tabs:  # whole rows, between two stray quotes
        return False
    return needed or count >= sum(n * min(2, width + 1) for width, n in tabs.items())


def _split(text: str, source: str, delimiter: str, quoted: bool) -> Iterator[Row]:
    remaining = lines(text, source)
    separator = None if delimiter == " " else delimiter  # a run of spaces is one delimiter
    number = 0
    for line in remaining:
        number += 1
        if not quoted or '"' not in line:
            yield number, line.rstrip("\r\n").split(separator)
            continue
        reader = csv.reader(
            chain([line], remaining), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            if "expected after" not in str(error) or reader.line_num > 1:
                raise InputError(
                    f"{source}, line {number}: a quote opens and is not closed properly within "
                    f'{csv.field_size_limit():,} characters; write a quote in a label as "" '
                    "and put the label in quotes"
                ) from error
            cells = _split_typed(line.rstrip("\r\n"), delimiter)
        yield number, cells
        number += reader.line_num - 1


def _split_typed(line: str, delimiter: str) -> list[str]:
    """A line like ``"Weird Al" Yankovic,plays,"polka, pop"``, where ``csv`` drops quotes."""
    mark = re.escape(delimiter)
    cell = rf' *+(?:"((?:[^"]++|"")*+)" *{mark}|([^{mark}]*+){mark})'
    return [bare or inner.replace('""', '"') for inner, bare in re.findall(cell, line + delimiter)]
