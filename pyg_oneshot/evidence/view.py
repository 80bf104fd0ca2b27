"""Unit vectors for all entities, kept as the factors of a product."""

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array, issparse

from pyg_oneshot.data.adjacency import expand_ranges
from pyg_oneshot.evidence.matrices import (
    EVERY,
    At,
    chunks,
    dense,
    mean_row,
    part,
    reciprocal,
    scale_rows,
    squared_lengths,
    taken,
    with_data,
    with_ones,
)
from pyg_oneshot.parallel import threaded

# A row of a mix is tabled if it would be written out so often, and the table has room.
_OFTEN, _MOST_TABLED, _TABLE_CELLS = 30, 2048, 1 << 23
_FEW_ENTRIES = 64
# The cost of a pair of entries against an entry of a sparse product, and of that against a dense.
_PAIR, _SPARSE = 3, 10


class View:
    """A unit vector for each entity: ``rows @ mix``, kept as factors to stay small.

    ``scale`` is one over the length of each vector; pass it if it is at hand.
    """

    def __init__(
        self, rows: csr_array, mix: csr_array | ndarray | None = None, scale: ndarray | None = None
    ) -> None:
        self.scale = reciprocal(_lengths(rows, mix)) if scale is None else scale
        self.rows, self.mix = scale_rows(rows, self.scale), mix

    def vectors(self, entities: At = EVERY) -> csr_array | ndarray:
        """The entities' vectors, one a row."""
        return self.mixed(taken(self.rows, entities))

    def mixed(self, rows: csr_array | ndarray) -> csr_array | ndarray:
        """The vectors that rows like its own stand for."""
        return rows if self.mix is None else rows @ self.mix

    def mean(self, entities: ndarray) -> ndarray:
        """The mean of the entities' vectors."""
        return self.mixed(mean_row(self.rows, entities))

    def likeness(self, entities: ndarray, at: At = EVERY) -> ndarray:
        """The mean cosine with some entities."""
        return taken(self.rows, at) @ self.unmixed(self.mean(entities))

    def unmixed(self, vector: ndarray) -> ndarray:
        """What ``rows`` are multiplied by, for their vectors' products with this one."""
        return vector if self.mix is None else self.mix @ vector


def _lengths(rows: csr_array, mix: csr_array | ndarray | None) -> ndarray:
    if mix is None:
        return np.sqrt(squared_lengths(rows))
    # Most entities have one entry, and their vectors need not be written out.
    squares = with_data(rows, rows.data**2) @ squared_lengths(mix)
    counts, width, thin = np.diff(rows.indptr), mix.shape[1], csr_array(mix)
    sizes, is_few = np.diff(thin.indptr), (counts > 1) & (counts <= _FEW_ENTRIES)
    # Nor need a long row of the mix, such as a hub's, be written out for each who has it.
    work = np.bincount(rows.indices[is_few.repeat(counts)], minlength=len(sizes)) * sizes
    tabled = np.flatnonzero((work > _OFTEN * width) & (sizes > _FEW_ENTRIES))
    tabled = tabled[np.argsort(-work[tabled])[: min(_MOST_TABLED, _TABLE_CELLS // width)]]
    table, slot = dense(mix[tabled]), np.full(len(sizes), -1, np.int32)
    slot[tabled], products = np.arange(len(tabled)), table @ table.T

    def by_table(chunk: ndarray) -> ndarray:
        own = rows[chunk]
        is_tabled = slot[own.indices] >= 0
        long, rest = part(own, is_tabled), part(own, ~is_tabled) @ thin
        long = csr_array((long.data, slot[long.indices], long.indptr), (len(chunk), len(table)))
        return (
            _bilinear(long, products, long)
            + 2 * _bilinear(long, table, rest)
            + squared_lengths(rest)
        )

    def written_out(chunk: ndarray) -> ndarray:
        return squared_lengths(rows[chunk] @ mix)

    # Each entity goes the cheaper way.
    has, is_thin = with_ones(rows), issparse(mix)
    long = has @ (slot >= 0).astype(np.float32)
    pairs = long * (long + has @ (sizes * (slot < 0)).astype(np.float32))
    written = has @ sizes.astype(np.float32) if is_thin else counts * width
    is_few &= (long > 0) & (pairs * (_PAIR if is_thin else _PAIR * _SPARSE) < written)
    for chosen, cost, way in (
        (is_few, 4 * pairs.astype(np.int64), by_table),
        ((counts > 1) & ~is_few, np.minimum(written, width).astype(np.int64), written_out),
    ):
        parts = chunks(np.flatnonzero(chosen), cost)
        for chunk, found in zip(parts, threaded(way, parts), strict=True):
            squares[chunk] = found
    return np.sqrt(squares)


def _bilinear(left: csr_array, table: ndarray, right: csr_array) -> ndarray:
    """``left[i] @ table @ right[i]`` for each row, from the pairs of their entries."""
    row = np.arange(left.shape[0]).repeat(np.diff(left.indptr))
    own, other = expand_ranges(right.indptr[row], np.diff(right.indptr)[row])
    terms = left.data[own] * table[left.indices[own], right.indices[other]] * right.data[other]
    return np.bincount(row[own], terms, left.shape[0])
