"""One relation on one graph: labels in, ranked tables out."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation.findings import Finding, Group
from pyg_oneshot.progress import counted
from pyg_oneshot.reasoning.audit import Audit
from pyg_oneshot.reasoning.calibration import Calibrator
from pyg_oneshot.reasoning.explanation import Explanation
from pyg_oneshot.reasoning.judge import Judge, paired
from pyg_oneshot.reasoning.labelled import entity_indices, pair_indices, pair_table, positive
from pyg_oneshot.reasoning.search import Limits, best_pairs

# Far below any model's scores, and still a number that JSON can hold.
WRONG_SCORE = -1000.0

Labels = str | Iterable[str]


class Relation:
    """A relation given by examples; made by :meth:`Reasoner.relation`.

    Lists are DataFrames with ``head``, ``tail``, ``score`` and ``why``, best first, and leave out
    every pair that is known or judged. A higher score is likelier, and scores compare across
    heads. With verdicts of both kinds there is a ``probability`` too, and ``attrs["expected"]``
    is how many of the rows should be right. With a ``name`` there is a column ``relation``.
    """

    def __init__(
        self, graph: KnowledgeGraph, judge: Judge, name: str | None, evidence: tuple[str, ...]
    ) -> None:
        self.graph, self.judge, self.name, self.evidence = graph, judge, name, evidence
        self._wrong = set(map(tuple, judge.known.wrong.tolist()))
        self._everyone = torch.arange(len(graph.entities))

    def tails(
        self, head: Labels, top: int = 10, type: str | None = None, candidates: Labels | None = None
    ) -> pd.DataFrame:
        """The ``top`` tails of one head or of each of several, of a ``type`` or ``candidates``."""
        return self._complete(head, 1, top, self._allowed(type, candidates))

    def heads(
        self, tail: Labels, top: int = 10, type: str | None = None, candidates: Labels | None = None
    ) -> pd.DataFrame:
        """The ``top`` heads of one tail or of each of several, of a ``type`` or ``candidates``."""
        return self._complete(tail, 0, top, self._allowed(type, candidates))

    def discover(
        self,
        top: int = 20,
        type: str | None = None,
        per_entity: int | None = None,
        per_head: int | None = None,
        head_type: str | None = None,
    ) -> pd.DataFrame:
        """The likeliest pairs in the graph, searched from its most promising heads and tails.

        Args:
            top: The most pairs to list.
            type: The type of the tails.
            per_entity: The most pairs that one entity may be in. By default a fifth of ``top``,
                until verdicts have shown where the good pairs are.
            per_head: The most pairs with one head.
            head_type: The type of the heads.
        """
        return self.table(self.suggestions(top, type, per_entity, per_head, head_type))

    def suggestions(
        self,
        top: int = 20,
        type: str | None = None,
        per_entity: int | None = None,
        per_head: int | None = None,
        head_type: str | None = None,
    ) -> list[Explanation]:
        """The rows of :meth:`discover`, each with all its reasons."""
        usual = positive("top", top) if self.judge.feedback else max(positive("top", top) // 5, 2)
        limits = Limits(
            usual if per_entity is None else positive("per_entity", per_entity),
            top if per_head is None else positive("per_head", per_head),
        )
        allowed = (self._allowed(head_type), self._allowed(type))
        return self._explained(*best_pairs(self.judge, len(self.graph.facts), allowed, top, limits))

    def audit(self, top: int = 20) -> pd.DataFrame:
        """The relation's known facts, the most doubtful first, each without its own support."""
        return self.table(self.doubts(top))

    def doubts(self, top: int = 20) -> list[Explanation]:
        """The rows of :meth:`audit`, each with all its reasons."""
        audited = self.audited
        rows = audited.order[: positive("top", top)]
        pairs, scores = self.judge.known.examples[rows], audited.scores[rows]
        found = zip(self.judge.model_findings(pairs, 1), rows.tolist(), strict=True)
        findings = [own + audited.doubts(row) for own, row in found]
        return self._explanations(pairs, scores, findings, 1, judged=False)

    def check(self, pairs: Iterable[Sequence[str]]) -> pd.DataFrame:
        """The score and the reasons of each given pair, in the order given.

        A known pair is scored without its own support.
        """
        indices = pair_indices(self.graph, pairs).numpy()
        return self.table(self._explained(indices, self.judge.scores(indices)))

    def scores(self, heads: Labels) -> Tensor:
        """``[heads, entities]``: every entity's score as the tail, with nothing left out."""
        indices, everyone = entity_indices(self.graph, heads), self._allowed()
        if not len(indices):
            return torch.empty(0, len(everyone))
        scores = self.judge.tail_scores(indices, everyone)
        for head, tail in self._wrong:
            scores[indices == head, tail] = WRONG_SCORE
        return scores

    def explain(self, head: str, tail: str, answer: str = "tail") -> Explanation:
        """The paths and shared facts behind a score, as reasons for its ``answer`` end."""
        if answer not in ("head", "tail"):
            raise InputError(f"answer must be 'head' or 'tail', not {answer!r}")
        pair = pair_indices(self.graph, [(head, tail)]).numpy()
        return self._explained(pair, self.judge.scores(pair), int(answer == "tail"))[0]

    def table(self, rows: Sequence[Explanation]) -> pd.DataFrame:
        """A row for each explanation."""
        pairs = torch.tensor([row.pair for row in rows], dtype=torch.long).view(-1, 2)
        numbers = {"score": np.array([row.score for row in rows], np.float64)}
        if self.judge.has_probability and None not in (
            chances := [row.probability for row in rows]
        ):
            numbers["probability"] = np.array(chances, np.float64)
        table = pair_table(self.graph, pairs, **numbers, why=[row.why for row in rows])
        if self.name is not None:
            table.insert(list(table.columns).index("tail"), "relation", self.name)
        table.attrs["evidence"] = self.evidence
        if "probability" in numbers:
            table.attrs["expected"] = float(numbers["probability"].sum())
        return table

    @cached_property
    def audited(self) -> Audit:
        """The scores behind :meth:`audit`, in indices."""
        return Audit(self.judge, len(self.graph.entities))

    @cached_property
    def _calibrator(self) -> Calibrator:
        return Calibrator(self.judge, len(self.graph.entities))

    def _allowed(self, type: str | None = None, candidates: Labels | None = None) -> Tensor:
        allowed = self._everyone if type is None else self.graph.of_type(type)
        if candidates is not None:
            allowed = allowed[torch.isin(allowed, entity_indices(self.graph, candidates))]
        return allowed

    def _complete(self, given: Labels, end: int, top: int, allowed: Tensor) -> pd.DataFrame:
        """The best entities for ``end`` (0 head, 1 tail) of a pair whose other end is given."""
        positive("top", top)
        listed, settled = [], self.judge.known.settled
        starts = entity_indices(self.graph, given).tolist()
        for start in counted(starts, "ranking", len(starts)):
            known = torch.from_numpy(settled[settled[:, 1 - end] == start, end])
            open_ = allowed[~torch.isin(allowed, known)] if len(known) else allowed
            if len(open_):
                answers, scores, findings = self.judge.best(start, end, open_, top)
                pairs = paired(start, answers.numpy(), end)
                listed += self._explanations(pairs, scores.numpy(), findings, end)
        return self.table(listed)

    def _explained(self, pairs: ndarray, scores: ndarray, end: int = 1) -> list[Explanation]:
        return self._explanations(pairs, scores, self.judge.model_findings(pairs, end), end)

    def _explanations(
        self,
        pairs: ndarray,
        scores: ndarray,
        findings: list[list[Finding]],
        end: int,
        judged: bool = True,
    ) -> list[Explanation]:
        """``findings`` are the model's. Only pairs that could be ``judged`` get a probability."""
        judge, rows = self.judge, []
        example, added = judge.known.examples[0].tolist(), judge.added_findings(pairs)
        for pair, score, own, more in zip(
            pairs.tolist(), scores.tolist(), findings, added, strict=True
        ):
            own = [finding if end else finding.reversed() for finding in own] + more
            if tuple(pair) in self._wrong:
                score, own = WRONG_SCORE, [Finding(Group.WRONG, WRONG_SCORE)]
            rows.append(Explanation(self.graph, pair, score, own, end, example))
        if judged and self.judge.has_probability:
            scores = np.array([row.score for row in rows])
            probabilities = self._calibrator.compute_probabilities(pairs, scores)
            for row, probability in zip(rows, probabilities.tolist(), strict=True):
                row.probability = 0.0 if row.pair in self._wrong else probability
        return rows
