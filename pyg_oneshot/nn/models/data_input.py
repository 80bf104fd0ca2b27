"""Mapping of a ``Data``, which may be a sampled batch, to a model's entities and relations."""

import warnings

import torch
from torch import Tensor
from torch_geometric.data import Data

from pyg_oneshot.data import Adjacency, KnowledgeGraph
from pyg_oneshot.data.convert import check_edge_attributes
from pyg_oneshot.errors import InputError


def build_adjacency(data: Data, *, relation_count: int) -> Adjacency:
    """Index the edges of ``data`` for a model with ``relation_count`` relations.

    A batch may lack some relations or all edges. Its labels are ignored, because a disjoint
    batch repeats entities, and PyG slices any list that is as long as the nodes or the edges.
    """
    check_edge_attributes(data)
    node_count = _get_declared_node_count(data)
    if node_count is None:
        with warnings.catch_warnings(action="ignore"):  # PyG warns when it infers the count.
            node_count = data.num_nodes
    if node_count and data.num_edges == 0:
        return Adjacency(torch.empty(0, 3, dtype=torch.long), node_count, relation_count)
    edges = Data(edge_index=data.edge_index, edge_type=data.edge_type, num_nodes=node_count)
    graph = KnowledgeGraph.from_data(edges)
    if len(graph.relations) > relation_count:
        raise InputError(f"the model has only {relation_count} relations")
    return Adjacency(graph.facts, len(graph.entities), relation_count)


def get_node_ids(graph: Data | KnowledgeGraph) -> Tensor | None:
    """Return a batch's ``n_id``: each node's index in the graph that it was sampled from."""
    n_id = getattr(graph, "n_id", None)
    if n_id is None:
        return None
    node_count = _get_declared_node_count(graph)
    if not isinstance(n_id, Tensor) or n_id.is_floating_point() or n_id.shape != (node_count,):
        raise InputError(f"'n_id' must be a tensor of {node_count} integers, one for each node")
    return n_id


def get_entity_rows(graph: Data | KnowledgeGraph, nodes: Tensor, *, row_count: int) -> Tensor:
    """Return the row of each of ``nodes`` in an entity table with ``row_count`` rows."""
    n_id = get_node_ids(graph)
    if n_id is None:
        node_count = _get_declared_node_count(graph)
        if node_count is not None:
            check_entity_count(node_count, row_count=row_count)
        return nodes
    rows = n_id[nodes.to(n_id.device)].long()
    out_of_range = rows[(rows < 0) | (rows >= row_count)]
    if len(out_of_range):
        raise InputError(
            f"'n_id' contains {int(out_of_range[0])}, but the model has {row_count} entities: "
            "construct the model from the whole graph"
        )
    return rows


def check_entity_count(entity_count: int, *, row_count: int) -> None:
    """Reject a renumbered subgraph, whose nodes would read the rows of other entities."""
    if entity_count < row_count:
        raise InputError(
            f"the graph has {entity_count} entities and the model has {row_count}: pass the whole "
            "graph, or a Data with 'n_id' (set data.n_id = torch.arange(data.num_nodes) before "
            "taking a subgraph)"
        )


def _get_declared_node_count(graph: Data | KnowledgeGraph) -> int | None:
    """Return the node count, or None for a ``Data`` that has nothing but edges to infer it from."""
    if isinstance(graph, KnowledgeGraph):
        return len(graph.entities)
    if any(key in graph for key in ("num_nodes", "x", "pos", "batch", "n_id")):
        return graph.num_nodes
    return len(graph.entities) if "entities" in graph else None
