"""Time and memory on a synthetic graph of Wiki-One's size, and on a tenth of it.

Each stage is a process of its own, so that its peak memory is its own.
"""

import argparse
import json
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from hardware import hardware
from report import RESULTS
from speed import seconds
from synthetic import write_graph

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.data import TaskSplit
from pyg_oneshot.datasets import NELLOne
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.training import RelationPrediction, Schedule, train


def peak_gb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2 ** (30 if sys.platform == "darwin" else 20)


def indexing(path: Path, ask: bool) -> dict:
    started = time.perf_counter()
    graph = KnowledgeGraph.read(path)
    reasoner = Reasoner(graph)
    reasoner._scorer_without(None)
    found = {"index_seconds": time.perf_counter() - started, "index_gb": peak_gb()}
    found |= {
        "entities": len(graph.entities),
        "triples": len(graph.facts),
        "hub": int(graph.adjacency.degree.max()),
    }
    if not ask:
        return found
    rng, first, queries = np.random.default_rng(0), [], []
    for number in (10, 200):
        pairs = graph.pairs(graph.relation_index(f"P{number}")).numpy()
        example, *others = ([graph.entities[e] for e in pair] for pair in rng.choice(pairs, 22))
        started = time.perf_counter()
        relation = reasoner.relation([example])
        relation.tails(others[0][0])
        first.append(time.perf_counter() - started)
        for head, _ in others[1:]:
            started = time.perf_counter()
            relation.tails(head)
            queries.append(time.perf_counter() - started)
    found |= {"first_answer_seconds": first[0], "next_relation_seconds": first[1]}
    found |= {"query_seconds": median(queries), "slowest_query_seconds": max(queries)}
    started = time.perf_counter()
    with suppress(InputError):
        relation.tails(f"{head[:3]}x{head[3:]}")
    found["mistyped_seconds"] = time.perf_counter() - started
    return found | {"discover_seconds": seconds(relation.discover), "asking_gb": peak_gb()}


def fitting(path: Path) -> dict:
    reasoner = Reasoner(KnowledgeGraph.read(path))
    return {"fit_seconds": seconds(lambda: reasoner.fit(progress=False)), "fit_gb": peak_gb()}


def training(path: Path | None) -> dict:
    """The paper's settings at d = 80, on NELL-One if there is no path."""
    if path is None:
        split = NELLOne().split
    else:
        graph = KnowledgeGraph.read(path)
        split = TaskSplit.of_rare(graph, 133, 16, 34, between=(0, len(graph.facts) // 2000))
    torch.manual_seed(0)
    model = OneShotModel(len(split.graph.entities), len(split.graph.relations), ModelSettings(80))
    objective, clock = RelationPrediction(split), []
    loss = objective.loss
    objective.loss = lambda model: clock.append(time.perf_counter()) or loss(model)
    train(model, objective, Schedule(30, check_every=30), progress=False)
    return {"step_seconds": median(np.diff(clock)), "training_gb": peak_gb()}


def apart(stage, *arguments) -> dict:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(stage, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of the larger graph")
    parser.add_argument("--output", type=Path, default=RESULTS / "scale.json")
    args = parser.parse_args()
    results = {"hardware": hardware(), "nell-one": apart(training, None)}
    with TemporaryDirectory() as folder:
        os.environ["PYG_ONESHOT_CACHE"] = folder
        for name, scale in (("tenth", args.scale / 10), ("whole", args.scale)):
            apart(write_graph, path := Path(folder) / f"{name}.tsv", scale)
            results[name] = apart(indexing, path, True)
            results[name]["second_run_seconds"] = apart(indexing, path, False)["index_seconds"]
            results[name] |= apart(training, path)
            print(name, results[name], flush=True)
        results["whole"] |= apart(fitting, path)
    args.output.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
