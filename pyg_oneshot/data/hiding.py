"""The one way to keep an answer from a model: hide a fact, or a relation with its twins.

Two relations are *twins* if they join nearly the same pairs, in the same or in the opposite
direction. Either one gives the other away, so they are held out together.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from numpy import ndarray
from scipy.sparse import csr_array, eye_array
from torch import Tensor

from pyg_oneshot.data.adjacency import Adjacency, relation_of
from pyg_oneshot.data.graph import KnowledgeGraph
from pyg_oneshot.errors import InputError

# A relation with fewer pairs gives too few queries to measure or to learn from.
MIN_PAIRS = 5
# Twins have at least this share of the larger one's pairs in common.
_TWIN_SHARE = 0.9

Relations = Sequence[int] | Tensor | None


class TooFewRelations(InputError):
    """The graph has too few relations to hide some and learn or measure on them."""


class EdgeMask:
    """What a batch may not see of a graph: one fact in each row, and whole relations in all.

    Args:
        adjacency: The graph.
        facts: ``[rows, 3]``, each row's own (head, relation, tail), with relation -1 for none.
        relations: Hidden from every row; -1 stands for none.

    Attributes:
        edges: ``[rows, 2]``, the two edges of each row's fact or -1; None if no row has one.
    """

    def __init__(
        self, adjacency: Adjacency, facts: ndarray | None = None, relations: Relations = None
    ) -> None:
        self.edges = None if facts is None else adjacency.edges_of(facts)
        self._edge_type, types = adjacency.edge_type, np.arange(adjacency.num_edge_types)
        self._types = None if relations is None else _outside(relation_of(types), relations)

    def shown(self, row: ndarray, edge: ndarray) -> ndarray:
        """Whether each row may see the edge beside it."""
        shown = np.ones(len(edge), bool)
        if self._types is not None:
            shown = self._types[self._edge_type[edge]]
        for hidden in () if self.edges is None else self.edges.T:
            shown &= edge != hidden[row]
        return shown


class Twins:
    """Which of a graph's relations are twins. Each is its own."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        shared, sizes = graph.adjacency.shared_links.tocoo(), graph.relation_sizes().numpy()
        first, second = relation_of(shared.row), relation_of(shared.col)
        close = shared.data >= _TWIN_SHARE * np.maximum(sizes[first], sizes[second])
        entries = (np.ones(close.sum()), (first[close], second[close]))
        self._table = csr_array(entries, shape=(len(sizes),) * 2) + eye_array(len(sizes))

    def of(self, relations: Sequence[int] | Tensor) -> list[int]:
        """The relations and all their twins; -1 stands for none."""
        rows = np.asarray(relations, np.int64)
        return np.unique(self._table[rows[rows >= 0]].indices).tolist()


def without_relations(graph: KnowledgeGraph, relations: Sequence[int]) -> KnowledgeGraph:
    """The graph without the facts of just these relations. Every label keeps its index.

    A type that only restates such a fact, as those from ``rdf:type`` do, goes with it.
    """
    if not len(relations):
        return graph
    kept = torch.from_numpy(_outside(graph.facts[:, 1].numpy(), relations))
    rest, labels = graph.keeping(kept), graph.entities
    for head, _, tail in graph.facts[~kept].tolist() if graph.types else ():
        if labels[tail] in (kinds := rest.types.get(labels[head], ())):
            rest.types[labels[head]] = [kind for kind in kinds if kind != labels[tail]]
    return rest


def hide(graph: KnowledgeGraph, relations: Sequence[int]) -> KnowledgeGraph:
    """The graph without these relations and their twins."""
    return without_relations(graph, Twins(graph).of(relations))


def findable_facts(graph: KnowledgeGraph) -> Tensor:
    """For each fact, whether both its entities also have a fact of another relation."""
    head, relation, tail = graph.facts.unbind(1)
    ends, relations = torch.cat([head, tail]), relation.repeat(2)
    # Whichever of an entity's relations is noted here, it has another if any fact differs.
    noted = ends.new_zeros(len(graph.entities)).index_put_((ends,), relations)
    varied = torch.zeros_like(noted, dtype=torch.bool)
    varied[ends[noted[ends] != relations]] = True
    return varied[head] & varied[tail]


def hideable_relations(graph: KnowledgeGraph, seed: int = 0) -> list[int]:
    """The relations that leave enough findable pairs when hidden, in a seeded order.

    Of twins only the first is listed, so however the list is split, no two parts share any.
    """
    sizes = graph.keeping(findable_facts(graph)).relation_sizes()
    usable = (sizes >= MIN_PAIRS).nonzero().flatten().tolist()
    if not usable:
        raise TooFewRelations(
            f"no relation can be held out: none has {MIN_PAIRS} facts between entities "
            "that other relations mention too"
        )
    # The order goes by label, so that a graph that has grown keeps it.
    usable.sort(key=lambda r: hashlib.sha256(f"{seed}:{graph.relations[r]}".encode()).digest())
    twins, taken, listed = Twins(graph), set[int](), []
    for relation in usable:
        if relation not in taken:
            listed.append(relation)
            taken.update(twins.of([relation]))
    return listed


def _outside(numbers: ndarray, relations: Relations) -> ndarray:
    return np.isin(numbers, torch.as_tensor(relations).cpu().numpy(), invert=True)
