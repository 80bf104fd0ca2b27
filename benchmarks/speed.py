"""Speed on NELL-One, each figure as a ratio to a baseline in the same run, on one thread."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from statistics import fmean, median
from unittest.mock import patch

import numpy as np
import torch
from hardware import hardware
from report import RESULTS
from torch import Tensor
from torch.nn.functional import leaky_relu
from torch_geometric import EdgeIndex
from torch_geometric.nn import GATv2Conv

from pyg_oneshot import Reasoner
from pyg_oneshot.data import Adjacency, KnowledgeGraph, TaskSplit
from pyg_oneshot.datasets import NELLOne
from pyg_oneshot.evaluation import ModelScorer, evaluate_entities, evaluate_relations
from pyg_oneshot.evidence import prior, roles
from pyg_oneshot.nn import ModelSettings, OneShotModel, RelQueryAttnConv
from pyg_oneshot.sampler import find_paths, sample_neighbors
from pyg_oneshot.training import RelationPrediction


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(ours: Callable[[], object], baseline: Callable[[], object], rounds: int) -> dict:
    """Median seconds, by turns, so that both meet the same disturbances."""
    times = [(seconds(ours), seconds(baseline)) for _ in range(rounds + 1)][1:]
    return dict(
        zip(("seconds", "baseline_seconds"), map(median, zip(*times, strict=True)), strict=True)
    )


class PaddedModel(OneShotModel):
    """The same model on neighbour tables padded to 50, with both ends of every pair encoded."""

    def tabulate(self, adjacency: Adjacency) -> PaddedModel:
        sample = sample_neighbors(adjacency, torch.arange(adjacency.num_entities), self.neighbors)
        source, node = sample.edge_index
        slot = torch.arange(len(node)) - torch.searchsorted(node, node)
        self.table = torch.full((2, adjacency.num_entities, self.neighbors), -1)
        self.table[:, node, slot] = torch.stack([sample.sources[source], sample.edge_type])
        return self

    def encode_pairs(self, graph: KnowledgeGraph, pairs: Tensor, *hiding: object) -> Tensor:
        conv, (neighbors, types) = self.conv, self.table[:, pairs]
        present = (types >= 0).unsqueeze(3)
        x = self.dropout(self.entities(neighbors.clamp(min=0)))
        r = self.dropout(self.relations(types.clamp(min=0))) * present
        query = conv.lin_query(r.sum(2, keepdim=True) / present.sum(2, keepdim=True).clamp(min=1))
        scores = leaky_relu(conv.lin_key(r) + query, conv.negative_slope) @ conv.att[0].T
        alpha = scores.masked_fill(~present, -1e9).softmax(2) * present
        ends = ((alpha * (conv.lin_edge(r) + conv.lin_src(x))).sum(2) + conv.bias).tanh()
        return self.combine(*ends.unbind(1), self.encode_paths(graph, pairs, *hiding))


def twins(split: TaskSplit, settings: ModelSettings) -> tuple[OneShotModel, PaddedModel]:
    graph, pairs = split.graph, split.dev[0].pairs
    model, padded = (
        kind(len(graph.entities), len(graph.relations), settings).eval()
        for kind in (OneShotModel, PaddedModel)
    )
    padded.tabulate(graph.adjacency).load_state_dict(model.state_dict())
    torch.testing.assert_close(*(m.encode_pairs(graph, pairs) for m in (model, padded)))
    return model, padded


def stepper(model: OneShotModel, split: TaskSplit) -> Callable[[], None]:
    """One step of the paper's training: 20 ways with 50 queries each."""
    objective, table = RelationPrediction(split), model.entities.weight
    dense = [parameter for parameter in model.train().parameters() if parameter is not table]
    optimizers = torch.optim.AdamW(dense, fused=True), torch.optim.SparseAdam([table])

    def step() -> None:
        model.zero_grad()
        objective.loss(model).backward()
        for optimizer in optimizers:
            optimizer.step()

    return step


def top_ten(split: TaskSplit) -> dict:
    """The mean over heads that are each asked once; and what the shortlist costs in accuracy."""
    graph, reasoner = split.graph, Reasoner(split.graph)
    links, dense = graph.adjacency.links, np.ones((len(graph.entities), 64), np.float32)
    in_torch = torch.sparse_csr_tensor(links.indptr, links.indices, links.data, links.shape)
    products = (lambda: links @ dense), (lambda: in_torch @ torch.from_numpy(dense))
    times, baseline, same, listed, exact = [], [], [], [], []
    for task in split.test:
        example, *others = (
            [graph.entities[e] for e in pair] for pair in task.pairs[task.order(1)].tolist()
        )
        first, *heads = [h for h in dict.fromkeys(h for h, _ in others) if h != example[0]][:16]
        relation = reasoner.relation([example])
        relation.tails(first)
        tables = []
        for head in heads:
            started = time.perf_counter()
            tables.append(relation.tails(head))
            times.append(time.perf_counter() - started)
        baseline.append([median(seconds(product) for _ in range(5)) for product in products])
        for head, table, scores in zip(heads, tables, relation.scores(heads), strict=True):
            best, order = scores.sort(descending=True, stable=True)
            same.append((table["score"] > best[9].item() - 1e-3).mean())
            true = {tail for other, tail in others if other == head}
            for found, tails in (
                (listed, table["tail"]),
                (exact, [graph.entities[e] for e in order[:10]]),
            ):
                found.append(first_hit(tails, true))
    return {
        "seconds": fmean(times),
        "baseline_seconds": min(map(median, zip(*baseline, strict=True))),
        "heads": len(times),
        "share_of_the_true_top_ten": fmean(same),
        "mrr_at_10": fmean(listed),
        "mrr_at_10_scoring_all": fmean(exact),
    }


def shortcuts(split: TaskSplit) -> dict:
    """What the ways for many entities and for many relations cost, forced on a graph with few."""
    labels, tasks = split.graph.entities, [*split.dev, *split.train]
    few = replace(split, dev=[task.some_pairs(30) for task in tasks])

    def lists(reasoner: Reasoner) -> Iterator[tuple[list[str], set[str]]]:
        for task in tasks:
            example, *others = ([labels[e] for e in pair] for pair in task.pairs.tolist())
            relation = reasoner.relation([example])
            for head, _ in others[:: len(others) // 5][:5]:
                yield list(relation.tails(head)["tail"]), {t for h, t in others if h == head}

    found, exact = {"relations": len(tasks)}, None
    for name, module, settings in (
        ("exact", prior, {"MOST_SCORED": len(labels)}),
        ("prior", prior, {"MOST_SCORED": 0, "_DRAWN": 1000, "_BEST": (400, 1000)}),
        ("roles", roles, {"MOST_DENSE": 0}),
    ):
        with patch.multiple(module, **settings), patch.dict(os.environ, PYG_ONESHOT_NO_CACHE="1"):
            listed = list(lists(reasoner := Reasoner(split.graph)))
            naming = evaluate_relations(reasoner._scorer_without(None), few, "dev", draws=3)
        exact = exact or listed
        found[name] = {
            "kept": fmean(
                len({*a} & {*b}) / 10 for (a, _), (b, _) in zip(listed, exact, strict=True)
            ),
            "mrr": fmean(first_hit(*own) for own in listed),
            "relation_mrr": naming["mrr"],
        }
    return found


def first_hit(tails: Iterable[str], true: set[str]) -> float:
    return next((1 / place for place, tail in enumerate(tails, 1) if tail in true), 0)


def training_step(split: TaskSplit) -> dict:
    return race(
        *(stepper(model, split) for model in twins(split, ModelSettings(entity_std=0.1))), 7
    )


@torch.no_grad()
def entity_ranking(split: TaskSplit) -> dict:
    """The baseline is timed on 4,000 candidate pairs, and scaled to all of them."""
    model, padded = twins(split, ModelSettings(path_length=0, entity_std=0.1))
    ours = seconds(
        lambda: evaluate_entities(
            ModelScorer(model, split.graph), split, draws=0, all_entities=False
        )
    )
    task = max(split.test, key=lambda task: len(task.candidates))
    pairs = torch.cartesian_prod(task.pairs[1:2, 0], task.candidates[:4000])
    support = task.pairs[None, :1]
    sampled = seconds(lambda: [padded(split.graph, support, batch) for batch in pairs.split(125)])
    total = sum((len(task.pairs) - 1) * len(task.candidates) for task in split.test)
    return {"seconds": ours, "baseline_seconds": sampled * total / len(pairs), "pairs": total}


def paths(split: TaskSplit) -> dict:
    adjacency, pairs = split.graph.adjacency, torch.cat([task.pairs for task in split.test])
    edges = [defaultdict(list) for _ in split.graph.entities]
    columns = adjacency.source, adjacency.target, adjacency.edge_type
    for source, target, edge_type in zip(*(column.tolist() for column in columns), strict=True):
        edges[source][target].append(edge_type)
    neighbors, listed = list(map(set, edges)), pairs.tolist()

    def by_sets() -> list[tuple[int, ...]]:
        found = []
        for pair, (head, tail) in enumerate(listed):
            found += [(pair, edge_type) for edge_type in edges[head].get(tail, ())]
            for middle in (neighbors[head] & neighbors[tail]) - {head, tail}:
                found += [
                    (pair, a, middle, b) for a in edges[head][middle] for b in edges[middle][tail]
                ]
        return found

    assert len(by_sets()) == len(find_paths(adjacency, pairs).pair)
    return race(lambda: find_paths(adjacency, pairs), by_sets, 51)


def layer(split: TaskSplit, sorted_edges: bool = True) -> dict:
    adjacency = split.graph.adjacency
    nodes = torch.cat([task.pairs for task in split.train]).unique()
    sample = sample_neighbors(adjacency, nodes[torch.randperm(len(nodes))[:2000]])
    x, root, table = (
        torch.randn(rows, 128, requires_grad=True)
        for rows in (*sample.size, adjacency.num_edge_types)
    )
    ours, theirs = (
        RelQueryAttnConv(128, 128, 128),
        GATv2Conv((128, 128), 128, edge_dim=128, add_self_loops=False),
    )
    edge_index, edge_type = sample.edge_index, sample.edge_type
    if sorted_edges:
        edge_index = EdgeIndex(edge_index, sparse_size=sample.size, sort_order="col")
    return race(
        lambda: (
            ours((x, None), edge_index, table, sample.size, edge_type=edge_type).sum().backward()
        ),
        lambda: theirs((x, root), edge_index, table.index_select(0, edge_type)).sum().backward(),
        21,
    )


def layer_on_plain_edges(split: TaskSplit) -> dict:
    return layer(split, sorted_edges=False)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    split, results = NELLOne().split, {"hardware": hardware()}
    for measure in (top_ten, training_step, entity_ranking, paths, layer, layer_on_plain_edges):
        results[measure.__name__] = row = measure(split)
        print(f"{measure.__name__}: {row['baseline_seconds'] / row['seconds']:.1f} times as fast")
    results["shortcuts"] = shortcuts(split)
    (RESULTS / "speed.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
