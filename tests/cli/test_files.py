"""What the commands read, and what they must not lose."""

import base64
import gzip
import io
import json
import os
import re
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from safetensors import SafetensorError

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.evidence import SHIPPED
from pyg_oneshot.io.checkpoint import Checkpoint
from pyg_oneshot.io.sentences import holds_sentences

TRAIN = ("--out", "out", "--architecture", "paper", "--steps")


def test_info_names_each_files_layout_and_columns(run):
    Path("a.csv").write_text("_start,_end,_type\n0,1,r\n")
    Path("b.tsv").write_bytes("\t".join(["1", "в", "Киев"]).encode("cp1251"))
    words = ("info", "a.csv", "b.tsv", "--encoding", "cp1251")
    assert run(*words).splitlines()[:2] == [
        "a.csv: read as APOC, columns _start, _type, _end",
        "b.tsv: read as delimited text, columns 1, 2, 3",
    ]
    found = json.loads(run(*words, "--format", "json"))
    assert (found["files"][0]["layout"], found["triples_by_relation"]) == ("APOC", {"r": 1, "в": 1})


def test_info_in_an_ascii_locale(run, monkeypatch):
    Path("a.csv").write_text("é,relation,tail\na,r,b\n", "utf-8")
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii"))
    run("info", "a.csv")
    assert b"columns \\xe9, relation, tail\n" in stdout.buffer.getvalue()


def test_verdicts_among_the_examples_are_wrong_pairs(run, demo_file):
    Path("judged.csv").write_text("head,tail,correct\nFrance,French,yes\nPeru,Spanish,no\n")
    asked = ("predict", demo_file, "--head", "Peru")
    expected = run(*asked, "--example", "France", "French", "--wrong", "Peru", "Spanish")
    assert run(*asked, "--examples", "judged.csv") == expected


@pytest.mark.parametrize("output", ["linked.tsv", "model/weights*", "parts/train.txt"])
def test_no_input_is_replaced(run, demo_file, output):
    Path("parts").mkdir()
    os.link(shutil.copy(demo_file, "parts/train.txt"), "linked.tsv")
    shutil.copytree(SHIPPED, "model")
    (path,) = Path().glob(output)
    words = ("--example", "France", "French", "--model", "model", "--output", path)
    assert "would replace" in run("discover", "parts", *words, status=2)


def test_sigterm_leaves_no_part_file(run, demo_file, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        run("info", demo_file, "--output", "out.tsv")
    assert not list(Path().iterdir())


def test_a_full_disk_is_one_line(run, demo_file, monkeypatch):
    def full(*_):
        raise SafetensorError("No space left on device")

    monkeypatch.setattr("safetensors.torch.save_file", full)
    assert "No space left" in run("train", demo_file, *TRAIN, 1, status=2)


def test_overwrite_replaces_a_killed_run_and_no_file_of_the_users(run, demo_file):
    state = Path("out/training-state")
    Checkpoint("training-state", {"schedule": "another"}, {}).save(state)
    (state / "notes.txt").write_text("mine")
    assert "--overwrite" in run("train", demo_file, *TRAIN, 1, status=2)
    run("train", demo_file, *TRAIN, 1, "--overwrite")
    assert [path.name for path in state.iterdir()] == ["notes.txt"]


def test_sentences_are_told_from_graphs_by_content(tmp_path):
    cases = {
        gzip.compress(b"in\t[Lima](head) is in [Peru](tail)."): True,
        b'[{"token": ["a", "b"], "subj_start": 0}]': True,
        b'{"nodes": [{"id": "a", "pos": [0, 1]}], "edges": []}': False,
    }
    for content, expected in cases.items():
        (tmp_path / "data.json").write_bytes(content)
        assert holds_sentences(tmp_path / "data.json") == expected


def test_an_escape_in_a_label_is_shown_and_not_obeyed(run):
    Path("g.tsv").write_text("a\tr\tb\nc\x1b[2J\tr\td\x01\n")
    relation = Reasoner(KnowledgeGraph.read("g.tsv")).relation([("a", "b")])
    assert str(relation.explain("c\x1b[2J", "d\x01")).startswith("c\\x1b[2J → d\\x01")
    run("discover", "g.tsv", "--example", "a", "b", "--top", 1, "--html", "r.html")
    assert "\x1b" not in Path("r.html").read_text("utf-8")
    (picture,) = re.findall(r"base64,([\w+/=]+)", Path("r.html").read_text("utf-8"))
    assert "c\\x1b[2J" in "".join(ElementTree.fromstring(base64.b64decode(picture)).itertext())
