"""Episodes of relation prediction: which relation does a pair have?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pyg_oneshot.data import Episode, EpisodeSampler, Task
from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation import ModelScorer, evaluate_relations
from pyg_oneshot.nn import PairModel
from pyg_oneshot.training.graph_episodes import GraphEpisodes, findable_tasks

# Support draws in a check on dev: one alone moves MRR by more than most settings do.
_DEV_DRAWS = 5
_DEV_PAIRS = 1000


@dataclass
class RelationPrediction(GraphEpisodes):
    """Tell which of ``ways`` relations each query pair has (the paper's algorithm 1).

    Args:
        split: The graph and its tasks.
        ways: Relations in an episode.
        shots: Examples of each.
        queries: Queries of each.
        background: Whether the graph's own relations are tasks too. Each of their pairs is
            encoded without the edge that gives it away.
        extra_ways: Further ways from the graph's own relations, with one query each. They teach
            much without outnumbering the training tasks, which are more like new relations.
    """

    extra_ways: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sources: list[GraphEpisodes] = [self]
        if self.extra_ways:
            if self.background:
                raise InputError("give background or extra_ways, so that no relation comes twice")
            own = replace(self.split, train=[])
            self._sources.append(
                GraphEpisodes(own, self.extra_ways, self.shots, 1, background=True)
            )

    def loss(self, model: PairModel) -> Tensor:
        supports, queries, targets, ways = [], [], [], 0
        for source in self._sources:
            episode, without = self._draw(source)
            items = torch.cat([episode.support.flatten(), episode.query])
            pairs, hidden = source._pairs[items], source._relations[source._task_of[items]]
            vectors = model.encode_pairs(self.split.graph, pairs, hidden, without)
            support, query = vectors.split([episode.support.numel(), len(episode.query)])
            supports.append(support.unflatten(0, episode.support.shape))
            queries.append(query)
            targets.append(ways + episode.target)
            ways += source.ways
        logits = model.head(torch.cat(supports), torch.cat(queries))
        return cross_entropy(logits, torch.cat(targets).to(model.device))

    def _draw(self, source: GraphEpisodes) -> tuple[Episode, list[int] | None]:
        """An episode, and the relations that are hidden from it whole."""
        return source._sampler.sample(), None

    def validate(self, model: PairModel) -> float:
        scorer = ModelScorer(model, self.split.graph)
        dev = replace(self.split, dev=[task.some_pairs(_DEV_PAIRS) for task in self.split.dev])
        return evaluate_relations(scorer, dev, "dev", self.shots, _DEV_DRAWS)["mrr"]


@dataclass
class NewRelationPrediction(RelationPrediction):
    """:class:`RelationPrediction` for a graph that has no training tasks.

    In each episode ``ways`` of the graph's own relations play new ones, and are hidden whole.
    ``extra_ways`` others stay, with one query each.
    """

    def __post_init__(self) -> None:
        self.background, self._sources = True, [self]
        GraphEpisodes.__post_init__(self)
        sizes = self._sampler.sizes.tolist()
        self._sampler = EpisodeSampler(sizes, self.ways + self.extra_ways, self.shots, self.queries)

    def _draw(self, source: GraphEpisodes) -> tuple[Episode, list[int] | None]:
        relations, support, query, target = self._sampler.sample()
        asked = (target < self.ways) | (target != target.roll(1))
        without = self._twins.of(self._relations[relations[: self.ways]])
        return Episode(relations, support, query[asked], target[asked]), without

    def _background(self) -> Sequence[Task]:
        return findable_tasks(self.split)
