"""Fitting the evidence ranker to a user's graph, with the split and the settings made for them."""

import hashlib
import logging
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from scipy import stats
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.data.hiding import TooFewRelations, Twins, hideable_relations
from pyg_oneshot.data.sampling import sampled
from pyg_oneshot.evaluation import evaluate_relations
from pyg_oneshot.evidence.descriptions import Descriptions
from pyg_oneshot.evidence.episodes import MIN_ENTITIES, MaskedGraph
from pyg_oneshot.evidence.objectives import EpisodeBuffer, RelationRanking, TailRanking
from pyg_oneshot.evidence.ranker import EvidenceRanker
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.nn.compatibility import UnsupportedPythonError
from pyg_oneshot.parallel import seeded
from pyg_oneshot.progress import stage
from pyg_oneshot.training.loop import Objective, Schedule, train
from pyg_oneshot.training.relation_objectives import NewRelationPrediction

log = logging.getLogger(__name__)

# What is learned is kept if, with this confidence, it gains at least so much on other relations.
_CONFIDENCE, _MIN_GAIN = 0.9, 0.001
# With few relations, more steps would only learn them by heart.
_STEPS_PER_RELATION, _MOST_STEPS = 8, 1000
_EPISODES_PER_STEP = 3
_DEV_EPISODES, _DEV_PAIRS = 400, 200
# Each episode takes time by the size of its graph, so a larger one is sampled.
_MOST_ENTITIES, _MOST_FACTS = 150_000, 1_000_000
_SAMPLED_ENTITIES, _SAMPLED_FACTS = 50_000, 300_000
# A sample has all the hubs, and the paths among those make its episodes slow.
_SAMPLED_STEPS = 200


class Check(NamedTuple):
    """The mean MRR of held-out relations before and after, and the gain's margin of error."""

    before: float
    after: float
    margin: float

    @classmethod
    def of(cls, before: dict, after: dict) -> Check:
        """From the MRR of each relation. A gain on one or two of them says little of the next."""
        old, new = (
            np.array([figures[relation] for relation in before]) for figures in (before, after)
        )
        margin = 1.0  # One relation shows nothing.
        if len(old) > 1:
            margin = stats.sem(new - old) * stats.t.ppf(_CONFIDENCE, len(old) - 1)
        return cls(float(old.mean()), float(new.mean()), float(margin))

    @property
    def passed(self) -> bool:
        return self.after - self.before - self.margin >= _MIN_GAIN

    def __str__(self) -> str:
        figures = f"{self.before:.3f} to {self.after:.3f} ± {self.margin:.3f}"
        return figures if self.passed else f"{figures}, not kept"


def fit_ranker(
    ranker: EvidenceRanker,
    data: KnowledgeGraph | TaskSplit,
    *,
    steps: int | None = None,
    seed: int = 0,
    episodes: int | None = None,
    resume: str | Path | None = None,
    progress: bool = True,
) -> None:
    """Go on training ``ranker`` in place. Each of three parts is kept only if it does better on
    held-out relations: the ranking of tails, that of relations, and the paper's model.

    Args:
        ranker: The weights to start from.
        data: A graph, from which dev and test relations are taken out, or a ready split, whose
            training tasks become facts of the graph.
        steps: Training steps; three times as many episodes are prepared first. By default 8 for
            each relation that can be hidden, and at most 1,000, or 200 on a sample.
        seed: Decides the episodes, and the split unless the ranker was fitted before.
        episodes: As in :class:`Schedule`.
        resume: As in :func:`train`.
        progress: Whether to show bars on standard error.
    """
    # A ranker that was fitted before keeps its split, or it would be checked on what it learned.
    card = ranker.card if "relations_learned" in ranker.card else {}
    split_seed = card.get("split_seed", card.get("schedule", {}).get("seed", seed))
    try:
        with stage("holding relations out"):
            given = data if isinstance(data, TaskSplit) else TaskSplit.of(data, split_seed)
        split = whole = given.for_training().absorbed()
        if len(whole.graph.entities) > _MOST_ENTITIES or len(whole.graph.facts) > _MOST_FACTS:
            split = sampled(whole, _SAMPLED_ENTITIES, _SAMPLED_FACTS, split_seed)
            log.info(f"Learning from a sample of {len(split.graph.facts):,} facts.")
        relations = hideable_relations(split.graph, split_seed)
    except TooFewRelations as reason:
        log.warning(f"Kept the present weights: {reason}.")
        return
    most = _MOST_STEPS if split is whole else _SAMPLED_STEPS
    steps = steps or min(_STEPS_PER_RELATION * len(relations), most)
    schedule = Schedule(steps, 0.003, max(steps // 2, 1), steps // 20, True, 0.05, seed, episodes)
    descriptions = ranker.describe(split.graph)
    buffer, dev = _buffers(split, relations, schedule, descriptions, progress)
    if not (buffer.tails and dev.tails):
        log.warning("Kept the present weights: the graph is too small to learn from.")
        return

    def run(part: str, model: torch.nn.Module, objective: Objective, plan: Schedule) -> None:
        train(model, objective, plan, resume=resume and Path(resume, part), progress=progress)

    start = hashlib.sha256(safetensors.torch.save(_weights(ranker))).hexdigest()
    source, checks = f"{split.digest()} from {start}, with {descriptions.sources}", {}
    for part, kind in (("tails", TailRanking), ("relations", RelationRanking)):
        objective, weights = kind(buffer, dev, source), _weights(ranker)
        before = objective.figures(ranker.eval())
        run(part, ranker, objective, schedule)
        checks[part] = Check.of(before, objective.figures(ranker))
        if not checks[part].passed:
            ranker.load_state_dict(weights)
    if split is whole:  # The paper's model would have no vectors for the other entities.
        try:
            checks["encoder"] = _add_paper_model(ranker, split, schedule, run)
        except UnsupportedPythonError as error:
            log.warning(f"Skipped the optional neighbor encoder: {error}.")

    told = "; ".join(f"{part} {check}" for part, check in checks.items())
    if not any(check.passed for check in checks.values()):
        log.warning(f"Kept the present weights: MRR on held-out relations did not rise ({told}).")
        return
    log.info(f"MRR on held-out relations: {told}.")
    learned = {*whole.learned(), *ranker.card.get("relations_learned", [])}
    ranker.card = {
        "started_from": ranker.card,
        "steps": steps,
        "seed": seed,
        "split_seed": split_seed,
        "episodes_prepared": len(buffer.tails),
        "held_out_mrr_before_and_after": {part: check[:2] for part, check in checks.items()},
        "parts_kept": [part for part, check in checks.items() if check.passed],
        "tasks_as_facts": bool(given.train),
        "relations_learned": sorted(learned),
    }


def _buffers(
    split: TaskSplit,
    relations: list[int],
    schedule: Schedule,
    descriptions: Descriptions,
    progress: bool,
) -> tuple[EpisodeBuffer, EpisodeBuffer]:
    """Episodes to learn from, and to check on."""
    # A few dev relations say too little, so some of the graph's own are never asked about either.
    spared, graph = min(len(relations) // 10, 20), split.graph
    buffer = EpisodeBuffer(unasked=Twins(graph).of(relations[:spared]))
    dev = EpisodeBuffer(unasked=range(len(graph.relations)))
    if len(graph.entities) < MIN_ENTITIES:
        return buffer, dev
    each = max(min(_DEV_EPISODES, 2 * schedule.steps) // (spared + len(split.dev)), 1)
    rng, bar = np.random.default_rng(schedule.seed), "hiding relations" if progress else None
    count = _EPISODES_PER_STEP * schedule.steps
    buffer.fill(graph, relations[spared:], count, rng, descriptions=descriptions, bar=bar)
    if spared:
        dev.fill(graph, relations[:spared], each * spared, rng, descriptions=descriptions)
    masked = MaskedGraph(*split.joined(split.dev), rng, descriptions=descriptions)
    return buffer, dev.add(masked, each)


def _add_paper_model(
    ranker: EvidenceRanker, split: TaskSplit, plan: Schedule, run: Callable
) -> Check:
    """Train the paper's model, and keep it if the two together name relations better."""
    graph, usable, steps = split.graph, len(hideable_relations(split.graph)), 2 * plan.steps
    split = replace(split, dev=[task.some_pairs(_DEV_PAIRS) for task in split.dev])
    ways = min(max(usable // 8, 1), 24)
    objective = NewRelationPrediction(split, ways, queries=6, extra_ways=min(usable - ways, 90))
    with seeded(plan.seed):
        settings = ModelSettings(64, root=True, init_std=0.5)
        model = OneShotModel(len(graph.entities), len(graph.relations), settings)
    plan = Schedule(steps, 0.01, steps, 0, True, 0, plan.seed, plan.episodes)
    run("encoder", model.to(ranker.device), objective, plan)

    # One index serves both figures. A scorer keeps the paper's model that it first reads.
    figures, present, scorer = [], ranker.paper_model, ranker.bind(graph)
    for saved in (present, model.checkpoint(graph)):
        ranker.paper_model = saved
        figures.append(evaluate_relations(copy(scorer), split, "dev")["mrr_by_relation"])
    if not (check := Check.of(*figures)).passed:
        ranker.paper_model = present
    return check


def _weights(ranker: EvidenceRanker) -> dict[str, Tensor]:
    return {name: value.detach().cpu().clone() for name, value in ranker.state_dict().items()}
