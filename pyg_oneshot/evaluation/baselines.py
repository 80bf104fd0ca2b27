"""Scorers with nothing to learn. A model that does not beat them has learned nothing."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.sampler import find_paths


class Baseline:
    """Gives every tail a fixed score, and every relation the same one."""

    def __init__(self, prior: Tensor) -> None:
        self.prior = prior

    @classmethod
    def constant(cls, graph: KnowledgeGraph) -> Baseline:
        """All tails tie."""
        return cls(torch.zeros(len(graph.entities)))

    @classmethod
    def degree(cls, graph: KnowledgeGraph) -> Baseline:
        """The tail with the most facts wins."""
        return cls(torch.from_numpy(graph.adjacency.degree).float())

    def tail_scores(self, supports: Tensor, heads: Tensor, tails: Tensor) -> Iterator[Tensor]:
        scores = self.prior[tails].expand(len(supports), -1)
        return (scores for _ in heads)

    def relation_scores(
        self, supports: Sequence[Tensor], hidden: Sequence[int], pairs: Tensor
    ) -> Tensor:
        return torch.zeros(len(pairs), len(supports))


class DirectEdge:
    """The cosine between the edges that join a pair and those that join the examples.

    Where a relation has a twin in the background, as most of FB15k's do, that alone finds it.
    """

    def __init__(self, graph: KnowledgeGraph) -> None:
        self.adjacency = graph.adjacency

    def tail_scores(self, supports: Tensor, heads: Tensor, tails: Tensor) -> Iterator[Tensor]:
        for head in heads.view(-1, 1):
            pairs = torch.cartesian_prod(head, tails)
            yield self.relation_scores(list(supports), [-1] * len(supports), pairs).T

    def relation_scores(
        self, supports: Sequence[Tensor], hidden: Sequence[int], pairs: Tensor
    ) -> Tensor:
        way = torch.repeat_interleave(torch.tensor([len(support) for support in supports]))
        given = find_paths(self.adjacency, torch.cat(list(supports)), 1, torch.tensor(hidden)[way])
        profiles = torch.zeros(self.adjacency.num_edge_types, len(supports))
        profiles.index_put_((given.edge_types[:, 0], way[given.pair]), torch.ones(()), True)
        asked = find_paths(self.adjacency, pairs, 1)
        scores = torch.zeros(len(pairs), len(supports))
        scores.index_add_(0, asked.pair, normalize(profiles, dim=0)[asked.edge_types[:, 0]])
        return scores / asked.pair.bincount(minlength=len(pairs)).clamp(min=1).sqrt().unsqueeze(1)
