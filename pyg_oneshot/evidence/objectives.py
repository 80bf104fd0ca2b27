"""What the evidence ranker learns from: stored episodes of hidden relations."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from statistics import fmean

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from pyg_oneshot import parallel
from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.evaluation.ranks import ranks
from pyg_oneshot.evidence.descriptions import Descriptions, source_of
from pyg_oneshot.evidence.episodes import QUERIES, MaskedGraph, RelationEpisode, TailEpisode
from pyg_oneshot.evidence.network import SymmetricNetwork
from pyg_oneshot.evidence.ranker import EvidenceRanker

_BATCH = 16
# The weight of ranking whole pairs, which makes scores compare across heads, beside ranking tails.
_PAIR_LOSS = 0.3
_ISOLATED = 0.02


@dataclass
class EpisodeBuffer:
    """Episodes with their features worked out, which costs far more than a step on them.

    No query is of a relation in ``unasked``, unless that is hidden for the purpose.
    """

    tails: list[TailEpisode] = field(default_factory=list)
    relations: list[RelationEpisode] = field(default_factory=list)
    unasked: Collection[int] = ()

    def add(self, masked: MaskedGraph, each: int) -> EpisodeBuffer:
        """``each`` tail episodes of every hidden relation, and a ninth as many of relations."""
        tails = list(masked.tail_episodes(each))
        self.tails += tails
        self.relations += [masked.relation_episode(self.unasked) for _ in tails[::9]]
        return self

    def fill(
        self,
        graph: KnowledgeGraph,
        relations: Sequence[int],
        count: int,
        rng: Generator,
        densities: Sequence[float] = (1.0,),
        descriptions: Descriptions | None = None,
        bar: str | None = None,
        orphans: float = 0.0,
    ) -> EpisodeBuffer:
        """About ``count`` more episodes, hiding a few of ``relations`` at a time.

        ``orphans`` is the chance that a masked graph has those; the rest is as in ``MaskedGraph``.
        """
        group = min(max(len(graph.relations) // 20, 1), len(relations), 20)
        each = max(12 // group, 3)

        def of_graph(own: Generator) -> EpisodeBuffer:
            without = own.choice(relations, group, replace=False).tolist()
            density, lonely = own.choice(densities), own.random() < orphans
            masked = MaskedGraph(graph, without, own, density, 0.2, descriptions, _ISOLATED, lonely)
            return EpisodeBuffer(unasked=self.unasked).add(masked, each)

        # A masked graph has its own generator, so it is the same in whichever thread or process.
        generators = rng.spawn(max(count // (group * each), 1))
        for part in parallel.shared(of_graph, generators, threads=True, bar=bar):
            self.extend(part)
        return self

    def extend(self, other: EpisodeBuffer) -> None:
        """Take in another's episodes."""
        self.tails += other.tails
        self.relations += other.relations


@dataclass
class StoredEpisodes:
    """An objective on episodes to learn from, and episodes of other relations to check on.

    Args:
        train: The former.
        dev: The latter.
        source: What they come from.
        dropout: Sets of sources of evidence, each with the chance that an episode goes without.
    """

    train: EpisodeBuffer
    dev: EpisodeBuffer
    source: str
    dropout: Mapping[tuple[str, ...], float] = field(default_factory=lambda: {(): 1.0})

    def identity(self) -> str:
        return f"{type(self).__name__} on {self.source}"

    def validate(self, ranker: EvidenceRanker) -> float:
        """The mean of :meth:`figures`."""
        return fmean(self.figures(ranker).values())

    @torch.no_grad()
    def figures(self, ranker: EvidenceRanker) -> dict[int, float]:
        """The MRR of each relation that is checked on."""
        found = defaultdict(list)
        for relation, figure in chain.from_iterable(self._checked(ranker)):
            found[relation].append(figure)
        return {relation: fmean(figures) for relation, figures in found.items()}

    def _checked(self, ranker: EvidenceRanker) -> list[list[tuple[int, float]]]:
        raise NotImplementedError

    def _shown(self, network: SymmetricNetwork, count: int) -> Tensor:
        """``[count, columns]``: for each of so many episodes, 1 for the columns that it keeps."""
        masks = _masks(tuple(network.names), tuple(self.dropout))
        drawn = torch.tensor(list(self.dropout.values())).multinomial(count, replacement=True)
        return masks[drawn].to(network.mirror.device)


class TailRanking(StoredEpisodes):
    """Rank true tails above other tails, and true pairs above other pairs."""

    def loss(self, ranker: EvidenceRanker) -> Tensor:
        drawn = [self.train.tails[i] for i in torch.randint(len(self.train.tails), (_BATCH,))]
        true, scores, rivals, weights = _scored(ranker, drawn, self._shown(ranker.pairs, _BATCH))
        by_head = (scores + rivals).logsumexp(2)
        by_pair = (by_head + weights).logsumexp(1, keepdim=True)
        tails, pairs = softplus(by_head[:, :QUERIES] - true), softplus(by_pair - true)
        return _damped(tails) + _PAIR_LOSS * _damped(pairs)

    def _checked(self, ranker: EvidenceRanker) -> list[list[tuple[int, float]]]:
        def mrr(episode: TailEpisode) -> list[tuple[int, float]]:
            # Among all entities, as estimated from their sample.
            true, scores, rivals, _ = _scored(ranker, [episode])
            above = (scores[:, :QUERIES] >= true.unsqueeze(2)) * rivals[:, :QUERIES].exp()
            return [(episode.relation, (1 / (1 + above.sum(2))).mean().item())]

        return parallel.shared(mrr, self.dev.tails)


class RelationRanking(StoredEpisodes):
    """Rank a pair's true relation first."""

    def loss(self, ranker: EvidenceRanker) -> Tensor:
        episode = self.train.relations[int(torch.randint(len(self.train.relations), ()))]
        shown = self._shown(ranker.relations, len(episode.target)).unsqueeze(1)
        return _damped(cross_entropy(*_compared(ranker, episode, shown), reduction="none"))

    def _checked(self, ranker: EvidenceRanker) -> list[list[tuple[int, float]]]:
        def mrr(episode: RelationEpisode) -> list[tuple[int, float]]:
            found = ranks(*_compared(ranker, episode)).reciprocal()
            return list(zip(episode.relation.tolist(), found.tolist(), strict=True))

        return parallel.shared(mrr, self.dev.relations)


@cache
def _masks(columns: tuple[str, ...], hidden: tuple[tuple[str, ...], ...]) -> Tensor:
    return torch.tensor(
        [[source_of(name) not in own for name in columns] for own in hidden]
    ).float()


def _scored(
    ranker: EvidenceRanker, episodes: Sequence[TailEpisode], shown: Tensor | None = None
) -> tuple[Tensor, ...]:
    """The true pairs' scores, all scores, and the log weights of the wrong tails and the heads."""
    table, typical, rivals, heads = (
        torch.from_numpy(np.stack(part)).to(ranker.device, torch.float32)
        for part in zip(*(episode[:4] for episode in episodes), strict=True)
    )
    if shown is not None:
        table, typical = table.mul_(shown[:, None, None]), typical * shown
    rivals[:, :QUERIES, 0] = -1e4
    scores = ranker.pairs(table.flatten(1, 2), typical).view_as(rivals)
    return scores[:, :QUERIES, 0], scores, rivals, heads


def _compared(
    ranker: EvidenceRanker, episode: RelationEpisode, shown: Tensor | float = 1.0
) -> tuple[Tensor, Tensor]:
    table, target = (torch.from_numpy(part).to(ranker.device) for part in episode[:2])
    return ranker.relations(table.float() * shown), target


def _damped(losses: Tensor) -> Tensor:
    # Many queries cannot be answered from the graph at all; they must not drown out the rest.
    return 3 * torch.log1p(losses / 3).mean()
