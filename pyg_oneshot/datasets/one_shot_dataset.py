"""What the graph benchmarks share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data, InMemoryDataset

from pyg_oneshot.data import KnowledgeGraph, Task, TaskSplit
from pyg_oneshot.datasets.transforms import number_added_nodes, replace_background
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.one_shot import read_background, read_tasks, read_vectors

type Transform = Callable[[Data], Data]


class OneShotDataset(InMemoryDataset):
    """``dataset[0]`` is the background graph as ``Data`` with ``edge_index``, ``edge_type`` and
    ``n_id``; ``dataset.split`` has the labels and the tasks. Both include the transforms.
    """

    def __init__(
        self,
        folder: Path,
        split: TaskSplit,
        transform: Transform | None,
        *,
        pre_transform: Transform | None = None,
    ) -> None:
        # No processed copy is kept: PyG would pickle it.
        super().__init__(str(folder), transform, pre_transform)
        data = split.graph.to_data()
        del data.entities, data.relations
        data.n_id = torch.arange(data.num_nodes)
        if pre_transform is not None:
            data = pre_transform(data)
            if isinstance(data, Data):
                data = number_added_nodes(data, entity_count=len(split.graph.entities))
            split = replace_background(split, data)
        self.data = data
        self._stored_split = split
        self._transformed_split: tuple[Transform, TaskSplit] | None = None

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        if not isinstance(item, Data):
            return item
        return number_added_nodes(item, entity_count=len(self._stored_split.graph.entities))

    @property
    def split(self) -> TaskSplit:
        """The tasks and the transformed background. It calls each ``transform`` only once."""
        if self.transform is None:
            return self._stored_split
        if self._transformed_split is None or self._transformed_split[0] is not self.transform:
            split = replace_background(self._stored_split, self[0])
            self._transformed_split = (self.transform, split)
        return self._transformed_split[1]

    def vectors(self, model: str = "TransE") -> Tensor:
        """``[entities, d]`` in the graph's order, from ``entity2vec.MODEL`` and ``ent2ids``."""
        rows, table = read_vectors(Path(self.root), model)
        if missing := [label for label in self.split.graph.entities if label not in rows]:
            raise InputError(f"{Path(self.root) / 'ent2ids'} lacks {shown(missing[0])}")
        return torch.from_numpy(table[[rows[label] for label in self.split.graph.entities]])


def read_split(folder: Path, candidates: Mapping[str, Sequence[str]] | None = None) -> TaskSplit:
    """The split in a folder of NELL-One's layout. Facts and pairs stay in the files' order, which
    decides the supports.
    """
    triples = read_background(folder)
    parts = [read_tasks(folder, part) for part in ("train", "dev", "test")]
    labels = {label for head, _, tail in triples for label in (head, tail)}
    for name, pairs in (task for part in parts for task in part.items()):
        if candidates is not None and name not in candidates:
            raise InputError(f"{folder / 'rel2candidates.json'} lacks {shown(name)}")
        labels.update(*pairs, candidates[name] if candidates else ())
    entities, relations = sorted(labels), sorted({relation for _, relation, _ in triples})
    entity = {label: i for i, label in enumerate(entities)}
    relation = {label: i for i, label in enumerate(relations)}
    facts = torch.tensor([(entity[h], relation[r], entity[t]) for h, r, t in triples])

    def indices(labels: Iterable[str]) -> Tensor:
        return torch.tensor([entity[label] for label in labels], dtype=torch.long)

    def task(name: str, pairs: list[tuple[str, str]]) -> Task:
        ends = indices(label for pair in pairs for label in pair).view(-1, 2)
        return Task(name, ends, indices(candidates[name]).unique() if candidates else None)

    train, dev, test = ([task(*item) for item in part.items()] for part in parts)
    return TaskSplit(KnowledgeGraph(entities, relations, facts), train, dev, test)
