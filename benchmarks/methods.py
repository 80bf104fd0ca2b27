"""The kinds of experiment on graphs. Each is a frozen dataclass whose ``run`` gives JSON."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from training_graphs import CODEX, SOURCES, files, read

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.cli.demo import GRAPH as DEMO
from pyg_oneshot.data import TaskSplit
from pyg_oneshot.datasets import FB15kOne, NELLOne
from pyg_oneshot.evaluation.report import measure
from pyg_oneshot.experiments import EXPERIMENTS
from pyg_oneshot.sampler import find_paths
from pyg_oneshot.training import GraphRecipe, Schedule

DATASETS = {"nell-one": NELLOne, "fb15k-one": FB15kOne}
CODEX_S = files(
    "codex-s",
    f"{CODEX}/triples/codex-s",
    {
        "train.txt": "64f93b7f314f3936a6f65739721429db3f6a7c8f5a1e1104ec3bb544f7434f59",
        "valid.txt": "3831c0e57daef03c3a18cdd1a72e370b496f696c5218883d35c7d2ab8a6a772c",
        "test.txt": "27127fcb34688c4778e88a39ef3c9b540807da846021e9d9685660ac1838aca1",
    },
)


@dataclass(frozen=True)
class Setup:
    """What every experiment of a run shares."""

    part: str = "test"
    quick: bool = False  # On tiny data, only to see that everything runs.
    device: str = "cpu"
    concepts: str | None = None
    vectors: str | None = None
    graphs: str | None = None

    @property
    def draws(self) -> int:
        return 2 if self.quick else 10

    def split(self, dataset: str) -> TaskSplit:
        return _split("random" if self.quick else dataset)

    def graph(self, name: str) -> KnowledgeGraph:
        """The demo graph, CoDEx-S, one of ``SOURCES``, or a graph in the folder ``graphs``."""
        if self.quick or name == "demo":
            return KnowledgeGraph.read(DEMO)
        if name == "codex-s":
            return KnowledgeGraph.read([file.fetched() for file in CODEX_S], header=False)
        if name in SOURCES:
            return read(name)
        if not self.graphs:
            raise InputError(f"{name} needs --graphs: see docs/results.md")
        folder = Path(self.graphs, name)
        return KnowledgeGraph.read(folder / "triples.tsv", folder / "entities.tsv")

    def schedule(self, schedule: Schedule) -> Schedule:
        return replace(schedule, steps=2) if self.quick else schedule


@dataclass(frozen=True)
class Untrained:
    """A scorer of the package's ``EXPERIMENTS`` that needs no training."""

    dataset: str
    name: str
    tasks: tuple[str, ...] = ("relation",)

    def run(self, setup: Setup) -> dict[str, Any]:
        split = setup.split(self.dataset)
        scorer = EXPERIMENTS[self.name](split.for_training(), 0, "cpu")
        return measure(scorer, split, self.tasks, setup.part, setup.draws)


@dataclass(frozen=True)
class Trained:
    """A recipe, trained from one seed and then measured on ``tasks``."""

    dataset: str
    recipe: GraphRecipe
    tasks: tuple[str, ...] = ("relation",)
    seed: int = 0

    def run(self, setup: Setup) -> dict[str, Any]:
        split, recipe = setup.split(self.dataset), _shortened(self.recipe, setup)
        model, history = recipe.train(split, self.seed, setup.device)
        kept = history.best_step if recipe.keep == "best" else recipe.schedule.steps
        training = {"dev_checks": history.checks, "kept_step": kept}
        scorer = recipe.scorer(model, split)
        return training | measure(scorer, split, self.tasks, setup.part, setup.draws)


@dataclass(frozen=True)
class PathCounts:
    """How many test pairs have how many paths, of up to each length."""

    dataset: str

    def run(self, setup: Setup) -> dict[str, Any]:
        split = setup.split(self.dataset)
        pairs = torch.cat([task.pairs for task in getattr(split, setup.part)])
        paths = find_paths(split.graph.adjacency, pairs, 3)
        lengths, edges = (paths.edge_types >= 0).sum(1), torch.tensor([0, 1, 10, 100])
        counts = {}
        for length in (1, 2, 3):
            each = paths.pair[lengths <= length].bincount(minlength=len(pairs))
            counts[str(length)] = torch.bucketize(each, edges).bincount(minlength=5).tolist()
        return {"paths": ["0", "1", "2 to 10", "11 to 100", "over 100"], "pairs": counts}


def _shortened(recipe: GraphRecipe, setup: Setup) -> GraphRecipe:
    source = recipe.pretrained and _shortened(recipe.pretrained, setup)
    return replace(recipe, schedule=setup.schedule(recipe.schedule), pretrained=source)


@cache
def _split(dataset: str) -> TaskSplit:
    if dataset == "random":
        facts = torch.randint(72, (600, 3), generator=torch.Generator().manual_seed(0)).tolist()
        graph = KnowledgeGraph.from_triples((h, f"r{r % 12}", t) for h, r, t in facts)
        return TaskSplit.of_rare(graph, 3, 1, 1, between=(5, 100))
    if dataset in SOURCES:
        return TaskSplit.of(read(dataset))
    return DATASETS[dataset]().split
