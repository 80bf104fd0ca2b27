"""A model samples as many hops as its encoder reads."""

import pytest
import torch
from multi_layer_encoders import ThreeLayerEncoder, TwoLayerEncoder, TwoLayerPairEncoder
from rounding import assert_close
from torch_geometric.nn import GraphSAGE, LayerNorm, SAGEConv, SGConv

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.nn import ENCODERS, ModelSettings, OneShotModel, RelQueryAttnConv


class ParallelLayers(TwoLayerEncoder):
    def forward(self, x, edge_index, edge_attr):
        return sum(layer(x, edge_index, edge_attr) for layer in self.layers)


class ZeroInitializedLayers(TwoLayerEncoder):
    def __init__(self, in_channels, out_channels, edge_dim):
        super().__init__(in_channels, out_channels, edge_dim)
        for parameter in self.parameters():
            torch.nn.init.zeros_(parameter)


class GraphNormalizedLayers(TwoLayerEncoder):
    def forward(self, x, edge_index, edge_attr):
        return LayerNorm(x.size(1), mode="graph")(super().forward(x, edge_index, edge_attr))


class FiveLayerEncoder(TwoLayerEncoder):
    layer_count = 5


class DeclaredEncoder(FiveLayerEncoder):
    num_hops = 5


class TwoLayerSAGE(GraphSAGE):
    def __init__(self, in_channels, out_channels):
        super().__init__(in_channels, out_channels, num_layers=2)


class RelationOnlyEncoder(RelQueryAttnConv):
    def __init__(self, in_channels, out_channels, edge_dim):
        super().__init__(in_channels, out_channels, edge_dim)
        self.second = RelQueryAttnConv(out_channels, out_channels, edge_dim)

    def forward(self, x, *args, **kwargs):
        out, _ = super().forward(x, *args, **kwargs)
        return self.second(out, *args, **kwargs)


def build_model(graph, encoder, **settings):
    settings = {"neighbors": 999, "entity_std": 1.0, "init_std": 1.0} | settings
    return OneShotModel.of(graph, ModelSettings(6, encoder=encoder, **settings)).eval()


def get_all_edges(graph):
    """Return both directions of every fact, as `edge_index` and `edge_type`."""
    head, relation, tail = graph.facts.unbind(1)
    edge_index = torch.stack([torch.cat([tail, head]), torch.cat([head, tail])])
    return edge_index, torch.cat([2 * relation, 2 * relation + 1])


@pytest.mark.parametrize(
    ("encoder", "expected"),
    [
        ("attention", 1),
        ("GATv2Conv", 1),
        ("RGCNConv", 1),
        (ParallelLayers, 1),
        (TwoLayerEncoder, 2),
        (TwoLayerSAGE, 2),
        (TwoLayerPairEncoder, 2),
        (ZeroInitializedLayers, 2),
        (GraphNormalizedLayers, 2),
        ("two-step", 2),
        (ThreeLayerEncoder, 3),
        ("TAGConv", 3),
        (DeclaredEncoder, 5),
    ],
)
def test_hop_count(encoder, expected, demo, monkeypatch):
    monkeypatch.setitem(ENCODERS, "two-step", lambda a, b: SGConv(a, b, K=2, cached=False))
    assert build_model(demo, encoder).conv.num_hops == expected


def test_deep_encoder_must_declare_its_hop_count(demo):
    with pytest.raises(InputError, match="more than 4 hops: set its 'num_hops'"):
        build_model(demo, FiveLayerEncoder)


def test_measurement_leaves_random_state_and_lazy_parameters_unchanged(demo, monkeypatch):
    def build_lazy_layer(*, num_hops):
        conv = SAGEConv(-1, 6)
        conv.num_hops = num_hops
        return conv

    results = []
    for num_hops in (None, 1):
        monkeypatch.setitem(ENCODERS, "lazy", lambda a, b, n=num_hops: build_lazy_layer(num_hops=n))
        torch.manual_seed(0)
        model = build_model(demo, "lazy").train()
        results.append(model.encode_pairs(demo, demo.facts[:5, ::2]))
    assert torch.equal(*results)


@pytest.mark.parametrize("encoder", [TwoLayerEncoder, ThreeLayerEncoder, TwoLayerSAGE])
def test_output_and_gradients_match_the_whole_graph(encoder, demo):
    model = build_model(demo, encoder)
    edge_index, edge_type = get_all_edges(demo)
    nodes = torch.arange(0, 300, 7)
    expected = model.conv(model.entities.weight, edge_index, edge_attr=model.relations(edge_type))
    out = model.attend(demo, nodes)[0]
    assert_close(out, expected[nodes])
    inputs = [model.entities.weight, *model.conv.parameters()]
    gradients = torch.autograd.grad(out.square().sum(), inputs)
    expected_gradients = torch.autograd.grad(expected[nodes].square().sum(), inputs)
    assert_close([gradient.to_dense() for gradient in gradients], list(expected_gradients))


def test_encoder_without_entity_vectors_matches_the_whole_graph(demo):
    model = build_model(demo, RelationOnlyEncoder, entity_vectors=False)
    edge_index, edge_type = get_all_edges(demo)
    nodes = torch.arange(0, 300, 7)
    expected, _ = model.conv(None, edge_index, model.relations(edge_type), None, True)
    assert_close(model.attend(demo, nodes)[0], expected[nodes])


def test_query_of_each_pair_reaches_both_hops(demo):
    model = build_model(demo, TwoLayerPairEncoder)
    edge_index, edge_type = get_all_edges(demo)
    x = model.entities.weight
    pairs = demo.facts[::150, ::2]
    out = model.attend(demo, pairs[:, 0], pairs=pairs)[0]
    for (head, tail), vector in zip(pairs, out, strict=True):
        query = (x[tail] - x[head]).expand_as(x)
        expected, _ = model.conv(x, edge_index, model.relations(edge_type), None, True, query=query)
        assert_close(vector, expected[head])


@pytest.mark.parametrize("training", [False, True])
def test_two_layers_read_exactly_two_hops(training):
    graph = KnowledgeGraph.from_triples(map(tuple, ["arb", "brc", "crd"]))
    model = build_model(graph, "attention", dropout=0.0).train(training)
    model.conv = TwoLayerEncoder(6, 6, 6)
    model.attend(graph, torch.tensor([0]))[0].sum().backward()
    assert model.entities.weight.grad.to_dense().any(1).tolist() == [True, False, True, False]


def test_sampled_vector_does_not_depend_on_the_batch(demo):
    model = build_model(demo, TwoLayerEncoder, neighbors=2)
    facts = demo.facts[::80]
    individually = [model.encode_pairs(demo, fact[None, ::2], fact[None, 1]) for fact in facts]
    assert_close(model.encode_pairs(demo, facts[:, ::2], facts[:, 1]), torch.cat(individually))


def test_checkpoint_answers_through_reasoner(demo, tmp_path):
    model = build_model(demo, TwoLayerPairEncoder, neighbors=3)
    model.save(tmp_path, demo)
    pairs = demo.facts[::80, ::2]
    loaded = OneShotModel.load(tmp_path, demo)
    assert_close(loaded.encode_pairs(demo, pairs), model.encode_pairs(demo, pairs))
    answers = Reasoner(demo, tmp_path).relation([("France", "French")]).tails("Peru")
    assert "attends most to" in answers["why"][0]
