"""The paths of some pairs, to pick the most telling one from."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy import ndarray

from pyg_oneshot.data.adjacency import find_sorted, inverse
from pyg_oneshot.evaluation.findings import Edge
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.rules import path_chances
from pyg_oneshot.sampler.paths import MAX_LENGTH, find_paths

# A path is a row: its pair, its edge types and the entities that it passes, padded with -1.
_TYPES, _MIDDLES = slice(1, 1 + MAX_LENGTH), slice(1 + MAX_LENGTH, None)


class Routes:
    """The paths of up to ``length`` edges between ``[n, 2]`` pairs.

    Two well-linked entities have thousands of three edges. So those are listed only for a pair
    that has no shorter one, and otherwise walked when their types are asked for.
    """

    def __init__(self, index: Index, pairs: ndarray, length: int = MAX_LENGTH) -> None:
        self.index, self.pairs = index, pairs
        table = self._found(np.arange(len(pairs)), min(length, 2))
        if length > 2 and len(far := np.setdiff1d(np.arange(len(pairs)), table[:, 0])):
            table = np.r_[table, self._found(far, length)]
        self._table = table[table[:, 0].argsort(kind="stable")]
        self._bounds = self._table[:, 0].searchsorted(np.arange(len(pairs) + 1))
        self._walks: dict[tuple[int, ...], ndarray] = {}

    def best(self, pair: int | None = None, along: Sequence[int] | None = None) -> tuple[Edge, ...]:
        """The likeliest of the shortest paths: of one pair or of any, by given types or by any."""
        return self._likeliest(self._paths(pair, along))

    def best_of(self, pairs: range) -> tuple[Edge, ...]:
        """The same among a run of the pairs."""
        return self._likeliest(self._table[self._bounds[pairs.start] : self._bounds[pairs.stop]])

    def count(self, pair: int, along: Sequence[int]) -> int:
        """How many paths of a pair have the given types, padded with -1."""
        return len(self._paths(pair, along))

    def _likeliest(self, paths: ndarray) -> tuple[Edge, ...]:
        if len(paths) > 1:
            lengths = (paths[:, _TYPES] >= 0).sum(axis=1)
            paths = paths[lengths == lengths.min()]
        if not len(paths):
            return ()
        row = 0
        if len(paths) > 1:
            parts = paths[:, 0], paths[:, _TYPES], paths[:, _MIDDLES]
            row = np.multiply(*path_chances(self.index, self.pairs, *parts)).argmax()
        head, tail = self.pairs[paths[row, 0]].tolist()
        stops = [head, *(middle for middle in paths[row, _MIDDLES].tolist() if middle >= 0), tail]
        return tuple(map(Edge, stops, paths[row, _TYPES].tolist(), stops[1:], strict=False))

    def _paths(self, pair: int | None, along: Sequence[int] | None) -> ndarray:
        paths = self._table if pair is None else self._table[slice(*self._bounds[pair : pair + 2])]
        if along is None:
            return paths
        if along[-1] < 0 or (pair is not None and len(paths) and paths[0, MAX_LENGTH] >= 0):
            return paths[(paths[:, _TYPES] == along).all(axis=1)]
        asked = range(len(self.pairs)) if pair is None else [pair]
        return np.concatenate([self._walked(own, *map(int, along)) for own in asked])

    def _found(self, rows: ndarray, length: int) -> ndarray:
        paths = find_paths(self.index.adjacency, torch.from_numpy(self.pairs[rows]), length)
        table = np.full((len(paths.pair), 2 * MAX_LENGTH), -1)
        table[:, 0] = rows[paths.pair.numpy()]
        table[:, _TYPES][:, :length] = paths.edge_types.numpy()
        table[:, _MIDDLES][:, : length - 1] = paths.middles.numpy()
        return table

    def _walked(self, pair: int, *along: int) -> ndarray:
        if (key := (pair, *along)) not in self._walks:
            index, (head, tail) = self.index, self.pairs[pair, :, None]
            firsts = index.neighbors(head, along[0])[1]
            position, second = index.neighbors(firsts, along[1])
            first, lasts = firsts[position], index.neighbors(tail, inverse(along[2]))[1]
            kept = (find_sorted(lasts, second) >= 0) & (first != second) & (head != tail)
            kept &= (first != head) & (first != tail) & (second != head) & (second != tail)
            self._walks[key] = np.c_[np.tile(key, (kept.sum(), 1)), first[kept], second[kept]]
        return self._walks[key]
