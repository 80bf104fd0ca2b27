"""Your model beside the papers' and ours, on your data, in one table."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd

from pyg_oneshot.data import TaskSplit
from pyg_oneshot.errors import InputError, unknown_label
from pyg_oneshot.evaluation import Baseline, DirectEdge, Scorer
from pyg_oneshot.evaluation.report import measure, results_table
from pyg_oneshot.parallel import usable_device
from pyg_oneshot.reasoning import load_model
from pyg_oneshot.training.recipes import RECIPES

#: Takes a split without its test relations, a seed and a device, and gives a trained scorer.
Experiment = Callable[[TaskSplit, int, str], Scorer]

#: Every experiment that has a name: the recipes, and the scorers that need no training.
EXPERIMENTS: dict[str, Experiment] = {
    **RECIPES,
    "constant": lambda split, seed, device: Baseline.constant(split.graph),
    "degree": lambda split, seed, device: Baseline.degree(split.graph),
    "direct-edge": lambda split, seed, device: DirectEdge(split.graph),
    "shipped": lambda split, seed, device: load_model(None, split.graph, device).bind(split.graph),
}


def compare(
    split: TaskSplit,
    experiments: Iterable[str] | Mapping[str, Experiment],
    part: str = "test",
    seeds: int = 3,
    tasks: Sequence[str] = ("relation", "entity"),
    device: str = "cpu",
) -> pd.DataFrame:
    """Train and measure each experiment. The table has a row for each, under each protocol.

    Args:
        split: The data. No experiment is given its test relations.
        experiments: Names in ``EXPERIMENTS``, or any experiments under names of your own.
        part: ``"test"``, or ``"dev"`` while you choose settings. The column ``part`` says which.
        seeds: How many times each is trained, from seed 0 up.
        tasks: ``"relation"`` prediction, ``"entity"`` prediction, or both.
        device: Where the models run.
    """
    if not isinstance(experiments, Mapping):
        names = [experiments] if isinstance(experiments, str) else list(experiments)
        for name in set(names).difference(EXPERIMENTS):
            raise unknown_label("experiment", name, EXPERIMENTS)
        experiments = {name: EXPERIMENTS[name] for name in names}
    tasks = [tasks] if isinstance(tasks, str) else tasks
    if part not in ("dev", "test") or seeds < 1 or not tasks or {*tasks} - {"relation", "entity"}:
        raise InputError("part is 'dev' or 'test', seeds at least 1, a task 'relation' or 'entity'")
    if not getattr(split, part):
        raise InputError(f"the split has no {part} relations")
    given, device = split.for_training(), str(usable_device(device))
    return results_table(
        {
            name: [measure(run(given, seed, device), split, tasks, part) for seed in range(seeds)]
            for name, run in experiments.items()
        }
    )
