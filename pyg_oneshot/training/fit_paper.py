"""Training the paper's model on a user's graph, with the split and the settings made for them."""

import logging
from dataclasses import asdict
from pathlib import Path

import torch

from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.data.hiding import findable_facts
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.parallel import seeded
from pyg_oneshot.training.entity_objective import EntityPrediction
from pyg_oneshot.training.joint import Joint
from pyg_oneshot.training.loop import Schedule, train
from pyg_oneshot.training.relation_objectives import RelationPrediction

log = logging.getLogger(__name__)


def fit_one_shot_model(
    data: KnowledgeGraph | TaskSplit,
    *,
    steps: int = 2000,
    seed: int = 0,
    episodes: int | None = None,
    resume: str | Path | None = None,
    progress: bool = True,
    device: torch.device | str = "cpu",
) -> tuple[OneShotModel, KnowledgeGraph]:
    """Train the paper's model, with this package's additions, to predict relations and entities.

    Returns the model and the background that it was trained on. Arguments as in
    :func:`~pyg_oneshot.evidence.fit.fit_ranker`.
    """
    split = data if isinstance(data, TaskSplit) else TaskSplit.of(data, seed)
    graph = split.graph
    usable = int((graph.facts[findable_facts(graph), 1].bincount() > 1).sum()) + len(split.train)
    # An entity episode hides its relations whole, so it must leave most of the graph standing.
    ways = max(min(usable // 8, 32), 1)
    objective = Joint(
        RelationPrediction(split, ways=max(min(usable, 32), 1), queries=6, background=True),
        EntityPrediction(
            split, ways, queries=192 // ways, background=True, negatives=128, corrupt="query"
        ),
    )
    settings = ModelSettings(
        channels=64, head="prior", root=True, product=True, dropout=0.0, init_std=0.5
    )
    with seeded(seed):
        model = OneShotModel.of(graph, settings).to(device)
    schedule = Schedule(
        steps, check_every=max(steps // 8, 1), decay=True, seed=seed, episodes=episodes
    )
    history = train(model, objective, schedule, resume=resume, progress=progress)
    log.info(f"MRR on {len(split.dev)} held-out relations was {history.best:.3f} at best.")
    model.card = {
        "schedule": asdict(schedule),
        "checks": history.checks,
        "relations_learned": split.learned(),
    }
    return model, graph
