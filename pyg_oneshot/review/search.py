"""Entities by a part of their name, as it is typed."""

import re
import unicodedata
from contextlib import suppress
from heapq import nsmallest

from rapidfuzz import fuzz, process

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import InputError

_LISTED = 12


class Search:
    """Finds names whatever their case and accents, and failing that the nearest."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        self.graph = graph
        self._names = [_folded(graph.display(index)) for index in range(len(graph.entities))]

    def __call__(self, typed: str) -> list[int]:
        """The entities that have all the words, the shortest name first and then the best known."""
        wanted, names, degree = _folded(typed).strip(), self._names, self.graph.adjacency.degree
        found = range(len(names)) if wanted else []
        for word in wanted.split():
            found = [index for index in found if word in names[index]]
        found = nsmallest(_LISTED, found, key=lambda index: (len(names[index]), -degree[index]))
        if self.graph.names and (label := typed.strip()) in self.graph.names:
            with suppress(InputError):  # A type has a name too, and need be no entity.
                found = list(dict.fromkeys([self.graph.entity_index(label), *found]))
        if wanted and not found:
            near = process.extract(wanted, names, scorer=fuzz.ratio, limit=_LISTED, score_cutoff=70)
            found = [index for _, _, index in near]
        return found


def _folded(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())).replace(
        "_", " "
    )
