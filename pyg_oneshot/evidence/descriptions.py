"""What a graph says of its entities beside their facts: their types and their names."""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy import ndarray
from scipy.sparse import csr_array

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import local_name
from pyg_oneshot.evidence.labels import names_and_namespaces
from pyg_oneshot.evidence.matrices import (
    At,
    dense,
    reciprocal,
    scale_columns,
    sparse,
    taken,
    unit_rows,
    with_ones,
)
from pyg_oneshot.evidence.spelling import Spelling
from pyg_oneshot.evidence.view import View

#: The evidence beside structure. A column that reads one of these has that word in its name.
SOURCES = ("types", "spelling", "vectors")
# A namespace that nearly all labels share is the graph's, and no type.
_WIDEST_NAMESPACE = 0.9
_MAIN_AXES = 32

#: How labels are read: for names and types, ``verbatim`` as names alone, or not at all.
Reading = Literal["inferred", "verbatim", "none"]


class Descriptions:
    """Unit vectors for each entity, which are zero where it has no type or no name.

    ``vectors`` are the meanings of the names. ``rows`` has those, and the sparse ones:

    - ``types``: its types; without any, the namespace of its label
    - ``rare_types``, ``words``, ``spelling``: its types, words and 4-grams, weighted by idf

    Args:
        graph: Has the labels, names and types. Its facts play no part.
        reading: How labels are read.
        embed: Gives the vectors of names. Without it, there are none.
    """

    def __init__(
        self,
        graph: KnowledgeGraph,
        reading: Reading = "inferred",
        embed: Callable[[list[str]], ndarray] | None = None,
    ) -> None:
        self.size = len(graph.entities)
        names = spaces = pa.repeat("", self.size)
        if reading == "inferred":
            names, spaces = names_and_namespaces(graph)
        elif reading == "verbatim":
            own = (graph.names.get(e) or local_name(e).replace("_", " ") for e in graph.entities)
            names = pa.array(own)
        self.type_names, self.has_type = _types(graph, spaces, reading != "none")
        self.spelling = Spelling(names)
        self.vectors = embed(names.to_pylist()) if embed else np.zeros((self.size, 0), np.float32)
        self.rows: dict[str, csr_array] = {
            "types": View(self.has_type).rows,
            "vectors": self.vectors,
        }
        self.holder_counts, self.lengths = {}, {}
        bags = {"rare_types": self.has_type, "words": self.spelling.words}
        for name, has in (bags | {"spelling": self.spelling.grams}).items():
            self.holder_counts[name] = counts = has.sum(axis=0)
            rarity = np.log((self.size + 1) / np.maximum(counts, 1), dtype=np.float32)
            view = View(scale_columns(has, rarity))
            self.rows[name], self.lengths[name] = view.rows, reciprocal(view.scale)
        self._holders: dict[str, csr_array] = {}

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """Those of ``SOURCES`` that say anything of any entity."""
        return tuple(name for name in SOURCES if self.rows[name].shape[1])

    @cached_property
    def compared(self) -> dict[str, csr_array]:
        """The ``rows`` by which entities are compared with a relation's examples."""
        return {name: rows for name, rows in self.rows.items() if name != "words" and rows.shape[1]}

    @cached_property
    def known(self) -> dict[str, ndarray]:
        """For each source, 1 for the entities that it says something of."""
        has = {name: np.diff(self.rows[name].indptr) > 0 for name in ("types", "spelling")}
        has["vectors"] = self.vectors.any(axis=1)
        return {name: mask.astype(np.float32) for name, mask in has.items()}

    @cached_property
    def namesake_rarity(self) -> ndarray:
        """For each entity, the idf of the rarest word that its name shares with another's."""
        counts = self.holder_counts["words"]
        rarity = np.log((self.size + 1) / counts) * (counts > 1)
        return dense(scale_columns(self.spelling.words, rarity).max(axis=1)).ravel()

    @cached_property
    def main_axes(self) -> ndarray:
        """``[axes, entities]``: the vectors in their main axes alone, for a quick search."""
        return np.ascontiguousarray(unit_rows(self.vectors[:, -_MAIN_AXES:]).T)

    def entries(self, name: str, entity: int) -> tuple[ndarray, ndarray]:
        """The columns and values of one of the sparse ``rows``."""
        rows = self.rows[name]
        own = slice(*rows.indptr[entity : entity + 2])
        return rows.indices[own], rows.data[own]

    def cosines(self, name: str, entities: ndarray) -> ndarray:
        """``[all entities, entities]`` in one of ``rows``."""
        rows = self.rows[name]
        if name == "vectors":
            return rows @ rows[entities].T
        return (rows[entities] @ self.holders(name)).toarray(order="F").T

    def holders(self, name: str) -> csr_array:
        """Sparse ``rows``, transposed: for each type, word or 4-gram, the entities that have it."""
        if name not in self._holders:
            self._holders[name] = csr_array(self.rows[name].T)
        return self._holders[name]

    def among_alike(self, name: str, values: ndarray) -> Callable[[At], ndarray]:
        """Gives for some entities the mean of ``values`` over others with their types, or words.

        It shrinks towards zero where those are few.
        """
        has = self.spelling.words if name == "words" else self.has_type
        counts = self.holder_counts[name]
        weights = 1 / (counts + 3)
        columns = np.stack([(values @ has) * weights, weights, (counts - 1) * weights], axis=1)
        return partial(_mean_of_others, has, columns, values)


def source_of(column: str) -> str:
    """What a column of features reads: ``structure``, or one of ``SOURCES``."""
    return next((source for source in SOURCES if source in column), "structure")


def _mean_of_others(has: csr_array, columns: ndarray, values: ndarray, at: At) -> ndarray:
    sums = taken(has, at) @ columns
    return np.maximum(sums[:, 0] - values[at] * sums[:, 1], 0) / (sums[:, 2] + 0.3)


def _types(graph: KnowledgeGraph, spaces: pa.Array, given: bool) -> tuple[list[str], csr_array]:
    """The name of each type, and ``[entities, types]`` with 1 where an entity has it."""
    kinds: dict[str, int] = {}
    typed = [
        (entity, kinds.setdefault(kind, len(kinds)))
        for entity, label in enumerate(graph.entities if given and graph.types else [])
        for kind in graph.types.get(label, ())
    ]
    entity, kind = np.array(typed, np.int64).reshape(-1, 2).T
    names = list(map(graph.display_type, kinds))

    encoded = spaces.dictionary_encode()
    space, size = encoded.indices.to_numpy(), len(spaces)
    words = [re.split(r"[/#:]", own.rstrip("/#:_- "))[-1] for own in encoded.dictionary.to_pylist()]
    counts = np.bincount(space)
    telling = (counts > 1) & (counts <= _WIDEST_NAMESPACE * size)
    telling &= [len(word) > 1 for word in words]
    untyped = np.flatnonzero(telling[space] & (np.bincount(entity, minlength=size) == 0))
    used, number = np.unique(space[untyped], return_inverse=True)
    entity, kind = np.r_[entity, untyped], np.r_[kind, len(names) + number]
    names += [words[own] for own in used]
    return names, with_ones(sparse(entity, kind, (size, len(names))))
