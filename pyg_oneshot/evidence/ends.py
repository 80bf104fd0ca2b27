"""The two ends of some pairs as vectors, each without the fact that joins them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array, vstack

from pyg_oneshot.data.adjacency import expand_ranges
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import (
    dense,
    reciprocal,
    row_products,
    scale_rows,
    sparse,
)
from pyg_oneshot.evidence.view import View

# What is left of a difference below this share is rounding.
_ROUNDING = 2e-6
# So is a squared length below this, which would be blown up to a unit vector.
_EMPTY = 1e-4


class Cut(NamedTuple):
    """What hidden facts take from the rows of a view, before those are scaled to length one."""

    end: ndarray
    column: ndarray
    amount: ndarray


def cuts(index: Index, pairs: ndarray, edges: ndarray) -> dict[str, Cut]:
    """For each of the index's views, given each pair's two hidden ``edges``, or -1."""
    pair = np.flatnonzero(edges[:, 0] >= 0)
    loop = pair[pairs[pair, 0] == pairs[pair, 1]]  # Both its edges leave both its ends.
    end = np.r_[pair, pair + len(pairs), loop, loop + len(pairs)]
    edge = np.r_[edges[pair, 0], edges[pair, 1], edges[loop, 1], edges[loop, 0]]
    entity, target, role = pairs.T.ravel()[end], index.target[edge], index.edge_type[edge]
    size, fact = index.group_size[index.group(entity, role)], index.group_back[edge]
    roles = Cut(end, role, (np.log1p(size) - np.log(size)) * index.role_rarity[role])
    joining = np.bincount(index.adjacency.edges_between(entity, target)[0], minlength=len(end))
    unlinked = (joining == 1 + (entity == target)) / joining
    return {
        "roles": roles,
        "cooccurring_roles": roles,
        "neighbor_roles": Cut(end, target, unlinked),
        "facts": Cut(end, fact, index.fact_rarity[fact]),
        "neighbors": Cut(end, target, unlinked * index.neighbor_rarity[target]),
    }


class Ends:
    """A unit vector for the head of each pair, and then one for each tail: ``select @ basis``.

    ``basis`` has each entity's row once, and one for each column that is cut. So a hub costs the
    same in one pair as in thousands, though each hides another of its facts.

    Args:
        view: Has the entities' rows.
        pairs: ``[n, 2]``.
        cut: What is hidden.
        mix: In place of the view's own.
    """

    def __init__(
        self,
        view: View,
        pairs: ndarray,
        cut: Cut | None = None,
        mix: csr_array | ndarray | None = None,
    ) -> None:
        entities, self.size = pairs.T.ravel(), len(pairs)
        end, column, amount = cut or Cut(*[entities[:0]] * 3)
        distinct, own = np.unique(entities, return_inverse=True)
        columns, slot = np.unique(column, return_inverse=True)
        units = sparse(np.arange(len(columns)), columns, (len(columns), view.rows.shape[1]))
        rows = vstack([view.rows[distinct], units], "csr")
        self.basis = view.mixed(rows) if mix is None else rows @ mix
        every = np.arange(len(entities))
        self.select = sparse(
            np.r_[every, end],
            np.r_[own, len(distinct) + slot],
            (len(entities), rows.shape[0]),
            np.r_[np.ones(len(entities)), -amount * view.scale[entities[end]]],
        )
        squares = self._products(every, every)
        self.select = scale_rows(
            self.select, reciprocal(np.sqrt(np.where(squares > _EMPTY, squares, 0)))
        )

    def cosines(self, other: Ends) -> ndarray:
        """``[2, 2, own pairs, other pairs]``, by own end and by the other's."""
        products = dense(self.basis @ other._transposed)
        found = _unrounded(
            other.select @ (self.select @ products).T,
            abs(other.select) @ (abs(self.select) @ abs(products)).T,
        )
        return found.reshape(2, other.size, 2, self.size).transpose(2, 0, 3, 1)

    def dot(self, vectors: csr_array) -> ndarray:
        """``[2, vectors, pairs]``: the products with each end."""
        products = dense(vectors @ self._transposed).T
        found = _unrounded(self.select @ products, abs(self.select) @ products)
        return found.reshape(2, self.size, -1).transpose(0, 2, 1)

    @cached_property
    def within(self) -> ndarray:
        """The cosine of each pair's head and tail."""
        return self._products(np.arange(self.size), self.size + np.arange(self.size))

    @cached_property
    def _transposed(self) -> csr_array | ndarray:
        return self.basis.T if isinstance(self.basis, ndarray) else self.basis.T.tocsr()

    def _products(self, first: ndarray, second: ndarray) -> ndarray:
        select, counts = self.select, np.diff(self.select.indptr)
        row, left = expand_ranges(select.indptr[first], counts[first])
        own, right = expand_ranges(select.indptr[second[row]], counts[second[row]])
        row, left, width = row[own], left[own], np.int64(select.shape[1])
        keys = select.indices[left] * width + select.indices[right]
        keys, position = np.unique(keys, return_inverse=True)
        products = row_products(self.basis, *np.divmod(keys, width))[position]
        terms = select.data[left] * select.data[right] * products
        return _unrounded(np.bincount(row, terms), np.bincount(row, abs(terms)))


def _unrounded(sums: ndarray, magnitudes: ndarray) -> ndarray:
    """Zero where a sum's terms cancel."""
    return np.where(abs(sums) > _ROUNDING * magnitudes, sums, 0).astype(np.float32, copy=False)
