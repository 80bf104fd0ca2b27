"""What the evidence ranker computes once for a graph. Nothing here is learned."""

from functools import cached_property, partial

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array, diags_array

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.adjacency import expand_ranges, find_sorted, inverse, runs
from pyg_oneshot.evidence.descriptions import Descriptions
from pyg_oneshot.evidence.matrices import (
    reciprocal,
    scale_columns,
    scale_rows,
    sparse,
    unit_rows,
    with_data,
    with_ones,
)
from pyg_oneshot.evidence.roles import Table, cooccurrence, cosines_of, root
from pyg_oneshot.evidence.view import View
from pyg_oneshot.io import cache
from pyg_oneshot.parallel import together

# A smaller graph is indexed about as fast as its index is read.
_FEWEST_CACHED_FACTS = 100_000
_FEWEST_MEMBERS = 8
PATHS_PER_BATCH = 1 << 22


class Index:
    """Sparse matrices over the graph, in which every fact is an edge each way.

    An entity's *roles* are the types of its edges. An *edge group* is all the edges of one type
    that leave one entity; the entities that it leads to share a fact, such as "born in Rome".
    ``views`` has five unit vectors for each entity, whose cosines say how alike two are:

    - ``roles``: its roles, weighted by tf-idf
    - ``cooccurring_roles``: the same, spread to roles that tend to occur with them
    - ``neighbor_roles``: the roles of its neighbours
    - ``facts``: its (edge type, neighbour) pairs
    - ``neighbors``: its neighbours

    Args:
        graph: The facts.
        descriptions: The entities' types and names; by default none.
        arrays: The ``arrays`` of an earlier index of the same facts: those worth caching.
    """

    def __init__(
        self,
        graph: KnowledgeGraph,
        descriptions: Descriptions | None = None,
        arrays: dict[str, ndarray] | None = None,
    ) -> None:
        self.arrays = dict(arrays or {})
        self.descriptions = descriptions or Descriptions(graph, "none")
        self.adjacency = adjacency = graph.adjacency
        self.size, self.types = size, types = adjacency.num_entities, adjacency.num_edge_types
        self.target, self.edge_type = adjacency.target, adjacency.edge_type
        self.links, self.degree = adjacency.links, adjacency.degree.astype(np.float32)
        self.per_degree = reciprocal(self.degree)

        counts = sparse(adjacency.source, self.edge_type, (size, types))
        owners = np.arange(size).repeat(np.diff(counts.indptr))
        self.group_keys = owners * types + counts.indices
        self.group_size = counts.data.astype(np.int32)
        self.role_counts = with_data(counts, np.log1p(counts.data))
        self.has_role = with_ones(counts)
        self.role_holders = self.has_role.sum(axis=0)
        self.role_rarity = self._rarity(self.role_holders)
        self.fact_rarity = self._rarity(self.group_size)
        self.neighbor_rarity = self._rarity(np.diff(self.links.indptr))
        roles, neighbors = scale_columns(self.role_counts, self.role_rarity), with_ones(self.links)

        facts, self.cooccurrence, self.roles, linked = together(
            self._facts,
            partial(cooccurrence, self.has_role),
            partial(View, roles),
            lambda: View(scale_columns(neighbors, self.neighbor_rarity)),
        )
        cooccurring, around = together(
            partial(View, roles, self.cooccurrence, self.arrays.get("cooccurring_roles")),
            partial(View, neighbors, self.roles.rows, self.arrays.get("neighbor_roles")),
        )
        self.views = {
            "roles": self.roles,
            "cooccurring_roles": cooccurring,
            "neighbor_roles": around,
            "facts": facts,
            "neighbors": linked,
        }
        self.arrays |= {
            name: self.views[name].scale for name in ("cooccurring_roles", "neighbor_roles")
        }

    @classmethod
    def cached(cls, graph: KnowledgeGraph, descriptions: Descriptions | None = None) -> Index:
        """The index, from the cache folder if a large graph with these very facts left it there."""
        if len(graph.facts) < _FEWEST_CACHED_FACTS:
            return cls(graph, descriptions)
        sizes = f"{len(graph.entities)} {len(graph.relations)}".encode()
        entry = cache.Entry(
            "index", sizes, graph.facts.contiguous().numpy().data, piped=graph.piped
        )
        index = cls(graph, descriptions, arrays := entry.read())
        if arrays is None:
            entry.write(index.arrays)
        return index

    @classmethod
    def specimen(cls) -> Index:
        """The index of one fact, whose entities have every kind of description."""
        graph = KnowledgeGraph.from_triples([("is:this", "or", "is:that")])
        graph.types = {"is:this": ["thing"]}
        return cls(graph, Descriptions(graph, embed=lambda _: np.eye(2, dtype=np.float32)))

    @property
    def group_back(self) -> ndarray:
        """For each edge, the group that its inverse is in. That names a fact of its source."""
        return self.arrays["group_back"]

    def group(self, entities: ndarray, edge_types: ndarray) -> ndarray:
        """The number of each entity's edge group of the given type, or -1 where it has none."""
        return find_sorted(self.group_keys, entities.astype(np.int64) * self.types + edge_types)

    def step(self, chances: ndarray) -> ndarray:
        """Where random walks, ``[entities]`` or ``[entities, walks]``, are after one more step."""
        at = np.flatnonzero(chances.reshape(self.size, -1).any(axis=1))
        return self.links[at].T @ (chances[at].T * self.per_degree[at]).T

    def turns(self, groups: ndarray) -> tuple[ndarray, ndarray]:
        """Every edge of ``groups``, as (position in ``groups``, the group that leads back)."""
        position, entry = expand_ranges(self._turns.indptr[groups], self.group_size[groups])
        return position, self._turns.indices[entry]

    def neighbors(self, entities: ndarray, edge_type: int) -> tuple[ndarray, ndarray]:
        """Where edges of one type lead, as (position in ``entities``, entity), in that order."""
        groups = self.group(entities, np.array(edge_type))
        having = np.flatnonzero(groups >= 0)
        position, turn = self.turns(groups[having])
        return having[position], self.group_keys[turn] // self.types

    def first(self, entity: int, edge_types: ndarray) -> ndarray:
        """An entity's first neighbour by each of some types that it has."""
        groups = self.group_keys.searchsorted(entity * self.types + edge_types.astype(np.int64))
        return self.group_keys[self._turns.indices[self._turns.indptr[groups]]] // self.types

    def fact_weights(self, facts: ndarray, entities: ndarray) -> ndarray:
        """The entries of the ``facts`` view for entities that have those facts."""
        return self.fact_rarity[facts] * self.views["facts"].scale[entities]

    def batch_pairs(self, pairs: ndarray) -> list[ndarray]:
        """Split the rows of ``[n, 2]`` pairs so that a batch's two-edge paths fit in memory."""
        return runs(np.arange(len(pairs)), self.bound_path_counts(pairs), PATHS_PER_BATCH)

    def bound_path_counts(self, pairs: ndarray) -> ndarray:
        """Return an upper bound on the number of two-edge paths that join each pair."""
        return self.adjacency.degree[pairs].min(axis=1) * self._max_parallel_edges

    @cached_property
    def _max_parallel_edges(self) -> int:
        return int(self.links.data.max(initial=0))

    def weighted_links(self, by_type: ndarray) -> csr_array:
        """``links`` with each edge weighted by its type."""
        return with_data(self._edges, by_type[self.edge_type])

    @cached_property
    def same_pairs(self) -> csr_array:
        """``[types, types]``: how far two edge types join the same pairs."""
        return cosines_of(self.adjacency.shared_links)

    @cached_property
    def same_ends(self) -> Table:
        """``[types, types]``: how far two edge types have the same heads and the same tails."""
        back = inverse(np.arange(self.types))
        return root(self.cooccurrence * self.cooccurrence[back][:, back])

    @cached_property
    def company(self) -> Table:
        """Unit vectors whose cosines say how far two roles occur with the same other roles."""
        company = root(self.cooccurrence)
        return unit_rows(company) if isinstance(company, ndarray) else View(company).rows

    def role_similarity(self, roles: ndarray) -> ndarray:
        """``[types, roles]``: the cosines of ``company``."""
        if isinstance(self.company, ndarray):
            return self._role_similarity.take(roles, axis=1)
        return self.company @ self.company[roles].toarray(order="F").T

    @cached_property
    def _role_similarity(self) -> ndarray:
        return self.company @ self.company.T

    @cached_property
    def rare_company(self) -> Table:
        """``company`` weighted by rarity: such roles say most about what an entity is."""
        return diags_array(self.role_rarity) @ self.company

    @cached_property
    def type_roles(self) -> View:
        """The roles that the members of an entity's types have. It stands in for missing facts."""
        members = self.descriptions.holders("types")
        # The roles of a very small type would give away a member's hidden fact.
        members = scale_rows(members, (np.diff(members.indptr) >= _FEWEST_MEMBERS).astype("f"))
        return View(self.descriptions.rows["rare_types"], View(members @ self.roles.rows).rows)

    @cached_property
    def neighbor_vectors(self) -> ndarray:
        """For each entity, the unit mean of the vectors of its neighbours' names."""
        return unit_rows(self.views["neighbors"].rows @ self.descriptions.vectors)

    @cached_property
    def holders(self) -> csr_array:
        """The ``facts`` view transposed: for each fact, the entities that have it."""
        return self.views["facts"].rows.T.tocsr()

    @cached_property
    def per_peer(self) -> ndarray:
        """For each entity, one over the sum of its cosines in ``facts`` with all entities."""
        facts = self.views["facts"]
        return reciprocal(facts.rows @ facts.rows.sum(axis=0))

    @cached_property
    def _edges(self) -> csr_array:
        indices = (self.target.astype(np.int32), self.adjacency.rowptr.astype(np.int32))
        return csr_array((np.ones(len(self.target), np.float32), *indices), shape=self.links.shape)

    @cached_property
    def _turns(self) -> csr_array:
        own = self.adjacency.source * self.types + self.edge_type
        order = own.argsort(kind="stable")  # The edges are nearly in this order already.
        entries = (self._edges.data, self.group_back[order], np.r_[0, self.group_size.cumsum()])
        return csr_array(entries, (len(self.group_keys),) * 2)

    def _facts(self) -> View:
        if "group_back" not in self.arrays:
            self.arrays["group_back"] = self._groups_back()
        entries = (self.fact_rarity[self.group_back], self.group_back, self._edges.indptr)
        return View(csr_array(entries, (self.size, len(self.group_keys))).sorted_indices())

    def _groups_back(self) -> ndarray:
        return self.group(self.target, inverse(self.edge_type)).astype(np.int32)

    def _rarity(self, count: ndarray) -> ndarray:
        linked = np.count_nonzero(self.degree)
        return np.log1p(linked / np.maximum(count, 1)).astype(np.float32)
