"""The shipped evidence ranker on NELL-One: among all entities, `discover`, and a whole process."""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

import torch
from hardware import hardware
from torch import Tensor

from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.datasets import NELLOne
from pyg_oneshot.datasets.download import locate
from pyg_oneshot.evaluation import RankingScorer, evaluate_entities
from pyg_oneshot.reasoning import load_model
from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.known import Known, among
from pyg_oneshot.reasoning.search import Limits, best_pairs

TOP, PER_ENTITY = 20, 4


class ByDegree:
    """The baseline for `discover`: a pair scores the product of its entities' degrees."""

    def __init__(self, degree: Tensor) -> None:
        self.degree = degree.double()

    def ranking(self, examples: Tensor) -> ByDegree:
        return self

    def reversed(self) -> ByDegree:
        return self

    def pair_scores(self, pairs: Tensor) -> Tensor:
        return self.degree[pairs].prod(1)

    def prior(self, allowed: Tensor) -> Tensor:
        return self.degree[allowed]

    def shortlist(
        self, heads: Tensor, allowed: Tensor, count: int, _: object
    ) -> tuple[Tensor, Tensor]:
        tails = allowed[self.degree[allowed].topk(count).indices].expand(len(heads), -1)
        return tails, self.degree[heads, None] * self.degree[tails] * (heads[:, None] != tails)


def discovery(scorer: RankingScorer, split: TaskSplit, tasks: Sequence[Task]) -> dict:
    """The share of a relation's own pairs among the top 20, from its first pair."""
    graph, rows = split.graph, {}
    everyone = torch.arange(len(graph.entities))
    baseline = ByDegree(torch.tensor(graph.adjacency.degree))
    for task in tasks:
        known, true = Known.of(task.pairs[:1].numpy()), task.pairs.numpy()
        searches = {
            "ranker": (scorer, (everyone, everyone)),
            "degree": (baseline, (everyone, everyone)),
            # A baseline that is told the answer's true heads and the types of its tails.
            "informed_degree": (baseline, (task.pairs[:, 0].unique(), task.candidates)),
        }
        rows[task.name] = {}
        for name, (own, allowed) in searches.items():
            judge = Judge(own, known, len(everyone))
            pairs, _ = best_pairs(judge, len(graph.facts), allowed, TOP, Limits(PER_ENTITY, TOP))
            rows[task.name][name] = int(among(pairs, true).sum()) / TOP
    means = {name: fmean(row[name] for row in rows.values()) for name in searches}
    return {**means, "relations": rows}


def start_to_answer() -> dict:
    """Median seconds of five whole `predict` processes, and of five that only import."""
    question = "--example concept:country:japan concept:city:tokyo --head concept:country:italy"
    graph = str(locate("nell-one") / "path_graph")
    commands = {
        "imports_seconds": ["-c", "import pyg_oneshot.reasoning"],
        "predict_seconds": ["-m", "pyg_oneshot", "predict", graph, *question.split()],
    }
    os.environ["PYG_ONESHOT_NO_CACHE"] = "1"  # as on a first run
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(5):
        for name, words in commands.items():
            started = time.perf_counter()
            subprocess.run([sys.executable, *words], check=True, capture_output=True)
            seconds[name].append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    megabytes = peak >> (20 if sys.platform == "darwin" else 10)
    return {name: median(times) for name, times in seconds.items()} | {"peak_mb": megabytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).with_name("results") / "evidence_ranker.json"
    parser.add_argument("--output", type=Path, default=default)
    output = parser.parse_args().output

    split = NELLOne().split
    results = {
        "hardware": hardware(),
        "start_to_answer": start_to_answer(),
    }
    scorer = load_model(None, split.graph).bind(split.graph)
    results |= {
        "entity_among_all": evaluate_entities(scorer, split, draws=0)["all_entities"],
        "discover_precision@20": discovery(scorer, split, split.test),
        "discover_precision@20_train_dev": discovery(scorer, split, [*split.train, *split.dev]),
    }
    output.write_text(json.dumps(results, indent=1) + "\n")
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
