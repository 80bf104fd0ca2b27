"""Relation prediction and entity prediction, as the benchmarks define them."""

from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any

import torch
from torch import Tensor

from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation.interface import Scorer
from pyg_oneshot.evaluation.ranks import filtered_ranks, ranks, summarize
from pyg_oneshot.parallel import shared


def evaluate_relations(
    scorer: Scorer, split: TaskSplit, part: str = "test", shots: int = 1, draws: int = 10
) -> dict[str, Any]:
    """(h, ?, t): rank the support of every relation for the other pairs of those in ``part``.

    The relations ranked are those of ``part``, of the training tasks and of the background.
    Figures are means over support draws 1 to ``draws``, and ``*_std`` their deviation.
    With ``draws=0`` the support is each relation's first pairs.
    """
    tasks = _queried(getattr(split, part), shots)
    ways = [*tasks, *split.train, *split.background()]
    pairs = torch.cat([task.pairs for task in tasks])
    answers = torch.repeat_interleave(torch.tensor([len(task.pairs) for task in tasks]))

    def of_draw(draw: int) -> Tensor:
        chosen = [task.order(draw, shots) for task in ways]
        supports = [task.pairs[rows] for task, rows in zip(ways, chosen, strict=True)]
        asked = torch.cat(
            [_others(len(task.pairs), rows) for task, rows in zip(tasks, chosen, strict=False)]
        )
        scores = scorer.relation_scores(supports, [task.relation for task in ways], pairs[asked])
        return ranks(scores, answers[asked])

    found = shared(of_draw, range(1, draws + 1) if draws else [0])
    each = torch.stack(found).split([len(task.pairs) - shots for task in tasks], dim=1)
    figures = _across(list(map(summarize, found))) | {
        "mrr_by_relation": {
            task.name: summarize(own.flatten())["mrr"]
            for task, own in zip(tasks, each, strict=True)
        }
    }
    protocol = {"task": "relation prediction", "part": part, "shots": shots, "support_draws": draws}
    counts = {"relations_ranked": len(ways), "queries": len(pairs) - shots * len(tasks)}
    return {**figures, "protocol": protocol | counts}


def evaluate_entities(
    scorer: Scorer,
    split: TaskSplit,
    part: str = "test",
    shots: int = 1,
    draws: int = 10,
    all_entities: bool = True,
) -> dict[str, Any]:
    """(h, r, ?): rank each tail among its relation's candidates, other true tails filtered.

    The top-level figures are the standard protocol: the first ``shots`` pairs are the support,
    and every query counts alike. Beside them are ``macro`` (every relation counts alike),
    ``relations``, ``draws`` (the mean over support draws 1 to ``draws``) and, if asked for,
    ``all_entities`` (the standard support, with every entity a candidate).
    """
    tasks = _queried(getattr(split, part), shots)
    everyone = torch.arange(len(split.graph.entities))

    def of_task(task: Task) -> list[Tensor]:
        candidates = everyone if task.candidates is None else task.candidates
        return tail_ranks(scorer, task, candidates, shots, range(draws + 1))

    found = shared(of_task, tasks)
    standard, *drawn = (torch.cat(rows) for rows in zip(*found, strict=True))
    each = [summarize(rows[0]) for rows in found]
    report: dict[str, Any] = {
        **summarize(standard),
        "macro": {key: fmean(figures[key] for figures in each) for key in each[0]},
        "relations": {
            task.name: {**figures, "queries": len(rows[0])}
            for task, figures, rows in zip(tasks, each, found, strict=True)
        },
    }
    if drawn:
        report["draws"] = _across([summarize(rows) for rows in drawn])
        report["draws"]["macro_mrr"] = fmean(
            summarize(row)["mrr"] for rows in found for row in rows[1:]
        )
    if all_entities:
        open_ranks = shared(lambda task: tail_ranks(scorer, task, everyone, shots, [0])[0], tasks)
        report["all_entities"] = summarize(torch.cat(open_ranks))
    protocol = {"task": "entity prediction", "part": part, "shots": shots, "support_draws": draws}
    protocol |= {"support": "the first pairs", "filtered": True, "queries": len(standard)}
    return {**report, "protocol": protocol}


def tail_ranks(
    scorer: Scorer, task: Task, candidates: Tensor, shots: int, draws: Sequence[int]
) -> list[Tensor]:
    """For each support draw, the filtered rank of the tail of every pair outside the support."""
    chosen = [task.order(draw, shots) for draw in draws]
    heads, head_of = task.pairs[:, 0].unique(return_inverse=True)
    tails, position = torch.cat([task.pairs[:, 1], candidates]).unique(return_inverse=True)
    answers = position[: len(task.pairs)]
    listed = torch.isin(tails, candidates)
    found = torch.empty(len(chosen), len(task.pairs), dtype=torch.double)
    supports = task.pairs[torch.stack(chosen)]
    for head, scores in enumerate(scorer.tail_scores(supports, heads, tails)):
        rows = (head_of == head).nonzero().flatten()
        for draw, row in enumerate(scores):
            found[draw, rows] = filtered_ranks(row, answers[rows], listed)
    return [row[_others(len(row), support)] for row, support in zip(found, chosen, strict=True)]


def _queried(tasks: Sequence[Task], shots: int) -> list[Task]:
    usable = [task for task in tasks if len(task.pairs) > shots]
    if not usable or shots < 1:
        raise InputError(f"no relation has pairs left to ask about after {shots} as the support")
    return usable


def _others(count: int, support: Tensor) -> Tensor:
    return torch.ones(count, dtype=torch.bool).index_fill(0, support, False)


def _across(draws: list[dict[str, float]]) -> dict[str, Any]:
    means = {key: fmean(figures[key] for figures in draws) for key in draws[0]}
    spread = {f"{key}_std": pstdev(figures[key] for figures in draws) for key in draws[0]}
    return {**means, **spread, "mrr_by_draw": [figures["mrr"] for figures in draws]}
