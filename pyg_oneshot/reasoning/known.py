"""What is known of one relation, in indices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from pyg_oneshot.data.adjacency import find_sorted

_FOLDS = 4


def keys(pairs: ndarray) -> ndarray:
    """One number for each of ``[n, 2]`` pairs, in their order."""
    return (pairs[:, 0].astype(np.int64) << 32) + pairs[:, 1]


def among(pairs: ndarray, others: ndarray) -> ndarray:
    """Whether each pair is one of the others."""
    return np.isin(keys(pairs), keys(others))


@dataclass(frozen=True, eq=False)
class Known:
    """``[n, 2]`` pairs, each set sorted, so that the order they came in makes no difference.

    Attributes:
        facts: The graph's facts of the relation, but for those that were rejected.
        accepted: The examples that a user gave.
        wrong: The pairs that a user rejected.
        skipped: Those that a user passed over.
        wrong_facts: The rejected pairs that are facts of the graph.
    """

    facts: ndarray
    accepted: ndarray
    wrong: ndarray
    skipped: ndarray
    wrong_facts: ndarray

    @classmethod
    def of(cls, examples: ndarray) -> Known:
        """Examples, and no verdicts."""
        empty = examples[:0]
        return cls(empty, np.unique(examples, axis=0), empty, empty, empty)

    @cached_property
    def examples(self) -> ndarray:
        """All that the relation holds for."""
        return np.unique(np.concatenate([self.facts, self.accepted]), axis=0)

    @cached_property
    def settled(self) -> ndarray:
        """All that no list offers."""
        return np.concatenate([self.examples, self.wrong, self.skipped])

    def position(self, pairs: ndarray) -> ndarray:
        """Each pair's row in ``examples``, or -1."""
        return find_sorted(self._keys, keys(pairs))

    @cached_property
    def folds(self) -> ndarray:
        """Which examples are held out together; -1 for a lone example, which cannot be.

        A head's tails fall in different folds, as do a pair and its reverse: they are evidence
        for each other.
        """
        folds = np.arange(len(self.examples)) % _FOLDS
        reverse = self.position(self.examples[:, ::-1])
        second = (reverse >= 0) & (reverse < np.arange(len(folds)))
        folds[second] = (folds[reverse[second]] + 1) % _FOLDS
        return folds if len(folds) > 1 else folds - 1

    @cached_property
    def _keys(self) -> ndarray:
        return keys(self.examples)
