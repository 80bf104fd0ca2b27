"""Two gloo processes on this machine."""

import itertools
import json
import os
import re
import subprocess
import sys

import pytest
import torch

from pyg_oneshot import KnowledgeGraph, parallel
from pyg_oneshot.cli.main import main
from pyg_oneshot.data import TaskSplit
from pyg_oneshot.io.checkpoint import Checkpoint
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.training import Joint, RelationPrediction, Schedule, train

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--standalone"]
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


def torchrun(*words):
    command = [*TORCHRUN, "--local-addr", "127.0.0.1", *map(str, words)]
    done = subprocess.run(command, env=os.environ | LOOPBACK, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def moves(graph_file):
    """How far six steps of two episodes move the weights. The last ones are always kept."""
    split = TaskSplit.of(KnowledgeGraph.read(graph_file))
    torch.manual_seed(0)
    model = OneShotModel.of(split.graph, ModelSettings(8, root=True, init_std=0.5))
    objective, checks = RelationPrediction(split, 6, background=True), itertools.count()
    objective.validate = lambda model: next(checks)
    tables = model.relations.weight, model.entities.weight
    start = torch.cat(tables).detach()
    train(model, objective, Schedule(6, episodes=2), progress=False)
    return torch.cat(tables).detach() - start


def test_two_processes_train_as_one_does(demo_file, tmp_path):
    torchrun(__file__, demo_file, tmp_path)
    one, two = moves(demo_file), Checkpoint.load(tmp_path).tensors["moves"]
    # Other episodes would differ by about as much as the weights move.
    assert (two - one).norm() < 0.1 * one.norm()


def test_two_processes_take_up_a_killed_run(demo_file, tmp_path, monkeypatch):
    words = ["train", str(demo_file), "--architecture", "paper", "--steps", "16"]
    words += ["--batch", "2", "--out", str(tmp_path)]
    calls, loss = itertools.count(), Joint.loss

    def dying(self, model):
        if next(calls) == 2 * 5:
            raise KeyboardInterrupt
        return loss(self, model)

    monkeypatch.setattr(Joint, "loss", dying)
    assert main(words) == 130
    before = Checkpoint.load(tmp_path / "training-state").card["checks"]
    assert [step for step, _ in before] == [0, 2, 4]

    _, err = torchrun("-m", "pyg_oneshot", *words)
    assert "step 4 of 16" not in err and err.count("step 6 of 16") == 1
    assert err.count("Saved.") == 1
    after = Checkpoint.load(tmp_path).card["checks"]
    assert (after[:3], len(after)) == (before, 9)
    assert not (tmp_path / "training-state").exists()


def test_the_ranker_and_its_evaluation_are_shared(demo_file, tmp_path, caplog, capsys):
    words = ["train", str(demo_file), "--steps", "8", "--out"]
    assert main([*words, str(tmp_path / "one"), "--batch", "2"]) == 0
    _, err = torchrun("-m", "pyg_oneshot", *words, tmp_path / "two")
    one, two = (list(map(float, re.findall(r"tails (\S+) to", log))) for log in (caplog.text, err))
    assert len(two) == 1
    assert two == pytest.approx(one, abs=0.02)

    words = ["evaluate", str(demo_file), "--relations", "3", "--format", "json"]
    capsys.readouterr()
    assert main(words) == 0
    alone, shared = json.loads(capsys.readouterr().out), torchrun("-m", "pyg_oneshot", *words)[0]
    assert json.loads(shared) == [pytest.approx(row, abs=0.05) for row in alone]


if __name__ == "__main__":
    with parallel.processes():
        found = moves(sys.argv[1])
        if parallel.rank() == 0:
            Checkpoint("test", {}, {"moves": found}).save(sys.argv[2])
