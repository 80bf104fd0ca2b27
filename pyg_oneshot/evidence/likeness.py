"""The type or the word that shows why types and names moved a score."""

import numpy as np
from numpy import ndarray

from pyg_oneshot.evaluation.findings import Edge, Likeness
from pyg_oneshot.evidence.descriptions import Descriptions
from pyg_oneshot.evidence.index import Index

# Below these cosines, a reader would not see that two names are alike.
_SPELLED_ALIKE, _CLOSE_IN_MEANING = 0.15, 0.3
# A word as short as "the" is a reason only if it is rare.
_SHORT, _RARE = 3, 5


def by_type(described: Descriptions, entity: int, others: ndarray) -> Likeness | None:
    """The rarest type that the entity shares with any of the others."""
    for kind, other in _shared(described, "rare_types", entity, others):
        return Likeness("type", other, described.type_names[kind])
    return None


def by_name(described: Descriptions, entity: int, others: ndarray) -> Likeness | None:
    """The rarest word that it shares with any of the others, or else the most similar name."""
    if found := _by_word(described, entity, others):
        return found
    grams, weights = described.entries("spelling", entity)
    cosines = []
    for other in others.tolist():
        theirs, values = described.entries("spelling", other)
        _, here, there = np.intersect1d(grams, theirs, True, True)
        cosines.append(weights[here] @ values[there])
    if max(cosines) >= _SPELLED_ALIKE:
        return Likeness("spelling", int(others[np.argmax(cosines)]))
    meanings = described.vectors[others] @ described.vectors[entity]
    close = meanings.max() >= _CLOSE_IN_MEANING
    return Likeness("meaning", int(others[meanings.argmax()])) if close else None


def by_neighbor(index: Index, head: int, tail: int) -> tuple[Likeness, Edge] | None:
    """A word that one end shares with a neighbour of the other, and the edge to that one."""
    for own, other in ((tail, head), (head, tail)):
        edges = slice(*index.adjacency.rowptr[other : other + 2])
        neighbors = index.target[edges]
        if found := _by_word(index.descriptions, own, neighbors[neighbors != own]):
            edge_type = int(index.edge_type[edges][(neighbors == found.other).argmax()])
            return found._replace(other=own), Edge(other, edge_type, found.other)
    return None


def _by_word(described: Descriptions, entity: int, others: ndarray) -> Likeness | None:
    for word, other in _shared(described, "words", entity, others):
        written = described.spelling.written(entity, word)
        is_rare = described.holder_counts["words"][word] <= _RARE
        if is_rare or len(written) > _SHORT or not (written.isascii() and written.isalpha()):
            return Likeness("word", other, written)
    return None


def _shared(
    described: Descriptions, name: str, entity: int, others: ndarray
) -> list[tuple[int, int]]:
    """Its types or words that others have too, the rarest first, each with one of those."""
    own, holders, found = described.entries(name, entity)[0], described.holders(name), []
    for column in own[described.holder_counts[name][own].argsort(kind="stable")].tolist():
        having = holders.indices[holders.indptr[column] : holders.indptr[column + 1]]
        has = having.take(having.searchsorted(others), mode="clip") == others
        if has.any():
            found.append((column, int(others[has.argmax()])))
    return found
