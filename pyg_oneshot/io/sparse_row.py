"""A table row that stores only the cells that have a value."""

from collections.abc import Iterator, Sequence
from typing import Any


class SparseRow(Sequence[Any]):
    """A row of ``width`` cells, which are None unless ``cells`` has their index.

    Records with many distinct keys would take quadratic time and memory as lists.
    """

    def __init__(self, cells: dict[int, Any], width: int) -> None:
        self.cells = cells
        self._width = width

    def __len__(self) -> int:
        return self._width

    def __getitem__(self, index: Any) -> Any:
        indices = range(self._width)[index]
        if indices == range(self._width):
            return SparseRow(dict(self.cells), self._width)
        if isinstance(indices, range):
            return list(map(self.cells.get, indices))
        return self.cells.get(indices)

    def __setitem__(self, index: int, value: Any) -> None:
        self.cells[range(self._width)[index]] = value

    def __iter__(self) -> Iterator[Any]:
        return map(self.cells.get, range(self._width))

    def __add__(self, other: list[Any]) -> SparseRow:
        cells = self.cells | dict(enumerate(other, self._width))
        return SparseRow(cells, self._width + len(other))

    def __repr__(self) -> str:
        return repr(list(self))
