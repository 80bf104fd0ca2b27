"""Tables that compare edge types with each other, of a size that follows the facts."""

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array, diags_array, vstack

from pyg_oneshot.evidence.matrices import (
    chunks,
    part,
    reciprocal,
    scale_columns,
    scale_rows,
    with_data,
)

#: Up to so many edge types, a table is whole and dense.
MOST_DENSE = 3000
# Beyond, a role keeps its closest others, and an entity counts for its commonest roles.
_CLOSEST, _COMMONEST = 32, 256

type Table = csr_array | ndarray


def cooccurrence(has_role: csr_array) -> Table:
    """``[types, types]``: the cosine of two roles, by the entities that have them."""
    holders = has_role.sum(axis=0)
    if len(holders) <= MOST_DENSE:
        return cosines_of(has_role.T @ has_role).toarray(order="C")
    counted = _greatest(with_data(has_role, holders[has_role.indices]), _COMMONEST)
    counted = with_data(counted, reciprocal(np.sqrt(counted.data)))
    by_role = counted.T.tocsr()
    entries = np.minimum(by_role.astype(bool) @ np.diff(counted.indptr), len(holders))
    parts = chunks(np.arange(len(holders)), entries)
    table = vstack([_greatest(by_role[own] @ counted, _CLOSEST) for own in parts], "csr")
    return csr_array(table.maximum(diags_array(np.sign(holders))))


def cosines_of(products: csr_array) -> csr_array:
    """The cosines of some vectors, from their dot products."""
    dots = csr_array(products, dtype=np.float32)
    scale = reciprocal(np.sqrt(dots.diagonal()))
    return scale_rows(scale_columns(dots, scale), scale)


def root(table: Table) -> Table:
    """The square root of every entry."""
    return np.sqrt(table) if isinstance(table, ndarray) else table.sqrt()


def _greatest(matrix: csr_array, count: int) -> csr_array:
    """Each row's ``count`` greatest entries."""
    sizes = np.diff(matrix.indptr)
    kept = (sizes <= count).repeat(sizes)
    for row in np.flatnonzero(sizes > count).tolist():
        own = slice(*matrix.indptr[row : row + 2])
        kept[own][matrix.data[own].argpartition(-count)[-count:]] = True
    return part(matrix, kept)
