"""Features laid out as the columns that the network reads."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from pyg_oneshot.evaluation.findings import Group
from pyg_oneshot.evidence import described, features
from pyg_oneshot.evidence.analogies import Analogies
from pyg_oneshot.evidence.examples import End, Examples
from pyg_oneshot.evidence.features import Feature
from pyg_oneshot.evidence.grid import Grid
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import EVERY, At


class Column(NamedTuple):
    name: str
    group: Group
    mirror: str  # the column that has this value when the pair and the examples are reversed


class FeatureTable:
    """The feature table of one relation. The columns of evidence that the graph lacks are zero."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.index = examples, examples.index
        self._of_every: dict[End, tuple[list[str], ndarray]] = {}

    def reversed(self) -> FeatureTable:
        """The inverse relation's table."""
        turned = copy(self)
        turned.examples = self.examples.reversed()
        return turned

    def of_end(self, end: int, at: At) -> tuple[list[int], ndarray]:
        """The columns of the head (0) or the tail (1), and their values for some entities."""
        ends = self.examples.head, self.examples.tail
        own, other = ends[end], ends[1 - end]
        if kept := self._of_every.get(own):
            names, values = kept[0], kept[1] if isinstance(at, slice) else kept[1].take(at, axis=1)
        else:
            found = dict(named(_entity_features(own, other, at)))
            names, values = list(found), np.stack(list(found.values()), dtype=np.float32)
            if at is EVERY:
                self._of_every[own] = names, values
        return [positions()[f"{('head', 'tail')[end]}.{name}"] for name in names], values

    def of_pairs(self, grid: Grid, known: Analogies | None = None) -> dict[int, ndarray]:
        """The other columns' values. The analogies are all the examples, unless given."""
        found = _pair_features(self.examples, grid, known or self.examples.analogies)
        return {positions()[name]: values for name, values in named(found)}

    def rows(self, grid: Grid, known: Analogies | None = None) -> ndarray:
        """``[heads, tails, columns]``."""
        out = np.zeros((len(positions()), *grid.tails.shape), np.float32)
        filled, values = self.of_end(0, grid.heads)
        out[filled] = values[..., None]
        filled, values = self.of_end(1, grid.distinct_tails)
        out[filled] = values.take(grid.position, axis=1)
        for column, values in self.of_pairs(grid, known).items():
            out[column] = values
        return np.moveaxis(out, 0, -1)

    @property
    def typical(self) -> ndarray:
        """The examples' own mean row, which tells the network what evidence to expect."""
        examples = self.examples
        # An example is no analogy for itself.
        others = Analogies(np.delete(examples.pairs, examples.probes, axis=0))
        return self.rows(examples.probe_grid(), known=others).mean(axis=(0, 1))


def named(found: Iterable[Feature]) -> Iterator[tuple[str, ndarray]]:
    """Each feature's name and values, followed by those of its mirror image if it has one."""
    for feature in found:
        yield feature.name, feature.value
        if feature.mirror is not None:
            yield f"{feature.name}_back", feature.mirror


@cache
def columns() -> tuple[Column, ...]:
    """The table's columns, read off the features of a graph that has every kind of evidence."""
    examples = Examples.of(Index.specimen(), np.array([[0, 1]]))
    found = [
        Column(f"{end}.{feature.name}", feature.group, f"{other}.{feature.name}")
        for end, other in (("head", "tail"), ("tail", "head"))
        for feature in _entity_features(examples.head, examples.tail, EVERY)
    ]
    grid = examples.probe_grid()
    for name, group, _, mirror in _pair_features(examples, grid, examples.analogies):
        if mirror is None:
            found.append(Column(name, group, name))
        else:
            found += [Column(name, group, f"{name}_back"), Column(f"{name}_back", group, name)]
    return tuple(found)


@cache
def positions() -> dict[str, int]:
    """Where each column stands, by name."""
    return {column.name: position for position, column in enumerate(columns())}


def _entity_features(own: End, other: End, at: At) -> Iterator[Feature]:
    yield from features.entity_features(own, other, at)
    yield from described.entity_features(own, other, at)


def _pair_features(examples: Examples, grid: Grid, known: Analogies) -> Iterator[Feature]:
    yield from features.pair_features(examples, grid, known)
    yield from described.pair_features(examples, grid, known)
