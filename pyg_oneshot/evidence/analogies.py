"""A relation's known pairs as analogies: which known entities they suggest for a head."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from pyg_oneshot.evidence.grid import Grid, Surroundings, total
from pyg_oneshot.evidence.matrices import reciprocal, sparse


class Leads(NamedTuple):
    """``[known entities, heads]``: how strongly each is suggested as the head's tail."""

    own: ndarray  # it is known to be
    reverse: ndarray  # the reverse pair is known
    chain: ndarray  # it is a known tail of a known tail
    peers: ndarray  # it is the tail of heads that share this one's facts
    neighbors: ndarray  # or of this one's neighbours
    zigzag: ndarray  # or of heads that share a tail with this one
    zigzag_back: ndarray


class Analogies:
    """``[n, 2]`` pairs as a matrix over their own entities, so its cost is that of the pairs."""

    def __init__(self, pairs: ndarray) -> None:
        self.entities, position = np.unique(pairs, return_inverse=True)
        heads, tails = position.reshape(-1, 2).T
        shape = (len(self.entities),) * 2
        self._to_heads, self._to_tails = sparse(heads, tails, shape), sparse(tails, heads, shape)
        self._per_head, self._per_tail = (
            reciprocal(np.bincount(end, minlength=shape[0]))[:, None] for end in (heads, tails)
        )

    def leads(self, around: Surroundings) -> Leads:
        """How strongly the known pairs suggest each of their entities as a tail of each head."""
        return around.once(self, lambda: self._worked_out(around))

    def tails_of(self, heads: ndarray) -> ndarray:
        """Where ``[known entities, n]`` weights arrive, each passed from a head to its tails."""
        return self._to_tails @ heads

    def picker(self, grid: Grid) -> Callable[[ndarray], ndarray]:
        """Gives the grid's part of ``[known entities, heads]`` values."""
        cells = grid.cells(np.arange(len(grid.heads)), self.entities[:, None])
        asked = cells >= 0
        return lambda values: total(grid.tails.shape, cells[asked], values[asked])

    def _worked_out(self, around: Surroundings) -> Leads:
        to_heads, to_tails = self._to_heads, self._to_tails
        head = (self.entities[:, None] == around.heads).astype(np.float32)
        own = to_tails @ head
        zigzag = to_tails @ (self._per_head * (to_heads @ (self._per_tail * own)))
        return Leads(
            own,
            to_heads @ head,
            to_tails @ own,
            to_tails @ around.peers[self.entities],
            to_tails @ around.walks[0][self.entities],
            zigzag * (self._per_head * head).sum(axis=0),
            zigzag * self._per_tail,
        )
