"""From what a user typed to an index."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from pyg_oneshot.errors import InputError, shown, unknown_label
from pyg_oneshot.io.labels import clean_label

LISTED = 10  # labels that the message about an ambiguous name shows


class Lookup:
    """Finds a label, or else the one label that has a given name.

    Args:
        kind: What the labels are, for messages.
        labels: In index order.
        names: Each gives another name to some of the labels.
        details: Tells an index apart from others of the same name.
    """

    def __init__(
        self,
        kind: str,
        labels: Sequence[str],
        *names: Mapping[str, str],
        details: Callable[[int], str] | None = None,
    ) -> None:
        self._kind, self._labels, self._names, self._details = kind, labels, names, details
        # Unlike a dictionary, this needs no table for millions of labels that are sorted.
        self._indices = pd.Index(np.array(labels, object), object, copy=False)

    def __contains__(self, query: object) -> bool:
        return query in self._indices or query in self._named

    def index(self, query: object) -> int:
        """The index that ``query`` stands for."""
        index = self.find(query)
        if index is None:
            raise unknown_label(self._kind, clean_label(query), chain(self._labels, self._named))
        return index

    def find(self, query: object) -> int | None:
        """As ``index``, but None for an unknown label."""
        if isinstance(query, str) and (index := self._position(query)) is not None:
            return index
        label = clean_label(query, self._kind)
        if (index := self._position(label)) is not None:
            return index
        found = sorted(set(self._named.get(label, [])))
        if len(found) > 1:
            listed = ", ".join(map(self._told_apart, found[:LISTED]))
            more = f" and {len(found) - LISTED} more" if len(found) > LISTED else ""
            raise InputError(
                f"the {self._kind} name {shown(label)} is ambiguous: give one of {listed}{more}"
            )
        return found[0] if found else None

    def extended(self, queries: Sequence[str]) -> tuple[list[str], list[int]]:
        """The labels, then the unknown ones among distinct ``queries``, and their indices."""
        labels, indices = list(self._labels), []
        for query in queries:
            index = self.find(query)
            if index is None:
                index = len(labels)
                labels.append(query)
            indices.append(index)
        return labels, indices

    def _position(self, label: str) -> int | None:
        try:
            return int(self._indices.get_loc(label))
        except KeyError:
            return None

    def _told_apart(self, index: int) -> str:
        details = self._details(index) if self._details else ""
        return shown(self._labels[index], 200) + (
            f" ({shown(details, 200)[1:-1]})" if details else ""
        )

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        named: dict[str, list[int]] = {}
        quoted = {label: label for label in self._labels if '"' <= label < "#"}
        for names in filter(None, (*self._names, quoted)):
            indices = self._indices.get_indexer(pd.Index(list(names), object)).tolist()
            for index, name in zip(indices, names.values(), strict=True):
                if index >= 0:
                    named.setdefault(name, []).append(index)
                    # A shell or a CSV reader takes the quotes off a label that has them.
                    if name[:1] == name[-1:] == '"':
                        named.setdefault(name[1:-1], []).append(index)
        return named
