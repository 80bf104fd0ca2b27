"""Train the evidence ranker's shipped weights, on the graphs of ``training_graphs.py``.

The relations that the package is measured on are left out, with their near copies.
"""

import argparse
import contextlib
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import torch
from training_graphs import SOURCES, read

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.data.hiding import TooFewRelations, hideable_relations, without_relations
from pyg_oneshot.datasets import FB15kOne
from pyg_oneshot.evidence import SHIPPED, EvidenceRanker
from pyg_oneshot.evidence.descriptions import Descriptions
from pyg_oneshot.evidence.episodes import MaskedGraph
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.labels import names_and_namespaces
from pyg_oneshot.evidence.matrices import unit_rows
from pyg_oneshot.evidence.objectives import EpisodeBuffer, RelationRanking, TailRanking
from pyg_oneshot.evidence.ranker import NAME_ENCODER
from pyg_oneshot.evidence.rules import Rules
from pyg_oneshot.text.names import name_vectors
from pyg_oneshot.training import Schedule, train

# Spouse, sibling and official language, in CoDEx's ids and in the other graphs' words.
TRIALS = re.compile(r"^(P26|P3373|P37)$|spouse|sibling|official_?language", re.IGNORECASE)

THINNED, SPARSE = (1.0, 0.4, 0.25, 0.15, 0.08), (1.0, 1.0, 0.6)
# Episodes from each whole graph, the shares of its facts to keep, and episodes from small cuts.
PLAN = {
    "fb15k-237": (4000, THINNED, 1400),
    "codex-m": (1200, THINNED, 600),
    "wn18rr": (300, SPARSE, 0),
    "dbpedia50": (1400, SPARSE, 0),
    "db100k": (2400, SPARSE, 0),
    "yago4": (1200, SPARSE, 300),
    "conceptnet100k": (700, SPARSE, 300),
    "epkg_es": (600, SPARSE, 0),
    "kinship": (200, THINNED, 0),
}
# One set of weights serves every case. So this share of the episodes has structure alone, and the
# others go without some evidence by these chances.
STRUCTURE_ALONE, ORPHANS = 0.2, 0.3
DROPOUT = {(): 0.4, ("vectors",): 0.28, ("types",): 0.16, ("types", "vectors"): 0.12}
DROPOUT |= {("spelling", "vectors"): 0.04}
# Steps, episodes in a step and weight decay. With less decay, the weights carry over less well.
TRAINING = {TailRanking: (8000, 1, 0.2), RelationRanking: (3000, 2, 0.8)}

Embed = Callable[[list[str]], np.ndarray]


@cache
def fb15k_one_held_out() -> list[set[tuple[str, str]]]:
    """The pairs of FB15k-One's 5 dev and 10 test relations, in each direction."""
    split = FB15kOne().split
    labels = split.graph.entities
    held = [
        {(labels[h], labels[t]) for h, t in task.pairs.tolist()}
        for task in (*split.dev, *split.test)
    ]
    return held + [{(tail, head) for head, tail in task} for task in held]


def small_cut(graph: KnowledgeGraph, rng: np.random.Generator) -> KnowledgeGraph:
    """The facts among a few hundred or thousand entities: a graph as a curator would keep it."""
    weight = graph.adjacency.degree.astype(float)
    size = int(rng.choice([300, 800, 2000]))
    kept = torch.tensor(rng.choice(len(weight), size, replace=False, p=weight / weight.sum()))
    among = graph.keeping(torch.isin(graph.facts[:, [0, 2]], kept).all(1))
    cut = KnowledgeGraph.from_triples(among.triples())
    return KnowledgeGraph(cut.entities, cut.relations, cut.facts, graph.names, graph.types)


def embedding_of(graph: KnowledgeGraph) -> Embed:
    """Gives the vectors of the names of the graph or of a cut, less their own mean."""
    names = names_and_namespaces(graph)[0].to_pylist()
    vectors, row = name_vectors(names, NAME_ENCODER), {name: n for n, name in enumerate(names)}

    def embed(some: list[str]) -> np.ndarray:
        own = vectors[[row[name] for name in some]]
        named = own.any(axis=1, keepdims=True)
        return unit_rows((own - own.sum(axis=0) / np.float32(max(named.sum(), 1))) * named)

    return embed


def with_chains(graph: KnowledgeGraph, embed: Embed, rng: np.random.Generator) -> MaskedGraph:
    """A small cut, with hidden relations that are exactly chains of two or three others.

    The benchmarks' relations follow their paths only loosely. A curator's often follow one
    strictly, as "grandfather" does.
    """
    cut = small_cut(graph, rng)
    index, tasks = Index(cut), []
    everyone = np.arange(index.size)
    for number in range(40):
        entity, steps = rng.integers(index.size), np.full((1, 3), -1)
        for step in range(rng.choice([2, 2, 3])):
            edge = rng.choice(index.adjacency.edges_from(np.array([entity]))[1])
            entity, steps[0, step] = index.target[edge], index.edge_type[edge]
        found = Rules(steps, *np.ones((3, 1))).walk(index, everyone)
        pairs = np.column_stack([found.start, found.entity])[found.start != found.entity]
        # A chain through a hub joins nearly everything, and is no relation that anyone asks for.
        if 10 <= len(pairs) <= 4 * len(np.unique(pairs[:, 0])):
            tasks.append(Task(f"chain {number}", torch.from_numpy(pairs)))
    described = Descriptions(cut, embed=embed) if rng.random() > STRUCTURE_ALONE else None
    joined = TaskSplit(cut, [], [], []).joined(tasks[:6])
    return MaskedGraph(*joined, rng, descriptions=described)


def left_out(graph: KnowledgeGraph, held: list[set[tuple[str, str]]]) -> list[int]:
    """The trials' relations, and those that overlap ``held``."""

    def is_held(relation: int) -> bool:
        pairs = {(graph.entities[h], graph.entities[t]) for h, t in graph.pairs(relation).tolist()}
        return any(len(pairs & task) > min(len(pairs), len(task)) / 2 for task in held)

    return [r for r, name in enumerate(graph.relations) if TRIALS.search(name) or is_held(r)]


def episodes_of(name: str, scale: float, seed: int) -> tuple[EpisodeBuffer, EpisodeBuffer, dict]:
    """A graph's episodes to learn from and to check on, and its part of the card."""
    (whole, densities, small), graph = PLAN[name], read(name)
    rng = np.random.default_rng([seed, list(PLAN).index(name)])
    buffer, dev, embed = EpisodeBuffer(), EpisodeBuffer(), embedding_of(graph)
    hidden = left_out(graph, fb15k_one_held_out())
    split = TaskSplit.of(without_relations(graph, hidden), seed)
    graph, _ = split.joined(split.test)
    described, relations = Descriptions(graph, embed=embed), hideable_relations(graph)
    for own, share in ((described, 1 - STRUCTURE_ALONE), (None, STRUCTURE_ALONE)):
        count = int(whole * scale * share)
        buffer.fill(graph, relations, count, rng, densities, own, name, ORPHANS)
    for _ in range(int(small * scale) // 24):
        cut = small_cut(graph, rng)
        own = Descriptions(cut, embed=embed) if rng.random() > STRUCTURE_ALONE else None
        with contextlib.suppress(TooFewRelations):
            buffer.fill(cut, hideable_relations(cut), 24, rng, (1.0, 0.5), own, orphans=ORPHANS)
    before = len(buffer.tails)
    for _ in range(int(small * scale) // 20):
        buffer.tails += with_chains(graph, embed, rng).tail_episodes(2)
    dev.add(MaskedGraph(*split.joined(split.dev), rng, descriptions=described), 4)
    card = {
        "credit": SOURCES[name].credit,
        "licence": SOURCES[name].licence,
        "triples": len(graph.facts),
        "evidence": ["structure", *described.sources],
        "episodes": before,
        "episodes_of_chains": len(buffer.tails) - before,
        "relations_left_out": [graph.relations[relation] for relation in hidden],
        "relations_to_check_on": sorted(task.name for task in split.dev),
    }
    return buffer, dev, card


def trained(parts: dict[str, tuple], scale: float, seed: int) -> EvidenceRanker:
    """New weights, from what :func:`episodes_of` gave for each graph."""
    buffer, dev = EpisodeBuffer(), EpisodeBuffer()
    for own, checks, _ in parts.values():
        buffer.extend(own)
        dev.extend(checks)
    torch.manual_seed(seed)
    ranker, runs = EvidenceRanker(), {}
    for kind, (steps, episodes, decay) in TRAINING.items():
        steps = max(int(steps * scale), 2)
        schedule = Schedule(steps, 0.005, steps, steps // 50, True, decay, seed, episodes)
        history = train(ranker, kind(buffer, dev, "shipped", DROPOUT), schedule, keep="last")
        runs[kind.__name__] = {"schedule": asdict(schedule), "checks": history.checks}
    ranker.card = {
        "command": "make weights",
        "training_data": {name: card for name, (_, _, card) in parts.items()},
        "name_vectors": f"{NAME_ENCODER}, Apache 2.0",
        "training": runs,
    }
    return ranker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--scale", type=float, default=1.0, help="of the episodes and the steps")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    parts = {name: episodes_of(name, args.scale, args.seed) for name in PLAN}
    trained(parts, args.scale, args.seed).save(args.out)


if __name__ == "__main__":
    main()
