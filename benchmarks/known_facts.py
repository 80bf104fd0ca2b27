"""A relation that the graph has: finding its missing facts, and its wrong ones."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import torch
from methods import Setup

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.data.hiding import hide

SEEDS, TOP = range(5), 100
OTHER_TAILS, OTHER_KINDS = 15, 5


@dataclass(frozen=True)
class OnRelation:
    """Means over five seeds, for one relation of a graph of ``Setup.graph``."""

    dataset: str
    relation: str
    reads = ("graphs",)

    def run(self, setup: Setup) -> dict[str, Any]:
        graph = setup.graph(self.dataset)
        relation = graph.relation_index("borders" if setup.quick else self.relation)
        seeds = SEEDS[: 1 if setup.quick else None]
        rows = [self.measured(graph, relation, np.random.default_rng(seed)) for seed in seeds]
        return {key: fmean(row[key] for row in rows) for key in rows[0]} | {"seeds": rows}

    def measured(self, graph: KnowledgeGraph, relation: int, rng: np.random.Generator) -> dict:
        raise NotImplementedError


class Completed(OnRelation):
    """A tenth of the facts is taken out: how many does ``discover`` list, and how many reverses?"""

    def measured(self, graph: KnowledgeGraph, relation: int, rng: np.random.Generator) -> dict:
        rows = rng.permutation(np.flatnonzero(graph.facts[:, 1] == relation))
        missing = np.isin(np.arange(len(graph.facts)), rows[: len(rows) // 10])
        rest, true = graph.keeping(torch.from_numpy(~missing)), _labelled(graph, relation)
        found = _pairs(Reasoner(rest).relation(graph.relations[relation]).discover(TOP))
        known = _labelled(rest, relation)
        return {
            "missing": int(missing.sum()),
            "found": len(found & true),
            "wrong_reverses": sum(pair[::-1] in known for pair in found - true),
        }


class Audited(OnRelation):
    """Heads get a further tail: another of the relation's, or any other entity."""

    def measured(self, graph: KnowledgeGraph, relation: int, rng: np.random.Generator) -> dict:
        true, label = _labelled(graph, relation), graph.relations[relation]
        heads, tails = (sorted({pair[end] for pair in true}) for end in (0, 1))
        others, planted = sorted(set(graph.entities) - set(tails)), set()
        while len(planted) < OTHER_TAILS + OTHER_KINDS:
            pool = tails if len(planted) < OTHER_TAILS else others
            planted |= {(heads[rng.integers(len(heads))], pool[rng.integers(len(pool))])} - true
        spoiled = graph.add((head, label, tail) for head, tail in planted)
        found = _pairs(Reasoner(spoiled).relation(label).audit(TOP))
        return {"facts": len(true), "found": len(found & planted)}


class OneTailEach(OnRelation):
    """The relation is taken out, and as many pairs as it has are asked for: from one example, and
    after three rounds of ten verdicts.
    """

    def measured(self, graph: KnowledgeGraph, relation: int, rng: np.random.Generator) -> dict:
        true, reasoner = _labelled(graph, relation), Reasoner(hide(graph, [relation]))
        accepted, rejected = [sorted(true)[rng.integers(len(true))]], []
        first = reasoner.relation(accepted)
        lists = {"one_example": {}, "one_for_each_head": {"per_head": 1}}
        row = {
            name: len(_pairs(first.discover(len(true), **own)) & true)
            for name, own in lists.items()
        }
        declared = reasoner.relation(accepted, functional=True).discover(len(true))
        row["declared_functional"] = len(_pairs(declared) & true)
        for _ in range(3):
            found = _pairs(reasoner.relation(accepted, rejected).discover(10))
            accepted, rejected = [*accepted, *found & true], [*rejected, *found - true]
        found = _pairs(reasoner.relation(accepted, rejected).discover(len(true) - 30))
        return row | {"after_verdicts": len(found & true) + len(accepted) - 1, "facts": len(true)}


def _labelled(graph: KnowledgeGraph, relation: int) -> set[tuple[str, str]]:
    return {(graph.entities[h], graph.entities[t]) for h, t in graph.pairs(relation).tolist()}


def _pairs(table: Any) -> set[tuple[str, str]]:
    return set(zip(table["head"], table["tail"], strict=True))
