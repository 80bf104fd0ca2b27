"""The evidence ranker at work on one graph."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.evaluation import ModelScorer
from pyg_oneshot.evidence.batches import CELLS
from pyg_oneshot.evidence.comparison import Pairs, comparison_table
from pyg_oneshot.evidence.descriptions import Descriptions
from pyg_oneshot.evidence.examples import Examples
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.network import Reader
from pyg_oneshot.evidence.ranking import EvidenceRanking, grid_scores
from pyg_oneshot.evidence.resemblance import Resemblance
from pyg_oneshot.evidence.table import FeatureTable
from pyg_oneshot.parallel import threaded
from pyg_oneshot.progress import counted

if TYPE_CHECKING:
    from pyg_oneshot.evidence.ranker import EvidenceRanker

# The weight of the paper's model beside the network, chosen on NELL-One's non-test relations.
_PAPER_WEIGHT = 0.5


class EvidenceScorer:
    """A :class:`~pyg_oneshot.evaluation.RankingScorer` for an ``EvidenceRanker``.

    Args:
        ranker: The weights.
        graph: The facts.
        descriptions: The entities' types and names.
        cache: Whether a large graph's index is kept in the cache folder, and sought there.
    """

    def __init__(
        self,
        ranker: EvidenceRanker,
        graph: KnowledgeGraph,
        descriptions: Descriptions,
        cache: bool = False,
    ) -> None:
        self.ranker, self.graph = ranker.eval(), graph
        self.index = (Index.cached if cache else Index)(graph, descriptions)

    def ranking(self, examples: Tensor) -> EvidenceRanking:
        features = FeatureTable(Examples.of(self.index, examples.numpy()))
        return EvidenceRanking(self.ranker.pairs, features, features.typical)

    def kernel(self, judged: np.ndarray) -> Resemblance:
        return Resemblance(self.index, judged)

    def tail_scores(self, supports: Tensor, heads: Tensor, tails: Tensor) -> Iterator[Tensor]:
        rankings = [self.ranking(support) for support in supports]
        for scores in grid_scores(rankings, heads.numpy(), tails.numpy()):
            yield from scores

    def relation_scores(
        self, supports: Sequence[Tensor], hidden: Sequence[int], pairs: Tensor
    ) -> Tensor:
        sizes = [len(support) for support in supports]
        examples = Pairs(self.index, torch.cat(list(supports)).numpy(), np.repeat(hidden, sizes))
        read, lengths = Reader(self.ranker.relations), torch.tensor(sizes)
        way = torch.repeat_interleave(lengths)

        def of_chunk(chunk: Tensor) -> Tensor:
            queries = Pairs(self.index, chunk.numpy(), np.full(len(chunk), -1))
            scores = torch.from_numpy(read(comparison_table(self.index, queries, examples))).T
            # A pair need not resemble every example: the closest ones count most.
            best = torch.segment_reduce(scores, "max", lengths=lengths)
            mean = torch.segment_reduce((scores - best[way]).exp(), "mean", lengths=lengths)
            return (best + mean.log()).T

        # Each chunk passes over all the examples, so with many of those it takes more memory.
        fitting = CELLS // sum(sizes)
        chunks = pairs.split(int(np.clip(max(fitting, min(4 * fitting + 2, 32)), 1, 512)))
        found = torch.cat(list(counted(threaded(of_chunk, chunks), "comparing", len(chunks))))
        if self._paper is None:
            return found
        return found + _PAPER_WEIGHT * self._paper.relation_scores(supports, hidden, pairs)

    @cached_property
    def _paper(self) -> ModelScorer | None:
        """The paper's model, if ``fit`` added one. It helps only to name a relation."""
        saved = self.ranker.paper_model
        if saved is None or set(saved.labels["relations"]).isdisjoint(self.graph.relations):
            return None
        from pyg_oneshot.nn import OneShotModel  # PyG is slow to import, and seldom needed.

        model = OneShotModel.from_checkpoint(saved, self.graph)
        return ModelScorer(model.to(self.ranker.device), self.graph)
