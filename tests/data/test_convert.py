import networkx as nx
import pandas as pd
import pytest
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, HeteroData

from pyg_oneshot import InputError, KnowledgeGraph

FACTS = [("Lima", "capital of", "Peru"), ("Lima", "in", "Peru"), ("NA", "code of", "Namibia")]


def test_round_trips():
    graph = KnowledgeGraph.from_triples(FACTS)
    assert KnowledgeGraph.from_dataframe(graph.to_dataframe()).triples() == FACTS
    assert KnowledgeGraph.from_networkx(graph.to_networkx()).triples() == FACTS
    assert KnowledgeGraph.from_data(graph.to_data()).triples() == FACTS
    assert graph.to_data().edge_index.tolist() == [[0, 0, 1], [3, 3, 2]]
    assert graph.to_data().edge_type.tolist() == [0, 2, 1]


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        ({"target": ["b"], "w": [0.5], "source": [7], "relation": pd.Categorical(["r"])}, None),
        ({0: [7, None], 1: ["r", None], 2: ["b", None]}, None),
        ({"x": ["b"], "y": ["r"], "z": [7]}, ["z", "y", "x"]),
        ({"x": ["b"], "y": ["r"], "z": [7]}, [3, 2, 1]),
        ({0: ["x"], 1: [7], 2: ["r"], 3: ["b"]}, [2, 3, 4]),
        ({0: [7], 1: ["r"], 2: ["x"], 3: ["b"]}, [0, 1, 3]),
    ],
)
def test_dataframe_columns(frame, columns):
    graph = KnowledgeGraph.from_dataframe(pd.DataFrame(frame, dtype=object), columns=columns)
    assert graph.triples() == [("7", "r", "b")]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ({"head": ["a", None], "relation": "r", "tail": "b"}, "row 2.*missing.*keep_default_na"),
        ({"head": [1.5], "relation": "r", "tail": "b"}, "1.5 is not text.*dtype=str"),
        ({"source": ["a"], "target": "b", "weight": 1}, "no relation column.*columns="),
        ({"head": [], "relation": [], "tail": []}, "is empty"),
    ],
)
def test_bad_dataframes(frame, cause):
    with pytest.raises(InputError, match=cause):
        KnowledgeGraph.from_dataframe(pd.DataFrame(frame))


def test_networkx():
    source = nx.Graph([(1, 2, {"kind": "near"})])
    source.add_node(3, name="Lima", type="City")
    graph = KnowledgeGraph.from_networkx(source, relation="kind")
    assert graph.triples() == [("1", "near", "2"), ("2", "near", "1")]
    assert graph.of_type("City").tolist() == [graph.entity_index("Lima")] == [2]
    assert graph.to_networkx().nodes["3"] == {"name": "Lima", "types": ["City"]}
    keyed = nx.MultiDiGraph()
    keyed.add_edge("a", "b", key="r")
    assert KnowledgeGraph.from_networkx(keyed).triples() == [("a", "r", "b")]

    with pytest.raises(InputError, match=r"no attribute 'relation', only \['kind'\]"):
        KnowledgeGraph.from_networkx(source)
    source.add_node("1")
    with pytest.raises(InputError, match="'1' is given twice"):
        KnowledgeGraph.from_networkx(source, relation="kind")


@pytest.mark.parametrize("wrap", [torch.tensor, EdgeIndex])
def test_data_keeps_its_indices(wrap):
    edges = wrap([[10, 2, 2], [2, 0, 0]])
    graph = KnowledgeGraph.from_data(
        Data(x=torch.zeros(12, 1), edge_index=edges, edge_type=torch.tensor([0, 2, 2]))
    )
    assert [graph.entity_index(i) for i in range(12)] == list(range(12))
    assert graph.relations == ["0", "1", "2"]
    assert graph.facts.tolist() == [[2, 2, 0], [10, 0, 2]]


def test_data_with_labels_and_mistakes():
    data = Data(edge_index=torch.tensor([[0], [1]]), edge_type=torch.tensor([0]))
    assert KnowledgeGraph.from_data(data, ["z", "a"], ["r"]).triples() == [("z", "r", "a")]
    for bad, labels, cause in [
        (data, ["z"], "edge_index holds 1, but there are 1 entities"),
        (data, ["z", "z "], "given twice"),
        (Data(x=torch.zeros(3, 1), **data.to_dict()), ["z", "a"], "3 nodes but 2 entity labels"),
        (Data(edge_index=data.edge_index), None, "needs edge_index and edge_type"),
        (Data(edge_index=data.edge_index, edge_type=torch.tensor([0, 1])), None, "1 integers"),
        (Data(edge_index=data.edge_index, edge_type=torch.tensor([-1])), None, "holds -1"),
        (FACTS, None, "takes a Data"),
    ]:
        with pytest.raises(InputError, match=cause):
            KnowledgeGraph.from_data(bad, labels)


def test_hetero_data():
    data = HeteroData()
    data["paper"].num_nodes = 3
    data["author"].x = torch.zeros(2, 1)
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 1], [2, 0]])
    data["paper", "cites", "paper"].edge_index = torch.tensor([[0], [1]])
    graph = KnowledgeGraph.from_data(data, {"author": ["x", "y"]})
    assert graph.triples() == [
        ("paper:0", "cites", "paper:1"),
        ("x", "writes", "paper:2"),
        ("y", "writes", "paper:0"),
    ]
    assert graph.of_type("author").tolist() == [3, 4]
    homogeneous = data.to_homogeneous(node_attrs=[]).edge_index.t().tolist()
    assert sorted(graph.facts[:, [0, 2]].tolist()) == sorted(homogeneous)

    with pytest.raises(InputError, match="unknown node type 'authors'; nearest: 'author'"):
        KnowledgeGraph.from_data(data, {"authors": ["x", "y"]})
    data["paper", "cites", "paper"].edge_index = torch.tensor([[0], [3]])
    with pytest.raises(InputError, match="holds 3, but there are 3 'paper' nodes"):
        KnowledgeGraph.from_data(data)


def test_edge_types_with_one_middle_part_are_different_relations():
    data = HeteroData()
    for kind in (
        ("movie", "to", "director"),
        ("movie", "to", "actor"),
        ("actor", "knows", "actor"),
    ):
        data[kind].edge_index = torch.tensor([[0], [0]])
    assert KnowledgeGraph.from_data(data).relations == [
        "knows",
        "movie to actor",
        "movie to director",
    ]


@pytest.mark.parametrize("key", ["node_type", "batch", "node_feature"])
def test_nodes_are_counted_as_pyg_does(key):
    data = Data(edge_index=torch.tensor([[0], [1]]), edge_type=torch.tensor([0]))
    data[key] = torch.zeros(5)
    assert len(KnowledgeGraph.from_data(data).entities) == data.num_nodes == 5
    with pytest.raises(InputError, match="5 nodes but 2"):
        KnowledgeGraph.from_data(data, ["a", "b"])


def test_a_batch_is_labelled_by_its_node_ids():
    batch = Data(
        edge_index=torch.tensor([[0], [1]]), edge_type=torch.tensor([0]), n_id=torch.tensor([7, 3])
    )
    assert KnowledgeGraph.from_data(batch).triples() == [("7", "0", "3")]
