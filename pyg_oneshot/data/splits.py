"""A graph's relations, split into a background and tasks to train, choose and test on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from pyg_oneshot.data.graph import KnowledgeGraph
from pyg_oneshot.data.hiding import (
    MIN_PAIRS,
    TooFewRelations,
    Twins,
    hide,
    hideable_relations,
    without_relations,
)
from pyg_oneshot.data.tasks import Task
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.splits import read_split, write_split

if TYPE_CHECKING:
    from torch_geometric.data import Data

PARTS = ("train", "dev", "test")


@dataclass(frozen=True, eq=False)
class TaskSplit:
    """A background graph, and three sets of relations that it does not contain.

    ``kinds``, if given, numbers each entity's kind, with -1 for none. A relation that lists no
    candidates then has all entities of its tails' kinds. No model reads them.
    """

    graph: KnowledgeGraph
    train: Sequence[Task]
    dev: Sequence[Task]
    test: Sequence[Task]
    kinds: Tensor | None = None

    @classmethod
    def of(cls, graph: KnowledgeGraph | Data, seed: int = 0) -> TaskSplit:
        """Take a fifth of a graph's usable relations, at most 10, out for dev; as many for test.

        Their twins go with them. The others stay in the background, and serve as the training
        tasks from there.
        """
        relations = hideable_relations(graph := KnowledgeGraph.of(graph), seed)
        count = min(max(len(relations) // 5, 1), 10)
        rest = hide(graph, relations[: 2 * count])
        tasks = [Task.of(graph, relation, rest) for relation in relations[: 2 * count]]
        test = [task for task in tasks[:count] if len(task.pairs) > 1]
        dev = [task for task in tasks[count:] if len(task.pairs) > 1]
        if len(relations) < 4 or not test or not dev:
            raise TooFewRelations(
                f"training needs 4 relations that each have {MIN_PAIRS} facts between entities "
                "which the others mention too"
            )
        return cls(rest, [], dev, test)

    @classmethod
    def of_rare(
        cls,
        graph: KnowledgeGraph,
        train: int,
        dev: int,
        test: int,
        between: tuple[int, int] = (50, 500),
    ) -> TaskSplit:
        """Take tasks out of a graph as the benchmarks do: among its rare relations.

        Those whose number of facts is strictly ``between`` the bounds are taken in the order of
        their labels' sha256. Their twins stay in the background. A task keeps
        the pairs whose entities are both still there. A relation that would be left with fewer
        than two stays in the background, and the next one takes its place.
        """
        sizes = graph.relation_sizes().tolist()
        rare = [relation for relation, size in enumerate(sizes) if between[0] < size < between[1]]
        rare.sort(key=lambda relation: hashlib.sha256(graph.relations[relation].encode()).digest())
        count = train + dev + test
        while min(train, dev, test) >= 0 and 0 < count <= len(rare):
            rest = without_relations(graph, rare[:count])
            tasks = [Task.of(graph, relation, rest) for relation in rare[:count]]
            unusable = [place for place, task in enumerate(tasks) if len(task.pairs) < 2]
            if not unusable:
                return cls(rest, tasks[:train], tasks[train : train + dev], tasks[train + dev :])
            del rare[unusable[-1]]
        raise TooFewRelations(
            f"{train}, {dev} and {test} tasks are asked for, and {len(rare)} relations have more "
            f"than {between[0]} and fewer than {between[1]} facts between entities that others have"
        )

    @classmethod
    def of_relations(
        cls,
        graph: KnowledgeGraph | Data,
        train: Sequence[str],
        dev: Sequence[str],
        test: Sequence[str],
    ) -> TaskSplit:
        """Take the named relations out of a graph as tasks, and their twins out of the background.

        A task keeps the pairs whose entities are both still there, and needs two.
        """
        graph = KnowledgeGraph.of(graph)
        named = ([names] if isinstance(names, str) else names for names in (train, dev, test))
        parts = [list(dict.fromkeys(map(graph.relation_index, names))) for names in named]
        twins, owner = Twins(graph), dict[int, tuple[str, str]]()
        for part, relations in zip(PARTS, parts, strict=True):
            for relation in relations:
                name = shown(graph.relations[relation])
                other, other_part = owner.get(relation, (name, part))
                if other_part != part:
                    raise InputError(
                        f"{name} is in {part} and {other} in {other_part}, but they join nearly "
                        "the same pairs: keep them in one part"
                    )
                owner |= dict.fromkeys(twins.of([relation]), (name, part))
        rest = without_relations(graph, list(owner))
        tasks = [[Task.of(graph, relation, rest) for relation in part] for part in parts]
        for task in (task for part in tasks for task in part if len(task.pairs) < 2):
            raise TooFewRelations(
                f"{shown(task.name)} needs two facts between entities that the background has"
            )
        return cls(rest, tasks[0], tasks[1], tasks[2])

    def save(self, path: str | Path) -> None:
        """Write JSON with every task's pairs and candidates, by label. The graph is not in it."""

        def labels(entities: Tensor) -> list[str]:
            return [self.graph.entities[entity] for entity in entities.tolist()]

        def stored(task: Task) -> dict[str, list[str]]:
            ends = {"heads": labels(task.pairs[:, 0]), "tails": labels(task.pairs[:, 1])}
            return (
                ends if task.candidates is None else ends | {"candidates": labels(task.candidates)}
            )

        parts = {part: {task.name: stored(task) for task in getattr(self, part)} for part in PARTS}
        if self.kinds is not None:
            parts["kinds"] = dict(zip(self.graph.entities, self.kinds.tolist(), strict=True))
        write_split(path, {"background": [task.name for task in self.background()], **parts})

    @classmethod
    def load(cls, path: str | Path, graph: KnowledgeGraph | Data) -> TaskSplit:
        """A saved split, on the graph that it was made of. Only its background relations stay."""
        whole, content = KnowledgeGraph.of(graph), read_split(path)

        def indices(labels: list[str]) -> Tensor:
            return torch.tensor(list(map(whole.entity_index, labels)), dtype=torch.long)

        def task(name: str, stored: dict[str, list[str]]) -> Task:
            pairs = torch.stack([indices(stored["heads"]), indices(stored["tails"])], dim=1)
            return Task(
                name, pairs, indices(stored["candidates"]) if "candidates" in stored else None
            )

        try:
            kept = set(map(whole.relation_index, content["background"]))
            train, dev, test = ([task(*item) for item in content[part].items()] for part in PARTS)
            kinds = content.get("kinds")
            kinds = kinds and torch.tensor([kinds.get(label, -1) for label in whole.entities])
        except (InputError, AttributeError, KeyError, RuntimeError, TypeError) as error:
            raise InputError(f"{path} is not a split of this graph: {error}") from error
        rest = without_relations(whole, [r for r in range(len(whole.relations)) if r not in kept])
        return cls(rest, train, dev, test, kinds)

    def candidates_of(self, task: Task) -> Tensor | None:
        """The entities that could be taken for the task's tails, or None for all."""
        if task.candidates is not None or self.kinds is None:
            return task.candidates
        kinds = self.kinds[task.pairs[:, 1]].unique()
        return torch.isin(self.kinds, kinds[kinds >= 0]).nonzero().flatten()

    def for_training(self) -> TaskSplit:
        """The split without its test relations. Whatever trains or chooses weights takes this."""
        return replace(self, test=[])

    def absorbed(self) -> TaskSplit:
        """The split with its training tasks as relations of the background."""
        return replace(self, graph=self.joined(self.train)[0], train=[])

    def joined(self, tasks: Sequence[Task]) -> tuple[KnowledgeGraph, list[int]]:
        """The background with ``tasks`` as further relations, and those relations' indices."""
        graph = self.graph
        relations = list(dict.fromkeys([*graph.relations, *(task.name for task in tasks)]))
        indices = [relations.index(task.name) for task in tasks]
        facts = [
            torch.stack([head, torch.full_like(head, relation), tail], dim=1)
            for task, relation in zip(tasks, indices, strict=True)
            for head, tail in [task.pairs.unbind(1)]
        ]
        return graph.with_facts(torch.cat([graph.facts, *facts]), relations=relations), indices

    def background(self) -> list[Task]:
        """The graph's own relations as tasks."""
        graph = self.graph
        tasks = (Task(name, graph.pairs(r), relation=r) for r, name in enumerate(graph.relations))
        return [task for task in tasks if len(task.pairs)]

    def learned(self) -> list[str]:
        """The relations that a model has seen, if it was trained and chosen on this split."""
        return sorted(task.name for task in (*self.background(), *self.train, *self.dev))

    def digest(self) -> str:
        """A hash of the graph and of the train and dev pairs."""
        digest = hashlib.sha256(self.graph.facts.contiguous().numpy().data)
        for task in (*self.train, *self.dev):
            digest.update(task.name.encode() + task.pairs.numpy().tobytes())
        return digest.hexdigest()
