"""A relation's logical constraints: its symmetry, and whether an entity has only one partner.

A constraint is declared by the user, or inferred from rejected pairs or from the relation's facts
in the graph. That a pattern is absent from the examples is no evidence: they are not a random
sample. An example that violates a constraint does count against it.
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy import ndarray

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.evaluation.findings import Finding, Group
from pyg_oneshot.reasoning.known import Known, among

#: The score offset of a pair that a constraint implies, or with a minus sign, excludes.
HARD_OFFSET = 50.0
_MAX_SOFT_OFFSET = 10.0
# The network takes the reverse of a known pair to hold at about these odds.
_PRIOR_REVERSE_ODDS = 0.15
_MIN_REVERSE_ODDS = 0.01
_MIN_ASYMMETRIC_FACTS = 10
# A relation is functional if this many second answers were expected, among the facts or among the
# verdicts, and at most the given share of its pairs are exceptions.
_MIN_EXPECTED_IN_FACTS = 1.5
_MIN_EXPECTED_IN_VERDICTS = 3.0
_MAX_EXCEPTION_SHARE = 0.05
_MIN_UNDECIDED_EXAMPLES = 15


@dataclass(frozen=True, kw_only=True)
class DeclaredConstraints:
    """What the user declares (True) or denies (False). None leaves a constraint to inference."""

    symmetric: bool | None = None
    functional: bool | None = None
    inverse_functional: bool | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, bool | np.bool_ | None):
                raise InputError(f"'{field.name}' must be True, False or None (got {shown(value)})")

    def get_functional(self, end: int) -> bool | None:
        """Return whether a head (0) has at most one tail, or a tail (1) at most one head."""
        values = (self.functional, self.inverse_functional)
        return values[1 - end] if self.symmetric and values[end] is None else values[end]


class RelationConstraints:
    """Offsets that are added to the scores of pairs. None counts a pair as evidence for itself.

    Attributes:
        counts: For heads (0) and tails (1), each entity's number of known pairs.
        reverse_offset: Added to a pair whose reverse is known.
        repeat_offsets: Added to a pair whose head has a known tail (0), and to one whose tail has
            a known head (1). They are zero or negative.
    """

    def __init__(self, known: Known, entity_count: int, declared: DeclaredConstraints) -> None:
        self.known = known
        self.declared = declared
        self._true_pairs = known.examples
        if declared.symmetric:
            self._true_pairs = np.unique(np.r_[known.examples, known.examples[:, ::-1]], axis=0)
        self.counts = [np.bincount(end, minlength=entity_count) for end in self._true_pairs.T]
        # Accepted pairs that were added to the graph are still a selected sample.
        self._facts = known.facts[~among(known.facts, known.accepted)]
        self.reverse_offset = self._compute_reverse_offset()
        self.repeat_offsets = [self._compute_repeat_offset(end) for end in (0, 1)]

    def __bool__(self) -> bool:
        return bool(self.reverse_offset or any(self.repeat_offsets))

    def __call__(self, pairs: ndarray) -> ndarray:
        """Return the sum of each pair's offsets."""
        return self.compute_offsets(pairs).sum(axis=1)

    @property
    def is_asymmetric(self) -> bool:
        """Whether the relation is never reversed."""
        return self.reverse_offset == -HARD_OFFSET

    def is_undecided(self, end: int) -> bool:
        """Return whether only the examples suggest one partner for a head (0) or a tail (1)."""
        if self.repeat_offsets[end] or self.declared.get_functional(end) is not None:
            return False
        return len(self.known.examples) >= _MIN_UNDECIDED_EXAMPLES and self.counts[end].max() == 1

    def compute_offsets(self, pairs: ndarray) -> ndarray:
        """Return ``[pairs, 3]``: the offsets for the reverse pair, the head and the tail."""
        offsets = np.array([self.reverse_offset, *self.repeat_offsets], np.float32)
        offsets = (self.count_related_pairs(pairs) > 0) * offsets
        if self.declared.symmetric:
            offsets[among(pairs[:, ::-1], self.known.wrong), 0] = -HARD_OFFSET
        return offsets

    def compute_entity_offsets(self, end: int) -> ndarray:
        """Return each entity's offset as the head (0) or the tail (1) of a new pair."""
        return self.repeat_offsets[end] * (self.counts[end] > 0).astype(np.float32)

    def count_related_pairs(self, pairs: ndarray) -> ndarray:
        """Return ``[pairs, 3]``: whether the reverse is known, and each end's other known pairs."""
        is_known = self.known.position(pairs) >= 0
        if self.declared.symmetric:
            is_known |= self._has_known_reverse(pairs)
        others = [self.counts[end][pairs[:, end]] - is_known for end in (0, 1)]
        return np.column_stack([self._has_known_reverse(pairs), *others])

    def explain_pair(self, pair: ndarray) -> list[Finding]:
        """Return one pair's offsets, each with the known pair that causes it."""
        reverse_offset, *repeat_offsets = self.compute_offsets(pair[None])[0].tolist()
        examples = self._true_pairs
        findings = []
        if reverse_offset:
            objection = Group.WRONG if self.declared.symmetric else Group.ONE_WAY
            group = Group.SYMMETRIC if reverse_offset > 0 else objection
            findings.append(Finding(group, reverse_offset, known=(int(pair[1]), int(pair[0]))))
        for end, group in enumerate((Group.ONE_TAIL, Group.ONE_HEAD)):
            if repeat_offsets[end]:
                rivals = (examples[:, end] == pair[end]) & (examples[:, 1 - end] != pair[1 - end])
                head, tail = examples[rivals][0].tolist()
                findings.append(Finding(group, repeat_offsets[end], known=(head, tail)))
        return findings

    def _has_known_reverse(self, pairs: ndarray) -> ndarray:
        return (self.known.position(pairs[:, ::-1]) >= 0) & (pairs[:, 0] != pairs[:, 1])

    def _compute_reverse_offset(self) -> float:
        symmetric = self.declared.symmetric
        if symmetric:
            return HARD_OFFSET
        mutual_count = self._has_known_reverse(self.known.examples).sum() / 2
        rejected_count = self._has_known_reverse(self.known.wrong).sum()
        one_way_count = np.count_nonzero(~self._has_known_reverse(self._facts))
        if not mutual_count:
            has_evidence = rejected_count or one_way_count >= _MIN_ASYMMETRIC_FACTS
            return -HARD_OFFSET if has_evidence or symmetric is not None else 0.0
        # Among few facts, most reverses are missing only because the graph is incomplete.
        missing_count = one_way_count**2 / (one_way_count + 50)
        odds = mutual_count / (rejected_count + missing_count + 0.5)
        if odds < _MIN_REVERSE_ODDS:
            return -HARD_OFFSET
        max_offset = _MAX_SOFT_OFFSET if symmetric is None else 0.0
        return float(min(3 * np.log(odds / _PRIOR_REVERSE_ODDS), max_offset))

    def _compute_repeat_offset(self, end: int) -> float:
        if (functional := self.declared.get_functional(end)) is not None:
            return -HARD_OFFSET if functional else 0.0
        exception_count = self._count_repeats(self._true_pairs, end)
        if exception_count > _MAX_EXCEPTION_SHARE * len(self._true_pairs):
            return 0.0
        # Among many facts some entities repeat by chance, above all if the other end does.
        fact_entity_count = len(self._facts) - self._count_repeats(self._facts, end)
        in_facts = fact_entity_count / 10 + self._count_repeats(self._facts, 1 - end) / 5
        in_verdicts = self._count_expected_acceptances(end)
        is_supported = in_facts >= _MIN_EXPECTED_IN_FACTS
        is_supported |= in_verdicts >= _MIN_EXPECTED_IN_VERDICTS * (1 + exception_count)
        if not is_supported:
            return 0.0
        offset = 2 * np.log1p((in_facts + in_verdicts) / (1 + exception_count))
        return -float(min(offset, _MAX_SOFT_OFFSET))

    def _count_expected_acceptances(self, end: int) -> float:
        """Return how many rejected second answers the rate of first answers would have accepted."""
        related_counts = self.count_related_pairs(self.known.wrong)
        is_second = related_counts[:, 1 + end] > 0
        first_count = np.count_nonzero(self.counts[end])
        acceptance_rate = first_count / (first_count + np.count_nonzero(~is_second) + 1)
        # A rejection that another constraint could explain is no evidence for this one.
        is_second &= related_counts[:, 0] == 0
        if not self._count_repeats(self._true_pairs, 1 - end):
            is_second &= related_counts[:, 2 - end] == 0
        return float(np.count_nonzero(is_second) * acceptance_rate)

    @staticmethod
    def _count_repeats(pairs: ndarray, end: int) -> int:
        return len(pairs) - len(np.unique(pairs[:, end]))
