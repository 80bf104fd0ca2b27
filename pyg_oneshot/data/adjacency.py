"""The graph as compressed sparse rows, and the one place that numbers inverse edges.

Relation ``r`` has the edge type ``2r`` from head to tail, and ``2r + 1`` from tail to head.
"""

from functools import cached_property

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from torch import Tensor

_IN_CACHE = 1 << 19  # numbers that the processor's cache holds


def edge_types_of(relations: ndarray) -> ndarray:
    """``[..., 2]``: the forward and the backward edge type of each relation."""
    return 2 * relations[..., None] + np.arange(2)


def count_edge_types(num_relations: int) -> int:
    """How many edge types that many relations have."""
    return 2 * num_relations


def inverse[Numbers: (int, ndarray)](edge_type: Numbers) -> Numbers:
    """The type of the edge that leads back."""
    return edge_type ^ 1


def relation_of[Numbers: (int, ndarray)](edge_type: Numbers) -> Numbers:
    """The relation that an edge follows, in either direction."""
    return edge_type // 2


def is_backward[Numbers: (int, ndarray)](edge_type: Numbers) -> Numbers:
    """1 if an edge leads from its fact's tail to the head, and 0 if not."""
    return edge_type % 2


class Adjacency:
    """Every fact as two directed edges, numbered by source, then target, then type.

    Two entities are *linked* if at least one edge joins them.

    Args:
        facts: ``[n, 3]`` indices of head, relation and tail.
        num_entities: Rows of the matrix; entities without facts count.
        num_relations: Relations, without their inverses.

    Attributes:
        rowptr: The first edge of each entity, and one past the last edge.
        target: Where each edge leads.
        edge_type: The type of each edge.
        degree: The number of edges that leave each entity.
        links: ``[entities, entities]``, the number of edges between every two.
    """

    def __init__(self, facts: Tensor, num_entities: int, num_relations: int) -> None:
        self.num_entities = num_entities
        self.num_edge_types = count_edge_types(max(num_relations, 1))
        keys = np.sort(self._keys_of(facts.cpu().long().numpy()), axis=None)
        self._keys = keys[np.diff(keys, prepend=-1) > 0]
        link, self.edge_type = np.divmod(self._keys, self.num_edge_types)
        source, self.target = np.divmod(link, max(num_entities, 1))
        self.degree = np.bincount(source, minlength=num_entities)
        self.rowptr = np.r_[0, self.degree.cumsum()]

        first = np.flatnonzero(np.diff(link, prepend=-1))
        self._links, self._first_edge = link[first], np.append(first, len(link)).astype(np.int32)
        linked = np.bincount(source[first], minlength=num_entities)
        indices = (self.target[first], np.r_[0, linked.cumsum()])
        self.links = csr_array(
            (np.diff(self._first_edge).astype(np.float32), *(i.astype(np.int32) for i in indices)),
            shape=(num_entities, num_entities),
        )

    @property
    def source(self) -> ndarray:
        """Where each edge starts."""
        return np.arange(self.num_entities).repeat(self.degree)

    @cached_property
    def shared_links(self) -> csr_array:
        """``[edge types, edge types]``: how many pairs of entities have an edge of both types."""
        entries = (np.ones(len(self._keys), np.int32), self.edge_type, self._first_edge)
        types = csr_array(entries, shape=(len(self._links), self.num_edge_types))
        return (types.T @ types).tocsr()

    def edges_from(self, entities: ndarray) -> tuple[ndarray, ndarray]:
        """All edges that leave ``entities``, as (position in ``entities``, edge)."""
        return expand_ranges(self.rowptr[entities], self.degree[entities])

    def edges_between(self, source: ndarray, target: ndarray) -> tuple[ndarray, ndarray]:
        """All edges from ``source[i]`` to ``target[i]``, as (``i``, edge)."""
        link = find_sorted(self._links, source.astype(np.int64) * self.num_entities + target)
        start = self._first_edge[link]
        return expand_ranges(start, (self._first_edge[link + 1] - start) * (link >= 0))

    def edges_of(self, facts: ndarray) -> ndarray:
        """``[..., 2]``: the forward and the backward edge of each (head, relation, tail).

        Both are -1 for a fact that the graph lacks, as it lacks any of a negative relation.
        """
        relation = facts[..., 1:2]
        # The key of a relation that is out of range would be that of another edge.
        is_in_range = (relation >= 0) & (relation < relation_of(self.num_edge_types))
        return np.where(is_in_range, find_sorted(self._keys, self._keys_of(facts)), -1)

    def _keys_of(self, facts: ndarray) -> ndarray:
        link = facts[..., ::2] * self.num_entities + facts[..., ::-2]
        return link * self.num_edge_types + edge_types_of(facts[..., 1])


def expand_ranges(start: ndarray, count: ndarray) -> tuple[ndarray, ndarray]:
    """Concatenate ``range(start[i], start[i] + count[i])``, as (``i``, value)."""
    owner = np.arange(len(count)).repeat(count)
    return owner, np.arange(len(owner)) + (start + count - count.cumsum())[owner]


def runs(rows: ndarray, entries: ndarray, size: int) -> list[ndarray]:
    """``rows`` in runs that have about ``size`` of the ``entries`` each."""
    ends = np.flatnonzero(np.diff(entries[rows].cumsum() // size)) + 1
    return np.split(rows, ends) if len(rows) else []


def find_sorted(values: ndarray, wanted: ndarray) -> ndarray:
    """The position of each ``wanted`` number among ascending ``values``, or -1."""
    if not len(values):
        return np.full(wanted.shape, -1)
    if min(len(values), wanted.size) > _IN_CACHE:
        # In order, each search goes where the last one went.
        order, found = wanted.argsort(axis=None), np.empty(wanted.shape, np.int64)
        np.put(found, order, values.searchsorted(wanted.take(order)))
    else:
        found = values.searchsorted(wanted)
    return np.where(values.take(found, mode="clip") == wanted, found, -1)
