import math
from dataclasses import replace

import pytest
import torch
from rounding import assert_close

from pyg_oneshot import InputError
from pyg_oneshot.text import Evaluator, Recipe, TextSettings, fit
from pyg_oneshot.text.objective import TextObjective
from pyg_oneshot.text.settings import PAIR_MODELS
from pyg_oneshot.training import Schedule


@pytest.fixture
def parts(verbs):
    relations = list(verbs.sentences)
    return verbs.subset(relations[:5]), verbs.subset(relations[5:])


def recipe(encoder, architecture="prototype", steps=40):
    preset = Recipe.preset(architecture=architecture)
    settings = TextSettings(architecture, encoder, rank=8)
    return replace(
        preset, settings=settings, schedule=Schedule(steps, 0.01, steps), dev_episodes=30
    )


def test_training_carries_over_to_new_relations(tiny, tiny_encoder, parts):
    before = Evaluator(tiny(), parts[1]).run(3, episodes=100).accuracy().value
    model = fit(*parts, recipe(tiny_encoder), progress=False)
    assert Evaluator(model, parts[1]).run(3, episodes=100).accuracy().value > before + 0.1
    assert model.card["train_relations"] == list(parts[0].sentences)
    assert 0 < model.calibration.threshold < 1


def test_the_same_seed_gives_the_same_model(tiny_encoder, parts):
    first, second = (fit(*parts, recipe(tiny_encoder, steps=3), progress=False) for _ in range(2))
    assert_close(first.encoder.state_dict(), second.encoder.state_dict(), atol=2e-3)


@pytest.mark.parametrize("architecture", PAIR_MODELS)
def test_a_pair_model_can_learn_an_episode(tiny, tiny_encoder, parts, architecture):
    model, objective = tiny(architecture), TextObjective(*parts, recipe(tiny_encoder, architecture))
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    losses = []
    for _ in range(40):
        torch.manual_seed(0)
        optimizer.zero_grad()
        losses.append(objective.loss(model))
        losses[-1].backward()
        optimizer.step()
    # The concept match adds a loss of its own, so the fall is set against one loss at chance.
    assert losses[0] - min(losses) > 0.3 * math.log(5)


def test_a_dev_relation_may_not_be_trained_on(verbs, parts):
    with pytest.raises(InputError, match="'taught' is both a training and a dev relation"):
        fit(verbs, parts[1])


def test_the_paper_preset():
    paper = Recipe.preset("paper")
    assert (paper.settings.architecture, paper.settings.rank) == ("conceptfere", 0)
    assert paper.settings.encoder.endswith("bert-base-uncased")
    assert (paper.schedule.steps, paper.schedule.learning_rate) == (30_000, 2e-5)
