"""The evidence ranker as it is shipped, and what ``fit`` gains."""

from dataclasses import dataclass, replace
from time import process_time
from typing import Any

from methods import Setup

from pyg_oneshot import Reasoner
from pyg_oneshot.evaluation import evaluate_entities, evaluate_relations
from pyg_oneshot.evidence import EvidenceRanker


@dataclass(frozen=True)
class Fitted:
    """The evidence ranker after ``fit``, with the settings that users get.

    Args:
        dataset: A key of ``DATASETS``.
        fit: False for the shipped weights as they are.
        tasks: Whether the training tasks are facts of the graph, in training and in the test.
        names: As for ``Reasoner``. NELL-One's labels, like ``concept:city:tokyo``, have types too.
        heads: If given, the test has at most this many heads of a relation, and three draws.
    """

    dataset: str
    fit: bool = True
    tasks: bool = False
    names: bool | None = None
    heads: int | None = None
    seed: int = 0

    def run(self, setup: Setup) -> dict[str, Any]:
        split = setup.split(self.dataset)
        ranker, started = EvidenceRanker.load().with_names(self.names), process_time()
        if self.fit:
            data, steps = split if self.tasks else split.graph, 2 if setup.quick else None
            ranker = ranker.fitted(data, seed=self.seed, steps=steps, progress=False)
        figures: dict[str, Any] = {
            "fit_seconds": round(process_time() - started),
            "held_out_mrr_before_and_after": ranker.card.get("held_out_mrr_before_and_after"),
            "parts_kept": ranker.card.get("parts_kept", []),
        }
        split, part, draws = split.absorbed() if self.tasks else split, setup.part, setup.draws
        if self.heads:
            tasks = [task.some_heads(self.heads) for task in getattr(split, part)]
            split, draws = replace(split, **{part: tasks}), 3
        scorer = ranker.bind(split.graph)
        figures["relation"] = evaluate_relations(scorer, split, part, 1, draws)
        figures["entity"] = evaluate_entities(scorer, split, part, 1, draws, all_entities=False)
        figures["entity_5_shot"] = evaluate_entities(scorer, split, part, 5, 0, all_entities=False)
        return figures


@dataclass(frozen=True)
class Transferred:
    """``evaluate`` with the shipped weights, on every relation of a graph that they never saw."""

    dataset: str
    names: bool | None = None
    reads = ("graphs",)

    def run(self, setup: Setup) -> dict[str, Any]:
        reasoner = Reasoner(graph := setup.graph(self.dataset), names=self.names)
        table = reasoner.evaluate(1 if setup.quick else len(graph.relations)).set_index("relation")
        each, mean = table["mrr"][:-1].to_dict(), table.iloc[-1]
        return {"mrr": mean["mrr"], "degree_mrr": mean["degree_mrr"], "relations": each}
