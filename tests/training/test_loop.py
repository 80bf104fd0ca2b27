from dataclasses import replace

import pytest
import torch
from rounding import assert_close

from pyg_oneshot import InputError
from pyg_oneshot.data import EpisodeSampler, TaskSplit
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.training import EntityPrediction, Joint, RelationPrediction, Schedule, train


class Climb:
    """Adam moves the one weight up by the learning rate at every step; dev likes it near 3."""

    def loss(self, model):
        return -model.weight.sum()

    def validate(self, model):
        return -abs(model.weight.item() - 3)

    def identity(self):
        return "climb"


@pytest.fixture
def weight():
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    return model


@pytest.fixture(scope="module")
def split(demo):
    return TaskSplit.of(demo)


def fresh(split, **settings):
    torch.manual_seed(0)
    graph = split.graph
    return OneShotModel(
        len(graph.entities),
        len(graph.relations),
        ModelSettings(16, dropout=0.2, init_std=0.5, **settings),
    )


def test_a_part_takes_its_share_of_the_rate(weight):
    weight.paces = {"weight": 0.25}
    train(weight, Climb(), Schedule(4, 1.0), progress=False)
    assert weight.weight.item() == pytest.approx(1)


def test_the_best_on_dev_is_kept(weight):
    history = train(weight, Climb(), Schedule(7, 1.0, check_every=1), progress=False)
    assert [figure for _, figure in history.checks] == pytest.approx(
        [-3, -2, -1, 0, -1, -2, -3, -4], abs=1e-4
    )
    assert (history.best_step, weight.weight.item()) == (3, pytest.approx(3))


def test_the_last_is_kept_on_request(weight):
    train(weight, Climb(), Schedule(7, 1.0, check_every=1), keep="last", progress=False)
    assert weight.weight.item() == pytest.approx(7, abs=1e-3)


@pytest.mark.parametrize(("start", "said"), [(0.0, False), (3.0, True)])
def test_keeping_the_untrained_start_is_said(weight, caplog, start, said):
    torch.nn.init.constant_(weight.weight, start)
    train(weight, Climb(), Schedule(2, 1.0, check_every=1), progress=False)
    assert ("kept the starting weights" in caplog.text) == said


def test_warmup_and_decay():
    schedule = Schedule(4, 8.0, warmup=2, decay=True)
    assert [schedule.rate(step) for step in (1, 2, 3, 4)] == [4, 6, 4, 2]


def test_a_non_finite_loss_stops_with_a_message(weight):
    objective = Climb()
    objective.loss = lambda model: (2.5 - model.weight.sum()).log()
    with pytest.raises(InputError, match=r"stopped at step \d+: the loss is nan"):
        train(weight, objective, Schedule(9, 1.0), progress=False)


def test_a_killed_run_resumes_to_the_same_result(split, tmp_path):
    class Dying(Joint):
        calls = 0

        def loss(self, model):
            self.calls += 1
            if self.calls == 6:
                raise KeyboardInterrupt
            return super().loss(model)

    parts = (
        RelationPrediction(split, 4, 2, 3, background=True),
        EntityPrediction(split, 2, 2, 3, background=True, negatives=8),
    )
    schedule, whole, resumed = Schedule(9, check_every=2), fresh(split), fresh(split)
    expected = train(whole, Joint(*parts), schedule, progress=False)
    with pytest.raises(KeyboardInterrupt):
        train(fresh(split), Dying(*parts), schedule, resume=tmp_path, progress=False)
    second = Dying(*parts)
    history = train(resumed, second, schedule, resume=tmp_path, progress=False)
    assert second.calls == 5
    assert_close(history.checks, expected.checks, atol=0.02, rtol=0)
    assert_close(resumed.relations.weight, whole.relations.weight, rtol=0, atol=2e-3)


def test_another_run_is_not_resumed(weight, tmp_path):
    train(weight, Climb(), Schedule(2), resume=tmp_path, progress=False)
    with pytest.raises(InputError, match="a run with another schedule"):
        train(weight, Climb(), Schedule(3), resume=tmp_path, progress=False)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (RelationPrediction, {"ways": 8}),
        (EntityPrediction, {"ways": 2, "negatives": 32, "corrupt": "support"}),
        (EntityPrediction, {"ways": 2, "negatives": 32, "corrupt": "query"}),
    ],
)
def test_each_objective_is_learned(split, kind, options):
    objective, model = kind(split, queries=8, background=True, **options), fresh(split, root=True)

    def mean_loss():
        torch.manual_seed(1)
        return sum(objective.loss(model.eval()).item() for _ in range(20))

    before = mean_loss()
    objective.validate = lambda model: -mean_loss()
    train(model, objective, Schedule(100, 0.02, check_every=100), progress=False)
    assert mean_loss() < 0.9 * before


def test_extra_ways_join_the_training_tasks(split):
    split = replace(split, train=split.test)
    model, shapes = fresh(split), []
    model.head.register_forward_hook(lambda head, inputs, logits: shapes.append(logits.shape))
    RelationPrediction(split, ways=1, queries=4, extra_ways=3).loss(model)
    assert shapes == [(4 + 3, 1 + 3)]


def test_episodes_keep_supports_and_queries_apart():
    episode = EpisodeSampler([2, 3, 9], ways=2, shots=2, queries=4).sample(torch.Generator())
    items = {1: range(2, 5), 2: range(5, 14)}
    for way, relation in enumerate(episode.relations.tolist()):
        drawn = episode.support[way].tolist() + episode.query[episode.target == way].tolist()
        assert len(set(drawn)) == len(drawn) == min(6, len(items[relation]))
        assert set(drawn) <= set(items[relation])
    with pytest.raises(InputError, match="need 3 relations with at least 3 examples each"):
        EpisodeSampler([2, 3, 9], ways=3, shots=2, queries=4)
