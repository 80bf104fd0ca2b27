import numpy as np
import pytest
from scipy.special import expit, softmax

from pyg_oneshot import KnowledgeGraph, Reasoner

AIRLINE_COUNT = 60
ACCEPTED = [(f"airline {number}", f"airport {number}") for number in range(40)]
REJECTED = [(f"airline {number}", f"airport {number + 3}") for number in (40, 45, 50)]


@pytest.fixture(scope="module")
def reasoner():
    """Each airline serves six airports that look alike, of which one is its hub."""
    facts = [
        (f"airline {number}", "serves", f"airport {(number + step) % AIRLINE_COUNT}")
        for number in range(AIRLINE_COUNT)
        for step in range(6)
    ]
    return Reasoner(KnowledgeGraph.from_triples(facts), names=False)


def test_equally_likely_answers_share_the_probability(reasoner):
    exclusive = reasoner.relation(ACCEPTED, REJECTED).tails("airline 48", top=6)
    denied = {"functional": False, "inverse_functional": False}
    independent = reasoner.relation(ACCEPTED, REJECTED, **denied).tails("airline 48", top=6)
    assert exclusive["probability"].sum() < 1.5 < 3 < independent["probability"].sum()


def test_a_declared_functional_relation_matches_a_softmax(reasoner):
    relation = reasoner.relation(ACCEPTED, REJECTED, functional=True, inverse_functional=False)
    table = relation.tails("airline 48", top=12)
    scores = table["score"].to_numpy()
    independent = expit(0.05 + 0.73 * relation.judge.feedback.compute_logits(scores))
    np.testing.assert_allclose(table["probability"], independent * softmax(scores), atol=2e-3)
    assert relation.tails("airline 3")["probability"].max() == 0


def test_every_call_gives_a_pair_the_same_probability(reasoner):
    listed = reasoner.relation(ACCEPTED, REJECTED).discover(1).iloc[0]
    head, tail = listed["head"], listed["tail"]
    relation = reasoner.relation(ACCEPTED, REJECTED)
    probabilities = [
        relation.tails(head, candidates=[tail])["probability"][0],
        relation.heads(tail, candidates=[head])["probability"][0],
        relation.check([(head, tail)])["probability"][0],
        relation.explain(head, tail).probability,
    ]
    assert probabilities == pytest.approx([listed["probability"]] * 4, abs=1e-3)


def test_a_rejected_pair_is_impossible_and_an_implied_one_certain(reasoner):
    relation = reasoner.relation(ACCEPTED, REJECTED, symmetric=True)
    assert relation.check([REJECTED[0], ACCEPTED[0][::-1]])["probability"].tolist() == [0, 1]
