"""Heads and pairs in batches whose features fit in memory."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.rules import Arrivals
from pyg_oneshot.evidence.table import FeatureTable
from pyg_oneshot.parallel import threaded

# Heads whose surroundings are walked at once, and the most cells of a feature table.
_HEADS = 32
CELLS = 1 << 17


def head_batches(index: Index, heads: ndarray, tails: int) -> list[ndarray]:
    """The heads, few enough at a time for a table of that many tails each."""
    step = int(np.clip(min(CELLS // max(tails, 1), 16 * CELLS // index.size), 1, _HEADS))
    return [heads[at : at + step] for at in range(0, len(heads), step)]


def tables(features: FeatureTable, pairs: ndarray) -> Iterator[tuple[ndarray, ndarray, Arrivals]]:
    """Rows of distinct ``pairs`` with their features, and the rules that join them."""
    by_head = pairs[:, 0].argsort(kind="stable")
    heads, first, counts = np.unique(pairs[by_head, 0], return_index=True, return_counts=True)

    def of_heads(own: ndarray) -> tuple[ndarray, ndarray, Arrivals]:
        # A short row of the grid repeats its last tail.
        place, last = np.arange(counts[own].max()), counts[own, None] - 1
        rows = by_head[first[own, None] + np.minimum(place, last)]
        grid = Grid(Surroundings(features.index, heads[own]), pairs[rows, 1])
        cells = grid.cells(np.arange(len(own))[:, None], grid.tails)[place <= last]
        table = features.rows(grid).reshape(rows.size, -1)[cells]
        arrivals = at_cells(features.examples.arrivals(grid.around), grid, cells)
        return rows[place <= last], table, arrivals

    # Heads with about as many tails go together.
    sizes = np.log2(counts).astype(np.int64) // 3
    alike = (np.flatnonzero(sizes == size) for size in np.unique(sizes))
    batches = (head_batches(features.index, own, counts[own].max()) for own in alike)
    return threaded(of_heads, (batch for own in batches for batch in own))


def at_cells(arrivals: Arrivals, grid: Grid, cells: ndarray) -> Arrivals:
    """The arrivals at some cells of a grid. ``start`` is then a position among those."""
    position = np.full(grid.tails.size + 1, -1)
    position[cells] = np.arange(len(cells))
    start = position[grid.cells(arrivals.start, arrivals.entity)]
    return arrivals._replace(start=start).rows(start >= 0)
