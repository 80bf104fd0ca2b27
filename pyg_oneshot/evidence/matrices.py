"""Small operations on SciPy's sparse rows."""

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array, issparse

from pyg_oneshot.data.adjacency import runs

# Entries of a product written out at once: few enough to stay in the processor's cache.
_CHUNK = 1 << 20
# A longer row is read once for all its products.
_HUB = 4096
# A column is treated as dense if it joins this many pairs of rows for each row.
_COMMON_PAIRS_PER_ROW = 64

#: The entities that something is worked out for: some, or ``EVERY`` one.
type At = ndarray | slice
EVERY = slice(None)


def taken(matrix: csr_array | ndarray, rows: At) -> csr_array:
    """``matrix[rows]``, without the copy that SciPy would make of every row."""
    return matrix if rows is EVERY else matrix[rows]


def row_sizes(matrix: csr_array, rows: At = EVERY) -> ndarray:
    """How many entries each of some rows has."""
    return matrix.indptr[1:][rows] - matrix.indptr[:-1][rows]


def mean_row(matrix: csr_array | ndarray, rows: ndarray) -> ndarray:
    """The mean of some rows. One that is named often, as a hub is, is still read once."""
    distinct, counts = np.unique(rows, return_counts=True)
    return (counts / len(rows)).astype(np.float32) @ matrix[distinct]


def sparse(
    rows: ndarray, columns: ndarray, shape: tuple[int, int], values: ndarray | None = None
) -> csr_array:
    """A float32 matrix of the given entries, 1 by default; repeated ones add up."""
    data = np.ones(len(rows), np.float32) if values is None else values.astype(np.float32)
    return csr_array((data, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def dense(matrix: csr_array | ndarray) -> ndarray:
    return matrix.toarray() if issparse(matrix) else matrix


def reciprocal(values: ndarray) -> ndarray:
    """One over each value, and zero for zero."""
    return np.divide(1, values, out=np.zeros(values.shape, np.float32), where=values > 0)


def with_data(matrix: csr_array, data: ndarray) -> csr_array:
    """The same entries with other values. The two matrices share their indices."""
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def with_ones(matrix: csr_array) -> csr_array:
    return with_data(matrix, np.ones_like(matrix.data))


def scale_rows(matrix: csr_array, factors: ndarray) -> csr_array:
    return with_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: csr_array, factors: ndarray) -> csr_array:
    return with_data(matrix, matrix.data * factors[matrix.indices])


def unit_rows(matrix: ndarray) -> ndarray:
    """Each row at length one, unless it is zero."""
    return matrix * reciprocal(np.sqrt(squared_lengths(matrix)))[:, None]


def row_products(rows: csr_array | ndarray, first: ndarray, second: ndarray) -> ndarray:
    """The dot product of rows ``first[i]`` and ``second[i]``."""
    out = np.zeros(len(first), np.float32)
    if isinstance(rows, ndarray):
        for own in chunks(np.arange(len(first)), np.full(len(first), rows.shape[1])):
            out[own] = np.einsum("ij,ij->i", rows[first[own]], rows[second[own]])
        return out
    sizes, is_square = np.diff(rows.indptr), first == second
    short, long = np.where(sizes[first] <= sizes[second], (first, second), (second, first))
    is_hub = (sizes[long] > _HUB) & ~is_square
    if is_square.any():
        out[is_square] = squared_lengths(rows)[first[is_square]]
    for own in chunks(np.flatnonzero(~is_square & ~is_hub), sizes[long]):
        out[own] = (rows[short[own]] * rows[long[own]]) @ np.ones(rows.shape[1], np.float32)
    for hub in np.unique(long[is_hub]):
        own = np.flatnonzero(is_hub & (long == hub))
        out[own] = rows[short[own]] @ rows[[hub]].toarray()[0]
    return out


def sum_squared_products(left: csr_array, right: csr_array, weights: ndarray) -> ndarray:
    """Return ``(left @ right.T) ** 2 @ weights`` without forming a dense product.

    A column that most rows have, such as a word in every name, would fill the product. With ``c``
    the product over such columns and ``r`` that over the others, ``(c + r) ** 2`` is a quadratic
    form in the few common columns, plus ``r * (2 * c + r)``, which is sparse.
    """
    transposed = right.T.tocsr()
    right_counts = row_sizes(transposed).astype(np.int64)
    pair_counts = np.bincount(left.indices, minlength=left.shape[1]) * right_counts
    is_common = pair_counts > _COMMON_PAIRS_PER_ROW * (left.shape[0] + right.shape[0])
    out = np.zeros((left.shape[0], weights.shape[1]), np.float32)
    common = None
    if is_common.any():
        common = np.vstack([matrix[:, is_common].toarray() for matrix in (left, right)])
        left_common, right_common = np.split(common, [left.shape[0]])
        for column, weight in enumerate(weights.T):
            members = right_common[weight != 0]
            form = members.T @ (members * weight[weight != 0, None])
            out[:, column] = np.einsum("ij,ij->i", left_common @ form, left_common)
        left = part(left, ~is_common[left.indices])
    for rows in chunks(np.arange(left.shape[0]), (with_ones(left) @ right_counts).astype(np.int64)):
        rare = left[rows[0] : rows[-1] + 1] @ transposed
        factor = rare.data
        if common is not None:
            left_rows = rows.repeat(row_sizes(rare))
            factor = factor + 2 * row_products(common, left_rows, left.shape[0] + rare.indices)
        out[rows] += with_data(rare, rare.data * factor) @ weights
    return out


def chunks(rows: ndarray, entries: ndarray) -> list[ndarray]:
    """``rows`` in runs whose ``entries`` stay in the processor's cache."""
    return runs(rows, entries, _CHUNK)


def part(matrix: csr_array, kept: ndarray) -> csr_array:
    """The entries under a mask."""
    indptr = np.r_[0, kept.cumsum()][matrix.indptr].astype(matrix.indices.dtype)
    return csr_array((matrix.data[kept], matrix.indices[kept], indptr), matrix.shape)


def squared_lengths(matrix: csr_array | ndarray) -> ndarray:
    """Of each row."""
    if isinstance(matrix, ndarray):
        return np.einsum("ij,ij->i", matrix, matrix)
    return with_data(matrix, matrix.data**2) @ np.ones(matrix.shape[1], np.float32)
