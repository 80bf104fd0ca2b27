"""Which evidence moved a score, and the edges that show it."""

from collections import defaultdict
from functools import cache, cached_property
from itertools import product, repeat

import numpy as np
from numpy import ndarray

from pyg_oneshot.data.adjacency import inverse, runs
from pyg_oneshot.evaluation.findings import LINKS, MIN_WEIGHT, Edge, Finding, Group
from pyg_oneshot.evidence import likeness
from pyg_oneshot.evidence.features import path_features
from pyg_oneshot.evidence.index import PATHS_PER_BATCH
from pyg_oneshot.evidence.network import Reader
from pyg_oneshot.evidence.routes import Routes
from pyg_oneshot.evidence.rules import Arrivals
from pyg_oneshot.evidence.table import FeatureTable, columns, named
from pyg_oneshot.sampler.paths import MAX_LENGTH

_FACTS_SHOWN, _ANALOGIES_TRIED = 3, 200


class Reasons:
    """Splits scores among the groups of evidence, and finds each group's best witness."""

    def __init__(self, features: FeatureTable, read: Reader) -> None:
        self.index, self.examples, self.read = features.index, features.examples, read
        # The head is given, so its own columns are never taken away.
        self.groups = np.array(["" if c.name.startswith("head.") else c.group for c in columns()])
        self._kinds = [group for group in Group if group in self.groups]
        self._masks = self.groups == np.array(self._kinds)[:, None]
        self._mirrors: dict[tuple[int, ...], tuple[Edge, ...]] = {}

    def about(
        self, pairs: ndarray, table: ndarray, arrivals: Arrivals, brief: bool
    ) -> list[list[Finding]]:
        """The findings on each pair's tail, the weightiest first.

        Args:
            pairs: ``[n, 2]``.
            table: Their rows of features.
            arrivals: The rules that join them, with the row as ``start``.
            brief: Whether to find only what a row of a list has room for.
        """
        weights = self.weights(table)
        rules = self._best_rules(table, arrivals)
        findings = []
        for rows in self.index.batch_pairs(pairs):
            batch = slice(rows[0], rows[-1] + 1)
            findings += self._explain_batch(pairs[batch], weights[batch], rules[batch], brief=brief)
        return findings

    def _explain_batch(
        self,
        pairs: ndarray,
        weights: list[dict[Group, float]],
        rules: list[ndarray],
        *,
        brief: bool,
    ) -> list[list[Finding]]:
        found = []
        routes = Routes(self.index, pairs)
        analogies = self._analogies(pairs, [own[Group.ANALOGY] for own in weights])
        for row, (head, tail) in enumerate(pairs.tolist()):
            groups = [(g, weight) for g, weight in weights[row].items() if weight >= MIN_WEIGHT]
            groups.sort(key=lambda item: -item[1])
            ties = [
                self._link(*item, routes, row, rules[row]) or Finding(*item)
                for item in groups
                if item[0] in LINKS
            ]
            ties += [
                self._namesake(weight, head, tail)
                for group, weight in groups
                if group == Group.NAMESAKE
            ]
            others = [item for item in groups if item[0] not in (*LINKS, Group.NAMESAKE)]
            if brief:
                linked = any(finding.edges or finding.likeness for finding in ties)
                spare = [item for item in others if item[0] != Group.ANALOGY][1 if linked else 2 :]
                others = [item for item in others if item not in spare]
            findings = ties + [
                (
                    analogies.get(row)
                    if item[0] == Group.ANALOGY
                    else self._witness(*item, head, tail)
                )
                or Finding(*item)
                for item in others
            ]
            found.append(sorted(findings, key=lambda finding: -finding.weight))
        return found

    def weights(self, table: ndarray) -> list[dict[Group, float]]:
        """Each group's Shapley value: together, a score less that of a tail with no evidence."""
        shown, shares = _subsets(len(self._kinds))
        values = self.read.subsets(table, self._masks, shown) @ shares
        return [dict(zip(self._kinds, row, strict=True)) for row in values.tolist()]

    def _best_rules(self, table: ndarray, arrivals: Arrivals) -> list[ndarray]:
        """The edge types of the rules that join each pair, by what each would score alone."""
        rules, row, order = self.examples.rules, arrivals.start, np.arange(len(arrivals.start))
        if len(row) > len(set(row.tolist())):
            alone = table[row]
            features = dict(named(path_features(rules, arrivals, order, order.shape)))
            alone[:, self.groups == Group.PATHS] = np.array(list(features.values())).T
            order = np.lexsort((arrivals.rule, -self.read(alone)))
        order = order[row[order].argsort(kind="stable")]
        ends = np.bincount(row, minlength=len(table)).cumsum()
        return np.split(rules.edge_types[arrivals.rule[order]], ends[:-1])

    def _witness(self, group: Group, weight: float, head: int, tail: int) -> Finding | None:
        """The finding with the edges that show it best, or None if no few edges do."""
        if group == Group.NEAR:
            return self._nearness(weight, tail)
        if group in (Group.TYPE, Group.NAME):
            return self._described(group, weight, head, tail)
        return self._likeness(group, weight, tail) if group in (Group.FACTS, Group.ROLES) else None

    def _link(
        self, group: Group, weight: float, routes: Routes, row: int, rules: ndarray
    ) -> Finding | None:
        """A path, beside an example's path by the same relations if there is one."""
        if group == Group.PATHS:
            path = next(filter(None, (routes.best(row, along) for along in rules)), ())
        else:
            path = routes.best(row)
        if not path or (group == Group.EDGE and len(path) > 1):
            return None
        along = (*(edge.edge_type for edge in path), *[-1] * (MAX_LENGTH - len(path)))
        if along not in self._mirrors:
            self._mirrors[along] = self._own_routes.best(along=along)
        mirror = self._mirrors[along]
        example = (mirror[0].source, mirror[-1].target) if mirror else None
        return Finding(group, weight, path, example, mirror, routes.count(row, along) - 1)

    def _likeness(self, group: Group, weight: float, tail: int) -> Finding | None:
        """The rarest facts, or else edge types, that the tail shares with an example's."""
        index, pairs = self.index, self.examples.pairs
        rows = index.views["facts" if group == Group.FACTS else "roles"].rows
        example = pairs[0]
        if len(pairs) > 1:
            cosines = (rows[pairs[:, 1]] @ rows[[tail]].T).toarray()[:, 0]
            example = pairs[np.where(pairs[:, 1] == tail, -1, cosines).argmax()]
        if (model := int(example[1])) == tail:
            return self._nearness(weight, tail)
        own, other = (rows.indices[rows.indptr[e] : rows.indptr[e + 1]] for e in (tail, model))
        shared = np.intersect1d(own, other, assume_unique=True)
        holders = index.group_size if group == Group.FACTS else index.role_holders
        rarest = shared[np.argsort(holders[shared], kind="stable")[:_FACTS_SHOWN]]
        if group == Group.FACTS:
            facts = [divmod(key, index.types) for key in index.group_keys[rarest].tolist()]
            edges, mirror = (
                tuple(Edge(entity, inverse(back), other) for other, back in facts)
                for entity in (tail, model)
            )
            if not edges:  # the same neighbours, by other relations
                return self._nearness(weight, tail)
        else:
            steps = ((e, index.first(e, rarest).tolist()) for e in (tail, model))
            edges, mirror = (tuple(map(Edge, repeat(e), rarest.tolist(), to)) for e, to in steps)
        return Finding(group, weight, edges, _pair(example), mirror) if edges else None

    def _described(self, group: Group, weight: float, head: int, tail: int) -> Finding | None:
        """What the tail's type or name shares with an example's, or its type with the head's."""
        described, pairs = self.index.descriptions, self.examples.pairs[self.examples.probes]
        if not len(pairs := pairs[pairs[:, 1] != tail]):
            return self._nearness(weight, tail)
        compare = likeness.by_type if group == Group.TYPE else likeness.by_name
        if found := compare(described, tail, pairs[:, 1]):
            example = _pair(pairs[pairs[:, 1] == found.other][0])
            return Finding(group, weight, example=example, likeness=found)
        found = compare(described, tail, np.array([head])) if group == Group.TYPE else None
        return found and Finding(group, weight, likeness=found)

    def _namesake(self, weight: float, head: int, tail: int) -> Finding:
        """What the two names have in common, or one of them with the other's neighbour."""
        found = likeness.by_name(self.index.descriptions, tail, np.array([head]))
        if (not found or found.by == "meaning") and (
            near := likeness.by_neighbor(self.index, head, tail)
        ):
            return Finding(Group.NAMESAKE, weight, near[1:], likeness=near[0])
        return Finding(Group.NAMESAKE, weight, likeness=found)

    def _nearness(self, weight: float, tail: int) -> Finding | None:
        """The example that the tail is part of, or its shortest way to one."""
        pairs = self.examples.pairs
        for end in (1, 0):
            if tail in pairs[:, end]:
                return Finding(Group.NEAR, weight, (), _pair(pairs[pairs[:, end] == tail][0]))
        # The examples' random walks tell at no cost how far away they are.
        walks = zip(self.examples.head.walks, self.examples.tail.walks, strict=True)
        steps = next((n for n, (a, b) in enumerate(walks, 1) if a[tail] or b[tail]), 0)
        ends = np.unique(pairs)
        asked = np.column_stack([np.full_like(ends, tail), ends])
        if not (steps and (path := Routes(self.index, asked, steps).best())):
            return None
        example = pairs[(pairs == path[-1].target).any(axis=1)][0]
        return Finding(Group.NEAR, weight, path, _pair(example))

    def _analogies(self, pairs: ndarray, weights: list[float]) -> dict[int, Finding]:
        """By row: an example that shares one end with the pair, and what joins their other ends."""
        examples, found, shared = self.examples.pairs, {}, {}
        for row in np.flatnonzero(np.array(weights) >= MIN_WEIGHT).tolist():
            pair = pairs[row]
            # A slice alone would keep the matches of all examples in memory for every row.
            rows, end = np.divmod(np.flatnonzero(examples == pair)[:_ANALOGIES_TRIED], 2)
            if (examples == pair[::-1]).all(axis=1).any():
                found[row] = Finding(Group.ANALOGY, weights[row], (), _pair(pair[::-1]))
            elif len(rows):
                shared[row] = rows, np.column_stack([pair[1 - end], examples[rows, 1 - end]])
        path_counts = np.zeros(len(pairs), np.int64)
        for row, (_, others) in shared.items():
            path_counts[row] = self.index.bound_path_counts(others).sum()
        for batch in runs(np.fromiter(shared, np.int64), path_counts, PATHS_PER_BATCH):
            routes = Routes(self.index, np.vstack([shared[row][1] for row in batch]), 2)
            start = 0
            for row in batch.tolist():
                rows, others = shared[row]
                if path := routes.best_of(range(start, start := start + len(rows))):
                    rows = rows[(others == (path[0].source, path[-1].target)).all(axis=1)]
                found[row] = Finding(Group.ANALOGY, weights[row], path, _pair(examples[rows[0]]))
        return found

    @cached_property
    def _own_routes(self) -> Routes:
        return Routes(self.index, self.examples.pairs[self.examples.probes])


@cache
def _subsets(count: int) -> tuple[ndarray, ndarray]:
    """Subsets of ``count`` groups, and what the score of each adds to each group's value.

    All orders would need thousands of subsets. The rotations of one order and of its reverse need
    a hundred, and are exact for groups that interact in pairs.
    """
    shares: dict[tuple[bool, ...], ndarray] = defaultdict(lambda: np.zeros(count))
    for start, direction in product(range(count), (1, -1)):
        shown = [False] * count
        for group in (start + direction * np.arange(count)) % count:
            shares[tuple(shown)][group] -= 0.5 / count
            shown[group] = True
            shares[tuple(shown)][group] += 0.5 / count
    return np.array(list(shares)), np.array(list(shares.values()))


def _pair(row: ndarray) -> tuple[int, int]:
    return int(row[0]), int(row[1])
