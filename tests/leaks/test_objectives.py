"""What the objectives of `training` show a model."""

from dataclasses import replace
from functools import partial

import pytest
import torch
from torch_geometric.nn import DistMult

from pyg_oneshot.data import Task
from pyg_oneshot.evaluation import KGEScorer, ModelScorer
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.nn.models import one_shot_model, pair_model
from pyg_oneshot.training import (
    RECIPES,
    CandidatePrediction,
    EntityPrediction,
    RelationPrediction,
    Schedule,
    TriplePrediction,
    fit_one_shot_model,
)
from pyg_oneshot.training.relation_objectives import NewRelationPrediction

RELATION = {
    "tasks": partial(RelationPrediction, ways=4),
    "background": partial(RelationPrediction, ways=12, background=True),
    "extra ways": partial(RelationPrediction, ways=4, extra_ways=8),
    "new relations": partial(NewRelationPrediction, ways=6, extra_ways=6),
}
ENTITY = {
    "supports": partial(EntityPrediction, ways=12, background=True),
    "queries": partial(EntityPrediction, ways=12, background=True, corrupt="query"),
    "margin": partial(EntityPrediction, ways=12, background=True, corrupt="query", margin=1),
}
CANDIDATES = {
    f"candidate {name}": partial(CandidatePrediction, negatives=9, **make.keywords)
    for name, make in ENTITY.items()
}


def model_of(split):
    torch.manual_seed(0)
    return OneShotModel.of(split.graph, ModelSettings(4, neighbors=99, dropout=0.0, entity_std=1))


def names(tasks):
    return {task.name for task in tasks}


def relations_seen(graph, samples):
    """The relations whose edges were sampled, with an inverse under its twin's name."""
    types = torch.cat([call["result"].edge_type for call in samples])
    return {graph.relations[r].removesuffix(" back") for r in (types // 2).tolist()}


@pytest.mark.parametrize("make", [*(RELATION | ENTITY | CANDIDATES).values(), TriplePrediction])
def test_no_objective_keeps_the_test_relations(split, make):
    assert not make(split).split.test


@pytest.mark.parametrize("name", RELATION)
def test_a_pair_is_a_training_one_comes_once_and_lacks_its_edge(split, relations_of, spy, name):
    model, graph = model_of(split), split.graph
    encoded, samples = spy(model, "encode_pairs"), spy(pair_model, "sample_neighbors")
    paths = spy(one_shot_model, "relation_sequences")
    RELATION[name](split).loss(model)

    pairs = torch.cat([call["pairs"] for call in encoded])
    allowed = names(split.train) | (set() if name == "tasks" else names(split.background()))
    assert set(relations_of(pairs)) == allowed
    assert len(pairs.unique(dim=0)) == len(pairs)
    # No other fact joins a pair, so a path of one edge could only be its own.
    sequences = torch.cat([call["result"] for call in paths])
    assert (sequences[..., 0] >= 0).any()
    assert not ((sequences[..., 0] >= 0) & (sequences[..., 1] < 0)).any()
    for call, sampled in zip(encoded, samples, strict=True):
        sample, nodes = sampled["result"], sampled["nodes"].tolist()
        source, node = sample.edge_index
        seen = [set(sample.sources[source[node == n]].tolist()) for n in range(len(nodes))]
        for head, tail in call["pairs"].tolist():
            for end, other in ((head, tail), (tail, head)):
                assert any(other not in seen[n] for n, at in enumerate(nodes) if at == end)
    assert relations_seen(graph, samples)


def test_relations_that_play_new_ones_are_hidden_with_their_twins(twin_split, relations_of, spy):
    split, model = replace(twin_split, train=[]), model_of(twin_split)
    encoded, samples = spy(model, "encode_pairs"), spy(pair_model, "sample_neighbors")
    paths = spy(one_shot_model, "relation_sequences")
    NewRelationPrediction(split, ways=3, extra_ways=3).loss(model)
    new = set(relations_of(encoded[0]["pairs"][:3]))
    assert relations_seen(split.graph, samples) == names(split.background()[:8]) - new
    steps = paths[0]["result"][paths[0]["result"] >= 0]
    followed = {split.graph.relations[r].removesuffix(" back") for r in (steps // 2).tolist()}
    assert followed
    assert not followed & new


@pytest.mark.parametrize("name", ENTITY)
def test_an_entity_episode_has_training_pairs_each_once(split, relations_of, spy, name):
    model = model_of(split)
    encoded = spy(model, "encode_ends")
    ENTITY[name](split).loss(model)
    support, query = (torch.stack(ends, -1).view(-1, 2) for ends in encoded[0]["groups"][:2])
    pairs = torch.cat([support, query])
    assert set(relations_of(pairs)) == names(split.train) | names(split.background())
    assert len(pairs.unique(dim=0)) == len(pairs)


@pytest.mark.parametrize("name", CANDIDATES)
def test_each_small_task_has_one_training_relation_and_its_candidates(
    split, relations_of, spy, name
):
    listed = [replace(t, candidates=torch.arange(n, 80, 4)) for n, t in enumerate(split.train)]
    split, model = replace(split, train=listed), model_of(split)
    encoded = spy(model, "encode_ends")
    CANDIDATES[name](split, ways=200).loss(model)
    support, query, (_, wrong) = encoded[0]["groups"]
    pairs, seen = torch.cat([torch.stack(support, -1), torch.stack(query, -1)], 1), set()
    places = {task.name: n for n, task in enumerate(listed)}
    for own, negatives in zip(pairs, wrong, strict=True):
        (relation,) = set(relations_of(own))
        seen.add(relation)
        assert own[0].tolist() not in own[1:].tolist()
        assert relation not in places or (negatives % 4 == places[relation]).all()
    assert seen == names(split.train) | names(split.background())


@pytest.mark.parametrize("name", ENTITY | CANDIDATES)
def test_an_entity_episode_sees_neither_its_relations_nor_twins(
    twin_split, relations_of, spy, name
):
    split, model = replace(twin_split, train=[]), model_of(twin_split)
    encoded, samples = spy(model, "encode_ends"), spy(pair_model, "sample_neighbors")
    (ENTITY | CANDIDATES)[name](split, ways=3).loss(model)  # Two could be each other's twins.
    asked = set(relations_of(torch.stack(encoded[0]["groups"][0], -1)))
    assert relations_seen(split.graph, samples) == names(split.background()[:8]) - asked


@pytest.mark.parametrize("name", ENTITY | CANDIDATES)
def test_a_true_tail_is_no_negative(split, name):
    pairs = torch.cartesian_prod(torch.arange(2), torch.arange(40))
    split, model = replace(split, train=[Task("wide", pairs)]), model_of(split)

    # This model knows the answers, so it loses only where a true pair is counted as a false one.
    def is_true(heads, tails):
        return ((heads < 2) & (tails < 40)).float().unsqueeze(-1)

    model.encode_ends = lambda graph, groups, without: [is_true(*ends) for ends in groups]
    del model.head
    model.head = lambda support, query: 50 * query * support.mean(1).T
    assert (ENTITY | CANDIDATES)[name](split, ways=1, background=False).loss(model) < 1e-3


@pytest.mark.parametrize("make", (RELATION | ENTITY | CANDIDATES).values())
def test_weights_are_chosen_on_dev(split, relations_of, spy, make):
    relations, tails = spy(ModelScorer, "relation_scores"), spy(ModelScorer, "tail_scores")
    make(split).validate(model_of(split))
    asked = [call["pairs"] for call in relations] + [call["supports"] for call in tails]
    assert {name for pairs in asked for name in relations_of(pairs)} == names(split.dev)
    on_offer = [pairs for call in relations for pairs in call["supports"]]
    assert not {name for pairs in on_offer for name in relations_of(pairs)} & names(split.test)


def test_an_embedding_model_learns_the_graph_and_is_chosen_on_dev(split, relations_of, spy):
    torch.manual_seed(0)
    model, objective = DistMult(80, 20, 4), TriplePrediction(split.absorbed())
    batches = spy(model, "loss")
    objective.loss(model)
    pairs = torch.stack([batches[0]["head_index"], batches[0]["tail_index"]], 1)
    assert set(relations_of(pairs)) == names(split.train) | names(split.background())
    tails = spy(KGEScorer, "tail_scores")
    objective.validate(DistMult(80, 20, 4))
    assert {name for call in tails for name in relations_of(call["supports"])} == names(split.dev)


@pytest.mark.parametrize("name", ["TransE", "MetaR-pretrained"])
def test_a_recipe_adds_only_the_training_tasks_as_facts(split, relations_of, spy, name):
    recipe, batches = replace(RECIPES[name], schedule=Schedule(1)), spy(TriplePrediction, "loss")
    source = recipe.pretrained and replace(recipe.pretrained, schedule=Schedule(1))
    replace(recipe, pretrained=source).train(split)
    learned = batches[0]["self"].split.graph.facts[:, ::2]
    assert set(relations_of(learned)) == names(split.train) | names(split.background())


def test_the_papers_model_is_fitted_without_dev_and_test(doubled, relations_of, spy):
    samples, encoded = spy(pair_model, "sample_neighbors"), spy(OneShotModel, "encode_pairs")
    model, rest = fit_one_shot_model(doubled, steps=2, progress=False)
    learned = {name.removesuffix(" back") for name in model.card["relations_learned"]}
    assert len(learned) == 16
    assert len(relations_seen(rest, samples)) == 12
    assert {name for call in encoded for name in relations_of(call["pairs"])} == learned
