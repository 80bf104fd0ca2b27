"""Training a text model, and setting its threshold for "none"."""

from dataclasses import asdict
from pathlib import Path

import torch

from pyg_oneshot.data import Corpus
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.text.calibration import NONE_RATIO
from pyg_oneshot.text.evaluation import Evaluator
from pyg_oneshot.text.loading import build_model
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.objective import DEV_WAYS, TextObjective, fast_arithmetic
from pyg_oneshot.text.settings import Recipe
from pyg_oneshot.training import train as run_training

DEV_SENTENCES = 100  # of each relation, which keeps a check short


def fit(
    train: Corpus,
    dev: Corpus,
    recipe: Recipe | None = None,
    *,
    start: TextModel | None = None,
    device: str | torch.device = "cpu",
    resume: str | Path | None = None,
    progress: bool = True,
) -> TextModel:
    """A model trained on ``train``, with the weights and the threshold that did best on ``dev``.

    Args:
        train: Sentences of two relations or more.
        dev: Sentences of two other relations or more.
        recipe: The model, episodes and schedule; by default the shipped adapter's.
        start: A model to train further, in place of a new one from the recipe.
        device: Where to train.
        resume: A folder that gets the state at every check, to go on from after a kill.
        progress: Whether to show a bar on standard error.
    """
    recipe = recipe or Recipe()
    if shared := [relation for relation in dev.sentences if relation in train.sentences]:
        raise InputError(f"{shown(shared[0])} is both a training and a dev relation: choose one")
    dev = Corpus({r: found[:DEV_SENTENCES] for r, found in dev.sentences.items()}, dev.descriptions)
    objective = TextObjective(train, dev, recipe)
    model = (start or build_model(recipe.settings, recipe.schedule.seed)).to(device)
    history = run_training(model, objective, recipe.schedule, resume=resume, progress=progress)
    calibrate(model, dev, recipe.dev_episodes)
    seen = [*model.card.get("train_relations", []), *train.sentences]
    model.card = {
        "train_relations": list(dict.fromkeys(seen)),
        "dev_relations": list(dev.sentences),
        "recipe": {key: value for key, value in asdict(recipe).items() if key != "settings"},
        "dev_accuracy": history.checks,
        "kept_step": history.best_step,
        "seconds": round(history.seconds),
    }
    return model


def calibrate(model: TextModel, dev: Corpus, episodes: int) -> None:
    """Fit the model's probabilities, and its threshold, on relations that it was not trained on."""
    with fast_arithmetic(model):
        evaluator = Evaluator(model, dev)
        runs = {
            described: [
                evaluator.run(
                    min(DEV_WAYS, evaluator.usable(shots) - 1),
                    shots,
                    max(2, episodes // shots),
                    descriptions=described,
                    none=True,
                )
                for shots in (1, 5)
                if evaluator.usable(shots) > 1
            ]
            for described in {False, evaluator.has_descriptions}
        }
    for described in (False, True):
        fitted = runs.get(described, runs[False])
        model.calibration.fit_curve(
            described,
            logits=torch.cat([run.logits.flatten() for run in fitted]),
            shots=torch.cat([torch.full((run.logits.numel(),), run.shots) for run in fitted]),
            holds=torch.cat([run.holds.expand_as(run.logits).flatten() for run in fitted]),
        )
    every = [run for found in runs.values() for run in found]
    answers = zip(*(run.answers(model, NONE_RATIO) for run in every), strict=True)
    probability, right, weight = (torch.cat([t.flatten() for t in column]) for column in answers)
    wanted = sum(run.described.numel() for run in every)
    model.calibration.fit_threshold(probability, right, weight, wanted)
