import pytest
import torch
from rounding import assert_close
from torch_geometric.data import HeteroData

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.data import TaskSplit
from pyg_oneshot.data.hiding import without_relations
from pyg_oneshot.evaluation import ModelScorer
from pyg_oneshot.nn import ModelSettings, OneShotModel

SETTINGS = [
    ModelSettings(8, neighbors=3),
    ModelSettings(8, neighbors=3, path_length=3, head="learned", entity_vectors=False),
    ModelSettings(8, neighbors=3, head="prior", root=True, product=True),
    ModelSettings(8, neighbors=3, encoder="gnn"),
    ModelSettings(8, neighbors=3, encoder="faan"),
]


@pytest.fixture(params=SETTINGS, ids=lambda settings: f"{settings.encoder}-{settings.head}")
def model(request, demo):
    torch.manual_seed(0)
    model = OneShotModel(len(demo.entities), len(demo.relations), request.param).eval()
    if model.entities is not None:
        torch.nn.init.normal_(model.entities.weight)
    return model


def scores(model, graph):
    labels = [("France", "Paris"), ("Peru", "Lima"), ("Japan", "Tokyo"), ("Brazil", "Spanish")]
    pairs = torch.tensor([[graph.entity_index(label) for label in pair] for pair in labels])
    return ModelScorer(model, graph).relation_scores([pairs[:1], pairs[1:3]], [-1, -1], pairs)


def test_a_hidden_fact_cannot_reach_the_model_by_either_direction(model, demo):
    rows = torch.arange(0, len(demo.facts), 97)
    pairs, hidden = demo.facts[rows][:, [0, 2]], demo.facts[rows, 1]
    hiding = model.encode_pairs(demo, pairs, hidden)
    for row, pair, vector in zip(rows, pairs, hiding, strict=True):
        rest = demo.keeping(torch.arange(len(demo.facts)) != row)
        assert_close(model.encode_pairs(rest, pair[None])[0], vector)
        assert not torch.allclose(model.encode_pairs(demo, pair[None])[0], vector)


def test_a_score_does_not_depend_on_its_batch(model, demo):
    pairs = demo.facts[::20][:, [0, 2]]
    support = pairs[:6].view(3, 2, 2)
    together = model(demo, support, pairs)
    alone = [model(demo, support, pair[None]) for pair in pairs]
    assert_close(torch.cat(alone), together)
    assert_close(ModelScorer(model, demo).relation_scores(support, [-1] * 3, pairs), together)


def test_tail_scores_are_the_model_without_paths(model, demo, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.evaluation.model_scorer._CHUNK", 4)
    support, heads, tails = torch.arange(8).view(2, 2, 2), torch.arange(3), torch.arange(5, 15)
    found = torch.stack(list(ModelScorer(model, demo).tail_scores(support, heads, tails)))
    model.paths = None
    expected = model(demo, support, torch.cartesian_prod(heads, tails))
    assert_close(found.transpose(1, 2).flatten(0, 1), expected)


def test_a_checkpoint_follows_labels(model, demo, tmp_path):
    model.save(tmp_path, demo)
    # The new labels sort first, so every index moves.
    new = [("AAA", "born in", "AAB"), ("France", "a new relation", "Lima")]
    grown = KnowledgeGraph.from_triples([*reversed(demo.triples()), *new])
    assert_close(scores(OneShotModel.load(tmp_path, grown), grown), scores(model, demo))
    with pytest.raises(InputError, match="no relation of this one"):
        OneShotModel.load(tmp_path, KnowledgeGraph.from_triples(new[1:]))


def test_an_entity_without_facts_is_finite(model, demo):
    bare = demo.keeping(torch.zeros(len(demo.facts), dtype=torch.bool))
    assert scores(model, bare).isfinite().all()


def test_hidden_relations_cannot_reach_the_model(demo):
    torch.manual_seed(0)
    settings = ModelSettings(8, neighbors=1000, root=True, entity_std=1.0)
    model = OneShotModel(len(demo.entities), len(demo.relations), settings).eval()
    hidden, pairs = demo.facts[::200, 1], demo.facts[::50][:, [0, 2]]
    rest = without_relations(demo, hidden)
    hiding = model.encode_pairs(demo, pairs, without=hidden)
    assert_close(hiding, model.encode_pairs(rest, pairs))
    assert not torch.allclose(hiding, model.encode_pairs(demo, pairs))
    ends = [pairs.unbind(1)]
    assert_close(model.encode_ends(demo, ends, hidden), model.encode_ends(rest, ends))


def test_an_encoder_that_needs_entity_vectors_says_so():
    with pytest.raises(InputError, match="FSRLConv needs entity_vectors"):
        OneShotModel(2, 1, ModelSettings(encoder="fsrl", entity_vectors=False))


def test_a_data_serves_as_the_graph_even_when_it_changes(model, demo):
    data, pairs = demo.to_data(), demo.facts[::20][:, [0, 2]]
    assert_close(model.encode_pairs(data, pairs), model.encode_pairs(demo, pairs))
    data.edge_type[::2] = 0
    changed = model.encode_pairs(data, pairs)
    assert_close(changed, model.encode_pairs(KnowledgeGraph.from_data(data), pairs))
    assert not torch.allclose(changed, model.encode_pairs(demo, pairs), atol=1e-3)


def test_node_features_stand_in_for_entity_vectors(demo, tmp_path):
    torch.manual_seed(0)
    data, pairs = demo.to_data(), demo.facts[::20][:, [0, 2]]
    data.x = torch.randn(len(demo.entities), 5, requires_grad=True)
    model = OneShotModel.of(data, ModelSettings(8, root=True, entity_vectors=False)).eval()
    tabled = OneShotModel.of(demo, ModelSettings(8, root=True)).eval()
    table = data.x @ model.features.weight.T
    tabled.load_state_dict(model.state_dict() | {"entities.weight": table}, strict=False)
    out = model.encode_pairs(data, pairs)
    assert_close(out, tabled.encode_pairs(demo, pairs))
    assert torch.autograd.grad(out.sum(), data.x)[0].any()

    graph = TaskSplit.of(data).absorbed().graph.add([("new", "borders", "Peru")])
    assert_close(graph.to_data().x, torch.cat([data.x, torch.zeros(1, 5)]))
    model.save(tmp_path, demo)
    assert_close(OneShotModel.load(tmp_path, graph).features.weight, model.features.weight)
    with pytest.raises(InputError, match=r"x must be \[entities, 5\]"):
        model.encode_pairs(demo, pairs)


def test_each_node_type_has_its_own_columns_of_features():
    data = HeteroData()
    data["a"].x, data["b"].num_nodes, data["c"].x = torch.tensor([[1, 2]]), 1, torch.tensor([3.0])
    data["a", "to", "c"].edge_index = torch.tensor([[0], [0]])
    assert KnowledgeGraph.from_data(data).x.tolist() == [[1, 2, 0], [0, 0, 0], [0, 0, 3]]
