import hashlib
import json
import random

import pytest
import torch

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.datasets import FB15kOne, WikiOne


@pytest.fixture
def folder(tmp_path):
    files = {
        "train_tasks.json": {"P3": [["Q1", "P3", "Q3"], ["Q2", "P3", "Q3"]]},
        "dev_tasks.json": {"P4": [["Q2", "P4", "Q1"], ["Q3", "P4", "Q1"]]},
        "test_tasks.json": {"P5": [["Q3", "P5", "Q9"], ["Q1", "P5", "Q2"]]},
        "rel2candidates.json": {"P3": ["Q3"], "P4": ["Q1"], "P5": ["Q9", "Q2", "Q8", "Q2"]},
        "ent2ids": {"Q9": 0, "Q8": 1, "Q3": 2, "Q2": 3, "Q1": 4},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "path_graph").write_text("Q2\tP1\tQ3\nQ1\tP2\tQ2\nQ2\tP1\tQ3\n")
    (tmp_path / "entity2vec.TransE").write_text("".join(f"{n}.5\t-{n}\t\n" for n in range(5)))
    return tmp_path


def test_wiki_one_layout(folder):
    dataset = WikiOne(folder)
    graph, (task,) = dataset.split.graph, dataset.split.test
    assert graph.triples() == [("Q2", "P1", "Q3"), ("Q1", "P2", "Q2")]
    assert graph.entities == ["Q1", "Q2", "Q3", "Q8", "Q9"]  # two are in no background fact
    assert (task.pairs.tolist(), task.candidates.tolist()) == ([[2, 4], [0, 1]], [1, 3, 4])
    assert dataset[0].edge_index.tolist() == [[1, 0], [2, 1]]
    assert dataset.vectors("TransE").tolist() == [[n + 0.5, -n] for n in (4, 3, 2, 1, 0)]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("rel2candidates.json", None, "put rel2candidates.json in"),
        ("rel2candidates.json", '{"P3": ["Q3"]}', "lacks 'P4'"),
        ("dev_tasks.json", '{"P4": [["Q2", "Q1"]]}', "dev_tasks.json is not laid out as"),
        ("test_tasks.json", '{"P5": [', "line 1: not JSON"),
        ("entity2vec.TransE", "1 2\n3\n", "not a table of numbers"),
        ("entity2vec.TransE", "1 2\n", "rows beyond the 1 of"),
        ("ent2ids", '{"Q1": 0}', "lacks 'Q2'"),
    ],
)
def test_a_broken_file_is_named(folder, file, content, message):
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        WikiOne(folder).vectors()


def test_rare_relations_become_tasks_by_their_hash():
    sizes = {"common": 9, "a": 3, "b": 4, "c": 4, "d": 2}
    triples = [(f"h{n}", name, f"t{n}") for name, size in sizes.items() for n in range(size)]
    graph = KnowledgeGraph.from_triples([*triples, ("alone", "a", "t0")])
    split = TaskSplit.of_rare(graph, 1, 1, 1, between=(2, 9))
    tasks = [*split.train, *split.dev, *split.test]
    order = sorted("abc", key=lambda name: hashlib.sha256(name.encode()).hexdigest())
    assert [(task.name, len(task.pairs)) for task in tasks] == [(n, sizes[n]) for n in order]
    assert {relation for _, relation, _ in split.graph.triples()} == {"common", "d"}
    assert len(split.absorbed().graph.facts) == 11 + len(tasks[0].pairs)
    with pytest.raises(InputError, match="3 relations have more than 2 and fewer than 9"):
        TaskSplit.of_rare(graph, 2, 1, 1, between=(2, 9))


@pytest.mark.parametrize("size", [1, 2, 7, 300])
def test_a_support_draw_is_pythons_own_sample(size):
    task = Task("r", torch.zeros(size, 2))
    for draw in (1, 2, 10):
        expected = random.Random(draw).sample(range(size), size)
        assert task.order(draw).tolist() == expected
        assert task.order(draw, 5).tolist() == expected[:5]


def test_fb15k_one_has_its_stated_sizes(real_data):
    split = FB15kOne(real_data / "fb15k").split
    parts = split.train, split.dev, split.test
    assert len(split.graph.facts) == 578_731
    assert [len(part) for part in parts] == [53, 5, 10]
    assert [sum(len(task.pairs) for task in part) for part in parts] == [10_110, 1_277, 2_073]
