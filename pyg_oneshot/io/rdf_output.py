"""Triples as Turtle or N-Triples."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

import pyoxigraph

from pyg_oneshot.io.rdf import MINTED


def statements(triples: Iterable[Sequence[str]]) -> Iterator[str]:
    """A line of N-Triples for each triple, which is Turtle too."""
    return (f"{pyoxigraph.Triple(*map(_node, triple))} .\n" for triple in triples)


def _node(label: str) -> pyoxigraph.NamedNode:
    """A label that is an address stays as it is. Any other gets one that reading takes off."""
    if not label.startswith(MINTED):
        with suppress(ValueError):
            return pyoxigraph.NamedNode(label)
    return pyoxigraph.NamedNode(MINTED + quote(label, safe="", errors="replace"))
