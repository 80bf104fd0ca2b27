"""The manual's commands and code run as written, and give what it says."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
import torch

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.cli.main import main
from pyg_oneshot.nn import ENCODERS, HEADS

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    assert found
    return found


@pytest.fixture(autouse=True)
def scratch_root(tmp_path, monkeypatch, demo_file):
    copy = tmp_path / "pyg_oneshot" / "datasets"
    copy.mkdir(parents=True)
    shutil.copy(demo_file, copy)
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")


def run(page):
    """What each of the page's programs has defined."""
    torch.manual_seed(0)
    programs = [{} for _ in blocks(page, "python")]
    for block, names in zip(blocks(page, "python"), programs, strict=True):
        exec(block, names)
    return programs


def test_readme_commands(capsys):
    lines = "".join(blocks("README.md", "sh")).splitlines()
    printed = []
    # In the place of a curator at the page, which has tests of its own.
    Path("verdicts.tsv").write_text("head\ttail\tverdict\nPeru\tSpanish\taccept\n")
    for line in (line for line in lines if re.match("pyg-oneshot (?!review)", line)):
        assert main(shlex.split(line, comments=True)[1:]) == 0
        printed.append(capsys.readouterr().out.splitlines())
    predict, discover, evaluate, _, audit = printed
    assert KnowledgeGraph.read("facts.ttl").triples() == [("Peru", "language", "Spanish")]
    assert audit[0].split() == ["head", "tail", "score", "why"]
    assert predict[1].split()[:2] == ["Brazil", "Portuguese"]
    assert discover[1].split()[0] in Path("report.html").read_text("utf-8")
    mean = dict(zip(evaluate[0].split(), evaluate[-1].split(), strict=True))
    assert float(mean["mrr"]) > float(mean["degree_mrr"])


def test_readme_shows_what_the_demo_prints(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    main(["demo"])
    assert blocks("README.md", "text")[0] in capsys.readouterr().out


def test_readme_programs(capsys):
    pytest.importorskip("transformers")
    run("README.md")
    printed = capsys.readouterr().out
    assert re.search(r"^0 +Brazil +Portuguese", printed, re.M)
    assert printed.endswith("\nDisney founder Walt Disney\n") and "Pixar" not in printed


def test_the_readmes_figures_are_those_of_the_results_pages():
    def figures(text):
        return set(re.findall(r"(?<!\d)\.\d{3}\b|\b\d\d\.\d\b", text))

    quoted = (ROOT / "README.md").read_text("utf-8").split("## Figures")[1].split("##")[0]
    pages = (ROOT / "docs" / f"{name}.md" for name in ("results", "benchmarks", "text-results"))
    assert figures(quoted)
    assert figures(quoted) <= figures("".join(page.read_text("utf-8") for page in pages))


def test_asking_a_graph():
    (names,) = run("docs/reasoner.md")
    assert "Portuguese" in str(names["explanation"]) and names["figure"].axes
    corrected = names["language"].tails("Brazil")["tail"].tolist()
    assert corrected[0] == "Portuguese" and "Spanish" not in corrected
    assert names["borders"].tails("Peru", candidates=["Japan", "Argentina"])["tail"][0] != "Japan"


def test_from_suggestions_to_facts():
    (names,) = run("docs/review.md")
    assert list(names["pairs"]) == ["head", "relation", "tail", "score", "probability", "why"]
    assert names["facts"].to_numpy().tolist() == [["France", "official language", "French"]]
    assert len(names["doubtful"]) == 5


def test_the_papers_model():
    blocks, hetero, trained, on_data = run("docs/model.md")
    assert blocks["alpha"].sum().item() == pytest.approx(1, abs=1e-4)
    assert blocks["logits"].shape == (1, 5)
    assert hetero["books"].shape == (3, 8)
    assert hetero["books"][1].any()  # It has no edge, and so only its root term.
    kept, loaded = (m.relations.weight for m in (trained["model"], trained["scorer"].model))
    known = trained["scorer"].model.known_relations.repeat_interleave(2)
    assert torch.equal(kept[known], loaded[known])
    assert on_data["logits"].shape == (3, 2) and on_data["model"].features.in_features == 7


def test_adding_a_model(demo, monkeypatch):
    for table, name in ((ENCODERS, "gate"), (HEADS, "manhattan")):
        monkeypatch.setitem(table, name, None)  # So that the page's entry is taken out again.
    stock, own, compared, baselines = run("docs/extending.md")
    assert isinstance(stock["model"].conv, stock["GATv2Conv"])

    model = type(own["model"]).of(demo, own["model"].settings)
    pairs = demo.facts[:3, ::2]
    model(demo, pairs.unsqueeze(1), pairs).trace().backward()
    assert model.conv.gate.weight.grad.any() and isinstance(model.head, own["ManhattanHead"])

    rows = pd.read_csv("table.csv")[["experiment", "part", "seeds"]].drop_duplicates()
    assert rows.to_numpy().tolist() == [["GAT", "dev", 2], ["degree", "dev", 2]]
    assert [task.name for task in compared["split"].test] == ["citizen of"]

    reasoner = Reasoner(baselines["graph"], model="runs/gmatching")
    assert len(reasoner.relation([("France", "French")]).tails("Brazil", top=3)) == 3
