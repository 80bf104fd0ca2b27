"""Simple paths between given pairs, by sparse products of their rows of the adjacency matrix A.

Entry (h, t) of A x A is the sum of the elementwise product of rows h and t, and the entries of
that product are the entities between the two. Only the rows asked for are multiplied, so A x A is
never formed. A path of three edges is a step from one end, and then such a product.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.data.adjacency import Adjacency, runs
from pyg_oneshot.data.hiding import EdgeMask, Relations

MAX_LENGTH = 3
# Row entries that are read at once, which bounds the working memory.
_CHUNK = 1 << 22
# A row that would be copied to more entries than this is a hub's, and gets a product of its own.
_HUB = 1 << 16


class Paths(NamedTuple):
    """One row for each path, read from head to tail and padded with -1."""

    pair: Tensor  #: ``[paths]``, the position among the pairs asked for.
    edge_types: Tensor  #: ``[paths, length]``.
    middles: Tensor  #: ``[paths, length - 1]``, the entities passed through.


def find_paths(
    adjacency: Adjacency,
    pairs: Tensor,
    length: int = 2,
    hidden: Tensor | None = None,
    without: Relations = None,
) -> Paths:
    """Every path of 1 to ``length`` edges that joins a pair and passes no entity twice.

    Args:
        adjacency: The graph.
        pairs: ``[n, 2]`` heads and tails. The result is on their device.
        length: The longest path, at most 3.
        hidden: ``[n]``, the relation of a fact from head to tail to leave out, or -1 for none.
        without: Relations that no path may follow.
    """
    if not 1 <= length <= MAX_LENGTH:
        raise ValueError(f"length must be from 1 to {MAX_LENGTH}, not {length}")
    head, tail = pairs.cpu().long().numpy().T
    facts = None if hidden is None else np.column_stack([head, hidden.cpu().numpy(), tail])
    mask, apart, found = EdgeMask(adjacency, facts, without), np.flatnonzero(head != tail), []
    for steps, search in enumerate((_no_middle, _one_middle, find_two_middles)[:length], start=1):
        pair, *middles = search(adjacency, head[apart], tail[apart])
        paths = np.full((len(pair), 2 * length), -1)
        paths[:, 0] = apart[pair]
        for place, middle in enumerate(middles):
            paths[:, length + 1 + place] = middle
        stops = np.column_stack([head[paths[:, 0]], *middles, tail[paths[:, 0]]])
        # Several edges may join two entities, and each makes a path of its own.
        for step in range(steps):
            row, edge = adjacency.edges_between(stops[:, step], stops[:, step + 1])
            shown = mask.shown(paths[row, 0], edge)
            paths, stops = paths.take(row[shown], axis=0), stops.take(row[shown], axis=0)
            paths[:, 1 + step] = adjacency.edge_type[edge[shown]]
        found.append(paths)
    table = torch.from_numpy(np.concatenate(found)).to(pairs.device)
    return Paths(table[:, 0], table[:, 1 : length + 1], table[:, length + 1 :])


def relation_sequences(
    adjacency: Adjacency,
    pairs: Tensor,
    length: int = 2,
    count: int = 4,
    hidden: Tensor | None = None,
    without: Relations = None,
) -> Tensor:
    """``[n, count, length]``: each pair's distinct sequences of edge types, padded with -1.

    The shortest come first, then those of lower edge types. The other arguments are as in
    :func:`find_paths`.
    """
    pair, edge_types, _ = (
        part.numpy() for part in find_paths(adjacency, pairs.cpu(), length, hidden, without)
    )
    code = np.zeros_like(pair)
    for step in edge_types.T:
        code = np.where(step >= 0, code * (adjacency.num_edge_types + 1) + step + 1, code)
    codes, rank = np.unique(code, return_inverse=True)
    _, first = np.unique(pair * len(codes) + rank, return_index=True)
    slot = np.arange(len(first)) - pair[first].searchsorted(pair[first])
    kept = first[slot < count]
    out = np.full((len(pairs), count, length), -1)
    out[pair[kept], slot[slot < count]] = edge_types[kept]
    return torch.from_numpy(out).to(pairs.device)


def edge_type_vectors(
    adjacency: Adjacency, pairs: Tensor, hidden: Tensor | None = None, without: Relations = None
) -> Tensor:
    """``[n, edge types]``: a unit vector over the types of the edges that join each pair, or zeros.

    The arguments are as in :func:`find_paths`.
    """
    pair, edge_types, _ = find_paths(adjacency, pairs, 1, hidden, without)
    out = torch.zeros(len(pairs), adjacency.num_edge_types, device=pairs.device)
    out[pair, edge_types[:, 0]] = pair.bincount()[pair].rsqrt()
    return out


def _no_middle(adjacency: Adjacency, head: ndarray, tail: ndarray) -> ndarray:
    return np.arange(len(head))[None]


def _one_middle(adjacency: Adjacency, head: ndarray, tail: ndarray) -> ndarray:
    """``[2, n]``: a pair's position, and a third entity that is linked to both its ends."""
    links, degree = adjacency.links, adjacency.degree
    near, far = np.where(degree[head] <= degree[tail], (head, tail), (tail, head))
    ends, end, copies = np.unique(far, return_inverse=True, return_counts=True)
    is_hub = copies * degree[ends] > _HUB
    found = [np.empty((2, 0), np.int64)]
    for rows in runs(np.flatnonzero(~is_hub[end]), degree[far], _CHUNK):
        row, middle = links[near[rows]].multiply(links[far[rows]]).nonzero()
        found.append(np.stack([rows[row], middle]))
    for hub in ends[is_hub]:
        # Its one row is broadcast, so each pair costs only the entries of its other end.
        shared = links[[hub]].toarray()
        for rows in runs(np.flatnonzero(far == hub), degree[near], _CHUNK):
            row, middle = links[near[rows]].multiply(shared).nonzero()
            found.append(np.stack([rows[row], middle]))
    pair, middle = both = np.hstack(found)
    return both[:, (middle != head[pair]) & (middle != tail[pair])]


def find_two_middles(adjacency: Adjacency, head: ndarray, tail: ndarray) -> ndarray:
    """Return ``[3, n]``: a pair index, and two entities that lead from its head to its tail."""
    degree, found = adjacency.degree, [np.empty((3, 0), np.int64)]
    turned = degree[head] > degree[tail]
    near, far = np.where(turned, (tail, head), (head, tail))
    for rows in runs(np.arange(len(head)), degree[near], _CHUNK):
        row, first = adjacency.links[near[rows]].nonzero()
        pair = rows[row]
        simple = (first != near[pair]) & (first != far[pair])
        row, second = _one_middle(adjacency, first[simple], far[pair[simple]])
        pair, first = pair[simple][row], first[simple][row]
        paths = np.where(turned[pair], (pair, second, first), (pair, first, second))
        found.append(paths[:, second != near[pair]])
    return np.hstack(found)
