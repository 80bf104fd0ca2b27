"""Learning from verdicts: Gaussian-process classification, with the model's score as its prior."""

import numpy as np
from numpy import ndarray
from scipy.special import expit

from pyg_oneshot.evaluation.findings import MIN_WEIGHT, Finding, Group
from pyg_oneshot.evaluation.interface import Kernel
from pyg_oneshot.reasoning.constraints import RelationConstraints
from pyg_oneshot.reasoning.known import keys

# Fitted to simulated reviews of other relations than those that are measured.
# The prior logit of a pair of the median score, and what a point more adds to it.
_BASE, _SLOPE = -1.1, 0.25
# The variances of the relation's own offset, of a head's or a tail's, and of the weights of marks.
_OFFSET, _ENTITY, _MARKS = 2.7, 0.15, np.array([0.1, 0.5, 0.5])
# A verdict is named as a reason if it has this share of the likeness among the judged pairs.
_ALIKE = 0.6
_NEWTON_STEPS, _CHUNK = 15, 4096


class Feedback:
    """What verdicts on some pairs say of all others.

    Args:
        judged: ``[n, 2]`` pairs.
        accepted: Whether each was accepted.
        scores: Their scores, each without its own support.
        kernel: How alike other pairs are to them.
        constraints: The relation's.
    """

    def __init__(
        self,
        judged: ndarray,
        accepted: ndarray,
        scores: ndarray,
        kernel: Kernel,
        constraints: RelationConstraints,
    ) -> None:
        self.judged, self.accepted = judged, accepted
        self._kernel, self._constraints = kernel, constraints
        self._marks = self._marked(judged)
        # An example that would never have been suggested must not teach that low scores are good.
        scores = np.where(accepted, np.maximum(scores, scores[~accepted].min()), scores)
        middle = np.median(scores)
        prior, covariance = _BASE + _SLOPE * (scores - middle), self._covariance(judged) + _OFFSET
        weights = _laplace(prior, covariance.astype(np.float64), accepted)
        self._weights = (weights / _SLOPE).astype(np.float32)
        # What all the judged pairs gain or lose belongs in the probability, and in no score.
        self._shift = float((covariance - _OFFSET).mean(axis=0) @ self._weights)
        self._zero = _BASE + _SLOPE * (self._shift - middle) + _OFFSET * weights.sum()
        self._usual = covariance.mean() - _OFFSET

    def __call__(self, pairs: ndarray) -> ndarray:
        """What is added to each pair's score."""
        chunks = np.split(pairs, range(_CHUNK, len(pairs), _CHUNK))
        return (
            np.concatenate([self._likeness(chunk) @ self._weights for chunk in chunks])
            - self._shift
        )

    def of_end(self, end: int) -> ndarray:
        """The part of that which follows from the head alone, or the tail, for every entity."""
        counts = self._constraints.counts[end]
        own = np.bincount(self.judged[:, end], self._weights, len(counts))
        marked = np.log1p(counts) * _MARKS[1 + end] * (self._weights @ self._marks[:, 1 + end])
        return (self._kernel.of_end(end, self._weights) + _ENTITY * own + marked).astype(np.float32)

    def compute_logits(self, scores: ndarray) -> ndarray:
        """Return the uncalibrated log odds that pairs with these corrected scores are accepted."""
        return self._zero + _SLOPE * scores

    def findings(self, pairs: ndarray) -> list[list[Finding]]:
        """For each pair, what it gains or loses, with the most similar verdict of that kind."""
        found = []
        for likeness in self._likeness(pairs):
            weight = float(likeness @ self._weights) - self._shift
            likeness = likeness * (self.accepted == (weight > 0))
            head, tail = self.judged[likeness.argmax()].tolist()
            nearest = (head, tail) if likeness.max() >= _ALIKE * self._usual else None
            is_telling = abs(weight) >= MIN_WEIGHT
            found.append([Finding(Group.VERDICTS, weight, known=nearest)] if is_telling else [])
        return found

    def _likeness(self, pairs: ndarray) -> ndarray:
        """``[pairs, judged]``: the covariance. To itself, a judged pair is only as like as any."""
        return np.where(
            keys(pairs)[:, None] == keys(self.judged), self._usual, self._covariance(pairs)
        )

    def _covariance(self, pairs: ndarray) -> ndarray:
        same = sum(pairs[:, end, None] == self.judged[:, end] for end in (0, 1))
        return self._kernel(pairs) + _ENTITY * same + self._marked(pairs) * _MARKS @ self._marks.T

    def _marked(self, pairs: ndarray) -> ndarray:
        return np.log1p(self._constraints.count_related_pairs(pairs))


def _laplace(prior: ndarray, covariance: ndarray, accepted: ndarray) -> ndarray:
    """The weights by which ``prior + covariance @ weights`` are the likeliest logits."""
    weights, identity = np.zeros(len(prior)), np.eye(len(prior))
    for _ in range(_NEWTON_STEPS):
        chance = expit(prior + covariance @ weights)
        curvature = identity + (chance * (1 - chance))[:, None] * covariance
        step = np.linalg.solve(curvature, accepted - chance - weights)
        # A full step can overshoot far where the prior is sure and wrong.
        change = np.abs(covariance @ step).max()
        weights += step / max(change / 3, 1)
        if change < 1e-4:
            break
    return weights
