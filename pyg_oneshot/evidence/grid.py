"""A few heads, each with the tails to be scored for it.

Evidence is pushed two steps out from the heads, and a third is pulled in from the tails. So the
work follows the edges around those entities, but for a few passes over one number an entity.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import EVERY, At, taken


class Surroundings:
    """The neighbours of a few heads and the random walks from them, whatever the relation."""

    def __init__(self, index: Index, heads: ndarray) -> None:
        self.index, self.heads = index, heads
        self._kept: dict[object, Any] = {}
        self.start, self.edge = index.adjacency.edges_from(heads)
        self.near, self._slot = np.unique(index.target[self.edge], return_inverse=True)
        self.adjacent = self.first_step(np.ones(len(self.edge), np.float32))
        self.onward = index.links[self.near].T
        first = self.adjacent * index.per_degree[heads]
        second = self.onward @ (first * index.per_degree[self.near, None])
        # The chance that a random walk from the head is there after one, two and three steps.
        self.walks = [self.everywhere(first), second, index.step(second)]

    def once(self, owner: object, work: Callable[[], Any]) -> Any:
        """What ``owner`` works out for these heads. A list needs it for shortlist and scores."""
        if owner not in self._kept:
            self._kept[owner] = work()
        return self._kept[owner]

    def first_step(self, weights: ndarray) -> ndarray:
        """``[near, heads]``: the total weight of each head's edges to each neighbour."""
        out = np.zeros((len(self.near), len(self.heads)), np.float32)
        np.add.at(out, (self._slot, self.start), weights)
        return out

    def everywhere(self, values: ndarray) -> ndarray:
        """``[near, heads]`` with a row of zeros for every other entity."""
        out = np.zeros((self.index.size, len(self.heads)), np.float32)
        out[self.near] = values
        return out

    def vectors(self, view: str) -> ndarray:
        """``[dimensions, heads]``: the heads in one of the index's views."""
        return self.index.views[view].rows[self.heads].toarray(order="F").T

    def namesakes(self, name: str) -> ndarray:
        """Every entity's cosine with each head, in one of the descriptions' ``rows``."""
        return self.once(name, lambda: self.index.descriptions.cosines(name, self.heads))

    @cached_property
    def peers(self) -> ndarray:
        """Every entity's cosine with each head, by the facts that they share."""
        index = self.index
        facts = index.group_back[self.edge]
        own = np.zeros((len(facts), len(self.heads)), np.float32)
        own[np.arange(len(facts)), self.start] = index.fact_weights(facts, self.heads[self.start])
        return index.holders[facts].T @ own


class Grid:
    """``[heads, n]`` pairs; a row names no tail twice. A *cell* is a flat position in it."""

    def __init__(self, around: Surroundings, tails: ndarray) -> None:
        self.around, self.index, self.heads = around, around.index, around.heads
        self.tails = np.broadcast_to(tails, (len(self.heads), tails.shape[-1]))
        self._row = np.arange(len(self.heads))[:, None]
        self._flat = self.tails * len(self.heads) + self._row
        self.distinct_tails: At
        self.distinct_tails, position = (
            np.unique(tails, return_inverse=True)
            if tails.ndim > 1
            else (tails, np.arange(len(tails)))
        )
        #: Where each tail is among the distinct ones.
        self.position = np.broadcast_to(position.reshape(tails.shape), self.tails.shape)
        if len(self.distinct_tails) == self.index.size and (np.diff(self.distinct_tails) > 0).all():
            self.distinct_tails = EVERY
        self._pulled = self.position * len(self.heads) + self._row

    def cells(self, row: ndarray, tail: ndarray) -> ndarray:
        """The cell of each (position among the heads, entity), or -1 if it is not asked for."""
        return self._cells[row, tail]

    def pick(self, values: ndarray) -> ndarray:
        """The grid's part of ``[entities, heads]`` values."""
        return values.take(self._flat)

    def pull(self, matrix: csr_array, values: ndarray) -> ndarray:
        """The grid's part of ``matrix @ values``, from the tails' rows alone."""
        return self.pulled(taken(matrix, self.distinct_tails) @ values)

    def pulled(self, values: ndarray) -> ndarray:
        """The grid's part of ``[distinct tails, heads]`` values."""
        return values.take(self._pulled)

    @cached_property
    def cosines(self) -> dict[str, ndarray]:
        """Cosine similarity of each head and tail, by shared facts, relations and neighbours."""
        around, views = self.around, self.index.views
        return {"facts": self.pick(around.peers)} | {
            name: self.pull(views[name].rows, around.vectors(name))
            for name in ("roles", "neighbors")
        }

    @cached_property
    def peer_links(self) -> tuple[ndarray, ndarray]:
        """How far entities with the head's facts link to the tail, and the reverse."""
        around, facts = self.around, self.index.views["facts"].rows
        back = self.pull(facts, facts[around.near].T @ around.adjacent)
        return self.pull(self.index.links, around.peers), back

    @cached_property
    def _cells(self) -> ndarray:
        cells = np.full((len(self.heads), self.index.size), -1, np.int32)
        cells[self._row, self.tails] = np.arange(self.tails.size).reshape(self.tails.shape)
        return cells


def reduced(
    operation: np.ufunc, shape: tuple[int, ...], cells: ndarray, values: ndarray
) -> ndarray:
    """The values in each cell, reduced from a start of zero."""
    out = np.zeros(shape, np.float32)
    operation.at(out.reshape(-1), cells, values.astype(np.float32, copy=False))
    return out


total, best = partial(reduced, np.add), partial(reduced, np.maximum)
