"""One relation's scores, in indices: the model's, plus what constraints and verdicts add."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.evaluation import Ranking, RankingScorer
from pyg_oneshot.evaluation.findings import Finding
from pyg_oneshot.evaluation.interface import Answers
from pyg_oneshot.reasoning.constraints import DeclaredConstraints, RelationConstraints
from pyg_oneshot.reasoning.feedback import Feedback
from pyg_oneshot.reasoning.known import Known, among

# Of each kind. Learning from verdicts takes time by the cube of their number.
_MOST_VERDICTS = 400


class Judge:
    """Scores ``[n, 2]`` pairs of a relation, on a graph of ``size`` entities.

    Attributes:
        feedback: What was learned from verdicts, once a pair has been rejected.
        has_probability: Whether suggestions have been both accepted and rejected.
    """

    def __init__(
        self,
        scorer: RankingScorer,
        known: Known,
        size: int,
        declared: DeclaredConstraints | None = None,
    ) -> None:
        self.scorer, self.known = scorer, known
        self.forward = scorer.ranking(torch.from_numpy(known.examples))
        self._held_out: dict[int, Ranking] = {}
        self.constraints = RelationConstraints(known, size, declared or DeclaredConstraints())
        self.has_probability = False
        self.feedback = self._fit_feedback() if len(known.wrong) else None

    def ranking(self, end: int) -> Ranking:
        """The model's ranking of heads (0) or of tails (1)."""
        return self.forward if end else self._backward

    def added(self, pairs: ndarray) -> ndarray:
        """What is added to the model's scores."""
        return self.constraints(pairs) + (self.feedback(pairs) if self.feedback else 0)

    @cached_property
    def ends(self) -> list[ndarray]:
        """The part of that which follows from the head alone, and from the tail, by entity."""
        own, learned = self.constraints, self.feedback
        return [
            own.compute_entity_offsets(end) + (learned.of_end(end) if learned else 0)
            for end in (0, 1)
        ]

    @property
    def leads(self) -> ndarray:
        """Pairs that a search by the model alone might miss."""
        return self.known.examples[: None if self.constraints.reverse_offset > 0 else 0, ::-1]

    def best(self, start: int, end: int, allowed: Tensor, top: int) -> Answers:
        """The ``top`` entities for ``end`` of a pair whose other end is ``start``."""
        if not (self.constraints or self.feedback):
            return self.ranking(end).best(start, allowed, top)
        bonus, leads = self.ends[end].copy(), self.leads
        bonus[leads[leads[:, 1 - end] == start, end]] += self.constraints.reverse_offset

        def added(answers: ndarray) -> ndarray:
            return self.added(paired(start, answers, end))

        return self.ranking(end).best(start, allowed, top, bonus, added)

    def tail_scores(self, heads: Tensor, tails: Tensor) -> Tensor:
        """``[heads, tails]``. Here an example does support itself."""
        scores = self.forward.scores(heads, tails)
        if self.constraints or self.feedback:
            for row, head in zip(scores, heads.tolist(), strict=True):
                row += torch.from_numpy(self.added(paired(head, tails.numpy(), 1)))
        return scores

    def scores(self, pairs: ndarray) -> ndarray:
        """Each pair's score. An example's is what the other examples give it."""
        return self._model_scores(pairs) + self.added(pairs)

    def model_findings(self, pairs: ndarray, end: int) -> list[list[Finding]]:
        """What the model sees in each pair's ``end``, an example's without its own support."""
        found: list[list[Finding]] = [[] for _ in pairs]
        for rows, ranking in self.rankings(pairs):
            own = torch.from_numpy(pairs[rows])
            listed = ranking.findings(own) if end else ranking.reversed().findings(own.flip(1))
            for row, findings in zip(rows, listed, strict=True):
                found[row] = findings
        return found

    def added_findings(self, pairs: ndarray) -> list[list[Finding]]:
        """What constraints and verdicts do to each pair."""
        found = [self.constraints.explain_pair(pair) if self.constraints else [] for pair in pairs]
        if self.feedback and len(pairs):
            for own, more in zip(found, self.feedback.findings(pairs), strict=True):
                own += more
        return found

    @cached_property
    def _backward(self) -> Ranking:
        return self.forward.reversed()

    def _model_scores(self, pairs: ndarray) -> ndarray:
        scores = np.empty(len(pairs), np.float32)
        for rows, ranking in self.rankings(pairs):
            scores[rows] = ranking.pair_scores(torch.from_numpy(pairs[rows])).numpy()
        return scores

    def rankings(self, pairs: ndarray) -> Iterator[tuple[ndarray, Ranking]]:
        """Rows of ``pairs``, with a ranking that has none of those among its examples."""
        known = self.known
        folds = np.r_[known.folds, -1][known.position(pairs)]
        for fold in np.unique(folds).tolist():
            if fold >= 0 and fold not in self._held_out:
                others = torch.from_numpy(known.examples[known.folds != fold])
                self._held_out[fold] = self.scorer.ranking(others)
            yield np.flatnonzero(folds == fold), self._held_out.get(fold, self.forward)

    def _fit_feedback(self) -> Feedback:
        known = self.known
        accepted = _sample_pairs(known.accepted, _MOST_VERDICTS)
        wrong = _sample_pairs(known.wrong, _MOST_VERDICTS)
        accepted_scores = self._compute_prior_scores(accepted)
        wrong_scores = self._compute_prior_scores(wrong)
        is_fact = among(accepted, known.facts)
        if _is_from_audit(accepted_scores[is_fact], wrong_scores[~among(wrong, known.wrong_facts)]):
            accepted = accepted[~is_fact]
            accepted_scores = accepted_scores[~is_fact]
        self.has_probability = len(accepted) > 0
        if not self.has_probability:
            # With negatives alone, every pair of the right kind would lose against the others.
            accepted = _sample_pairs(known.facts, len(wrong))
            accepted_scores = self._compute_prior_scores(accepted)
        judged = np.concatenate([accepted, wrong])
        is_accepted = np.arange(len(judged)) < len(accepted)
        scores = np.concatenate([accepted_scores, wrong_scores])
        return Feedback(judged, is_accepted, scores, self.scorer.kernel(judged), self.constraints)

    def _compute_prior_scores(self, pairs: ndarray) -> ndarray:
        return self._model_scores(pairs) + self.constraints(pairs)


def _sample_pairs(pairs: ndarray, count: int) -> ndarray:
    return pairs[np.random.default_rng(0).permutation(len(pairs))[:count]]


def _is_from_audit(accepted_fact_scores: ndarray, rejected_suggestion_scores: ndarray) -> bool:
    """Return whether an audit confirmed the accepted facts, which says nothing of suggestions.

    They may also be suggestions that were since added to the graph. Those score about as high as
    the rejected suggestions, whereas an audit lists the lowest scores.
    """
    if not (len(accepted_fact_scores) and len(rejected_suggestion_scores)):
        return True
    return bool(np.median(accepted_fact_scores) < np.quantile(rejected_suggestion_scores, 0.25))


def paired(start: int, answers: ndarray, end: int) -> ndarray:
    """``[n, 2]`` pairs with ``answers`` at ``end``, and ``start`` at the other."""
    return np.insert(answers[:, None], 1 - end, start, axis=1)
