"""A relation to learn from few examples."""

import random
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from pyg_oneshot.data.graph import KnowledgeGraph


@dataclass(frozen=True, eq=False)
class Task:
    """One relation's pairs.

    Args:
        name: The relation's label.
        pairs: ``[n, 2]`` heads and tails; the first ones are the standard support.
        candidates: The entities to rank as tails, or None for all.
        relation: Its index in the background graph if its pairs are edges there, else -1.
    """

    name: str
    pairs: Tensor
    candidates: Tensor | None = None
    relation: int = -1

    @classmethod
    def of(cls, graph: KnowledgeGraph, relation: int, rest: KnowledgeGraph) -> Task:
        """A relation of ``graph`` as a task for ``rest``, a graph that it was taken out of.

        It keeps the pairs whose entities both still have a fact: nothing can find the others.
        """
        pairs = graph.pairs(relation)
        return cls(graph.relations[relation], pairs[rest.adjacency.degree[pairs.numpy()].all(1)])

    def order(self, draw: int, count: int | None = None) -> Tensor:
        """The positions of the first ``count`` pairs in a support draw; 0 is the standard one."""
        positions = range(len(self.pairs))
        count = len(positions) if count is None else min(count, len(positions))
        if not draw:
            return torch.arange(count)
        # The first steps of `random.Random(draw).sample(positions, len(positions))`.
        rng, moved, drawn = random.Random(draw), dict[int, int](), []
        for last in positions[::-1][:count]:
            chosen = rng.randrange(last + 1)
            drawn.append(moved.get(chosen, chosen))
            moved[chosen] = moved.get(last, last)
        return torch.tensor(drawn, dtype=torch.long)

    def some_pairs(self, count: int) -> Task:
        """The task with at most ``count`` of its pairs, always the same ones."""
        rows = self.order(1, count) if len(self.pairs) > count else slice(None)
        return replace(self, pairs=self.pairs[rows])

    def some_heads(self, count: int, seed: int = 0) -> Task:
        """The task with all the pairs of at most ``count`` heads, so filtering stays whole."""
        heads = self.pairs[:, 0].unique()
        drawn = torch.randperm(len(heads), generator=torch.Generator().manual_seed(seed))[:count]
        return replace(self, pairs=self.pairs[torch.isin(self.pairs[:, 0], heads[drawn])])
