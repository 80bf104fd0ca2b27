import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from pyg_oneshot.data import KnowledgeGraph, Task, TaskSplit
from pyg_oneshot.evaluation import (
    Baseline,
    DirectEdge,
    benchmark_table,
    evaluate_entities,
    evaluate_relations,
    ranks,
)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12))
def test_ranks_match_scipy(scores):
    found = ranks(torch.tensor([scores], dtype=torch.float), torch.arange(len(scores)))
    assert found.tolist() == rankdata([-score for score in scores]).tolist()


def test_nan_is_an_error():
    with pytest.raises(ValueError, match="NaN"):
        ranks(torch.tensor([[1.0, torch.nan]]), torch.tensor([0]))


@pytest.fixture
def split():
    graph = KnowledgeGraph.from_triples([("a", "p", "b"), ("c", "p", "d"), ("e", "q", "f")])
    first = Task(
        "first", torch.tensor([[0, 5], [0, 3], [0, 1], [1, 2]]), torch.tensor([1, 2, 3, 5])
    )
    second = Task("second", torch.tensor([[2, 0], [3, 4]]))
    return TaskSplit(graph, [Task("train", torch.tensor([[4, 4]]))], [], [first, second])


def test_entity_protocol_by_hand(split):
    report = evaluate_entities(Baseline(torch.arange(6.0)), split)
    # Higher entities win. Head 0's true tails 5, 3 and 1 leave 2 as its only rival.
    first, second = [1, 1 / 2, 1 / 3], [1 / 2]
    assert report["mrr"] == pytest.approx(sum(first + second) / 4)
    assert report["hits@1"] == 1 / 4
    assert report["macro"]["mrr"] == pytest.approx((sum(first) / 3 + 1 / 2) / 2)
    assert report["relations"]["first"]["queries"] == 3
    assert report["all_entities"]["mrr"] == pytest.approx((1 / 2 + 1 / 3 + 1 / 4 + 1 / 2) / 4)


def test_a_constant_scorer_ranks_in_the_middle(split):
    floor = Baseline.constant(split.graph)
    assert evaluate_entities(floor, split)["relations"]["second"]["mrr"] == pytest.approx(1 / 3.5)
    # Two test relations, one to train on, and two in the background.
    assert evaluate_relations(floor, split)["mrr"] == pytest.approx(1 / 3)


def test_supports_are_drawn_as_documented_and_never_asked(split):
    calls = []

    class Spy(Baseline):
        def relation_scores(self, supports, hidden, pairs):
            calls.append((supports[0].tolist(), hidden, pairs.tolist()))
            return super().relation_scores(supports, hidden, pairs)

    evaluate_relations(Spy(torch.zeros(6)), split, draws=4)
    pairs = split.test[0].pairs.tolist()
    assert len(calls) == 4
    for draw, (support, hidden, asked) in enumerate(calls, start=1):
        assert support == random.Random(draw).sample(pairs, len(pairs))[:1]
        assert hidden == [-1, -1, -1, 0, 1]
        assert asked[:3] == [pair for pair in pairs if pair not in support]


def test_floors_on_nell_one(nell_one):
    constant, degree = (
        evaluate_entities(floor(nell_one.graph), nell_one, draws=0, all_entities=False)
        for floor in (Baseline.constant, Baseline.degree)
    )
    assert degree["protocol"]["queries"] == 2147
    found = [constant["mrr"], degree["mrr"], degree["macro"]["mrr"]]
    assert found == pytest.approx([0.002, 0.072, 0.125], abs=5e-4)
    relations = evaluate_relations(Baseline.constant(nell_one.graph), nell_one, draws=1)
    assert relations["mrr"] == pytest.approx(2 / (353 + 1))


def test_benchmark_table(split):
    table = benchmark_table(Baseline(torch.arange(6.0)), split).set_index("protocol")
    assert table.loc["entity, standard", "mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3 + 1 / 2) / 4)
    # Every entity has one fact, so under the degree floor an answer ties with its 3 or 5 rivals.
    assert table.loc["entity, among all", "degree_mrr"] == pytest.approx((2 / 2.5 + 2 / 3.5) / 4)


def test_the_direct_edge_floor_by_hand():
    facts = [(0, 0, 1), (0, 1, 1), (2, 0, 3), (4, 0, 5), (4, 2, 5)]
    graph = KnowledgeGraph(list("abcdef"), list("pqr"), torch.tensor(facts))
    example, asked = torch.tensor([[0, 1]]), torch.tensor([[2, 3], [4, 5], [3, 2]])
    scores = DirectEdge(graph).relation_scores([example, example], [-1, 1], asked)
    assert scores.flatten().tolist() == pytest.approx([0.5**0.5, 1, 0.5, 0.5**0.5, 0, 0])
