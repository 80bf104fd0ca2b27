import base64
import csv
import io
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from pyg_oneshot import Reasoner

EXAMPLE = ("--example", "France", "French")


def test_predict_prints_what_the_reasoner_returns(run, demo, demo_file, tmp_path):
    language = Reasoner(demo).relation([("France", "French")])
    (tmp_path / "heads.txt").write_text("Peru\nJapan\n")
    (tmp_path / "pairs.csv").write_text("head,tail\nFrance,French\n")
    cases = [
        (("--head", "Peru"), language.tails("Peru", 2)),
        (("--heads", "heads.txt"), language.tails(["Peru", "Japan"], 2)),
        (("--tail", "Spanish"), language.heads("Spanish", 2)),
        (("--pairs", "pairs.csv"), language.check([("France", "French")])),
    ]
    for question, table in cases:
        out = run(
            "predict",
            demo_file,
            "--examples",
            "pairs.csv",
            *question,
            "--top",
            2,
            "--format",
            "json",
        )
        assert json.loads(out) == [pytest.approx(row, abs=1e-3) for row in table.to_dict("records")]


def test_discover_classify_and_info(run, demo, demo_file, tmp_path):
    assert (
        run("discover", demo_file, "--relation", "borders", "--top", 4, "--output", "o.tsv") == ""
    )
    assert len((tmp_path / "o.tsv").read_text("utf-8").splitlines()) == 1 + 4

    (tmp_path / "e.tsv").write_text("France\tspeaks\tFrench\nChile\tnext to\tPeru\n")
    out = run(
        "classify", demo_file, "--examples", "e.tsv", "--pair", "Peru", "Spanish", "--format", "csv"
    )
    assert [row["relation"] for row in csv.DictReader(io.StringIO(out))] == ["speaks", "next to"]

    info = json.loads(run("info", demo_file, "--format", "json"))
    counts = [len(demo.entities), len(demo.relations), len(demo.triples())]
    assert [info[key] for key in ("entities", "relations", "triples")] == counts


@pytest.mark.parametrize("architecture", ["evidence", "paper"])
def test_a_trained_model_serves_every_command(run, demo_file, tmp_path, architecture):
    run("train", demo_file, "--out", "m", "--architecture", architecture, "--steps", 8)
    assert sorted(path.suffix for path in (tmp_path / "m").iterdir()) == [".json", ".safetensors"]
    model = ("--model", "m", "--format", "json")
    assert len(json.loads(run("predict", demo_file, *EXAMPLE, "--head", "Peru", *model))) == 10
    rows = json.loads(run("evaluate", demo_file, "--relations", 1, *model))
    assert [0 < row["mrr"] <= 1 for row in rows] == [True] * 2

    before = (tmp_path / "m" / "checkpoint.json").read_bytes()
    assert "already holds a model" in run("train", demo_file, "--out", "m", status=2)
    assert "would replace" in run(
        "evaluate", demo_file, *model, "--output", "m/checkpoint.json", status=2
    )
    assert (tmp_path / "m" / "checkpoint.json").read_bytes() == before

    (weights,) = (tmp_path / "m").glob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[:100])
    assert "is damaged" in run("evaluate", demo_file, *model, status=2)


def test_a_wrong_pair_is_left_out(run, demo_file):
    words = ("predict", demo_file, *EXAMPLE, "--head", "Brazil", "--top", 3, "--format", "json")
    first, second, _ = (row["tail"] for row in json.loads(run(*words)))
    rows = json.loads(run(*words, "--wrong", "Brazil", first, "--wrong", "Brazil", second))
    assert not {first, second} & {row["tail"] for row in rows}


def test_a_label_may_start_with_a_dash(run, tmp_path):
    (tmp_path / "g.tsv").write_text("-ing\tfollows\t-s\n-h\tfollows\t-ed\n")
    out = run("predict", "g.tsv", "--example", "-ing", "-s", "--head", "-h", "--format", "json")
    assert [json.loads(out)[0][end] for end in ("head", "tail")] == ["-h", "-ed"]


def test_labels_stay_text_in_a_report(run, demo_file, tmp_path):
    label = "<script>x</script> $\\bad{$ & 語"
    text = demo_file.read_text("utf-8").replace("Portuguese", label)
    (tmp_path / "g.tsv").write_text(text, "utf-8")
    run("predict", "g.tsv", *EXAMPLE, "--head", "Brazil", "--top", 1, "--html", "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;x" in page
    (source,) = re.findall(r'(?:src|href)="([^#][^"]*)"', page)
    picture = ElementTree.fromstring(base64.b64decode(source.split("base64,")[1]))
    words = " ".join(picture.itertext())
    assert all(word in words for word in ("<script>x</script>", "$\\bad{$", "France", "Brazil"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("g.tsv", *EXAMPLE, "--head", "Brasil"), "'Brazil'"),
        (("g.tsv", *EXAMPLE), "--head"),
        (("g.tsv", *EXAMPLE, "--head", "Peru", "--top", "0"), "--top"),
        (("g.tsv", *EXAMPLE, "--head", "Peru", "--type", "city"), "no types"),
        (("g.tsv", *EXAMPLE, "--head", "Peru", "--model", "nowhere"), "not a model folder"),
        (("g.tsv", *EXAMPLE, "--head", "Peru", "--output", "./g.tsv"), "would replace"),
        (("g.tsv", *EXAMPLE, "--head", "Peru", "--html", "no/r.html"), "does not exist"),
        (("empty.tsv", *EXAMPLE, "--head", "Peru"), "empty.tsv"),
        (("missing.tsv", *EXAMPLE, "--head", "Peru"), "missing.tsv"),
    ],
)
def test_a_mistake_is_one_line(run, demo_file, tmp_path, words, cause):
    (tmp_path / "g.tsv").write_bytes(demo_file.read_bytes())
    (tmp_path / "empty.tsv").touch()
    (line,) = run("predict", *words, status=2).splitlines()
    assert cause in line
    assert (tmp_path / "g.tsv").read_bytes() == demo_file.read_bytes()


@pytest.mark.parametrize(("command", "unused"), [("--help", "torch"), ("demo", "torch_geometric")])
def test_slow_imports_are_not_waited_for(command, unused):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pyg_oneshot", command],
        capture_output=True,
        check=True,
    )
    imported = {line.split(b"|")[-1].strip().decode() for line in done.stderr.splitlines()}
    assert "pyg_oneshot.cli.main" in imported
    assert unused not in imported
