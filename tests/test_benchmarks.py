import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]


def python(*words):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(
        command, cwd=ROOT / "benchmarks", capture_output=True, text=True, check=True
    )


def test_the_runner_does_only_what_is_missing_or_has_changed(tmp_path):
    words = ("run.py", "--quick", "--dev", "--out", tmp_path, "--csv", tmp_path / "table.csv")
    names = ["nell-one/GNN-FMetric", "nell-one/GCN-FMetric"]
    assert python(*words, "nell-one/G?N-FMetric").stderr.split() == names
    path = tmp_path / "nell-one" / "GCN-FMetric.json"
    result, table = json.loads(path.read_bytes()), pd.read_csv(tmp_path / "table.csv")
    assert table["experiment"].unique().tolist() == names
    assert set(table["part"]) == {"dev"}
    assert table["mrr"][2] == pytest.approx(result["relation"]["mrr"], abs=1e-3)

    result["declared"]["method"] += " as it was"
    path.write_text(json.dumps(result))
    assert python(*words, *names).stderr.split() == names[1:]


def test_a_table_of_stored_results_counts_further_seeds_in_their_row():
    names = ["nell-one/shipped", "nell-one/Additions*", "fewrel/BERT-PAIR", "nell-one/path-counts"]
    program = "import sys, run; print(run.table_of(sys.argv[1:], run.RESULTS).to_csv())"
    stored = [p for name in names for p in (ROOT / "benchmarks/results").glob(f"{name}.json")]
    printed = python("-c", program, *(f"{p.parent.name}/{p.stem}" for p in stored)).stdout
    seeds = pd.read_csv(io.StringIO(printed)).groupby("experiment")["seeds"].max()
    assert seeds[["nell-one/shipped", "nell-one/Additions", "fewrel/BERT-PAIR"]].tolist() == [
        1,
        3,
        1,
    ]


def test_the_pages_say_what_the_results_do(tmp_path):
    python(
        "-c",
        "import sys, pathlib, report; report.write_report(docs=pathlib.Path(sys.argv[1]))",
        tmp_path,
    )
    pages = list(tmp_path.glob("*.md"))
    assert len(pages) == 4
    for page in pages:
        assert page.read_text("utf-8") == (ROOT / "docs" / page.name).read_text("utf-8")
