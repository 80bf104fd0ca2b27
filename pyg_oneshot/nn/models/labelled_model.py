"""Tables of entity and relation vectors, which a checkpoint matches to a graph by label."""

from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import Embedding

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.adjacency import count_edge_types, edge_types_of
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.checkpoint import Checkpoint, reading
from pyg_oneshot.nn.models.data_input import check_entity_count


class LabelledModel(torch.nn.Module):
    """A model with a vector for each entity and edge type. It holds no graph.

    Args:
        num_entities: Rows of the entity table, or None for a model without one.
        num_relations: Relations; each has a vector for either direction.
        channels: Width of both tables.
        std: Deviation of the entity and of the relation vectors at the start.

    Attributes:
        card: How the weights came about. It is saved with them.
        arguments: What a checkpoint needs, beside a graph, to make the model again.
        known_relations: False for a relation that it was not trained with, and is not shown.
    """

    KIND: ClassVar[str]
    known_relations: Tensor

    def __init__(
        self, num_entities: int | None, num_relations: int, channels: int, std: tuple[float, float]
    ) -> None:
        super().__init__()
        self.channels = channels
        self.card: dict[str, Any] = {}
        self.arguments: dict[str, Any] = {}
        self.register_buffer("known_relations", torch.ones(num_relations, dtype=torch.bool), False)

        def table(rows: int, deviation: float, sparse: bool) -> Embedding:
            weight = torch.zeros(rows, channels)
            weight = weight.normal_(std=deviation) if deviation else weight
            return Embedding.from_pretrained(weight, freeze=False, sparse=sparse)

        self.relations = table(count_edge_types(num_relations), std[1], False)
        self.entities = None if num_entities is None else table(num_entities, std[0], True)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.known_relations.device

    def save(self, folder: str | Path, graph: KnowledgeGraph) -> None:
        """Write a checkpoint, with ``card`` and the labels of the graph that it was trained on."""
        self.checkpoint(graph).save(folder)

    def checkpoint(self, graph: KnowledgeGraph) -> Checkpoint:
        """What :meth:`save` writes."""
        if self.entities is not None:
            check_entity_count(len(graph.entities), row_count=self.entities.num_embeddings)
        known = np.flatnonzero((graph.relation_sizes() > 0) & self.known_relations.cpu())
        tensors = self.state_dict()
        tensors["relations.weight"] = tensors["relations.weight"][edge_types_of(known).ravel()]
        labels = {"relations": [graph.relations[r] for r in known]}
        if self.entities is not None:
            labels["entities"] = graph.entities
        return Checkpoint(self.KIND, self.arguments, tensors, labels, self.card)

    @classmethod
    def load(cls, folder: str | Path, graph: KnowledgeGraph) -> Self:
        """Read a checkpoint, with its vectors arranged by label for ``graph``.

        A new entity is known by its neighbours alone; a new relation's facts are not used.
        """
        with reading(folder):
            model = cls.from_checkpoint(Checkpoint.load(folder, cls.KIND), graph)
        if not model.known_relations.any():
            raise InputError(f"{folder} was trained on a graph that has no relation of this one")
        return model

    @classmethod
    def from_checkpoint(cls, saved: Checkpoint, graph: KnowledgeGraph) -> Self:
        """As :meth:`load`, of a checkpoint that has been read."""
        model = cls.from_arguments(len(graph.entities), len(graph.relations), **saved.settings)
        tensors, relations = dict(saved.tensors), _rows(saved.labels["relations"], graph.relations)
        model.card, model.known_relations = saved.card, torch.from_numpy(relations >= 0)
        rows = {"relations.weight": edge_types_of(relations).ravel()}
        if model.entities is not None:
            rows["entities.weight"] = _rows(saved.labels["entities"], graph.entities)
        for name, row in rows.items():
            padded = torch.cat([tensors[name], tensors[name].new_zeros(1, model.channels)])
            tensors[name] = padded[row.clip(min=-1)]
        model.load_state_dict(tensors)
        return model.eval()

    @classmethod
    def from_arguments(cls, *sizes: Any, **arguments: Any) -> Self:
        """An untrained model, from the numbers of entities and relations and its ``arguments``."""
        return cls(*sizes, **arguments)


def _rows(labels: list[str], wanted: list[str]) -> np.ndarray:
    row = {label: position for position, label in enumerate(labels)}
    return np.array([row.get(label, -1) for label in wanted])
