"""How alike pairs are, whatever the relation: the kernel by which a verdict bears on others."""

import numpy as np
import pandas as pd
import torch
from numpy import ndarray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import dense, sparse
from pyg_oneshot.evidence.view import View
from pyg_oneshot.sampler import find_paths

# The variance that each kind of likeness explains, in logits. They were fitted to simulated reviews
# of other relations than those that are measured.
OF_ENDS = {"roles": 0.35, "facts": 0.15, "neighbors": 0.15, "rare_types": 0.6}
OF_ENDS |= {"spelling": 0.15, "vectors": 0.15}
OF_PAIRS = {"paths": 0.6, "paths_and_roles": 0.45, "roles": 0.25, "neighbors": 0.4, "measures": 0.9}


class Resemblance:
    """A :class:`~pyg_oneshot.evaluation.interface.Kernel` with the ``[n, 2]`` pairs ``judged``."""

    def __init__(self, index: Index, judged: ndarray) -> None:
        self.index, self.judged = index, judged
        described = index.descriptions.rows
        self._rows = {n: index.views[n].rows if n in index.views else described[n] for n in OF_ENDS}
        self._rows = {name: rows for name, rows in self._rows.items() if rows.shape[1]}
        self._codes, self._paths = self._sequences(judged)
        self._measures = self._measured(judged)

    def of_end(self, end: int, weights: ndarray) -> ndarray:
        own = self.judged[:, end]
        parts = [OF_ENDS[n] * (rows @ (weights @ rows[own])) for n, rows in self._rows.items()]
        return np.sum(parts, axis=0)

    def __call__(self, pairs: ndarray) -> ndarray:
        total, both = np.zeros((), np.float32), {}
        distinct = [np.unique(entities, return_inverse=True) for entities in pairs.T]
        for name, rows in self._rows.items():
            head, tail = (
                dense(rows[entities] @ rows[others].T)[position]
                for (entities, position), others in zip(distinct, self.judged.T, strict=True)
            )
            total = total + OF_ENDS[name] * (head + tail)
            if name in OF_PAIRS:
                both[name] = head * tail
        codes, paths = self._sequences(pairs)
        _, here, there = np.intersect1d(codes, self._codes, True, True)
        both["paths"] = dense(paths[:, here] @ self._paths[:, there].T)
        both["paths_and_roles"] = both["paths"] * both["roles"]
        both["measures"] = np.exp(-cdist(self._measured(pairs), self._measures, "sqeuclidean"))
        return sum((weight * both[name] for name, weight in OF_PAIRS.items()), total)

    def _sequences(self, pairs: ndarray) -> tuple[ndarray, csr_array]:
        """The sequences of one or two edge types that join the pairs, and a unit bag for each."""
        index = self.index
        counted = [self._count_sequences(pairs, rows) for rows in index.batch_pairs(pairs)]
        pair, code, count = np.hstack([np.empty((3, 0), np.int64), *counted])
        column, codes = pd.factorize(code)
        bags = sparse(pair, column, (len(pairs), len(codes)), count)
        # An edge says more than a path, and a rare relation more than a common one.
        first, last = np.divmod(codes, index.types + 1)
        rarity = index.role_rarity[first] + np.r_[8, index.role_rarity][last]
        bags.data = (np.log1p(bags.data) * rarity[bags.indices]).astype(np.float32)
        return codes, View(bags).rows

    def _count_sequences(self, pairs: ndarray, rows: ndarray) -> ndarray:
        """Return ``[3, n]``: one of ``rows``, the code of a sequence, and its number of paths."""
        paths = find_paths(self.index.adjacency, torch.from_numpy(pairs[rows]), 2)
        first, last = paths.edge_types.numpy().T
        column, codes = pd.factorize(first * (self.index.types + 1) + last + 1)
        counts = sparse(paths.pair.numpy(), column, (len(rows), len(codes))).tocoo()
        return np.stack([rows[counts.row], codes[counts.col], counts.data.astype(np.int64)])

    def _measured(self, pairs: ndarray) -> ndarray:
        """How well known the ends are, and how alike."""
        rows = [self._rows[n] for n in ("neighbors", "spelling", "vectors") if n in self._rows]
        within = [(own[pairs[:, 0]] * own[pairs[:, 1]]).sum(axis=1) for own in rows]
        degrees = np.log1p(self.index.degree[pairs]) / 3
        return np.column_stack([degrees, 1.5 * np.sqrt(np.maximum(within, 0)).T])
