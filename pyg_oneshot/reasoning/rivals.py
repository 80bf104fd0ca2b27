"""The best other answers for an entity, against which a pair's score is compared."""

import numpy as np
import torch
from numpy import ndarray

from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.known import among

_RIVAL_COUNT = 12
_MIN_SHORTLIST_SIZE = 64
_MAX_SHORTLIST_SIZE = 1024


class Rivals:
    """Finds and caches each entity's highest-scoring partners among the unjudged pairs."""

    def __init__(self, judge: Judge, entity_count: int) -> None:
        self._judge = judge
        self._entities = torch.arange(entity_count)
        self._cache: dict[tuple[int, int], tuple[ndarray, ndarray]] = {}

    def get_scores(self, pairs: ndarray, end: int) -> ndarray:
        """Return ``[pairs, rivals]``: the scores of other pairs with the same head (0) or tail (1).

        A missing rival, and the pair itself, have the score ``-inf``.
        """
        entities = pairs[:, end].tolist()
        if missing := sorted({entity for entity in entities if (end, entity) not in self._cache}):
            partners, scores = self._search(np.array(missing), end)
            for row, entity in enumerate(missing):
                self._cache[end, entity] = partners[row], scores[row]
        cached = (self._cache[end, entity] for entity in entities)
        partners, scores = map(np.stack, zip(*cached, strict=True))
        return np.where(partners == pairs[:, 1 - end, None], -np.inf, scores)

    def _search(self, entities: ndarray, end: int) -> tuple[ndarray, ndarray]:
        judge = self._judge
        bonus = judge.ends[1 - end]
        # A shortlist favors the partners of the examples, which must not displace all others.
        count = _MIN_SHORTLIST_SIZE + int(np.count_nonzero(judge.constraints.counts[1 - end]))
        count = min(count, _MAX_SHORTLIST_SIZE, len(self._entities))
        ranking = judge.ranking(1 - end)
        shortlist = ranking.shortlist(torch.from_numpy(entities), self._entities, count, bonus)
        partners, scores = (tensor.numpy() for tensor in shortlist)
        pairs = np.stack(np.broadcast_arrays(entities[:, None], partners), axis=-1)
        pairs = pairs[..., ::-1] if end else pairs
        is_judged = among(pairs.reshape(-1, 2), judge.known.settled).reshape(scores.shape)
        scores = np.where(is_judged, -np.inf, scores)
        # The full correction is costly, so the best are selected by its per-entity part.
        columns = np.argsort(-(scores + bonus[partners]), axis=1, kind="stable")[:, :_RIVAL_COUNT]
        best = np.arange(len(entities))[:, None], columns
        offsets = judge.added(pairs[best].reshape(-1, 2)).reshape(columns.shape)
        return partners[best], scores[best] + offsets
