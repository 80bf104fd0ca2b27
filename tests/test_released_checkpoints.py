"""What version 0.1 stored still opens, and gives the scores that it gave.

That release wrote every folder in `released/`, and `scores.json`. Never write them again.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.io.checkpoint import Checkpoint
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.text import Extractor
from pyg_oneshot.training import EntityPrediction, Joint, RelationPrediction, Schedule, train

RELEASED = Path(__file__).with_name("released")
SCORES = json.loads((RELEASED / "scores.json").read_bytes())
TEXT = [name for name in SCORES if name.startswith("text-")]


@pytest.fixture
def graph(monkeypatch):
    monkeypatch.chdir(RELEASED)  # Some checkpoints name the text encoder in that folder.
    graph = KnowledgeGraph.from_triples(
        map(tuple, ["arb", "bsc", "asd", "drc", "cra", "esc", "erc"])
    )
    graph.types = {"a": ["x"], "c": ["y"], "d": ["x", "y"]}
    return graph


def scores_of(reasoner):
    named = reasoner.classify([("e", "c"), ("b", "d")], {"x": [("a", "c")]}, graph_relations=True)
    tails = reasoner.relation([("a", "c")]).scores("d")[0]
    return tails.tolist() + named.sort_values(["head", "relation"])["score"].tolist()


@pytest.mark.parametrize("name", [name for name in SCORES if name not in TEXT])
def test_a_graph_model_also_after_saving_it_again(name, graph, tmp_path):
    if name == "ranker-with-names":
        pytest.importorskip("transformers")
    reasoner = Reasoner(graph, name)
    assert scores_of(reasoner) == pytest.approx(SCORES[name], abs=2e-3)
    reasoner.save(tmp_path)
    assert scores_of(Reasoner(graph, tmp_path)) == pytest.approx(SCORES[name], abs=2e-3)


@pytest.mark.parametrize("name", TEXT)
@pytest.mark.usefixtures("graph")
def test_a_text_model(name):
    pytest.importorskip("transformers")
    table = Extractor(name, {"a": ["person"], "b": ["firm"], "d": ["firm"]}).classify(
        ["[a](head) made [d](tail)", "[e](tail) left [b](head)"],
        {"x": ["[a](head) made [b](tail)"]},
        allow_none=False,
    )
    assert table["score"].tolist() == pytest.approx(SCORES[name], abs=2e-3)


def test_a_killed_run_goes_on(graph, tmp_path):
    folder = shutil.copytree(RELEASED / "training-state", tmp_path / "state")
    stored = [tuple(check) for check in Checkpoint.load(folder).card["checks"]]
    split = TaskSplit(graph, [], [Task("new", torch.tensor([[0, 2], [3, 1], [4, 0]]))], [])
    objective = Joint(
        RelationPrediction(split, 2, background=True),
        EntityPrediction(split, 1, background=True, negatives=4),
    )
    model = OneShotModel(5, 2, ModelSettings(3, dropout=0.0, path_aggr="mean"))
    history = train(model, objective, Schedule(4, check_every=2), resume=folder, progress=False)
    assert history.checks[:2] == stored
    assert [step for step, _ in history.checks] == [0, 2, 4]
