"""A model's trial on a user's own graph."""

import logging
from itertools import islice

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph, Task
from pyg_oneshot.data.hiding import MIN_PAIRS, TooFewRelations, Twins, hide, hideable_relations
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.evaluation.baselines import Baseline
from pyg_oneshot.evaluation.interface import GraphModel, RankingScorer
from pyg_oneshot.evaluation.protocols import tail_ranks
from pyg_oneshot.evaluation.ranks import filtered_ranks, summarize
from pyg_oneshot.parallel import shared
from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.known import Known, among
from pyg_oneshot.reasoning.search import Limits, best_pairs

HEADS = 40
EXAMPLES = 3
_DISCOVERED = 20

log = logging.getLogger(__name__)


def trial(
    graph: KnowledgeGraph,
    model: GraphModel,
    relations: int = 10,
    seed: int = 0,
    progress: bool = False,
) -> pd.DataFrame:
    """Hide relations one at a time, and find their tails again from one example.

    For up to 40 heads of a relation, each true tail is ranked among all entities, the head's
    other true tails filtered out, once for each of 3 examples. The ``degree_*`` columns rank the
    tails by their number of facts alone. The last row is the mean over relations, and
    ``attrs["left_out"]`` lists the other relations, by cause.

    Args:
        graph: The whole graph.
        model: Relations that it was trained or chosen on would flatter it, and so would their
            twins: those are skipped.
        relations: The most relations to hide.
        seed: Decides the relations, heads and examples.
        progress: Whether to show a bar on standard error.
    """
    if relations < 1:
        raise InputError(f"relations must be at least 1, not {relations}")
    seen, hideable = _seen(graph, model), hideable_relations(graph, seed)
    fresh = [r for r in hideable if r not in seen]
    usable = (r for r in fresh if len(Task.of(graph, r, hide(graph, [r])).pairs) >= MIN_PAIRS)
    if not (chosen := list(islice(usable, relations))):
        raise TooFewRelations(
            "no relation can be hidden: each was learned by the model, or its entities have "
            "no other facts"
        )
    everyone = torch.arange(len(graph.entities))
    draws = range(seed + 1, seed + 1 + EXAMPLES)

    def tried(relation: int) -> dict[str, object]:
        rest = hide(graph, [relation])
        task = Task.of(graph, relation, rest).some_heads(HEADS, seed)
        found, degree = (
            torch.cat(tail_ranks(scorer, task, everyone, 1, draws))
            for scorer in (model.bind(rest), Baseline.degree(rest))
        )
        return {"relation": graph.display_relation(relation), **_figures(found, degree)}

    rows = shared(tried, chosen, bar="hiding relations" if progress else None)
    table = pd.DataFrame(rows)
    summary = {"relation": "(mean)", "queries": table["queries"].sum()}
    table = pd.DataFrame([*rows, {**table.mean(numeric_only=True), **summary}])
    causes = {
        "the model has learned from them": seen,
        f"only {relations} were asked for": fresh[fresh.index(chosen[-1]) :]
        * (len(chosen) == relations),
        "they have the pairs of another relation": set(Twins(graph).of(hideable)) - set(hideable),
        f"fewer than {MIN_PAIRS} of their pairs have other facts": range(len(graph.relations)),
    }
    table.attrs["left_out"], done = {}, set(chosen)
    for cause, members in causes.items():
        if own := sorted(set(members) - done):
            table.attrs["left_out"][cause] = list(map(graph.display_relation, own))
            done.update(own)
    return table


def trial_of(
    graph: KnowledgeGraph, model: GraphModel, relation: int, seed: int = 0
) -> pd.DataFrame:
    """Hide one relation, and find it again from one example, from five, and from four fifths.

    A row has the figures of :func:`trial` for that many ``examples``, and ``discovered``: the
    share of the first 20 pairs of ``discover`` that are the relation's other facts.
    """
    name, rest = graph.display_relation(relation), hide(graph, [relation])
    if len(pairs := graph.pairs(relation)) < MIN_PAIRS:
        raise InputError(f"{shown(name)} has {len(pairs)} facts, and a trial needs {MIN_PAIRS}")
    if relation in _seen(graph, model):
        log.warning(f"The model has learned from {shown(name)}, so these figures flatter it.")
    task, scorer = Task.of(graph, relation, rest), model.bind(rest)
    task = task if len(task.pairs) >= MIN_PAIRS else Task(name, pairs)
    most, rows = len(task.pairs) * 4 // 5, []
    for count in sorted({1, min(5, most), most}):
        draws = [task.order(seed + 1 + draw, count) for draw in range(EXAMPLES)]
        found = [_tried(scorer, rest, task, pairs.numpy(), own, seed) for own in draws]
        ranks, degree, discovered = (torch.cat(part) for part in zip(*found, strict=True))
        figures = _figures(ranks, degree) | {"discovered": discovered.double().mean().item()}
        rows.append({"relation": name, "examples": count, **figures})
    return pd.DataFrame(rows)


def _tried(
    scorer: RankingScorer,
    rest: KnowledgeGraph,
    task: Task,
    true: np.ndarray,
    given: Tensor,
    seed: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """The ranks of other pairs' tails, those by degree, and which discovered pairs are true."""
    examples, everyone = task.pairs[given].numpy(), torch.arange(len(rest.entities))
    judge = Judge(scorer, Known.of(examples), len(everyone))
    others = task.pairs[~among(task.pairs.numpy(), examples)]
    asked = Task(task.name, others).some_heads(HEADS, seed).pairs
    heads, ranks = asked[:, 0].unique(), []
    degree = torch.from_numpy(rest.adjacency.degree).float()
    for head, scores in zip(heads.tolist(), judge.tail_scores(heads, everyone), strict=True):
        tails = asked[asked[:, 0] == head, 1]
        listed = ~torch.isin(everyone, torch.from_numpy(true[true[:, 0] == head, 1]))
        ranks.append([filtered_ranks(own, tails, listed) for own in (scores, degree)])
    limits = Limits(_DISCOVERED // 5, _DISCOVERED)
    found, _ = best_pairs(judge, len(rest.facts), (everyone, everyone), _DISCOVERED, limits)
    ours, by_degree = (torch.cat(part) for part in zip(*ranks, strict=True))
    return ours, by_degree, torch.from_numpy(among(found, true))


def _seen(graph: KnowledgeGraph, model: GraphModel) -> list[int]:
    learned = set(model.card.get("relations_learned", []))
    return Twins(graph).of([r for r, name in enumerate(graph.relations) if name in learned])


def _figures(found: Tensor, degree: Tensor) -> dict[str, float]:
    figures = summarize(found) | {f"degree_{k}": v for k, v in summarize(degree).items()}
    return {"queries": len(found)} | {k: v for k, v in figures.items() if not k.endswith("@5")}
