"""Features for relation prediction: how alike two pairs are."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np
import torch
from numpy import ndarray
from scipy.sparse import csr_array, vstack

from pyg_oneshot.data.adjacency import inverse
from pyg_oneshot.evidence.ends import Ends, cuts
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import dense, part, row_sizes, sparse, unit_rows, with_data
from pyg_oneshot.evidence.rules import path_chances
from pyg_oneshot.evidence.view import View
from pyg_oneshot.sampler import find_paths

Comparison = tuple[str, ndarray, ndarray | None]

# Where roles are matched one by one, an entity with more than these keeps that of a hidden fact.
_MOST_ROLES = 256


class Pairs:
    """Pairs described by their ends and by the paths of up to two steps between them.

    ``hidden`` names for each pair a relation, or -1: the pair is described as if that fact
    between its head and tail were not in the graph.
    """

    def __init__(self, index: Index, pairs: ndarray, hidden: ndarray) -> None:
        self.index, self.pairs = index, pairs
        edges = index.adjacency.edges_of(np.column_stack([pairs[:, 0], hidden, pairs[:, 1]]))
        self._cuts = cut = cuts(index, pairs, edges)
        self.ends = {name: Ends(view, pairs, cut[name]) for name, view in index.views.items()}
        self.akin = Ends(index.roles, pairs, cut["roles"], index.rare_company)
        self._lost = np.bincount(cut["roles"].end, minlength=pairs.size)
        self.degrees = index.degree[pairs.T] - self._lost.reshape(2, -1)

        paths = find_paths(index.adjacency, torch.tensor(pairs), 2, torch.tensor(hidden))
        pair, (first, last) = paths.pair.numpy(), paths.edge_types.numpy().T
        weight = np.prod(path_chances(index, pairs, *(p.numpy() for p in paths)), axis=0) ** 0.25
        direct, types = last < 0, index.types

        def bag(rows: ndarray, column: ndarray, width: int, weights: ndarray) -> View:
            return View(sparse(pair[rows], column[rows], (len(pairs), width), weights[rows]))

        self.edges = bag(direct, first, types, np.ones(len(pair))).rows
        self.sequences = (pair[~direct], (first * types + last)[~direct], weight[~direct])
        self.steps = [bag(~direct, step, types, weight).rows for step in (first, inverse(last))]
        self.edge_count = np.bincount(pair[direct], minlength=len(pairs))
        self.path_weight = np.bincount(pair[~direct], weight[~direct], minlength=len(pairs))

    @cached_property
    def roles(self) -> list[tuple[csr_array, ndarray]]:
        """For the heads and for the tails: distinct rows of roles, and which one each end has."""
        rows, ends, found = self.index.roles.rows, self.ends["roles"], []
        for end, entities in enumerate(self.pairs.T):
            at = end * len(entities) + np.arange(len(entities))
            sizes = row_sizes(rows, entities)
            is_own = (self._lost[at] > 0) & (sizes <= _MOST_ROLES)
            own = ends.select[at[is_own]] @ ends.basis
            distinct, shared = np.unique(entities[~is_own], return_inverse=True)
            position = np.empty(len(entities), np.int64)
            position[is_own], position[~is_own] = np.arange(own.shape[0]), own.shape[0] + shared
            found.append((vstack([part(own, own.data > 1e-5), rows[distinct]], "csr"), position))
        return found

    @cached_property
    def type_roles(self) -> Ends:
        """The roles that go with the ends' types."""
        return Ends(self.index.type_roles, self.pairs)

    @cached_property
    def neighbor_names(self) -> Ends:
        """The meaning of their neighbours' names."""
        index, cut = self.index, self._cuts["neighbors"]
        return Ends(index.views["neighbors"], self.pairs, cut, index.descriptions.vectors)


def compare(index: Index, query: Pairs, example: Pairs) -> Iterator[Comparison]:
    """Name, values and mirror image (or None), each broadcasting to ``[queries, examples]``.

    To add a feature, add a ``yield`` and retrain.
    """
    roots = {name: _sqrt(ends.cosines(example.ends[name])) for name, ends in query.ends.items()}
    for name, found in roots.items():
        yield name, found[0, 0], found[1, 1]
    for name in ("roles", "cooccurring_roles"):
        yield f"crossed_{name}", roots[name][0, 1], roots[name][1, 0]
    yield "akin_roles", *_alike(query.akin.cosines(example.akin))
    heads, tails = map(partial(_matched, index), query.roles, example.roles, strict=True)
    yield "query_roles_matched", heads[0], tails[0]
    yield "example_roles_matched", heads[1], tails[1]
    same = query.pairs[:, None, :] == example.pairs
    yield "same_entity", same[..., 0], same[..., 1]
    crossed = query.pairs[:, None, :] == example.pairs[:, ::-1]
    yield "crossed_entity", crossed[..., 0], crossed[..., 1]

    yield "same_edge", _root(query.edges, example.edges), None
    yield "edge_same_pairs", _root(query.edges @ index.same_pairs, example.edges), None
    yield "edge_same_ends", _root(query.edges @ index.same_ends, example.edges), None
    back = inverse(np.arange(index.types))
    query_back, example_back = query.edges[:, back], example.edges[:, back]
    for name in ("roles", "cooccurring_roles"):
        head, tail = example.ends[name].dot(query.edges)[0], example.ends[name].dot(query_back)[1]
        yield f"query_edge_fits_{name}", _sqrt(head), _sqrt(tail)
        head, tail = query.ends[name].dot(example.edges)[0], query.ends[name].dot(example_back)[1]
        yield f"example_edge_fits_{name}", _sqrt(head.T), _sqrt(tail.T)
    codes = np.union1d(query.sequences[1], example.sequences[1])
    bags = [
        View(sparse(pair, np.searchsorted(codes, code), (len(side.pairs), len(codes)), weight)).rows
        for side in (query, example)
        for pair, code, weight in [side.sequences]
    ]
    yield "same_paths", _root(*bags), None
    first, last = (_root(query.steps[step], example.steps[step]) for step in (0, 1))
    yield "same_step", first, last

    for role, side, shape in (("query", query, (-1, 1)), ("example", example, (1, -1))):
        head, tail = (np.log1p(degree).reshape(shape) / 4 for degree in side.degrees)
        yield f"{role}_degree", head, tail
        yield f"{role}_edges", np.log1p(side.edge_count).reshape(shape), None
        yield f"{role}_paths", np.log1p(10 * side.path_weight).reshape(shape) / 4, None
        for name in ("cooccurring_roles", "neighbors"):
            yield f"{role}_ends_share_{name}", _sqrt(side.ends[name].within).reshape(shape), None


def compare_descriptions(index: Index, query: Pairs, example: Pairs) -> Iterator[Comparison]:
    """The same for the types and names of their ends, as far as the graph has any."""
    described, sides = index.descriptions, (query, example)

    def ends(rows: csr_array | ndarray) -> list[list]:
        return [[rows[entities] for entities in side.pairs.T] for side in sides]

    for source in described.sources:
        asked, given = ends(described.rows[source])
        yield source, *_cosines(asked, given)
        yield f"crossed_{source}", *_cosines(asked, given[::-1])
        # A description that differs says more than one that is missing.
        yield f"both_have_{source}", *_cosines(*ends(described.known[source][:, None]))
        within = [(head * tail).sum(axis=1) for head, tail in (asked, given)]
        yield f"query_ends_share_{source}", within[0][:, None], None
        yield f"example_ends_share_{source}", within[1], None
    if "types" in described.sources:
        head, tail = _cosines(*ends(described.rows["rare_types"]))
        yield "rare_types", _sqrt(head), _sqrt(tail)
        found = _sqrt(query.type_roles.cosines(example.type_roles))
        yield "roles_of_types", *_alike(found)
        yield "crossed_roles_of_types", found[0, 1], found[1, 0]
        found = _sqrt(query.type_roles.cosines(example.ends["roles"]))
        yield "query_types_fit_roles", *_alike(found)
        found = _sqrt(query.ends["roles"].cosines(example.type_roles))
        yield "example_types_fit_roles", *_alike(found)
    if "vectors" in described.sources:
        asked, given = ends(described.vectors)
        offsets = [unit_rows(tail - head) for head, tail in (asked, given)]
        yield "vectors_offset", offsets[0] @ offsets[1].T, None
        yield "vectors_of_neighbors", *_alike(query.neighbor_names.cosines(example.neighbor_names))


def comparison_table(index: Index, query: Pairs, example: Pairs) -> ndarray:
    """``[queries, examples, columns]``. The columns of evidence that the graph lacks are zero."""
    position = {name: column for column, name in enumerate(comparison_columns())}
    table = np.zeros((len(position), len(query.pairs), len(example.pairs)), np.float32)
    for name, values, mirror in _comparisons(index, query, example):
        table[position[name]] = values
        if mirror is not None:
            table[position[f"{name}_back"]] = mirror
    return np.moveaxis(table, 0, -1)


@cache
def comparison_columns() -> dict[str, str]:
    """Each column's name and its mirror image's, read off a graph of one fact."""
    index = Index.specimen()
    pair = Pairs(index, np.array([[0, 1]]), np.array([-1]))
    mirrors: dict[str, str] = {}
    for name, _, mirror in _comparisons(index, pair, pair):
        mirrors |= {name: name} if mirror is None else {name: f"{name}_back", f"{name}_back": name}
    return mirrors


def _comparisons(index: Index, query: Pairs, example: Pairs) -> Iterator[Comparison]:
    return chain(compare(index, query, example), compare_descriptions(index, query, example))


def _cosines(asked: list, given: list) -> tuple[ndarray, ndarray]:
    """Those of the heads and those of the tails."""
    return dense(asked[0] @ given[0].T), dense(asked[1] @ given[1].T)


def _alike(cosines: ndarray) -> tuple[ndarray, ndarray]:
    """Those of head with head, and of tail with tail."""
    return cosines[0, 0], cosines[1, 1]


def _matched(
    index: Index, query: tuple[csr_array, ndarray], example: tuple[csr_array, ndarray]
) -> tuple[ndarray, ndarray]:
    """How well the query's roles each find a similar one among the example's, and the reverse.

    Unlike a cosine, this does not count it against a well-documented entity that it has many more.
    """
    (asked, row), (given, column) = query, example
    roles = np.unique(asked.indices)
    asked, similar = asked[:, roles], index.role_similarity(roles)
    there = with_data(asked, asked.data**2) @ _maxima(given, similar).T
    back = with_data(given, given.data**2) @ _maxima(asked, similar.T).T
    return there[row][:, column], back.T[row][:, column]


def _maxima(rows: csr_array, table: ndarray) -> ndarray:
    """For each of ``rows``, the maximum over the table's rows that it has entries for."""
    sizes, table = np.diff(rows.indptr), np.ascontiguousarray(table)
    order, found = np.argsort(-sizes), np.zeros((len(sizes), table.shape[1]), np.float32)
    # Every row's first entry, then every second. The rows that have one come first.
    starts, having = rows.indptr[order], np.bincount(sizes)[::-1].cumsum()[::-1]
    for place, count in enumerate(having[1:].tolist()):
        own = table.take(rows.indices[starts[:count] + place], axis=0)
        np.maximum(found[:count], own, out=found[:count])
    return found[order.argsort()]


def _root(rows: ndarray, others: ndarray) -> ndarray:
    """The square root of each cosine, which spreads the many small ones apart."""
    return _sqrt(dense(rows @ others.T))


def _sqrt(cosines: ndarray) -> ndarray:
    """Rounding may leave one a little below zero."""
    return np.sqrt(np.maximum(cosines, 0))
