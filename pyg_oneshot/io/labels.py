"""What a label is, whether it comes from a file, a DataFrame or a query."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from numbers import Integral
from typing import Any
from unicodedata import normalize

import numpy as np

from pyg_oneshot.errors import InputError, shown

MAX_LABEL = 4096
_SHARED_CELLS = 1_000_000  # from which sorting is shared between two threads


def trimmed(text: str) -> str:
    """Without the spaces around it, or the byte order mark that joining two files leaves."""
    return text.strip().lstrip("\ufeff").lstrip()


def folded(name: str) -> str:
    """A column's name as it is compared with another."""
    return trimmed(name).casefold()


def as_text(value: object, role: str = "label") -> str:
    """Text or a whole number as text. A float has lost its spelling: was it 1.5 or 1.50?"""
    if type(value) is str:
        return value
    if value is None:
        raise InputError(f"the {role} is missing")
    if isinstance(value, Decimal):
        return re.sub(r"\.0+$", "", f"{value:f}")  # A database gives whole ids its scale too.
    if not isinstance(value, str | Integral) or isinstance(value, bool):
        raise InputError(f"the {role} {shown(value)} is not text or a whole number")
    return str(value)


def clean_label(value: object, role: str = "label") -> str:
    """``value`` as a label: trimmed, accents composed, and otherwise exactly as written."""
    label = trimmed(as_text(value, role))
    if len(label) > MAX_LABEL:
        raise InputError(
            f"the {role} {shown(label, 40)} has {len(label):,} characters; "
            f"the limit is {MAX_LABEL:,}"
        )
    if not label:
        raise InputError(f"the {role} is empty")
    if "\0" in label:
        raise InputError(f"the {role} {shown(label)} holds a NUL character")
    return normalize("NFC", label)


def packed(texts: Iterable[str]) -> np.ndarray:
    """Texts that hold no NUL, as one array of bytes."""
    return np.frombuffer("\0".join(texts).encode(errors="surrogatepass"), np.uint8)


def unpacked(data: np.ndarray) -> list[str]:
    return data.tobytes().decode(errors="surrogatepass").split("\0") if len(data) else []


class LabelRows:
    """Rows of labels, kept as numbers: each label is cleaned and stored once.

    Args:
        width: Labels in a row.
        rows: The first rows, as text.
    """

    def __init__(self, width: int, rows: Iterable[Iterable[str]] = ()) -> None:
        self.width = width
        self.labels: list[str] = []
        self.codes = array("i")  # positions in ``labels``, row after row
        self._code = _Codes(self.labels).__getitem__
        for row in rows:
            self.append(row)

    @classmethod
    def of_columns(cls, columns: list[Any]) -> LabelRows:
        """From Arrow's chunked arrays of UTF-8 bytes. No rows may be added to the result."""
        import pyarrow
        import pyarrow.compute

        cells = pyarrow.chunked_array([chunk for column in columns for chunk in column.chunks])
        labels, codes = _sorted_distinct(cells)
        rows = cls(len(columns))
        rows.labels += labels.cast("large_string").to_pylist()
        rows.codes = array("i", codes.reshape(len(columns), -1).T.tobytes())
        is_plain = pyarrow.compute.match_substring_regex(labels, "^[!-~]([ -~]{0,998}[!-~])?$")
        others = pyarrow.compute.indices_nonzero(pyarrow.compute.invert(is_plain)).to_pylist()
        if any(clean_label(rows.labels[code]) != rows.labels[code] for code in others):
            rows.rename(clean_label)
        return rows

    def __len__(self) -> int:
        return len(self.codes) // self.width

    def __iter__(self) -> Iterator[Any]:
        """Each row as a tuple of labels."""
        return zip(*map(self.column, range(self.width)), strict=True)

    def append(self, row: Iterable[str]) -> None:
        """Add a row of text, or several end to end, which need not be clean."""
        self.codes.extend(map(self._code, row))

    def extend(self, other: LabelRows) -> None:
        """Add the rows of another."""
        self.codes += other._recoded(map(self._code, other.labels))

    def rename(self, renamed: Callable[[str], str]) -> None:
        """Give each label a new one, which must be clean. No rows may be added after this."""
        codes: dict[str, int] = {}
        self.codes = self._recoded(
            codes.setdefault(renamed(old), len(codes)) for old in self.labels
        )
        self.labels[:] = codes

    def forget(self) -> None:
        """Number labels afresh from here on, until :meth:`merge`. A dictionary of millions misses
        the processor's cache at every look.
        """
        self._code = _Codes(self.labels).__getitem__

    def merge(self) -> None:
        """Store each label once again, now in sorted order. No rows may be added after this."""
        import pyarrow
        import pyarrow.compute

        self.forget()
        whole = pyarrow.array([packed(self.labels).tobytes()], pyarrow.large_binary())
        self.labels.clear()
        cells = pyarrow.compute.split_pattern(whole, b"\0").flatten()
        labels, codes = _sorted_distinct(pyarrow.chunked_array([cells]))
        self.labels += [label.decode(errors="surrogatepass") for label in labels.to_pylist()]
        self.codes = array("i", codes[self.codes].tobytes())

    def column(self, position: int, step: int = 1) -> Iterator[str]:
        """The labels at a position, in every row or in every ``step``-th."""
        return map(self.labels.__getitem__, self.codes[position :: self.width * step])

    def get_distinct(self, position: int) -> set[str]:
        """Return the distinct labels in the column at `position`."""
        counts = np.bincount(np.asarray(self.codes)[position :: self.width])
        return {self.labels[code] for code in np.flatnonzero(counts).tolist()}

    def _recoded(self, new: Iterable[int]) -> array:
        return array("i", np.fromiter(new, np.int32)[np.array(self.codes, np.int32)].tobytes())


def _sorted_distinct(cells: Any) -> tuple[Any, np.ndarray]:
    """Each value of an Arrow array once, in order, and the position of every cell among those."""
    import pyarrow
    import pyarrow.compute as pc

    def of_part(part: Any) -> tuple[Any, np.ndarray]:
        encoded = part.dictionary_encode().combine_chunks()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        position = np.empty(len(order), np.int32)
        position[order] = np.arange(len(order))
        return encoded.dictionary.take(order), position[encoded.indices.to_numpy()]

    if len(cells) < _SHARED_CELLS:
        return of_part(cells)
    from pyg_oneshot.parallel import threaded  # It imports torch.

    # The labels up to the middle one, and those after it, are two independent halves of the work.
    sample = pc.unique(cells.take(np.arange(0, len(cells), len(cells) // 1000 + 1)))
    is_first = pc.less_equal(cells, sample[pc.sort_indices(sample)[len(sample) // 2].as_py()])
    masks, codes = [is_first, pc.invert(is_first)], np.empty(len(cells), np.int32)
    masks, labels = [mask for mask in masks if pc.any(mask).as_py()], cells.slice(0, 0).chunks
    halves = threaded(lambda mask: of_part(cells.filter(mask)), masks)
    for mask, (own, numbers) in zip(masks, halves, strict=True):
        codes[mask.to_numpy()] = numbers + sum(map(len, labels))
        labels.append(own)
    return pyarrow.concat_arrays(labels), codes


class _Codes(dict[str, int]):
    def __init__(self, labels: list[str]) -> None:
        self._labels = labels

    def __missing__(self, text: str) -> int:
        label = clean_label(text)
        code = self.setdefault(label, len(self._labels))
        if code == len(self._labels):
            self._labels.append(label)
        if label != text:
            self[text] = code
        return code
