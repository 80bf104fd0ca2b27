"""The probability of a pair, whichever call lists it.

Verdicts are mostly about each entity's best answer, so the classifier that learns from them
overrates a second or tenth answer with a similar score. Its probability is therefore multiplied,
for the head and for the tail, by ``1 - exclusivity * (1 - share)``:

- ``exclusivity`` is the probability that an entity at that end has only one partner.
- ``share`` is the pair's softmax share among the entity's best candidates, and zero if the entity
  already has a partner.
"""

import numpy as np
from numpy import ndarray
from scipy.special import expit, logsumexp

from pyg_oneshot.reasoning.constraints import HARD_OFFSET
from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.rivals import Rivals

# Fitted by maximum likelihood to simulated reviews of other relations than those that are measured.
_LOGIT_INTERCEPT = 0.05
_LOGIT_SLOPE = 0.73
_EXCLUSIVITY_INTERCEPT = -4.0
_EXCLUSIVITY_SLOPE = -1.27
# Below these values the factor changes a probability too little to justify a search for rivals.
_MIN_EXCLUSIVITY = 0.03
_MIN_PROBABILITY = 0.001


class Calibrator:
    """Converts the scores of a relation that has verdicts of both kinds into probabilities."""

    def __init__(self, judge: Judge, entity_count: int) -> None:
        assert judge.feedback is not None
        self._feedback = judge.feedback
        self._constraints = judge.constraints
        self._rivals = Rivals(judge, entity_count)

    def compute_probabilities(self, pairs: ndarray, scores: ndarray) -> ndarray:
        """Return the probability that each of ``[n, 2]`` pairs with these scores is accepted."""
        logits = self._feedback.compute_logits(scores.astype(np.float64))
        probabilities = expit(_LOGIT_INTERCEPT + _LOGIT_SLOPE * logits)
        is_plausible = probabilities >= _MIN_PROBABILITY
        partner_counts = self._constraints.count_related_pairs(pairs)[:, 1:]
        for end in (0, 1):
            exclusivity = self._estimate_exclusivity(end)
            if exclusivity < _MIN_EXCLUSIVITY:
                continue
            shares = np.zeros(len(pairs))
            rows = np.flatnonzero(is_plausible & (partner_counts[:, end] == 0))
            if len(rows):
                gaps = self._rivals.get_scores(pairs[rows], end) - scores[rows, None]
                shares[rows] = expit(-logsumexp(gaps, axis=1))
            probabilities *= 1 - exclusivity * (1 - shares)
        probabilities[self._constraints.compute_offsets(pairs)[:, 0] == HARD_OFFSET] = 1
        return probabilities

    def _estimate_exclusivity(self, end: int) -> float:
        """Return the probability that a head (0) has one tail, or a tail (1) one head."""
        is_functional = self._constraints.declared.get_functional(end)
        if is_functional is not None:
            return float(is_functional)
        counts = self._constraints.counts[end]
        repeat_rate = (np.count_nonzero(counts > 1) + 0.5) / (np.count_nonzero(counts) + 2)
        return float(expit(_EXCLUSIVITY_INTERCEPT + _EXCLUSIVITY_SLOPE * np.log(repeat_rate)))
