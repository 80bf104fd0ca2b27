"""A relation as the ranker knows it: what its examples have in common."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from pyg_oneshot.evidence.analogies import Analogies
from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import EVERY, At, dense, mean_row, taken
from pyg_oneshot.evidence.rules import Arrivals, Rules

# Examples whose paths are searched. Everything else is pooled over all of them.
PROBES = 12


class End:
    """The examples' heads, or their tails: their mean in each view, and who is like them."""

    def __init__(self, index: Index, entities: ndarray) -> None:
        self.index, self.entities = index, entities
        self.count = np.bincount(entities, minlength=index.size).astype(np.float32)
        self.share = self.count / np.float32(len(entities))
        self.profiles = {name: view.mean(entities) for name, view in index.views.items()}
        self.role_share = mean_row(index.has_role, entities)
        self._means = {
            name: (view.rows, view.unmixed(self.profiles[name]))
            for name, view in index.views.items()
        }
        self._means |= {
            name: (rows, mean_row(rows, entities))
            for name, rows in index.descriptions.compared.items()
        }
        self._likeness: dict[str, ndarray] = {}

    def likeness(self, name: str, at: At = EVERY) -> ndarray:
        """The mean cosine with this end's entities, in a view or by type or name."""
        if name in self._likeness:
            return self._likeness[name][at]
        rows, mean = self._means[name]
        found = taken(rows, at) @ mean
        return self._likeness.setdefault(name, found) if at is EVERY else found

    @cached_property
    def typicality(self) -> ndarray:
        """For every entity, a weight that is high only if its roles are much like this end's."""
        return np.square(self.likeness("roles"))

    @cached_property
    def in_its_roles(self) -> dict[str, Callable[[At], ndarray]]:
        """How far others with an entity's types, or its words, have this end's roles."""
        described, roles = self.index.descriptions, self.likeness("roles")
        return {name: described.among_alike(name, roles) for name in ("rare_types", "words")}

    @cached_property
    def usual_name(self) -> tuple[ndarray, ndarray]:
        """The mean name vector of entities with this end's roles, and each one's product with it.

        One name is a noisy picture of its kind, and many are not.
        """
        weights, vectors = np.square(self.typicality), self.index.descriptions.vectors
        mean = weights @ vectors / max(weights.sum(), np.float32(1))
        return mean, vectors @ mean

    @cached_property
    def walks(self) -> tuple[ndarray, ndarray]:
        """The chance that a random walk from this end is at each entity after one step, and two."""
        first = self.index.step(self.share)
        return first, self.index.step(first)

    @cached_property
    def fitting_links(self) -> csr_array:
        """The graph, each edge weighted by how typical its type is of this end."""
        return self.index.weighted_links(self.profiles["cooccurring_roles"])


@dataclass(frozen=True)
class Examples:
    """The examples of one relation, read from head to tail."""

    index: Index
    pairs: ndarray  # [n, 2]
    probes: ndarray  # positions in `pairs`
    head: End
    tail: End
    rules: Rules

    @classmethod
    def of(cls, index: Index, pairs: ndarray) -> Examples:
        """Pool ``[n, 2]`` pairs. Their order and repeats make no difference."""
        pairs = np.unique(pairs, axis=0)
        probes = np.random.default_rng(0).permutation(len(pairs))[:PROBES]
        head, tail = (End(index, entities) for entities in pairs.T)
        return cls(index, pairs, probes, head, tail, Rules.of(index, pairs[probes]))

    @cached_property
    def analogies(self) -> Analogies:
        """The examples as analogies."""
        return Analogies(self.pairs)

    @cached_property
    def alike_edges(self) -> dict[str, ndarray]:
        """How like an edge that joins the examples each edge type is, in two ways."""
        index, direct = self.index, self.rules[self.rules.length == 1]
        return {
            name: (dense(table[direct.edge_types[:, 0]]).T * direct.share).max(axis=1, initial=0)
            for name, table in (("same_pairs", index.same_pairs), ("same_ends", index.same_ends))
        }

    def arrivals(self, around: Surroundings) -> Arrivals:
        """Where the rules lead from some heads."""
        return around.once(self.rules, lambda: self.rules.walk(self.index, around.heads))

    def probe_grid(self) -> Grid:
        """The examples whose paths are searched, as a grid: each head with its own tail."""
        heads, tails = self.pairs[self.probes].T
        return Grid(Surroundings(self.index, heads), tails[:, None])

    def reversed(self) -> Examples:
        """The inverse relation's examples."""
        pairs, rules = self.pairs[:, ::-1], self.rules.reversed()
        return replace(self, pairs=pairs, head=self.tail, tail=self.head, rules=rules)
