"""Figures as tables."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import pandas as pd

from pyg_oneshot.data import TaskSplit
from pyg_oneshot.evaluation.baselines import Baseline
from pyg_oneshot.evaluation.interface import Scorer
from pyg_oneshot.evaluation.protocols import evaluate_entities, evaluate_relations

_FIGURES = ("mrr", "hits@1", "hits@5", "hits@10")
_PROTOCOLS = {
    "relation, 10 draws": ("relation",),
    "relation, first pair": ("relation", "first_pair"),
    "entity, standard": ("entity",),
    "entity, 10 draws": ("entity", "draws"),
}


def benchmark_table(scorer: Scorer, split: TaskSplit) -> pd.DataFrame:
    """One-shot figures on the test relations under each protocol, beside degree alone."""

    def measured(scorer: Scorer) -> dict[str, dict[str, float]]:
        entities = evaluate_entities(scorer, split)
        return {
            "relation, 10 draws": evaluate_relations(scorer, split),
            "entity, standard": entities,
            "entity, macro": entities["macro"],
            "entity, 10 draws": entities["draws"],
            "entity, among all": entities["all_entities"],
        }

    model, degree = measured(scorer), measured(Baseline.degree(split.graph))
    rows = [(name, *(model[name][key] for key in _FIGURES), degree[name]["mrr"]) for name in model]
    return pd.DataFrame(rows, columns=["protocol", *_FIGURES, "degree_mrr"])


def measure(
    scorer: Scorer, split: TaskSplit, tasks: Sequence[str], part: str = "test", draws: int = 10
) -> dict[str, Any]:
    """The one-shot figures of ``"relation"`` prediction, ``"entity"`` prediction, or both."""
    figures = {}
    if "relation" in tasks:
        figures["relation"] = evaluate_relations(scorer, split, part, 1, draws)
        figures["relation"]["first_pair"] = evaluate_relations(scorer, split, part, 1, draws=0)
    if "entity" in tasks:
        figures["entity"] = evaluate_entities(scorer, split, part, 1, draws, all_entities=False)
    return figures


def results_table(results: Mapping[str, Sequence[Mapping[str, Any]]]) -> pd.DataFrame:
    """A row for each experiment and protocol, from what :func:`measure` gave for each seed.

    ``seed_std`` is the deviation of MRR over the seeds, and ``draw_std`` over the support draws.
    Either is empty where there is only one.
    """
    rows = []
    for name, runs in results.items():
        for protocol, (task, *inner) in _PROTOCOLS.items():
            found = [reduce(lambda at, key: at.get(key, {}), (task, *inner), run) for run in runs]
            if all(found):
                seeds = pd.DataFrame(found)
                over_draws = seeds["mrr_std"].mean() if "draws" in protocol else None
                mrr, *hits = (seeds[key].mean() for key in _FIGURES)
                label = (name, runs[0][task]["protocol"]["part"], protocol, len(found))
                rows.append((*label, mrr, seeds["mrr"].std(), over_draws, *hits))
    labels = ["experiment", "part", "protocol", "seeds"]
    return pd.DataFrame(rows, columns=[*labels, "mrr", "seed_std", "draw_std", *_FIGURES[1:]])
