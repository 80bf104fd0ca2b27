"""A relation's known facts, by how doubtful they are."""

import numpy as np
import pandas as pd
import torch
from numpy import ndarray

from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation.findings import Finding, Group
from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.known import among

# Rivals are sought for so many of the facts that score lowest, in shortlists of so many.
_CONTESTED, _RIVALS = 3000, 48
# The weight of how rare it is for a head to have a further tail, chosen on planted errors.
_FURTHER_TAIL = 3.0
# A rival is named if it takes so much from a score.
_TELLING = 1.0
# A tail that no other fact has is a reason for doubt if at most this share of facts have one.
_RARE_NOVELTY = 0.1
# Where nearly all facts score alike, a small shortfall is still no cause for doubt.
_LEAST_SPREAD = 2.0


class Audit:
    """Each known pair's score without its own support, less what its head's other tails take.

    Attributes:
        scores: One for each of the relation's examples.
        order: The rows of those that are still to be judged, the most doubtful first.
    """

    def __init__(self, judge: Judge, size: int) -> None:
        self.judge, known = judge, judge.known
        if len(pairs := known.examples) < 2:
            raise InputError("an audit needs two known pairs, to check each by the other")
        own, self._marks = judge.scores(pairs), judge.constraints.count_related_pairs(pairs)
        self._share, self._rival = _shares(judge, own, size)
        is_further = self._marks[:, 1] > 0
        is_rare = 0 < is_further.mean() < 0.5 and not judge.constraints.repeat_offsets[0]
        self._further = is_further * (_FURTHER_TAIL * np.log(is_further.mean()) if is_rare else 0)
        self.scores = own + self._share + self._further
        self.order = self.scores.argsort(kind="stable")
        if len(known.facts):
            self.order = self.order[~among(pairs[self.order], np.r_[known.accepted, known.skipped])]

    @property
    def shortfalls(self) -> ndarray:
        """How far each score is below the median, in units of the scores' spread."""
        low, middle, high = np.quantile(self.scores, [0.16, 0.5, 0.84])
        return (middle - self.scores) / max((high - low) / 2, _LEAST_SPREAD)

    def doubts(self, row: int) -> list[Finding]:
        """What speaks against one of the examples."""
        constraints, pairs, found = self.judge.constraints, self.judge.known.examples, []
        (head, tail), (is_reverse, _, other_heads) = pairs[row].tolist(), self._marks[row]
        if self._share[row] <= -_TELLING:
            rival = head, int(self._rival[row])
            found.append(Finding(Group.RIVAL, float(self._share[row]), known=rival))
        if self._further[row]:
            other = head, int(pairs[(pairs[:, 0] == head) & (pairs[:, 1] != tail), 1][0])
            found.append(Finding(Group.FURTHER_TAIL, float(self._further[row]), known=other))
        if constraints.reverse_offset > 0 and not is_reverse:
            found.append(Finding(Group.NO_REVERSE, 0.0))
        if not other_heads and np.mean(self._marks[:, 2] == 0) <= _RARE_NOVELTY:
            found.append(Finding(Group.LONE_TAIL, 0.0))
        is_objected = any(own.weight < 0 for own in constraints.explain_pair(pairs[row]))
        return found if found or is_objected else [Finding(Group.LOW, 0.0)]


def _shares(judge: Judge, scores: ndarray, size: int) -> tuple[ndarray, ndarray]:
    """The log of each example's share of a softmax with its rivals, and the best of those.

    Its rivals are the tails that its head is not known to have, and the head's best known one.
    """
    known, everyone = judge.known, torch.arange(size)
    pairs, contested = known.examples, scores.argsort(kind="stable")[:_CONTESTED]
    best = pd.Series(scores).groupby(pairs[:, 0]).transform("idxmax").to_numpy()
    shares, rivals = np.zeros(len(pairs), np.float32), np.full(len(pairs), -1)
    for rows, ranking in judge.rankings(pairs[contested]):
        heads, position = np.unique(pairs[rows := contested[rows], 0], return_inverse=True)
        found = ranking.shortlist(torch.from_numpy(heads), everyone, min(_RIVALS, size))
        tails, values = (part.numpy() for part in found)
        others = np.column_stack([heads.repeat(tails.shape[1]), tails.ravel()])
        values = np.where(
            among(others, known.settled), -np.inf, values.ravel() + judge.added(others)
        )
        known_best = np.where(best[rows] == rows, -np.inf, scores[best[rows]])
        values = np.column_stack([values.reshape(tails.shape)[position], known_best])
        tails = np.column_stack([tails[position], pairs[best[rows], 1]])
        shares[rows] = scores[rows] - np.logaddexp(
            scores[rows], np.logaddexp.reduce(values, axis=1)
        )
        rivals[rows] = tails[np.arange(len(rows)), values.argmax(axis=1)]
    return shares, rivals
