"""What the protocols and the `Reasoner` show a scorer, and what a scorer makes of it."""

import pytest
import torch

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.evaluation import (
    Baseline,
    DirectEdge,
    ModelScorer,
    benchmark_table,
    evaluate_entities,
    evaluate_relations,
)
from pyg_oneshot.evidence import EvidenceRanker, scorer
from pyg_oneshot.nn import GMatching, ModelSettings, OneShotModel


def paper(graph):
    torch.manual_seed(0)
    return OneShotModel.of(graph)


def ranker_by_its_paper_model(graph):
    ranker = EvidenceRanker.load()
    torch.nn.init.zeros_(ranker.relations.first.weight)
    ranker.paper_model = paper(graph).checkpoint(graph)
    return ranker.bind(graph)


def edge_match(graph):
    torch.manual_seed(0)
    model = OneShotModel.of(graph, ModelSettings(head="edge-match"))
    torch.nn.init.ones_(model.head.weight)
    return ModelScorer(model, graph)


def gmatching(graph):
    torch.manual_seed(0)
    model = GMatching(len(graph.entities), len(graph.relations), 8)
    torch.nn.init.zeros_(model.entities.weight)
    return ModelScorer(model, graph)


@pytest.mark.parametrize(
    "make",
    [
        lambda graph: ModelScorer(paper(graph), graph),
        lambda graph: EvidenceRanker.load().bind(graph),
        ranker_by_its_paper_model,
        edge_match,
        gmatching,
        DirectEdge,
    ],
)
def test_a_scorer_cannot_tell_which_relation_a_hidden_edge_has(make):
    # The two examples are alike in all but the relation of their own edge.
    facts = [("a", "p", "b"), ("c", "q", "d"), ("e", "p", "f"), ("g", "q", "h")]
    graph = KnowledgeGraph.from_triples(facts)
    supports, asked = torch.tensor([[[0, 1]], [[2, 3]]]), torch.tensor([[4, 5]])
    shown, hidden = (make(graph).relation_scores(supports, h, asked)[0] for h in ([-1, -1], [0, 1]))
    assert abs(shown[0] - shown[1]) > 1e-3
    assert hidden[0].item() == pytest.approx(hidden[1].item(), abs=1e-4)


@pytest.mark.parametrize("part", ["dev", "test"])
@pytest.mark.parametrize("shots", [1, 3])
def test_the_relation_protocol_asks_its_part_and_never_a_support(
    split, relations_of, spy, part, shots
):
    calls = spy(Baseline, "relation_scores")
    evaluate_relations(Baseline.constant(split.graph), split, part, shots, draws=2)
    for call in calls:
        given, asked = torch.cat(call["supports"]).tolist(), call["pairs"].tolist()
        assert set(relations_of(call["pairs"])) == {task.name for task in getattr(split, part)}
        assert len(asked) == 4 * (40 - shots)
        assert not any(pair in asked for pair in given)
        ways = [relations_of(pairs)[0] for pairs in call["supports"]]
        background = {task.name: task.relation for task in split.background()}
        assert call["hidden"] == [background.get(way, -1) for way in ways]


@pytest.mark.parametrize("shots", [1, 3])
def test_repeating_the_support_wins_nothing_in_the_entity_protocol(split, shots):
    class Parrot:
        def tail_scores(self, supports, heads, tails):
            for head in heads:
                pairs = torch.cartesian_prod(head.view(1), tails)
                yield (supports.unsqueeze(1) == pairs.unsqueeze(1)).all(3).any(2).float()

    parrot, constant = (
        evaluate_entities(s, split, shots=shots) for s in (Parrot(), Baseline.constant(split.graph))
    )
    assert parrot["protocol"]["queries"] == 4 * (40 - shots)
    assert parrot["hits@10"] == parrot["draws"]["hits@10"] == 0
    assert parrot["draws"]["mrr"] == pytest.approx(constant["draws"]["mrr"])


def test_the_benchmark_table_is_of_the_test_relations(split, relations_of, spy):
    calls = spy(Baseline, "tail_scores")
    benchmark_table(Baseline.constant(split.graph), split)
    asked = {name for call in calls for name in relations_of(call["supports"])}
    assert asked == {task.name for task in split.test}


def test_a_relation_to_complete_is_no_evidence_for_itself(plain, spy):
    bound = spy(EvidenceRanker, "bind")
    Reasoner(plain).relation("r3")
    assert {r for _, r, _ in bound[0]["graph"].triples()} == set(plain.relations) - {"r3"}


def test_classify_hides_the_edges_of_the_graphs_own_examples(plain, relations_of, spy):
    calls = spy(scorer.EvidenceScorer, "relation_scores")
    Reasoner(plain).classify([("0", "1")], graph_relations=True)
    ways = [relations_of(pairs)[0] for pairs in calls[0]["supports"]]
    assert [plain.relations[r] for r in calls[0]["hidden"] if r >= 0] == ways


def test_a_trial_hides_its_relation_and_the_twin(doubled, relations_of, spy):
    calls = spy(scorer.EvidenceScorer, "tail_scores")
    Reasoner(doubled).evaluate(relations=2)
    assert len(calls) == 2
    for call in calls:
        (name,) = set(relations_of(call["supports"]))
        left = {r for _, r, _ in call["self"].graph.triples()}
        assert set(doubled.relations) - left == {name, f"{name} back"}


@pytest.mark.parametrize("ending", ["", " back"])
def test_a_trial_skips_what_was_learned_and_its_twins(doubled, ending):
    reasoner = Reasoner(doubled)
    reasoner.model.card["relations_learned"] = [f"r{n}{ending}" for n in range(2, 20)]
    tried = reasoner.evaluate()["relation"][:-1]
    assert sorted(name.removesuffix(" back") for name in tried) == ["r0", "r1"]
