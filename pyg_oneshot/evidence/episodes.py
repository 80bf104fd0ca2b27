"""Episodes for the evidence ranker, made by hiding a graph's own relations."""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from numpy.random import Generator

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.hiding import MIN_PAIRS, Twins
from pyg_oneshot.evidence.comparison import Pairs, comparison_table
from pyg_oneshot.evidence.descriptions import Descriptions
from pyg_oneshot.evidence.examples import End, Examples
from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import sparse
from pyg_oneshot.evidence.table import FeatureTable

# An episode has this many true pairs and as many other heads, each with TAILS tails.
QUERIES = 6
TAILS = 64
MIN_ENTITIES = TAILS + 1
# Examples in an episode; 0 stands for most of the relation, as when the graph already has it.
_SHOTS = (1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 5, 10, 30, 0, 0)


class TailEpisode(NamedTuple):
    """The first ``QUERIES`` rows have their true tail in column 0; all other cells are wrong."""

    table: ndarray  # [2 * QUERIES, TAILS, columns]
    typical: ndarray  # [columns]
    tail_weight: ndarray  # [2 * QUERIES, TAILS], log of how many tails a cell stands for
    head_weight: ndarray  # [2 * QUERIES], the same for heads, per true pair of the relation
    relation: int


class RelationEpisode(NamedTuple):
    table: ndarray  # [queries, ways, columns]
    target: ndarray  # [queries]
    relation: ndarray  # [queries], in the graph's numbering


class MaskedGraph:
    """A graph with some relations taken out, as if a user had brought it without them.

    Args:
        graph: The whole graph.
        without: The relations to learn from; their twins go too. Hiding single facts instead
            would teach the ranker to lean on a relation's other edges, which a new one lacks.
        density: The share of the other facts to keep; users' graphs are sparse.
        synonyms: The chance that a hidden relation leaves part of its facts behind, as a near
            synonym would.
        descriptions: The entities' types and names, for a ranker that learns from them.
        isolated: The share of the entities that lose every edge, and keep their type and name.
        orphans: Whether those that had no other relation are still asked about too. Having no
            edge then marks an entity out, as when a user has listed it for the new relation.
    """

    def __init__(
        self,
        graph: KnowledgeGraph,
        without: Sequence[int],
        rng: Generator,
        density: float = 1.0,
        synonyms: float = 0.0,
        descriptions: Descriptions | None = None,
        isolated: float = 0.0,
        orphans: bool = False,
    ) -> None:
        self.rng, self.without, facts = rng, without, graph.facts.numpy()
        chance = np.full(len(graph.relations), density)
        chance[Twins(graph).of(without)] = 0
        left = rng.random(len(without)) < synonyms
        chance[list(without)] = left * rng.uniform(0.1, 0.7, len(without))
        kept = rng.random(len(facts)) < chance[facts[:, 1]]
        linked = np.bincount(facts[kept, ::2].ravel(), minlength=len(graph.entities)) > 0
        described = sum(descriptions.known.values()) > 0 if descriptions else np.False_
        alone = described & (rng.random(len(linked)) < isolated)
        self.graph = graph.keeping(torch.from_numpy(kept & ~alone[facts[:, ::2]].any(axis=1)))
        self.index = Index(self.graph, descriptions)
        self.present = (self.index.degree > 0) | (described if orphans else alone & linked)
        tasks = {relation: graph.pairs(relation).numpy() for relation in without}
        self.tasks = {r: own for r, own in tasks.items() if len(self._findable(own)) >= MIN_PAIRS}

    def tail_episodes(self, each: int) -> Iterator[TailEpisode]:
        """``each`` episodes of every hidden relation, in either direction."""
        for relation, pairs in self.tasks.items():
            for _ in range(each):
                turned = pairs[:, ::-1] if self.rng.random() < 0.5 else pairs
                yield self._tail_episode(turned, relation)

    def relation_episode(
        self, unasked: Collection[int] = (), ways: int = 64, queries: int = 24
    ) -> RelationEpisode:
        """The graph's remaining relations are asked about too, so that neither kind is favoured.
        Those ``unasked`` are only on offer.
        """
        rng = self.rng
        pools = [(self._findable(pairs), -1) for pairs in self.tasks.values()]
        sizes = self.graph.relation_sizes().numpy()
        shown = rng.permutation(np.setdiff1d(np.flatnonzero(sizes > 1), self.without))
        pools += [(self.graph.pairs(r).numpy(), r) for r in shown[:ways]]
        shuffled = [rng.permutation(pairs) for pairs, _ in pools]
        hidden = np.array([relation for _, relation in pools])
        open_ = [way for way, relation in enumerate(hidden.tolist()) if relation not in unasked]
        target = np.concatenate(
            [rng.integers(len(self.tasks), size=queries), rng.choice(open_, queries)]
        )
        asked = np.stack([rng.choice(shuffled[way][1:]) for way in target])
        example = Pairs(self.index, np.stack([pairs[0] for pairs in shuffled]), hidden)
        table = comparison_table(self.index, Pairs(self.index, asked, hidden[target]), example)
        relations = np.array([*self.tasks, *shown[:ways]])
        return RelationEpisode(_half(table), target, relations[target])

    def _findable(self, pairs: ndarray) -> ndarray:
        return pairs[self.present[pairs].all(axis=1)]

    def _tail_episode(self, pairs: ndarray, relation: int) -> TailEpisode:
        rng, index = self.rng, self.index
        shots = rng.choice(_SHOTS)
        pool = rng.permutation(self._findable(pairs) if shots else pairs)
        shots = min(shots or int(len(pool) * rng.uniform(0.3, 0.9)), len(pool) - 2)
        examples, rest = Examples.of(index, pool[:shots]), pool[shots:]
        present = self.present | (examples.head.count + examples.tail.count > 0)
        findable = rest[present[rest].all(axis=1)]
        asked = rng.choice(findable if len(findable) else rest, QUERIES)

        others, head_weight = _draw(_plausible(examples.head, present)[None], QUERIES, rng)
        around = Surroundings(index, np.concatenate([asked[:, 0], others[0]]))
        near = np.sqrt(np.ascontiguousarray(reduce(np.add, around.walks).T))
        chance = 3 * _shares(near * np.sqrt(near)) + _plausible(examples.tail, present)
        # A network that never saw a wrong tail of the same name would trust names blindly.
        for name, squarings in (("spelling", 2), ("vectors", 3)):
            if name in index.descriptions.sources:
                alike = np.maximum(around.namesakes(name).T, 0, order="C") * present
                alike[np.arange(len(alike)), around.heads] = 0
                chance += 0.7 * _shares(_squared(alike, squarings))
        true = sparse(pairs[:, 0], pairs[:, 1], index.links.shape)[around.heads]
        chance[true.nonzero()] = 0
        chance[np.arange(QUERIES), asked[:, 1]] = np.inf
        tails, tail_weight = _draw(chance, TAILS, rng)

        features, grid = FeatureTable(examples), Grid(around, tails)
        head_weight = np.concatenate([np.zeros(QUERIES), head_weight[0]]) - np.log(len(rest))
        table = _half(features.rows(grid))
        return TailEpisode(table, features.typical, tail_weight, head_weight, relation)


def _half(values: ndarray) -> ndarray:
    """In 16 bits, because thousands of episodes are kept in memory."""
    return torch.from_numpy(values).half().contiguous().numpy()


def _plausible(end: End, present: ndarray) -> ndarray:
    """Chances that favour the entities which could be mistaken for this end's."""
    degree, likeness = end.index.degree, end.likeness
    parts = [
        present / 2,
        degree,
        _squared(likeness("cooccurring_roles"), 3) * np.sqrt(degree),
        end.typicality * degree,
        likeness("neighbors") ** 2 + end.share,
    ]
    compared = map(likeness, end.index.descriptions.compared)
    alike = (np.maximum(values, 0) * present * (end.count == 0) for values in compared)
    described = [_shares(_squared(values, 2) * np.sqrt(degree + 1)) / 3 for values in alike]
    return np.stack([*map(_shares, parts), *described], dtype=np.float32).sum(axis=0)


def _squared(values: ndarray, times: int) -> ndarray:
    """Far faster than a power."""
    return reduce(lambda base, _: np.square(base), range(times), values)


def _shares(weights: ndarray) -> ndarray:
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), np.float32(1e-12))


def _draw(chance: ndarray, count: int, rng: Generator) -> tuple[ndarray, ndarray]:
    """Priority sampling: ``count`` distinct columns of each row, the surest first, and the log of
    the weight that makes a sum over them an unbiased estimate of the sum over the row.
    """
    priority = chance / (1 - rng.random(chance.shape, dtype=np.float32))
    top = np.argpartition(-priority, count, axis=1)[:, : count + 1]
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(priority, top, 1), axis=1), 1)
    threshold = np.take_along_axis(priority, top[:, count:], 1)
    drawn = np.take_along_axis(chance, top[:, :count], 1)
    weight = np.log(np.maximum(threshold / np.maximum(drawn, 1e-30), 1))
    return top[:, :count], np.where(drawn > 0, weight, -1e4)
