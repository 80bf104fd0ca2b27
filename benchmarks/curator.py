"""A simulated curator, who accepts a pair if the relation that was taken out had it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from statistics import fmean, median
from time import perf_counter
from typing import Any

import numpy as np
from methods import Setup

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.data import Task
from pyg_oneshot.data.hiding import hide, hideable_relations

ROUNDS, PAIRS = 10, 10
# The first verdicts say too little for any probability.
FIRST_SCORED_ROUND = 4
# After the last round, `tails` and `heads` are asked about this many entities each.
QUERY_COUNT = 20

Pair = tuple[str, str]


@dataclass(frozen=True)
class Curated:
    """Ten rounds of ten pairs, from one example of each of a graph's relations.

    Args:
        dataset: ``nell-one``, or a name for ``Setup.graph``.
        relations: How many. On dev they are the next so many, and NELL-One's are no test relations.
        fewest: The fewest pairs that a relation may have.
    """

    dataset: str
    relations: int
    fewest: int = 100
    reads = ("graphs",)

    def run(self, setup: Setup) -> dict[str, Any]:
        rounds = FIRST_SCORED_ROUND if setup.quick else ROUNDS
        cases = islice(self.cases(setup), 1 if setup.quick else None)
        rows = {name: review(Reasoner(graph), *rest, rounds) for name, graph, *rest in cases}
        keys = [key for key in next(iter(rows.values())) if key != "calibration"]
        means = {key: fmean(row[key] for row in rows.values()) for key in keys}
        return {**means, "relations": rows}

    def cases(self, setup: Setup) -> Iterator[tuple[str, KnowledgeGraph, Pair, set[Pair]]]:
        """Each relation's name, the graph without it, the example and all its pairs."""
        if self.dataset == "nell-one" and not setup.quick:
            split = setup.split(self.dataset)
            tasks = split.test if setup.part == "test" else [*split.dev, *split.train]
            found, skipped = ((split.graph, task, task.pairs) for task in tasks), 0
        else:
            graph, skipped = setup.graph(self.dataset), self.relations * (setup.part == "dev")
            rests = ((r, hide(graph, [r])) for r in hideable_relations(graph))
            found = ((rest, Task.of(graph, r, rest), graph.pairs(r)) for r, rest in rests)
        large = (
            case for case in found if len(case[1].pairs) >= (5 if setup.quick else self.fewest)
        )
        for rest, task, pairs in islice(large, skipped, skipped + self.relations):
            labelled = [
                [(rest.entities[head], rest.entities[tail]) for head, tail in own.tolist()]
                for own in (task.pairs[task.order(1, 1)], pairs)
            ]
            yield task.name, rest, labelled[0][0], set(labelled[1])


def review(reasoner: Reasoner, example: Pair, true: set[Pair], rounds: int) -> dict[str, Any]:
    """The true pairs that the rounds find, beside one list of as many; and the Brier scores of
    ``probability`` and of the running share of accepted pairs.
    """
    accepted, rejected, errors, seconds = [example], [], [], []
    reversed_offered = 0
    for number in range(1, rounds + 1):
        started = perf_counter()
        table = reasoner.relation(accepted, rejected).discover(PAIRS)
        seconds.append(perf_counter() - started)
        pairs = list(zip(table["head"], table["tail"], strict=True))
        right = np.array([pair in true for pair in pairs])
        if number >= FIRST_SCORED_ROUND:
            share = (len(accepted) - 1) / (len(accepted) - 1 + len(rejected))
            errors.append(
                [np.mean((p - right) ** 2) for p in (table.get("probability", share), share)]
            )
        reversed_offered += sum(pair[::-1] in accepted and pair not in true for pair in pairs)
        accepted += [pair for pair in pairs if pair in true]
        rejected += [pair for pair in pairs if pair not in true]
    single = reasoner.relation([example]).discover(rounds * PAIRS)
    brier, brier_of_share = np.mean(errors, axis=0).tolist()
    return {
        "found": len(accepted) - 1,
        "found_by_one_list": len(
            true.intersection(zip(single["head"], single["tail"], strict=True))
        ),
        "brier": brier,
        "brier_of_share": brier_of_share,
        "wrong_reverses": reversed_offered,
        "seconds_a_round": median(seconds[1:]),
        "calibration": measure_calibration(reasoner, accepted, rejected, true),
    }


def measure_calibration(
    reasoner: Reasoner, accepted: list[Pair], rejected: list[Pair], true: set[Pair]
) -> dict[str, dict[str, float]]:
    """For each call, sum ``probability`` and the true rows: of all rows, and of those above 0.5."""
    if not rejected:
        return {}
    relation = reasoner.relation(accepted, rejected)
    rng = np.random.default_rng(0)
    heads, tails = (
        rng.permutation(sorted({pair[end] for pair in true}))[:QUERY_COUNT].tolist()
        for end in (0, 1)
    )
    unjudged = sorted(set(product(heads, tails)) - {*accepted, *rejected})
    tables = {
        "discover": relation.discover(3 * PAIRS),
        "tails": relation.tails(heads),
        "heads": relation.heads(tails),
        "check": relation.check(unjudged),
    }
    sums = {}
    for call, table in tables.items():
        is_true = np.array(
            [pair in true for pair in zip(table["head"], table["tail"], strict=True)]
        )
        probability = table["probability"].to_numpy()
        is_likely = probability > 0.5
        sums[call] = {
            "rows": len(table),
            "expected": float(probability.sum()),
            "true": int(is_true.sum()),
            "squared_error": float(np.square(probability - is_true).sum()),
            "likely_rows": int(is_likely.sum()),
            "likely_expected": float(probability[is_likely].sum()),
            "likely_true": int(is_true[is_likely].sum()),
        }
    return sums
