"""The paths that join the examples, taken as rules and walked from other entities."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray

from pyg_oneshot.data.adjacency import inverse, runs
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.walks import (
    Transitions,
    follow_groups,
    sum_three_edge_paths,
)
from pyg_oneshot.sampler.paths import MAX_LENGTH, find_paths

RULES_PER_LENGTH = 12
_MIDDLE_EDGES_PER_BATCH = 1 << 20


class Arrivals(NamedTuple):
    """One row for each entity that a rule reaches from a start."""

    start: ndarray  # position among the starts
    rule: ndarray
    entity: ndarray
    there: ndarray  # chance that a random walk along the rule ends at the entity
    back: ndarray  # chance that the walk in reverse ends at the start

    def rows(self, kept: ndarray) -> Arrivals:
        return Arrivals(*(column[kept] for column in self))


@dataclass(frozen=True, eq=False)
class Rules:
    """Sequences of edge types, with how well each joins the examples."""

    edge_types: ndarray  # [rules, 3], padded with -1
    share: ndarray  # of the examples that it joins
    there: ndarray  # mean chance that it leads from an example's head to its tail
    back: ndarray

    @classmethod
    def of(cls, index: Index, pairs: ndarray) -> Rules:
        """The most specific sequences of each length among the paths of ``pairs``."""
        sums = [_sum_paths(index, pairs[rows]) for rows in _batch_examples(index, pairs)]
        codes, there, back = map(np.concatenate, zip(*sums, strict=True))
        codes, rule = np.unique(codes, return_inverse=True)
        edge_types = np.column_stack(np.unravel_index(codes, _get_code_shape(index))) - 1
        totals = np.bincount(rule), np.bincount(rule, there), np.bincount(rule, back)
        rules = cls(edge_types, *(total / len(pairs) for total in totals))
        # In float32, rules of equal strength tie whatever the order of summation.
        order = np.argsort(-rules.strength.astype(np.float32), kind="stable")
        lengths = rules.length[order]
        return rules[
            np.concatenate([order[lengths == n + 1][:RULES_PER_LENGTH] for n in range(MAX_LENGTH)])
        ]

    def __len__(self) -> int:
        return len(self.share)

    def __getitem__(self, rows: ndarray) -> Rules:
        return Rules(self.edge_types[rows], self.share[rows], self.there[rows], self.back[rows])

    @cached_property
    def length(self) -> ndarray:
        return (self.edge_types >= 0).sum(axis=1)

    @cached_property
    def strength(self) -> ndarray:
        """From 0 to 1: high for a rule that joins every example, and little else."""
        return self.share * (self.there * self.back) ** 0.25

    def reversed(self) -> Rules:
        """The same rules, read from tail to head."""
        column = self.length[:, None] - 1 - np.arange(MAX_LENGTH)
        turned = inverse(np.take_along_axis(self.edge_types, column.clip(0), axis=1))
        edge_types = np.where(column >= 0, turned, -1)
        return replace(self, edge_types=edge_types, there=self.back, back=self.there)

    def walk(self, index: Index, starts: ndarray) -> Arrivals:
        """Walk every rule from every start at once."""
        rules = max(len(self), 1)
        walker, entity = np.arange(len(starts) * len(self)), np.repeat(starts, len(self))
        there: ndarray = np.ones(len(walker))
        back = there
        found = [(walker[:0], walker[:0], entity[:0], there[:0], back[:0])]
        for step in range(MAX_LENGTH):
            group = index.group(entity, self.edge_types[walker % rules, step])
            going = np.flatnonzero(group >= 0)
            if not len(going):
                break
            walks = Transitions(walker[going], group[going], there[going], back[going])
            walker, turn, there, back = follow_groups(index, walks)
            entity = index.group_keys[turn] // index.types
            start, rule = np.divmod(walker, rules)
            done = self.length[rule] == step + 1
            found.append((start[done], rule[done], entity[done], there[done], back[done]))
            walker, entity, there, back = walker[~done], entity[~done], there[~done], back[~done]
        return Arrivals(*map(np.concatenate, zip(*found, strict=True)))


def _batch_examples(index: Index, pairs: ndarray) -> list[ndarray]:
    """Split the rows of ``pairs`` so that a batch has a bounded number of middle edges."""
    edge_counts = np.minimum(index.degree[pairs].prod(axis=1), len(index.target)).astype(np.int64)
    return runs(np.arange(len(pairs)), edge_counts, _MIDDLE_EDGES_PER_BATCH)


def _sum_paths(index: Index, pairs: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Return, for each pair and sequence of edge types, its code and both probabilities."""
    paths = find_paths(index.adjacency, torch.tensor(pairs), 2)
    pair, edge_types, middles = (part.numpy() for part in paths)
    there, back = path_chances(index, pairs, pair, edge_types, middles)
    shape = _get_code_shape(index)
    short_codes = np.ravel_multi_index((*edge_types.T + 1, 0), shape)
    _, first, row = np.unique(short_codes * len(pairs) + pair, True, True)
    long_types, long_there, long_back = sum_three_edge_paths(index, pairs)
    return (
        np.concatenate([short_codes[first], np.ravel_multi_index(tuple(long_types.T + 1), shape)]),
        np.concatenate([np.bincount(row, there), long_there]),
        np.concatenate([np.bincount(row, back), long_back]),
    )


def _get_code_shape(index: Index) -> tuple[int, ...]:
    """Return the shape by which a sequence of edge types, each plus one, is raveled to a code."""
    return (index.types + 1,) * MAX_LENGTH


def path_chances(
    index: Index, pairs: ndarray, pair: ndarray, edge_types: ndarray, middles: ndarray
) -> ndarray:
    """``[2, paths]``: the chance, each way, that a walk by a path's types takes that path."""
    head, tail = pairs[pair].T
    stops = np.column_stack([head, middles, tail])
    stops = np.where(stops >= 0, stops, tail[:, None])
    groups = index.group(
        np.array([stops[:, :-1], stops[:, 1:]]), np.array([edge_types, inverse(edge_types)])
    )
    return 1 / np.where(edge_types >= 0, index.group_size[groups], 1.0).prod(axis=2)
