"""Hidden facts and relations stay hidden at every hop of a multi-layer encoder."""

from dataclasses import replace
from functools import partial

import pytest
import torch
from multi_layer_encoders import ThreeLayerEncoder, TwoLayerEncoder, TwoLayerPairEncoder
from rounding import assert_close

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.data.hiding import without_relations
from pyg_oneshot.evaluation import ModelScorer
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.sampler import hops
from pyg_oneshot.training import CandidatePrediction, EntityPrediction, RelationPrediction
from pyg_oneshot.training.relation_objectives import NewRelationPrediction

ENCODERS = [TwoLayerEncoder, ThreeLayerEncoder, TwoLayerPairEncoder]


def build_model(graph, encoder, *, neighbors=99):
    settings = ModelSettings(
        4, neighbors=neighbors, encoder=encoder, dropout=0.0, entity_std=1.0, init_std=1.0
    )
    return OneShotModel.of(graph, settings).eval()


def remove_fact(graph, fact):
    return graph.keeping((graph.facts != fact).any(1))


@pytest.mark.parametrize("neighbors", [2, 99])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_hidden_fact_equals_removed_fact(encoder, neighbors):
    # Parallel edges, a self-loop and a triangle each lead back to a hidden fact.
    triples = ["apb", "aqb", "bqa", "bpc", "cpa", "apa", "cqd", "dpe"]
    graph = KnowledgeGraph.from_triples(map(tuple, triples))
    model = build_model(graph, encoder, neighbors=neighbors)
    out = model.encode_pairs(graph, graph.facts[:, ::2], graph.facts[:, 1])
    for fact, vector in zip(graph.facts, out, strict=True):
        assert_close(vector, model.encode_pairs(remove_fact(graph, fact), fact[None, ::2])[0])


@pytest.mark.parametrize("encoder", ENCODERS)
def test_hidden_relations_equal_removed_relations(encoder, plain):
    model = build_model(plain, encoder)
    hidden = list(range(12))
    rest = without_relations(plain, hidden)
    pairs = plain.facts[::100, ::2]
    ends = [pairs.unbind(1)]
    assert_close(model.encode_pairs(plain, pairs, None, hidden), model.encode_pairs(rest, pairs))
    assert_close(model.encode_ends(plain, ends, hidden), model.encode_ends(rest, ends))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_scorer_hides_only_the_fact_of_each_example(encoder):
    graph = KnowledgeGraph.from_triples(map(tuple, ["apb", "aqb", "bpc", "cpa", "cqd", "dpe"]))
    model = build_model(graph, encoder)
    facts = graph.facts
    queries = torch.tensor([[0, 3], [4, 1]])
    scores = ModelScorer(model, graph).relation_scores(
        facts[:, None, ::2], facts[:, 1].tolist(), queries
    )
    examples = [model.encode_pairs(remove_fact(graph, fact), fact[None, ::2]) for fact in facts]
    assert_close(scores, model.head(torch.stack(examples), model.encode_pairs(graph, queries)))


@pytest.mark.parametrize(
    "build_objective",
    [
        partial(NewRelationPrediction, ways=3),
        partial(EntityPrediction, ways=3, background=True),
        partial(CandidatePrediction, ways=3, background=True),
    ],
)
def test_episode_hides_its_relations_and_their_inverses_at_the_second_hop(
    build_objective, twin_split, relations_of, spy
):
    split = replace(twin_split, train=[])
    model = build_model(split.graph, TwoLayerEncoder).train()
    pair_calls = spy(model, "encode_pairs")
    end_calls = spy(model, "encode_ends")
    second_hops = spy(hops, "sample_neighbors")
    build_objective(split).loss(model)

    pairs = pair_calls[0]["pairs"] if pair_calls else torch.stack(end_calls[0]["groups"][0], -1)
    (second_hop,) = second_hops
    relations = (second_hop["result"].edge_type // 2).unique().tolist()
    visible = {split.graph.relations[relation].removesuffix(" back") for relation in relations}
    assert visible == {task.name for task in split.background()[:8]} - set(relations_of(pairs))


def test_relation_episode_hides_each_fact_at_the_second_hop(spy, split):
    # With a parallel edge, the other entity of a hidden fact is still a first-hop neighbor.
    graph = split.graph.add((head, f"{r} copy", tail) for head, r, tail in split.graph.triples())
    model = build_model(graph, TwoLayerEncoder).train()
    calls = spy(model, "encode_pairs")
    split = replace(split, graph=graph, train=[])
    RelationPrediction(split, ways=3, queries=2, background=True).loss(model)
    (call,) = calls
    for (head, tail), relation, vector in zip(
        call["pairs"], call["hidden"], call["result"], strict=True
    ):
        fact = torch.stack([head, relation, tail])
        assert_close(vector, model.encode_pairs(remove_fact(graph, fact), fact[None, ::2])[0])
