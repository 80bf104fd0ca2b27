"""The one interface of every graph model: save it, bind it to a graph, and score.

A :class:`GraphModel` is weights. Bound to a graph it is a :class:`RankingScorer`, and given a
relation's examples too it is a :class:`Ranking`. The protocols need only a :class:`Scorer`.
Entities are indices throughout, and a higher score is likelier.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from numpy import ndarray
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.evaluation.findings import Finding

#: Gives what is added to the scores of some tails.
Added = Callable[[ndarray], ndarray] | None


class Answers(NamedTuple):
    """The best tails of one head, the best first."""

    tails: Tensor
    scores: Tensor
    findings: list[list[Finding]]


class Ranking(Protocol):
    """A model's scores for one relation."""

    def reversed(self) -> Ranking:
        """The same scores with heads and tails exchanged."""

    def scores(self, heads: Tensor, tails: Tensor) -> Tensor:
        """``[heads, tails]``; no tail is given twice."""

    def pair_scores(self, pairs: Tensor) -> Tensor:
        """The scores of ``[n, 2]`` pairs."""

    def prior(self, allowed: Tensor) -> Tensor:
        """How well each entity suits the head of the relation, whatever the tail."""

    def shortlist(
        self, heads: Tensor, allowed: Tensor, count: int, bonus: ndarray | None = None
    ) -> tuple[Tensor, Tensor]:
        """For each head ``count`` likely tails among ``allowed``, and their scores.

        ``bonus``, a number for each entity, counts towards being chosen and not towards a score.
        """

    def best(
        self,
        head: int,
        allowed: Tensor,
        top: int,
        bonus: ndarray | None = None,
        added: Added = None,
    ) -> Answers:
        """The ``top`` tails among ``allowed``, once ``added`` of some tails is in their scores.

        ``bonus`` is a guess at that for every entity.
        """

    def findings(self, pairs: Tensor) -> list[list[Finding]]:
        """What speaks for the tail of each of ``[n, 2]`` pairs, the weightiest first."""


class Kernel(Protocol):
    """How alike any pairs are to some judged ones, as the covariance of their logits."""

    def __call__(self, pairs: ndarray) -> ndarray:
        """``[pairs, judged]``."""

    def of_end(self, end: int, weights: ndarray) -> ndarray:
        """For every entity as head (0) or tail (1), the weighted sum of that end's part."""


class Scorer(Protocol):
    """A model that has been given its graph."""

    def tail_scores(self, supports: Tensor, heads: Tensor, tails: Tensor) -> Iterator[Tensor]:
        """For each head in turn ``[ways, tails]``, from ``supports`` ``[ways, shots, 2]``."""

    def relation_scores(
        self, supports: Sequence[Tensor], hidden: Sequence[int], pairs: Tensor
    ) -> Tensor:
        """``[pairs, ways]``, from each way's ``[shots, 2]`` examples.

        ``hidden`` names the relation by which a way's examples are edges of the graph, or -1.
        Each example is described without that edge, which would mark its way out.
        """


class RankingScorer(Scorer, Protocol):
    """A scorer that can also list answers, with reasons."""

    def ranking(self, examples: Tensor) -> Ranking:
        """The relation that ``[n, 2]`` pairs are examples of."""

    def kernel(self, judged: ndarray) -> Kernel:
        """The likeness of any pairs to these ``[n, 2]``."""


class GraphModel(Protocol):
    """Weights, of whichever kind. :func:`pyg_oneshot.reasoning.load_model` reads them back."""

    card: dict[str, Any]  #: How they came about.

    def save(self, folder: str | Path) -> None:
        """Write a checkpoint."""

    def with_names(self, names: bool | None) -> GraphModel:
        """The same weights, with name vectors, or with structure alone. None changes nothing."""

    def evidence(self, graph: KnowledgeGraph) -> tuple[str, ...]:
        """What it reads of a graph, such as ``("structure", "spelling")``."""

    def bind(self, graph: KnowledgeGraph, cache: bool = False) -> RankingScorer:
        """The model at work on the graph that it was loaded for, or on a part of its facts.

        With ``cache``, what it works out for a large graph may be kept in the cache folder.
        """

    def fitted(self, data: KnowledgeGraph | TaskSplit, **options: Any) -> GraphModel:
        """A copy that has been trained further."""
