"""`transform` and `pre_transform` reach `dataset.split`, in every graph dataset."""

import hashlib
import json
from functools import partial

import pytest
import torch
import torch_geometric.transforms as T
from torch_geometric.data import Data

from pyg_oneshot import InputError
from pyg_oneshot.datasets import FB15kOne, NELLOne, WikiOne
from pyg_oneshot.nn import ModelSettings, OneShotModel

# Entity `a` occurs only in a task, and the facts are not sorted.
FILES = {
    "path_graph": "c\tp\td\nb\tq\tc\nb\tp\td\n",
    "train_tasks.json": json.dumps({"r": [["b", "r", "a"], ["c", "r", "d"]]}),
    "dev_tasks.json": "{}",
    "test_tasks.json": "{}",
    "rel2candidates.json": json.dumps({"r": ["a", "d"]}),
}
TRIPLES = [("c", "p", "d"), ("b", "q", "c"), ("b", "p", "d")]


@pytest.fixture
def write_dataset(tmp_path, monkeypatch):
    def write(dataset_class, files):
        checksums = {}
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
            checksums[name] = hashlib.sha256(text.encode()).hexdigest()
        monkeypatch.setattr(dataset_class, "checksums", checksums, raising=False)
        return partial(dataset_class, tmp_path)

    return write


@pytest.fixture(params=[NELLOne, WikiOne])
def load_dataset(request, write_dataset):
    return write_dataset(request.param, FILES)


@pytest.fixture(params=["transform", "pre_transform"])
def load_transformed(request, load_dataset):
    return lambda transform: load_dataset(**{request.param: transform})


def drop_first_edge(data):
    return data.edge_subgraph(torch.arange(1, data.num_edges))


def test_features_reach_the_model_and_facts_keep_their_order(load_transformed):
    dataset = load_transformed(T.OneHotDegree(2))
    graph = dataset.split.graph
    assert graph.x.tolist() == dataset[0].x.tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert graph.triples() == TRIPLES
    assert OneShotModel.of(graph, ModelSettings(4)).features.in_features == 3


def test_removed_edges_leave_the_background_and_tasks_stay(load_transformed):
    split = load_transformed(drop_first_edge).split
    assert split.graph.triples() == TRIPLES[1:]
    assert split.train[0].pairs.tolist() == [[1, 0], [2, 3]]


def test_removed_nodes_do_not_renumber_entities(load_transformed):
    dataset = load_transformed(T.Compose([T.Constant(), T.RemoveIsolatedNodes()]))
    assert dataset[0].n_id.tolist() == [1, 2, 3]
    assert dataset.split.graph.entities == ["a", "b", "c", "d"]
    assert dataset.split.graph.triples() == TRIPLES
    assert dataset.split.graph.x.tolist() == [[0], [1], [1], [1]]


def test_added_nodes_and_edge_types_get_labels(load_transformed):
    dataset = load_transformed(T.VirtualNode())
    split = dataset.split
    assert dataset[0].n_id.tolist() == [0, 1, 2, 3, 4]
    assert split.graph.triples() == [
        *TRIPLES,
        *((entity, "edge type 2", "node 4") for entity in "abcd"),
        *(("node 4", "edge type 3", entity) for entity in "abcd"),
    ]
    assert split.kinds is None or len(split.kinds) == 5


def test_each_transform_runs_once_and_can_be_replaced(load_dataset):
    dataset = load_dataset(transform=drop_first_edge, pre_transform=drop_first_edge)
    assert dataset.split is dataset.split
    assert dataset.split.graph.triples() == TRIPLES[2:]
    dataset.transform = T.Constant()
    assert dataset.split.graph.triples() == TRIPLES[1:]
    assert dataset.split.graph.x.shape == (4, 1)


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda data: (data, data), r"returns a Data \(got tuple\)"),
        (T.AddSelfLoops(), "edge_type must be a tensor of 7 integers"),
        (lambda data: Data(num_nodes=2), "left 2 of 4 nodes: it must keep 'n_id'"),
    ],
)
def test_unusable_output_is_rejected(load_transformed, transform, message):
    with pytest.raises(InputError, match=message):
        _ = load_transformed(transform).split


@pytest.mark.parametrize("option", ["transform", "pre_transform"])
def test_fb15k_one(write_dataset, option):
    sizes = {f"rare{index}": 51 for index in range(68)} | {"common": 500}
    lines = [f"h{i}\t{relation}\tt{i}\n" for relation, size in sizes.items() for i in range(size)]
    load_dataset = write_dataset(FB15kOne, {"train.txt": "".join(lines)})
    assert len(load_dataset(**{option: drop_first_edge}).split.graph.facts) == 499
