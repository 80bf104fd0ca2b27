"""Seeded neighbour sampling from compressed sparse rows."""

from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.data.adjacency import Adjacency, expand_ranges
from pyg_oneshot.data.hiding import EdgeMask, Relations


class Neighborhood(NamedTuple):
    """A bipartite subgraph, from sampled neighbours to the nodes that were asked for."""

    sources: Tensor  #: The entity behind each source node.
    edge_index: Tensor  #: ``[2, edges]``: position in ``sources``, and in the nodes, ascending.
    edge_type: Tensor  #: ``[edges]``, read from the node to its neighbour.
    size: tuple[int, int]  #: The numbers of sources and of nodes.
    degree: Tensor  #: Of each node, before sampling.


def sample_neighbors(
    adjacency: Adjacency,
    nodes: Tensor,
    limit: int = 50,
    seed: int = 0,
    hidden: Tensor | None = None,
    without: Relations = None,
) -> Neighborhood:
    """Up to ``limit`` edges of each node, every edge equally likely, none twice.

    A node's sample follows from the seed and its own edges, never from the other nodes asked
    for, and a hub costs no more than any other node. The result is on the device of ``nodes``.

    Args:
        adjacency: The graph.
        nodes: ``[n]`` entities, which may repeat.
        limit: The most edges of one node.
        seed: Decides the sample.
        hidden: ``[n, 3]``, a (head, relation, tail) fact for each node, or relation -1 for none.
            The node is sampled as if that fact and its inverse were not in the graph.
        without: Relations whose edges are dropped from the sample, which costs nothing on a
            large graph. The degree of a node with more than ``limit`` edges is then an estimate.
    """
    rows = nodes.cpu().numpy()
    start, degree = adjacency.rowptr[rows], adjacency.degree[rows]
    mask = EdgeMask(adjacency, None if hidden is None else hidden.cpu().long().numpy(), without)
    # A hidden edge is a gap in its row. A loop has two there, and they come in order.
    edges = () if mask.edges is None else mask.edges.T
    gaps = [np.where((start <= edge) & (edge < start + degree), edge, -1) for edge in edges]
    degree = degree - sum(gap >= 0 for gap in gaps)

    count = degree.clip(max=limit)
    node, slot = expand_ranges(np.zeros_like(count), count)
    slot[(degree > limit)[node]] = _draw(degree[degree > limit], limit, seed).ravel()
    edge = start[node] + slot
    for gap in gaps:
        edge += (gap[node] >= 0) & (edge >= gap[node])

    shown = mask.shown(node, edge)
    node, edge = node[shown], edge[shown]
    degree = degree * np.bincount(node, minlength=len(rows)) // count.clip(min=1)
    sources, source = np.unique(adjacency.target[edge], return_inverse=True)
    parts = (sources, np.stack([source, node]), adjacency.edge_type[edge], degree)
    entities, edge_index, edge_type, degrees = (torch.from_numpy(p).to(nodes.device) for p in parts)
    return Neighborhood(entities, edge_index, edge_type, (len(sources), len(rows)), degrees)


def _draw(lengths: ndarray, limit: int, seed: int) -> ndarray:
    """``[rows, limit]`` places: one in each of as many equal stretches, all turned at random."""
    sizes, row = np.unique(lengths, return_inverse=True)
    sizes, stretch = sizes[:, None], np.arange(limit)
    low, high = stretch * sizes // limit, (stretch + 1) * sizes // limit
    drawn = low + _hash(seed, sizes, stretch + 1) % (high - low)
    return ((drawn + _hash(seed, sizes, 0)) % sizes)[row]


def _hash(seed: int, *parts: ndarray | int) -> ndarray:
    """31 well-mixed bits. Saved models were chosen with these samples, so they must not change."""
    value = np.array(seed & 0x7FFFFFFF)
    for part in parts:
        value = value + part
        for _ in range(3):
            value = ((value ^ (value >> 15)) * 0x2C1B3C6D + 0x297A2D39) & 0x7FFFFFFF
    return value ^ (value >> 15)
