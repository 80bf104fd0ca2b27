"""``extract``, and ``train`` and ``evaluate`` on sentences."""

import json

import pytest

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.cli.main import main
from pyg_oneshot.text import load_model


@pytest.fixture(autouse=True)
def files(tiny, verbs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = tiny()
    model.calibration.curves[:, 1, 0] = -14.99  # so that only a copy of an example passes
    model.save("model")
    labelled = [
        {"text": s.text, "h": {"pos": s.head_span}, "t": {"pos": s.tail_span}, "relation": relation}
        for relation, found in verbs.sentences.items()
        for s in found
    ]
    contents = {
        "examples.tsv": 'founder\t[ada](tail) "founded" [bo](head)\n',
        "marked.txt": '[ada](tail) "founded" [bo](head)\n[cy](head) left [dee](tail)\n',
        "plain.txt": 'cy left dee\nada "founded" bo\n',
        "graph.tsv": "ex:ada\tknows\tex:bo\nex:cy\tknows\tex:dee\n",
        "concepts.json": '{"ada": ["person"]}',
        "verbs.txt": "\n".join(map(json.dumps, labelled)),
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)


def run(command):
    return main(command.split())


EXTRACT = "extract --examples examples.tsv --model model --no-check"


@pytest.mark.parametrize("output", ["out.tsv", "out.csv", "out.txt"])
def test_the_output_is_a_graph_without_none(output):
    assert run(f"{EXTRACT} marked.txt --output {output}") == 0
    assert KnowledgeGraph.read(output).triples() == [("bo", "founder", "ada")]


def test_plain_text_with_a_graph(capsys):
    assert run(f"{EXTRACT} plain.txt --graph graph.tsv --columns 3 2 1 --format json") == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row.pop("score") > 0.5
    assert row == {
        "head": "ex:bo",
        "relation": "founder",
        "tail": "ex:ada",
        "sentence": 'ada "founded" bo',
        "file": "plain.txt",
        "line": 2,
    }


def test_no_none_answers_every_sentence(capsys):
    run(f"{EXTRACT} marked.txt --no-none --format json")
    assert [row["head"] for row in json.loads(capsys.readouterr().out)] == ["bo", "cy"]


def test_train_then_evaluate(tiny_encoder, capsys, caplog):
    assert run(f"train verbs.txt --out new --encoder {tiny_encoder} --steps 2") == 0
    card = load_model("new").card
    assert (len(card["train_relations"]), len(card["dev_relations"])) == (6, 2)
    assert run("evaluate verbs.txt --model new --episodes 20 --format json") == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["measure"] for row in rows] == ["accuracy", "precision", "recall"]
    assert "Training saw 8 of these relations" in caplog.text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{EXTRACT} marked.txt --delimiter tab", "--delimiter describes a graph"),
        (f"{EXTRACT} marked.txt --concepts concepts.json --output concepts.json", "would replace"),
        (f"{EXTRACT} marked.txt --threshold 7", "from 0 to 1"),
        ("train examples.tsv --out new", "training needs 4 relations"),
        ("train verbs.txt --out new --text-model conceptfere", "needs --concepts"),
        ("train verbs.txt --out new --text-model bert", "unknown architecture 'bert'"),
        ("evaluate graph.tsv --shots 5", "--shots is for fewrel or"),
    ],
)
def test_a_mistake_is_one_line(command, message, capsys):
    assert run(command) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
