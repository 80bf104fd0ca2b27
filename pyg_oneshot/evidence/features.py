"""The evidence for a pair, given a relation's examples. Every feature means the same on any graph.

To add one, add a ``yield`` and retrain. A feature is zero when its evidence is absent. One that
depends on direction comes with its mirror image, the value that it would have if the pair and
the examples were all reversed; so a pair gets the same score from either end.
"""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from pyg_oneshot.data.adjacency import inverse
from pyg_oneshot.evaluation.findings import Group
from pyg_oneshot.evidence.analogies import Analogies
from pyg_oneshot.evidence.examples import End, Examples
from pyg_oneshot.evidence.grid import Grid, best, total
from pyg_oneshot.evidence.matrices import At, row_sizes, taken, with_data
from pyg_oneshot.evidence.rules import Arrivals, Rules
from pyg_oneshot.sampler.paths import MAX_LENGTH


class Feature(NamedTuple):
    """One column of evidence, and its mirror image if it depends on the direction."""

    name: str
    group: Group
    value: ndarray
    mirror: ndarray | None = None


def entity_features(own: End, other: End, at: At) -> Iterator[Feature]:
    """Some entities as candidates for the end ``own`` of the relation."""
    index = own.index
    yield Feature("degree", Group.POPULARITY, count(index.degree[at]))
    yield Feature("distinct_roles", Group.POPULARITY, count(row_sizes(index.has_role, at)))

    for name in index.views:
        group = Group.ROLES if "roles" in name else Group.FACTS
        yield Feature(name, group, np.sqrt(own.likeness(name, at)))
    for name in ("roles", "cooccurring_roles"):
        yield Feature(f"{name}_of_other_end", Group.ROLES, other.likeness(name, at))
    roles, counts, unit = (
        own.profiles["roles"],
        taken(index.role_counts, at),
        index.roles.vectors(at),
    )
    yield Feature("edges_in_its_roles", Group.POPULARITY, counts @ _shares(roles) / 2)
    yield Feature("covers_its_roles", Group.ROLES, taken(index.has_role, at) @ _shares(roles**2))
    yield Feature("roles_covered", Group.ROLES, with_data(unit, unit.data**2) @ own.role_share)
    partners = taken(index.links, at) @ other.typicality
    yield Feature("links_to_such_partners", Group.POPULARITY, count(partners))
    yield Feature("share_of_such_partners", Group.ROLES, np.sqrt(partners * index.per_degree[at]))

    yield Feature("is_example", Group.NEAR, np.sqrt(own.share[at]))
    yield Feature("times_example", Group.NEAR, count(own.count[at]))
    yield Feature("is_other_end", Group.NEAR, np.sqrt(other.share[at]))
    for name, end, group in (("example", own, Group.FACTS), ("other_end", other, Group.NEAR)):
        yield Feature(f"next_to_{name}", Group.NEAR, chance(end.walks[0][at]))
        yield Feature(f"two_from_{name}", group, chance(end.walks[1][at]))


def pair_features(examples: Examples, grid: Grid, known: Analogies) -> Iterator[Feature]:
    """The evidence that depends on both ends, for the pairs of ``grid``."""
    arrivals = examples.arrivals(grid.around)
    cells = grid.cells(arrivals.start, arrivals.entity)
    yield from path_features(examples.rules, arrivals, cells, grid.tails.shape)
    yield from _edge_features(examples, grid)
    yield from _closeness_features(examples, grid)
    yield from _analogy_features(known, grid)


def path_features(
    rules: Rules, arrivals: Arrivals, cells: ndarray, shape: tuple[int, ...]
) -> Iterator[Feature]:
    """How far the paths that join the examples join other pairs: each arrival's cell, or -1."""
    rows = np.flatnonzero(cells >= 0)
    rule, there, back = arrivals.rule[rows], arrivals.there[rows], arrivals.back[rows]
    # All lengths at once, as the first axis.
    at, shape = (rules.length[rule] - 1) * prod(shape) + cells[rows], (MAX_LENGTH, *shape)
    share, chances = rules.share[rule], ((there, rules.there[rule]), (back, rules.back[rule]))
    walk = [chance(total(shape, at, share * np.sqrt(a * b)), 300) for a, b in chances]
    surest = [np.sqrt(best(shape, at, share * np.minimum(a, b))) for a, b in chances]
    whole = np.maximum(np.bincount(rules.length, rules.strength)[rules.length], 1e-9)
    shares = total(shape, at, (rules.strength / whole)[rule])
    strongest = np.sqrt(best(shape, at, rules.strength[rule]))
    for n in range(MAX_LENGTH):
        yield Feature(f"walk{n + 1}", Group.PATHS, walk[0][n], walk[1][n])
        yield Feature(f"surest{n + 1}", Group.PATHS, surest[0][n], surest[1][n])
        yield Feature(f"share{n + 1}", Group.PATHS, shares[n])
        yield Feature(f"strongest{n + 1}", Group.PATHS, strongest[n])


def _edge_features(examples: Examples, grid: Grid) -> Iterator[Feature]:
    index, around, shape = grid.index, grid.around, grid.tails.shape
    cell = grid.cells(around.start, index.target[around.edge])
    at, edge_type = cell[cell >= 0], index.edge_type[around.edge[cell >= 0]]
    yield Feature("edges", Group.EDGE, np.log1p(total(shape, at, np.ones(len(at)))))

    for name, similar in examples.alike_edges.items():
        yield Feature(name, Group.EDGE, np.sqrt(best(shape, at, similar[edge_type])))
    for name in ("roles", "cooccurring_roles"):
        out = examples.head.profiles[name][edge_type]
        into = examples.tail.profiles[name][inverse(edge_type)]
        yield Feature(f"fits_{name}", Group.EDGE, best(shape, at, into), best(shape, at, out))
        yield Feature(f"fits_both_{name}", Group.EDGE, best(shape, at, np.sqrt(out * into)))


def _closeness_features(examples: Examples, grid: Grid) -> Iterator[Feature]:
    index, around, close = grid.index, grid.around, Group.CLOSENESS
    head, tail = grid.heads[:, None], grid.tails
    yield Feature("same_entity", close, (head == tail).astype(np.float32))
    for name, cosines in grid.cosines.items():
        yield Feature(f"shared_{name}", close, np.sqrt(cosines))
    # An untyped walk is reversible: the way back differs by the ratio of the degrees.
    ratio = index.degree[head] * index.per_degree[tail]
    for steps, walk in enumerate(map(grid.pick, around.walks), start=1):
        yield Feature(f"any_walk{steps}", close, chance(walk), chance(walk * ratio))
    there, back = grid.peer_links
    there, back = there * index.per_peer[head], back * index.per_peer[tail]
    yield Feature("peers_link", close, chance(there), chance(back))
    # Two steps, of which the last is of a type that suits the end which it reaches.
    damping = np.sqrt(index.per_degree[around.near, None])
    there = grid.pull(examples.tail.fitting_links, around.everywhere(around.adjacent * damping))
    fitting = examples.head.profiles["cooccurring_roles"][index.edge_type[around.edge]]
    back = grid.pick(around.onward @ (around.first_step(fitting) * damping))
    there, back = there * index.per_degree[head], back * index.per_degree[tail]
    yield Feature("fitting_walk", close, chance(there), chance(back))


def _analogy_features(known: Analogies, grid: Grid) -> Iterator[Feature]:
    index, group, ends = grid.index, Group.ANALOGY, known.entities
    leads = known.leads(grid.around)
    pick = known.picker(grid)

    # The tail's peers, and its neighbours, among the head's known tails.
    peers = neighbors = np.zeros(grid.tails.shape, np.float32)
    if len(own := np.flatnonzero(leads.own.any(axis=1))):
        facts = index.views["facts"].rows
        peers = grid.pull(facts, facts[ends[own]].T @ leads.own[own])
        neighbors = grid.pick(index.links[ends[own]].T @ leads.own[own])
    yield Feature("reverse_known", group, pick(leads.reverse))
    yield Feature("chain", group, count(pick(leads.chain)))
    yield Feature("peers_known", group, chance(pick(leads.peers), 30), chance(peers, 30))
    there, back = pick(leads.neighbors), neighbors * index.per_degree[grid.tails]
    yield Feature("neighbors_known", group, chance(there, 100), chance(back, 100))
    yield Feature("zigzag", group, chance(pick(leads.zigzag)), chance(pick(leads.zigzag_back)))


def chance(values: ndarray, resolution: float = 1e4) -> ndarray:
    """Chances on a log scale from 0 to 1, on which one in ``resolution`` is barely felt."""
    # Most are zero, and a logarithm takes long.
    found, flat = np.zeros(values.shape, np.float32), values.ravel()
    at, scale = np.flatnonzero(flat > 0), np.float32(np.log1p(resolution))
    found.put(at, np.log1p(flat.take(at) * np.float32(resolution)) / scale)
    return found


def count(values: ndarray) -> ndarray:
    """Counts on a log scale, on which 50 is about 1."""
    return np.log1p(values, dtype=np.float32) / 4


def _shares(weights: ndarray) -> ndarray:
    return weights / max(weights.sum(), np.float32(1e-9))
