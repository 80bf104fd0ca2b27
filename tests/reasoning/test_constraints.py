import numpy as np
import pandas as pd
import pytest

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.reasoning.constraints import DeclaredConstraints, RelationConstraints
from pyg_oneshot.reasoning.known import Known

SIBLINGS = [(f"elder {family}", f"younger {family}") for family in range(20)]
ONE_TO_ONE = [(number, 100 + number) for number in range(90)]


def get_pairs(table):
    return list(zip(table["head"], table["tail"], strict=True))


def get_offsets(*, facts=(), accepted=(), wrong=(), **declared):
    arrays = (
        np.array(sorted(pairs), np.int64).reshape(-1, 2)
        for pairs in (facts, accepted, wrong, (), ())
    )
    constraints = RelationConstraints(Known(*arrays), 300, DeclaredConstraints(**declared))
    return [constraints.reverse_offset, *constraints.repeat_offsets]


@pytest.fixture(scope="module")
def families():
    facts = [
        (child, "child of", f"parent {family}")
        for family, children in enumerate(SIBLINGS)
        for child in children
    ]
    return Reasoner(KnowledgeGraph.from_triples(facts), names=False)


def test_accepted_pairs_alone_imply_no_constraint():
    assert get_offsets(accepted=ONE_TO_ONE) == [0, 0, 0]
    assert get_offsets(accepted=ONE_TO_ONE, facts=ONE_TO_ONE) == [0, 0, 0]


def test_graph_facts_imply_constraints():
    # 90 facts should have had 9 repeats.
    assert get_offsets(facts=ONE_TO_ONE) == pytest.approx([-50, -2 * np.log(10), -2 * np.log(10)])


def test_rejections_imply_only_the_constraint_that_explains_them():
    second_tails = [(head, 200 + head) for head in range(4)]
    offset = -2 * np.log1p(4 * 90 / 91)
    assert get_offsets(accepted=ONE_TO_ONE, wrong=second_tails) == pytest.approx([0, offset, 0])
    assert get_offsets(accepted=ONE_TO_ONE, wrong=second_tails[:2]) == [0, 0, 0]
    assert get_offsets(accepted=ONE_TO_ONE, wrong=[(100, 0)]) == [-50, 0, 0]
    both_ends_known = [(head, 101 + head) for head in range(20)]
    assert get_offsets(accepted=ONE_TO_ONE, wrong=both_ends_known) == [0, 0, 0]
    assert get_offsets(accepted=[*ONE_TO_ONE, (9, 250)], wrong=second_tails) == [0, 0, 0]


def test_declarations_override_inference():
    declared = {"symmetric": True, "functional": False, "inverse_functional": True}
    assert get_offsets(facts=ONE_TO_ONE, **declared) == [50, 0, -50]
    assert get_offsets(accepted=ONE_TO_ONE, symmetric=False) == [-50, 0, 0]
    mutual = [*ONE_TO_ONE, *(pair[::-1] for pair in ONE_TO_ONE)]
    assert get_offsets(facts=mutual)[0] == 10
    assert get_offsets(facts=mutual, symmetric=False)[0] == 0


def test_a_constraint_that_is_not_a_boolean_is_refused(families):
    with pytest.raises(InputError, match="'functional' must be True, False or None"):
        families.relation(SIBLINGS[:1], functional="no")


@pytest.mark.parametrize("symmetric", [None, True])
def test_siblings_given_one_way_are_found_the_other_way(families, symmetric):
    sibling = families.relation(SIBLINGS[:8], symmetric=symmetric)
    assert sibling.tails("younger 3", top=1)["tail"][0] == "elder 3"
    assert "one way" not in sibling.explain("younger 3", "elder 3").why


def test_discover_obeys_declared_constraints(families, demo):
    reverses = {pair[::-1] for pair in SIBLINGS[:8]}
    assert set(get_pairs(families.relation(SIBLINGS[:8], symmetric=True).discover(8))) == reverses
    directed = families.relation(SIBLINGS[:8], symmetric=False)
    assert not reverses & set(get_pairs(directed.discover(100)))
    for end, option in (("head", "functional"), ("tail", "inverse_functional")):
        relation = Reasoner(demo).relation([("France", "French")], **{option: True})
        entities = relation.discover(300)[end]
        assert entities.is_unique and len(entities) > 100
        assert not {"France": "head", "French": "tail"}.items() & {(e, end) for e in entities}


@pytest.mark.parametrize("mode", ["relation", "name", "unnamed"])
def test_adding_accepted_facts_to_the_graph_changes_no_answer(demo, mode):
    accepted = [("France", "French"), ("Peru", "Spanish"), ("Japan", "Japanese")]
    accepted += [("Egypt", "Arabic"), ("Italy", "Italian"), ("Brazil", "Portuguese")]
    rejected = [("Japan", "English"), ("Brazil", "Spanish"), ("India", "Arabic")]
    rows = [(*pair, "accept") for pair in accepted] + [(*pair, "reject") for pair in rejected]
    verdicts = pd.DataFrame(rows, columns=["head", "tail", "verdict"])
    expected = Reasoner(demo).relation(verdicts=verdicts).discover(10)
    reasoner = Reasoner(demo.add((head, "language", tail) for head, tail in accepted))
    options = {"relation": {"examples": "language"}, "name": {"name": "language"}, "unnamed": {}}
    actual = reasoner.relation(verdicts=verdicts, **options[mode]).discover(10)
    pd.testing.assert_frame_equal(actual[expected.columns], expected, atol=1e-3)


def test_the_name_of_a_graph_relation_adds_its_facts_to_the_examples(demo):
    reasoner = Reasoner(demo)
    expected = reasoner.relation("city in", name="city in").discover(5)
    actual = reasoner.relation([("Lima", "Peru")], name="city in").discover(5)
    assert get_pairs(actual) == get_pairs(expected)


def test_second_answers_get_a_quarter_of_the_list_while_undecided(demo):
    cities = {country: city for city, relation, country in demo.triples() if relation == "city in"}
    examples = sorted(cities.items())[:16]

    def count_second_answers(**declared):
        heads = Reasoner(demo).relation(examples, **declared).discover(12, per_entity=12)["head"]
        return (heads.isin(dict(examples)) | heads.duplicated()).sum()

    assert count_second_answers() == 3 < count_second_answers(functional=False)


def test_rejections_alone_are_contrasted_with_the_graphs_facts(demo):
    relation = Reasoner(demo).relation("city in", wrong=[("Lima", "Japan"), ("Paris", "Peru")])
    assert relation.judge.feedback.accepted.tolist() == [True, True, False, False]
    assert "probability" not in relation.discover(3)


def test_the_verdicts_of_an_audit_give_no_probability(demo):
    reasoner = Reasoner(demo.add([("Lima", "city in", "Japan")]))
    rows = [("Lima", "Japan", "reject"), ("Lima", "Peru", "accept"), ("Paris", "France", "accept")]
    verdicts = pd.DataFrame(rows, columns=["head", "tail", "verdict"])
    assert "probability" not in reasoner.relation("city in", verdicts=verdicts).discover(3)


def test_declared_symmetry_extends_rejections_and_functionality(demo):
    relation = Reasoner(demo).relation(
        [("France", "Spain")], [("Peru", "Chile")], symmetric=True, functional=True
    )
    pairs = [("Spain", "France"), ("Chile", "Peru"), ("Portugal", "Spain"), ("Spain", "Portugal")]
    table = relation.check(pairs)
    assert table["probability"].tolist() == pytest.approx([1, 0, 0, 0], abs=1e-3)
    assert table["why"][1].startswith("the reverse pair (Peru, Chile) is wrong")
    assert set(get_pairs(relation.discover(50))) & set(pairs) == {pairs[0]}
