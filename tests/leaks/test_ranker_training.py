"""What the evidence ranker learns from, in `fit` and in `make weights`."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.evidence import EvidenceRanker, episodes, fit
from pyg_oneshot.evidence.episodes import QUERIES, MaskedGraph
from pyg_oneshot.evidence.objectives import EpisodeBuffer, RelationRanking, TailRanking
from pyg_oneshot.evidence.table import FeatureTable
from pyg_oneshot.nn import OneShotModel


def stems(graph):
    return {relation.removesuffix(" back") for _, relation, _ in graph.triples()}


def masked(graph, relation=0):
    return MaskedGraph(graph, [relation], np.random.default_rng(0))


def test_a_masked_graph_lacks_its_relation_and_the_twin(doubled):
    found = masked(doubled)
    assert stems(doubled) - stems(found.graph) == {"r0"}
    assert found.index.adjacency is found.graph.adjacency


def test_a_tail_episode_asks_no_example_and_counts_no_true_tail_as_wrong(plain, spy):
    graph = plain.add(("0", "r0", str(tail)) for tail in range(1, 40))
    true = set(map(tuple, graph.pairs(0).tolist()))
    tables = spy(FeatureTable, "rows")
    for episode in masked(graph).tail_episodes(12):
        call = next(call for call in tables[::-1] if call["grid"].tails.shape[1] > 1)
        grid, examples = call["grid"], call["self"].examples.pairs.tolist()
        facts = true if tuple(examples[0]) in true else {pair[::-1] for pair in true}
        cells = np.stack(np.broadcast_arrays(grid.heads[:, None], grid.tails), axis=2)
        asked = cells[:QUERIES, 0].tolist()
        assert set(map(tuple, asked)) <= facts - set(map(tuple, examples))
        is_rival = episode.tail_weight > -1e3
        is_rival[:QUERIES, 0] = False
        assert not set(map(tuple, cells[is_rival].tolist())) & facts


def test_a_relation_episode_asks_no_example_and_shows_no_pair_its_edge(plain, spy):
    tables, graph = spy(episodes, "comparison_table"), masked(plain)
    for _ in range(5):
        graph.relation_episode()
    for call in tables:
        query, example = call["query"], call["example"]
        assert not any(pair in query.pairs.tolist() for pair in example.pairs.tolist())
        assert not query.edge_count.any()
        assert not example.edge_count.any()


@pytest.mark.parametrize("kind", [TailRanking, RelationRanking])
def test_an_objective_learns_from_one_buffer_and_is_checked_on_the_other(plain, kind):
    ranker, buffer = EvidenceRanker.load(), EpisodeBuffer().add(masked(plain), 2)
    assert kind(buffer, None, "").loss(ranker) > 0
    assert 0 < kind(None, buffer, "").validate(ranker) <= 1


def test_an_answer_is_not_its_own_rival(plain):
    buffer = EpisodeBuffer().add(masked(plain), 1)
    buffer.tails[0].tail_weight[:, 1:] = -1e4
    assert TailRanking(None, buffer, "").validate(EvidenceRanker.load()) == pytest.approx(1)


@pytest.fixture
def fills(spy, monkeypatch):
    """Gives, for a buffer, the masked graphs that its episodes came from."""
    added, real, filled = spy(EpisodeBuffer, "add"), EpisodeBuffer.fill, []

    def fill(buffer, *args, **kwargs):
        start = len(added)
        real(buffer, *args, **kwargs)
        filled.extend((buffer, call["masked"]) for call in added[start:])

    monkeypatch.setattr(EpisodeBuffer, "fill", fill)

    def sources(buffer):
        direct = [(call["self"], call["masked"]) for call in added]
        return [graph for own, graph in filled + direct if own is buffer]

    return sources


@pytest.mark.parametrize("ready", [False, True])
def test_fit_learns_from_the_background_and_chooses_on_dev(
    doubled, split, relations_of, spy, fills, ready
):
    runs, checks = spy(fit, "train"), spy(fit, "evaluate_relations")
    encoded, asked = spy(OneShotModel, "encode_pairs"), spy(episodes, "comparison_table")
    # In that many steps, every relation that may be learned from is drawn.
    EvidenceRanker.load().fitted(split if ready else doubled, steps=40, progress=False)
    split = split.absorbed() if ready else TaskSplit.of(doubled)
    dev = {task.name.removesuffix(" back") for task in split.dev}
    background, objective = stems(split.graph), runs[0]["objective"]
    assert runs[1]["objective"].train is objective.train

    def tasks(buffer):
        return {relations_of(pairs)[0] for graph in fills(buffer) for pairs in graph.tasks.values()}

    for graph in fills(objective.train) + fills(objective.dev):
        assert stems(graph.graph) <= background | dev
    assert not any(stems(graph.graph) & dev for graph in fills(objective.train))
    (spared,) = tasks(objective.dev) - dev
    assert dev < tasks(objective.dev)
    assert tasks(objective.train) <= background - {spared}

    learned = [id(graph.index) for graph in fills(objective.train)]
    queries = [call["query"].pairs for call in asked if id(call["index"]) in learned]
    assert set(relations_of(np.concatenate(queries))) == background - {spared}
    assert {name for call in encoded for name in relations_of(call["pairs"])} == background | dev
    assert [(call["part"], call["split"].test) for call in checks] == [("dev", [])] * 2


def test_a_fitted_model_names_all_that_it_has_seen(plain, monkeypatch):
    monkeypatch.setattr(fit, "_MIN_GAIN", -2.0)
    learned = Reasoner(plain).fit(steps=2, progress=False).model.card["relations_learned"]
    assert set(plain.relations) - set(learned) == {task.name for task in TaskSplit.of(plain).test}


def test_the_shipped_weights_learn_from_no_held_out_relation(plain, tmp_path, monkeypatch, spy):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import shipped_weights

    # Two relations are a trial's, and two overlap a benchmark's dev and test, one of them reversed.
    renamed = {"r0": "P26", "r1": "/people/spouse"}
    triples = [(h, renamed.get(r, r), t) for h, r, t in plain.triples()]
    dev, test = (plain.pairs(plain.relation_index(name))[:30] for name in ("r2", "r3"))
    benchmark = TaskSplit(plain, [], [Task("dev", dev)], [Task("test", test.flip(1))])
    monkeypatch.setattr(shipped_weights, "FB15kOne", lambda: SimpleNamespace(split=benchmark))
    monkeypatch.setattr(shipped_weights, "read", lambda name: KnowledgeGraph.from_triples(triples))
    monkeypatch.setitem(shipped_weights.SOURCES, "made up", shipped_weights.SOURCES["kinship"])
    monkeypatch.setattr(shipped_weights, "PLAN", {"made up": (48_000, (1.0,), 0)})
    monkeypatch.setattr(sys, "argv", ["", "--out", str(tmp_path), "--scale", "0.001"])
    runs, graphs = spy(shipped_weights, "train"), spy(MaskedGraph, "__init__")
    added = spy(EpisodeBuffer, "add")
    with torch.random.fork_rng([]):
        shipped_weights.main()

    held_out = {"P26", "/people/spouse", "r2", "r3"}
    card = EvidenceRanker.load(tmp_path).card["training_data"]["made up"]
    assert set(card["relations_left_out"]) == held_out
    assert not held_out & {name for call in graphs for name in stems(call["graph"])}
    assert len(runs) == 2
    for run in runs:
        learned = {id(episode) for episode in run["objective"].train.tails}
        sources = [call["masked"] for call in added if learned & set(map(id, call["self"].tails))]
        seen = [call["graph"] for call in graphs if call["self"] in sources]
        assert seen
        assert not any(stems(graph) & set(card["relations_to_check_on"]) for graph in seen)
