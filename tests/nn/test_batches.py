"""A model reads a sampled batch's entities through `n_id`."""

import pytest
import torch
from rounding import assert_close
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader, RandomNodeLoader
from torch_geometric.typing import WITH_TORCH_SPARSE

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.evaluation import ModelScorer
from pyg_oneshot.nn import GMatching, MetaR, ModelSettings, OneShotModel

ENTITY_COUNT = 30
RELATION_COUNT = 4


def build_model(data, **settings):
    settings = {"neighbors": 99, "entity_std": 1.0, "init_std": 1.0, "root": True} | settings
    return OneShotModel.of(data, ModelSettings(6, **settings)).eval()


MODELS = {
    "attention": build_model,
    "faan": lambda data: build_model(data, encoder="faan"),
    "pyg-layer": lambda data: build_model(data, encoder="SAGEConv"),
    "edge-match": lambda data: build_model(data, head="edge-match"),
    "gmatching": lambda _: GMatching(ENTITY_COUNT, RELATION_COUNT, 6).eval(),
    "metar": lambda _: MetaR(ENTITY_COUNT, RELATION_COUNT, 6, (5, 5)).eval(),
}


@pytest.fixture
def data():
    """A random graph in which only node 0 has the last relation."""
    edge_index = torch.randint(ENTITY_COUNT, (2, 150))
    edge_index[0, 0] = 0
    edge_type = torch.randint(RELATION_COUNT - 1, (150,))
    edge_type[0] = RELATION_COUNT - 1
    x = torch.randn(ENTITY_COUNT, 2)
    return Data(x=x, edge_index=edge_index, edge_type=edge_type, n_id=torch.arange(ENTITY_COUNT))


@pytest.fixture
def batch(data):
    return data.subgraph(torch.randperm(ENTITY_COUNT - 1)[:18] + 1)


def restore_numbering(data, batch):
    """Return the edges of `batch` as a graph in the numbering of `data`."""
    head, tail = batch.n_id[batch.edge_index]
    facts = torch.stack([head, batch.edge_type, tail], dim=1).unique(dim=0)
    return KnowledgeGraph.from_data(data).with_facts(facts)


@pytest.mark.parametrize("name", MODELS)
def test_batch_matches_its_edges_in_the_original_numbering(name, data, batch):
    model = MODELS[name](data)
    graph = restore_numbering(data, batch)
    pairs = batch.edge_index.T[:10]
    global_pairs = batch.n_id[pairs]
    hidden = batch.edge_type[:10]
    assert_close(
        model.encode_pairs(batch, pairs, hidden), model.encode_pairs(graph, global_pairs, hidden)
    )
    assert_close(
        model.encode_ends(batch, [pairs.unbind(1)], [0]),
        model.encode_ends(graph, [global_pairs.unbind(1)], [0]),
    )


@pytest.mark.parametrize("name", MODELS)
def test_scorer_reads_n_id_and_drops_unknown_relations(name, data, batch):
    model = MODELS[name](data)
    model.known_relations[1] = False
    edge_count = batch.num_edges

    def compute_scores(graph, pairs):
        scorer = ModelScorer(model, graph)
        supports = pairs[:4].view(2, 2, 2)
        tail_scores = list(scorer.tail_scores(supports, pairs[:3, 0], pairs[:, 1]))
        return scorer.relation_scores(supports, [0, -1], pairs), tail_scores

    pairs = batch.edge_index.T[:10]
    expected = compute_scores(restore_numbering(data, batch), batch.n_id[pairs])
    assert_close(compute_scores(batch, pairs), expected)
    assert batch.num_edges == edge_count


def test_gradient_reaches_only_the_rows_of_n_id(data):
    model = build_model(data)
    batch = next(iter(RandomNodeLoader(data, num_parts=3, shuffle=True)))
    out = model.attend(batch, torch.arange(batch.num_nodes))[0]
    out.square().sum().backward()
    rows = model.entities.weight.grad.to_dense().any(1).nonzero().flatten()
    assert rows.tolist() == sorted(batch.n_id.tolist())


if WITH_TORCH_SPARSE:

    def test_neighbor_loader_batch_matches_the_whole_graph(data):
        # The loader follows incoming edges only, so every fact also gets its reverse.
        data.edge_index = torch.cat([data.edge_index, data.edge_index.flip(0)], dim=1)
        data.edge_type = data.edge_type.repeat(2)
        del data.n_id
        model = build_model(data)
        nodes = torch.tensor([17, 4, 9])
        loader = NeighborLoader(data, [-1], nodes, batch_size=3, subgraph_type="induced")
        out = model.attend(next(iter(loader)), torch.arange(3))[0]
        assert_close(out, model.attend(data, nodes)[0])


def test_batch_without_edges_may_repeat_an_entity(data):
    model = build_model(data)
    n_id = torch.tensor([7, 3, 7])
    no_edges = {"edge_index": data.edge_index[:, :0], "edge_type": data.edge_type[:0]}
    batch = Data(x=data.x[n_id], n_id=n_id, entities=["h", "d", "h"], **no_edges)
    # The bias is zero, so only the entity's own vector remains.
    expected = model.entities.weight[n_id] + data.x[n_id] @ model.features.weight.T
    assert_close(model.attend(batch, torch.arange(3))[0], expected)


def test_hiding_a_relation_that_the_graph_lacks_hides_nothing():
    graph = KnowledgeGraph.from_triples([("a", "r", "b"), ("a", "r", "c"), ("b", "r", "c")])
    model = OneShotModel(3, 2, ModelSettings(4, entity_std=1.0)).eval()
    pairs = torch.tensor([[0, 1]])
    hidden = torch.tensor([1])
    assert_close(model.encode_pairs(graph, pairs, hidden), model.encode_pairs(graph, pairs))


def test_model_of_a_batch_covers_its_n_id(batch):
    assert build_model(batch).entities.num_embeddings == max(batch.n_id.tolist()) + 1


def test_subgraph_without_n_id_is_rejected_by_a_model_with_entity_vectors(data, batch, tmp_path):
    model = build_model(data)
    inductive_model = build_model(data, entity_vectors=False)
    pairs = batch.edge_index.T[:3]
    expected = inductive_model.encode_pairs(batch, pairs)
    del batch.n_id
    for graph in (batch, KnowledgeGraph.from_data(batch)):
        with pytest.raises(InputError, match=r"has 18 entities and the model has 30.*n_id"):
            model.encode_pairs(graph, pairs)
    with pytest.raises(InputError, match="has 18 entities and the model has 30"):
        model.save(tmp_path, KnowledgeGraph.from_data(batch))
    assert_close(inductive_model.encode_pairs(batch, pairs), expected)


@pytest.mark.parametrize(
    ("n_id", "message"),
    [
        (torch.full((18,), 30), "contains 30, but the model has 30 entities"),
        (torch.full((18,), -1), "contains -1"),
        (torch.arange(17), "tensor of 18 integers"),
        (torch.zeros(18), "tensor of 18 integers"),
    ],
)
def test_invalid_n_id_is_rejected(data, batch, n_id, message):
    batch.n_id = n_id
    with pytest.raises(InputError, match=message):
        build_model(data).encode_pairs(batch, batch.edge_index.T[:3])
