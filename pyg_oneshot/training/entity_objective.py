"""Episodes of entity prediction: which tail does a head have?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.data.adjacency import find_sorted
from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation import ModelScorer, Scorer, evaluate_entities
from pyg_oneshot.nn import PairModel
from pyg_oneshot.training.graph_episodes import GraphEpisodes, findable_tasks

_DEV_HEADS = 100
_DEV_CANDIDATES = 20_000


@dataclass
class EntityPrediction(GraphEpisodes):
    """Tell true pairs from pairs with a random tail, without paths (the paper's section 4.6).

    Args:
        split: The graph and its tasks.
        ways: Relations in an episode.
        shots: Examples of each.
        queries: Queries of each.
        background: Whether the graph's own relations are tasks too. An episode's relations are
            hidden whole, with their twins, or the model would lean on edges that a new one lacks.
        negatives: Random tails in an episode.
        corrupt: ``"support"`` gives the examples those tails and makes them further ways, as the
            paper does. ``"query"`` gives them to each query's head, as evaluation does.
        margin: With ``"query"``, a margin loss in place of the softmax, as in GMatching.
    """

    negatives: int = 200
    corrupt: Literal["support", "query"] = "support"
    margin: float | None = None

    def __post_init__(self) -> None:
        if self.corrupt not in ("support", "query"):
            raise InputError("corrupt must be 'support' or 'query'")
        if self.negatives < (self.ways if self.corrupt == "support" else 1):
            raise InputError("negatives must be at least 1, and to corrupt supports at least ways")
        if self.margin is not None and self.corrupt != "query":
            raise InputError("margin goes with corrupt='query'")
        super().__post_init__()
        self._facts = self._key(self._task_of, *self._pairs.unbind(1)).sort().values.numpy()
        # Tails that are easily mistaken for true ones are drawn more often. A margin loss cannot
        # correct for that, and would learn to shun them.
        degree = torch.from_numpy(self.split.graph.adjacency.degree).double()
        chance = degree**0.75 if self.margin is None else degree.sign()
        self._chance = chance / chance.sum()
        self._below = self._chance.cumsum(0)

    def loss(self, model: PairModel) -> Tensor:
        episode, device = self._sampler.sample(), model.device
        wrong = torch.searchsorted(
            self._below, (1 - torch.rand(self.negatives).double()) * self._below[-1]
        )
        support, query = self._pairs[episode.support], self._pairs[episode.query]
        if self.corrupt == "support":
            tails = wrong[: len(wrong) // self.ways * self.ways].view(self.ways, -1, 1)
            negatives = (support[:, None, :, 0], tails)
        else:
            negatives = (query[:, :1], wrong)
        groups = [(support[..., 0], support[..., 1]), (query[:, 0], query[:, 1]), negatives]
        without = self._twins.of(self._relations[episode.relations])
        examples, true, corrupted = model.encode_ends(self.split.graph, groups, without)
        target = episode.target.to(device)
        if self.corrupt == "support":
            logits = model.head(torch.cat([examples, corrupted.flatten(0, 1)]), true)
            is_fact = self._is_fact(episode.relations[:, None, None], *negatives).any(2).flatten()
            barred = pad(is_fact, (self.ways, 0)).to(device)
            return cross_entropy(logits.masked_fill(barred, -torch.inf), target)

        # Each query's true pair, and then its wrong ones, against its own relation's examples.
        pairs = torch.cat([true.unsqueeze(1), corrupted], dim=1)
        by_way = zip(
            examples.unsqueeze(1), pairs.split(episode.target.bincount().tolist()), strict=True
        )
        logits = torch.cat([model.head(way, own.flatten(0, 1)) for way, own in by_way])
        own, others = logits.view(len(pairs), -1).split([1, len(wrong)], dim=1)
        is_fact = self._is_fact(self._task_of[episode.query, None], *negatives)
        if self.margin is not None:
            return ((self.margin - own + others).relu() * ~is_fact.to(device)).mean()
        # With this correction, the sample stands for a softmax over all entities.
        correction = (self._chance[wrong] * self.negatives).log().float()
        others = others - torch.where(is_fact, torch.inf, correction).to(device)
        return cross_entropy(torch.cat([own, others], dim=1), torch.zeros_like(target))

    def validate(self, model: PairModel) -> float:
        return entity_check(ModelScorer(model, self.split.graph), self.split, self.shots)

    def _background(self) -> Sequence[Task]:
        return findable_tasks(self.split)

    def _is_fact(self, task: Tensor, head: Tensor, tail: Tensor) -> Tensor:
        """A random tail may be a true one, and must then not count as wrong."""
        return torch.from_numpy(find_sorted(self._facts, self._key(task, head, tail).numpy()) >= 0)

    def _key(self, task: Tensor, head: Tensor, tail: Tensor) -> Tensor:
        count = len(self.split.graph.entities)
        return (task * count + head) * count + tail


def entity_check(scorer: Scorer, split: TaskSplit, shots: int) -> float:
    """Entity MRR on the dev relations, each counting alike, over 10 support draws."""
    dev = replace(split, dev=[_trimmed(task, len(split.graph.entities)) for task in split.dev])
    figures = evaluate_entities(scorer, dev, "dev", shots, 10, all_entities=False)
    return figures["draws"]["macro_mrr"]


def _trimmed(task: Task, entities: int) -> Task:
    """The task with few enough heads and candidates for a check to be quick on any graph."""
    if task.candidates is None and entities > _DEV_CANDIDATES:
        drawn = torch.randperm(entities, generator=torch.Generator().manual_seed(0))
        task = replace(task, candidates=drawn[:_DEV_CANDIDATES])
    return task.some_heads(_DEV_HEADS)
