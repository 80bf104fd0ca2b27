"""What the episodes of a graph's relations share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import torch

from pyg_oneshot.data import EpisodeSampler, Task, TaskSplit
from pyg_oneshot.data.hiding import Twins, findable_facts


@dataclass
class GraphEpisodes:
    """All pairs of the tasks in one list, and a sampler of positions in it."""

    split: TaskSplit = field(repr=False)
    ways: int = 20
    shots: int = 1
    queries: int = 50
    background: bool = False

    def __post_init__(self) -> None:
        self.split = self.split.for_training()
        self._tasks = tasks = [*self.split.train, *(self._background() if self.background else ())]
        sizes = [len(task.pairs) for task in tasks]
        self._sampler = EpisodeSampler(sizes, self.ways, self.shots, self.queries)
        self._pairs = torch.cat([task.pairs for task in tasks])
        self._relations = torch.tensor([task.relation for task in tasks])
        self._task_of = torch.repeat_interleave(torch.tensor(sizes))
        self._twins = Twins(self.split.graph)

    def _background(self) -> Sequence[Task]:
        return self.split.background()

    def identity(self) -> str:
        return f"{self!r} on {self.split.digest()}"


def findable_tasks(split: TaskSplit) -> list[Task]:
    """The graph's relations, with the pairs whose entities have facts left when one is hidden."""
    return replace(split, graph=split.graph.keeping(findable_facts(split.graph))).background()
