"""Odd arguments end without a traceback, and a log holds only the package's own lines."""

import json
import os
import subprocess
import sys

import pytest

EXAMPLE = ("--example", "France", "French")
TRIPLES = "".join(f"p{n}\tlives in\tc{n % 3}\np{n}\tknows\tp{(n + 1) % 8}\n" for n in range(8))


def test_a_tilde_without_a_user_is_part_of_the_name(run, tmp_path):
    assert "no such file" in run("info", "~g.tsv", status=2)
    (tmp_path / "~g.tsv").write_text(TRIPLES)
    assert json.loads(run("info", "~g.tsv", "--format", "json"))["triples"] == 16
    assert "~nouser/x.csv" in run("info", "~g.tsv", "--output", "~nouser/x.csv", status=2)


@pytest.mark.parametrize("top", [10**10, 10**30])
@pytest.mark.parametrize(
    ("arguments", "row_count"),
    [
        (["audit"], 16),
        (["audit", "--relation", "knows"], 8),
        (["predict", "--relation", "knows", "--head", "p0"], 10),
        (["discover", "--example", "p0", "c0"], 11 * 11 - 1),
        (["classify", "--graph-relations", "--pair", "p0", "c0"], 2),
    ],
)
def test_a_huge_top_lists_every_row(run, tmp_path, arguments, row_count, top):
    (tmp_path / "g.tsv").write_text(TRIPLES)
    output = run(arguments[0], "g.tsv", *arguments[1:], "--top", top, "--format", "json")
    assert len(json.loads(output)) == row_count


@pytest.mark.parametrize("device", ["meta", "xla", "cuda:99", "gpu", ""])
def test_an_unusable_device_is_refused(run, demo_file, device):
    error = run("predict", demo_file, *EXAMPLE, "--head", "Peru", "--device", device, status=2)
    assert f"device {device!r}" in error


def test_constraint_options_reach_the_relation(run, demo_file):
    arguments = ("predict", demo_file, *EXAMPLE, "--head", "France", "--format", "json")
    default, functional = (json.loads(run(*arguments, *more)) for more in ([], ["--functional"]))
    assert functional[0]["score"] == pytest.approx(default[0]["score"] - 50, abs=1e-2)
    assert "--relation" in run("audit", demo_file, "--no-symmetric", status=2)


def test_training_into_a_pipe_prints_no_warning_and_no_bar(demo_file, tmp_path):
    command = [sys.executable, "-m", "pyg_oneshot", "train", demo_file, "--out", tmp_path / "model"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONWARNINGS"}
    process = subprocess.run(
        [*command, "--architecture", "paper", "--steps", "4"],
        capture_output=True,
        check=True,
        env=environment,
    )
    assert b"step 4 of 4: loss" in process.stderr
    assert b"Warning" not in process.stderr and b"\r" not in process.stderr


def test_an_argument_that_is_not_unicode_is_refused(run, demo_file):
    arguments = ("--head", "Peru", "--name", "l\udce9", "--format", "ttl")
    assert "not valid Unicode" in run("predict", demo_file, *EXAMPLE, *arguments, status=2)
