"""Application of PyG transforms to the background graph of a ``TaskSplit``."""

from copy import copy
from dataclasses import replace

import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch_geometric.data import Data

from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.errors import InputError


def number_added_nodes(data: Data, *, entity_count: int) -> Data:
    """Give each node that a transform appended an ``n_id`` of its own.

    ``VirtualNode`` pads ``n_id`` with 0, and other transforms do not extend it.
    """
    n_id = data.get("n_id")
    if n_id is None or data.num_nodes <= entity_count:
        return data
    added_ids = torch.arange(entity_count, data.num_nodes).to(n_id)
    return copy(data).update({"n_id": torch.cat([n_id[:entity_count], added_ids])})


def replace_background(split: TaskSplit, data: object) -> TaskSplit:
    """Return ``split`` with the edges and the ``x`` of a transform's output as its background.

    Every entity keeps its index, so the tasks stay valid. A node that was removed has no facts,
    and zeros in ``x``. Added nodes and edge types are labelled ``node 7`` and ``edge type 7``.
    """
    if not isinstance(data, Data):
        raise InputError(
            f"'split' needs a transform that returns a Data (got {type(data).__name__})"
        )
    graph = split.graph
    n_id = _get_entity_indices(data, entity_count=len(graph.entities))
    try:
        transformed = KnowledgeGraph.from_data(data)
    except InputError as error:
        raise InputError(f"'split' cannot use the output of the transform: {error}") from error

    # `from_data` sorts the facts, but their order in the files decides the support sets.
    head, tail = n_id[data.edge_index.cpu()]
    rows = torch.stack([head, data.edge_type.cpu().long(), tail], dim=1)
    facts = torch.tensor(pd.DataFrame(rows.numpy()).drop_duplicates().to_numpy()).contiguous()

    entities = _extend_labels(graph.entities, "node", count=int(n_id.max()) + 1)
    relations = _extend_labels(graph.relations, "edge type", count=len(transformed.relations))
    background = graph.with_facts(facts, entities, relations)
    background.x = None
    if (x := transformed.x) is not None:
        background.x = x.new_zeros(len(entities), x.size(1)).index_copy(0, n_id.to(x.device), x)
    kinds = split.kinds
    if kinds is not None:
        kinds = pad(kinds, (0, len(entities) - len(kinds)), value=-1)
    return replace(split, graph=background, kinds=kinds)


def _get_entity_indices(data: Data, *, entity_count: int) -> Tensor:
    """Return the index of each node of ``data`` among the entities."""
    node_count = data.num_nodes or 0
    n_id = data.get("n_id")
    if n_id is None and node_count >= entity_count:
        return torch.arange(node_count)
    if n_id is None or n_id.shape != (node_count,):
        raise InputError(
            f"the transform left {node_count} of {entity_count} nodes: it must keep 'n_id', with "
            "one entry for each node, as Data.subgraph does"
        )
    return n_id.cpu().long()


def _extend_labels(labels: list[str], prefix: str, *, count: int) -> list[str]:
    return [*labels, *(f"{prefix} {index}" for index in range(len(labels), count))]
