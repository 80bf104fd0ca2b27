"""A part of a large graph that is enough to learn from."""

import numpy as np
import torch
from numpy import ndarray

from pyg_oneshot.data.graph import KnowledgeGraph
from pyg_oneshot.data.splits import TaskSplit
from pyg_oneshot.data.tasks import Task

# Neighbours that are drawn for each end of a fact that is.
_NEIGHBORS = 4


def sampled(split: TaskSplit, entities: int, facts: int, seed: int = 0) -> TaskSplit:
    """The background and the dev tasks among about so many entities, with at most so many facts.

    Facts drawn at random would hardly ever meet. So some are drawn of every relation, with a few
    neighbours of their ends, and the sample has all the facts among those entities.
    """
    graph, rng, adjacency = split.graph, np.random.default_rng(seed), split.graph.adjacency
    tasks = [*split.background(), *split.dev]
    drawn = [rng.permutation(task.pairs.numpy())[: entities // 100] for task in tasks]
    turn = np.concatenate([np.arange(len(pairs)) for pairs in drawn])
    ends = np.concatenate(drawn)[turn.argsort(kind="stable")[:entities]].ravel()
    offsets = rng.random((len(ends), _NEIGHBORS)) * adjacency.degree[ends, None]
    edges = adjacency.rowptr[ends, None] + offsets.astype(np.int64)
    met = np.column_stack([ends, adjacency.target.take(edges, mode="clip")]).ravel()
    kept = np.sort(met[np.sort(np.unique(met, return_index=True)[1])[:entities]])
    number = np.full(len(graph.entities), -1)
    number[kept] = np.arange(len(kept))

    def inside(pairs: ndarray) -> ndarray:
        return np.flatnonzero((number[pairs] >= 0).all(axis=1))

    rows = graph.facts.numpy()[
        np.sort(rng.permutation(inside(graph.facts.numpy()[:, ::2]))[:facts])
    ]
    rows[:, ::2] = number[rows[:, ::2]]
    labels = [graph.entities[entity] for entity in kept.tolist()]
    part = KnowledgeGraph(
        labels, graph.relations, torch.from_numpy(rows), graph.names, graph.types, files=graph.files
    )
    dev = [(task.name, task.pairs.numpy()[inside(task.pairs.numpy())]) for task in split.dev]
    return TaskSplit(part, [], [Task(name, torch.from_numpy(number[own])) for name, own in dev], [])
