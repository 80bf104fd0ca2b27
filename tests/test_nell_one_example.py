import json
import runpy
import sys
from pathlib import Path

import pytest

from pyg_oneshot import Reasoner, training

EXAMPLE = Path(__file__).parents[1] / "examples" / "nell_one.py"


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("--task relation", "Additions"),
        ("--task entity", "Additions-entity"),
        ("--task relation --paper", "Att-FMetric"),
        ("--task entity --paper", "Att-FMetric-entity"),
    ],
)
def test_the_example_trains_what_the_tables_report(nell_one, monkeypatch, words, name):
    def train(model, objective, schedule, keep, resume):
        recipe = training.RECIPES[name]
        assert model.settings == recipe.model.keywords["settings"]
        assert [repr(objective)] == [repr(make(nell_one)) for make in recipe.objectives]
        assert (schedule, keep) == (recipe.schedule, recipe.keep)
        sys.exit("compared")

    monkeypatch.setattr(training, "train", train)
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), *words.split()])
    with pytest.raises(SystemExit, match="compared"):
        runpy.run_path(str(EXAMPLE), run_name="__main__")


def test_a_short_run_learns_and_reports(nell_one, tmp_path, monkeypatch, capsys):
    output = tmp_path / "figures.json"
    words = ["--task", "relation", "--steps", 60, "--output", output, "--runs", tmp_path]
    monkeypatch.setattr(sys, "argv", [str(word) for word in (EXAMPLE, *words)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")

    figures = json.loads(output.read_text())["relation"]
    (_, untrained), (_, trained) = figures["protocol"]["dev_checks"]
    assert trained > untrained + 0.1
    assert figures["protocol"]["relations_ranked"] == 353
    assert f"{figures['mrr']:.3f}" in capsys.readouterr().out
    assert Reasoner(nell_one.graph, model=tmp_path / "relation").model.module.settings.root
