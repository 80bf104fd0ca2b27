"""A fact that was found in a text, and where."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class _Fields(NamedTuple):
    head: str
    relation: str
    tail: str
    score: float
    sentence: str


class Triple(_Fields):
    """The tuple ``(head, relation, tail, score, sentence)``, with further attributes.

    Attributes:
        file: The sentence's file, or None.
        line: The line on which it starts, from 1; or its row, or its place in a list.
        found: In how many sentences, if they were merged.
    """

    file: str | None = None
    line: int = 0
    found: int = 1

    def at(self, file: str | None, line: int) -> Triple:
        """Itself, with its place."""
        self.file, self.line = file, line
        return self


def merged(triples: Iterable[Triple]) -> Iterator[Triple]:
    """Each fact once, with its best sentence and their number, the likeliest first."""
    best: dict[tuple, Triple] = {}
    for triple in triples:
        if earlier := best.get(triple[:3]):
            found, triple = earlier.found + 1, max(earlier, triple, key=lambda own: own.score)
            triple.found = found
        best[triple[:3]] = triple
    yield from sorted(best.values(), key=lambda triple: -triple.score)
