from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading import read_pairs
from scipy.optimize import minimize
from scipy.special import log_expit

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.data.hiding import without_relations
from pyg_oneshot.evidence import ranking
from pyg_oneshot.reasoning.feedback import _laplace

EXAMPLE = [("France", "French")]
LANGUAGES = set(read_pairs(Path(__file__).parents[1] / "datasets" / "demo_languages.tsv"))
ACCEPTED = [*EXAMPLE, ("Peru", "Spanish"), ("Japan", "Japanese"), ("Egypt", "Arabic")]
REJECTED = [("Japan", "English"), ("Peru", "Lima"), ("Brazil", "Spanish")]


def pairs_of(table):
    return list(zip(table["head"], table["tail"], strict=True))


def facts_of(graph, name):
    return [(head, tail) for head, relation, tail in graph.triples() if relation == name]


@pytest.fixture(scope="module")
def reasoner(demo):
    return Reasoner(demo)


def test_the_laplace_weights_are_those_of_a_general_optimiser():
    rng = np.random.default_rng(0)
    vectors, prior, accepted = rng.normal(size=(12, 5)), 6 * rng.normal(size=12), np.arange(12) < 5

    def loss(weights):
        fit = log_expit(np.where(accepted, 1, -1) * (prior + vectors @ weights)).sum()
        return weights @ weights / 2 - fit

    found = vectors.T @ _laplace(prior, vectors @ vectors.T, accepted)
    assert found == pytest.approx(minimize(loss, np.zeros(5)).x, abs=1e-3)


def test_a_file_a_frame_and_lists_give_the_same_in_any_order(reasoner, tmp_path):
    rows = [(*pair, "accept") for pair in ACCEPTED] + [(*pair, "no") for pair in REJECTED]
    frame = pd.DataFrame(rows[::-1] + rows[:2], columns=["head", "tail", "verdict"])
    frame.to_csv(tmp_path / "verdicts.csv", index=False)
    expected = reasoner.relation(ACCEPTED, REJECTED).discover(10)
    assert list(expected.columns) == ["head", "tail", "score", "probability", "why"]
    assert expected.attrs["expected"] == pytest.approx(expected["probability"].sum())
    assert expected["probability"].between(0, 1).all() and expected["score"].is_monotonic_decreasing
    for relation in (
        reasoner.relation(verdicts=tmp_path / "verdicts.csv"),
        reasoner.relation(EXAMPLE, verdicts=frame),
        reasoner.relation(ACCEPTED[::-1], REJECTED[::-1]),
    ):
        pd.testing.assert_frame_equal(relation.discover(10), expected)
    assert "probability" not in reasoner.relation(ACCEPTED).discover(3)


@pytest.mark.parametrize("shortlisted", [False, True])
def test_every_list_agrees_with_scores(demo, reasoner, monkeypatch, shortlisted):
    if shortlisted:
        monkeypatch.setattr(ranking, "_ALL_SCORED", 0)
        monkeypatch.setattr(ranking, "_SHORTLIST", 200)
    relation = reasoner.relation([*ACCEPTED, ("Italy", "Italian")], REJECTED)
    scores, checked = relation.scores(demo.entities), [("Cuba", "Lima"), ("French", "France")]
    lists = relation.tails("Brazil"), relation.heads("Spanish"), relation.discover(8)
    for table in (*lists, relation.check(checked)):
        cells = [scores[tuple(map(demo.entity_index, pair))].item() for pair in pairs_of(table)]
        assert table["score"].tolist() == pytest.approx(cells, abs=1e-2)
    best = scores[demo.entity_index("Brazil")].topk(3).values.tolist()
    assert lists[0]["score"][:3].tolist() == pytest.approx(best, abs=1e-2)


def test_no_judged_pair_comes_again_and_the_estimate_says_when_to_stop(reasoner):
    rows, expected = [(*EXAMPLE[0], "accept")], []
    for _ in range(10):
        frame = pd.DataFrame(rows, columns=["head", "tail", "verdict"])
        table = reasoner.relation(verdicts=frame).discover(10)
        expected.append(table.attrs.get("expected"))
        *judged, last = pairs_of(table)
        rows += [(*pair, "accept" if pair in LANGUAGES else "reject") for pair in judged]
        rows.append((*last, "skip"))
    assert len({row[:2] for row in rows}) == len(rows) == 101
    assert len(LANGUAGES & {row[:2] for row in rows}) > 0.7 * len(LANGUAGES)
    assert expected[-1] < 2.5 < 5 < max(filter(None, expected))


def test_rejections_turn_the_list_from_one_path_to_another():
    # Both paths join the examples, and only that through a school is the relation.
    facts = [
        fact
        for n in range(40)
        for kind, step in (("school", "studied at"), ("firm", "works for"))
        for fact in (
            (f"{n}", step, f"{kind}:{n}"),
            (f"{kind}:{n}", "lies in", f"{100 + n + 100 * (kind == 'firm' and n > 0)}"),
        )
    ]
    reasoner = Reasoner(KnowledgeGraph.from_triples(facts), names=False)
    school, firm = ([(f"{n}", f"{base + n}") for n in range(1, 40)] for base in (100, 200))
    for wrong, right in ((firm, school), (school, firm)):
        relation = reasoner.relation([("0", "100")], wrong[:4])
        assert relation.tails("30", top=1)["tail"][0] == dict(right)["30"]
        assert set(pairs_of(relation.discover(10))) <= set(right)
        (reason,) = (r for r in relation.explain(*wrong[20]).reasons if r.kind == "verdicts")
        assert reason.weight < 0 and reason.text.startswith("is like the rejected pair (")


def test_a_symmetric_relation_is_offered_its_missing_reverses(demo):
    borders = {own for pair in facts_of(demo, "borders") for own in (pair, pair[::-1])}
    missing = sorted(pair for pair in borders if pair[0] < pair[1])[::8]
    rest = without_relations(demo, [demo.relation_index("borders")])
    graph = rest.add((head, "borders", tail) for head, tail in borders - set(missing))
    table = Reasoner(graph).relation("borders").discover(len(missing))
    assert set(pairs_of(table)) == set(missing)
    assert table["why"].str.contains("is known, and the relation is symmetric").any()


def test_a_hierarchy_is_never_offered_its_facts_reversed():
    parents = [(f"{n}", f"{n // 3}") for n in range(1, 60)]
    facts = [(child, name, parent) for child, parent in parents for name in ("under", "knows")]
    facts += [(parent, "knows", child) for child, parent in parents]
    under = Reasoner(KnowledgeGraph.from_triples(facts)).relation("under")
    found = set(pairs_of(under.discover(200)))
    assert not {pair[::-1] for pair in found} & {
        *parents,
        *found - {p for p in found if p[0] == p[1]},
    }
    assert not {"9", "10", "11"} & set(under.tails("3")["tail"])
    assert "(9, 3) is known, and the relation goes one way" in under.check([("3", "9")])["why"][0]


def test_one_tail_a_head_is_learned_and_one_exception_unlearns_it(demo):
    capitals = facts_of(demo, "has capital")
    reasoner = Reasoner(without_relations(demo, [demo.relation_index("has capital")]))
    others = [
        (country, city) for city, country in facts_of(demo, "city in") if country in dict(capitals)
    ]
    given = [pair for pair in capitals if pair[0] in ("France", "Italy", "Spain", "Germany")]
    wrong = [pair for pair in others if pair[0] in dict(given) and pair not in given]
    capital = reasoner.relation(given, wrong[:4])
    assert capital.discover(30)["head"].is_unique
    assert (
        "(France, Paris) is known, and a head has one tail" in capital.explain("France", "Lima").why
    )
    assert not reasoner.relation([*given, wrong[4]], wrong[:4]).discover(60)["head"].is_unique


def test_discover_limits_heads_and_their_type(demo):
    types = dict.fromkeys(["Peru", "Japan", "Canada"], ("chosen",))
    language = Reasoner(
        KnowledgeGraph(demo.entities, demo.relations, demo.facts, types=types)
    ).relation(EXAMPLE)
    heads = language.discover(50, per_head=2, head_type="chosen")["head"]
    assert heads.value_counts().to_dict() == dict.fromkeys(types, 2)


@pytest.fixture(scope="module")
def spoiled(demo):
    errors = [("Lima", "Japan"), ("Paris", "Victor Hugo")]
    return Reasoner(demo.add((head, "city in", tail) for head, tail in errors)), errors


def test_an_audit_puts_errors_first_and_says_why(spoiled):
    reasoner, errors = spoiled
    table = reasoner.relation("city in").audit(1000)
    assert list(table.columns) == ["head", "tail", "score", "why"]
    assert sorted(pairs_of(table)) == sorted(facts_of(reasoner.graph, "city in"))
    assert table["score"].is_monotonic_increasing
    assert set(errors) <= set(pairs_of(table)[:6])
    why = dict(zip(pairs_of(table), table["why"], strict=True))
    assert "Peru is likelier" in why["Lima", "Japan"]
    assert "(Lima, Peru) is known, and a head has one tail" in why["Lima", "Japan"]


def test_a_known_fact_is_checked_without_its_own_support(demo):
    pairs = [("France", "French"), ("Peru", "Spanish"), ("Japan", "Lima")]
    reasoner = Reasoner(demo)
    table = reasoner.relation(pairs).check(pairs)
    for row, pair in zip(table.itertuples(), pairs, strict=True):
        (alone,) = reasoner.relation(set(pairs) - {pair}).check([pair]).itertuples()
        assert (row.score, row.why) == (pytest.approx(alone.score, abs=1e-3), alone.why)


def test_an_audit_leaves_out_what_was_judged(spoiled):
    reasoner, _ = spoiled
    first = pairs_of(reasoner.relation("city in").audit(3))
    rows = [(*pair, own) for pair, own in zip(first, ("accept", "reject", "skip"), strict=True)]
    verdicts = pd.DataFrame(rows, columns=["head", "tail", "verdict"])
    later = reasoner.relation("city in", verdicts=verdicts).audit(1000)
    assert set(pairs_of(later)) == set(facts_of(reasoner.graph, "city in")) - set(first)


def test_an_audit_of_the_whole_graph(spoiled):
    reasoner, errors = spoiled
    table = reasoner.audit(60)
    assert list(table.columns) == ["head", "relation", "tail", "score", "doubt", "why"]
    assert table["doubt"].is_monotonic_decreasing and table["relation"].nunique() > 1
    assert set(errors) <= set(pairs_of(table[table["relation"] == "city in"]))
    pd.testing.assert_frame_equal(reasoner.audit(5), table.head(5))


def test_evaluate_names_what_it_left_out_and_tries_one_relation(demo):
    reasoner = Reasoner(demo.add([("Peru", "rare", "Chile")]))
    table = reasoner.evaluate(relations=2)
    left_out = table.attrs["left_out"]
    named = [*table["relation"][:-1], *(name for names in left_out.values() for name in names)]
    assert sorted(named) == sorted(reasoner.graph.relations)
    assert "rare" in left_out["fewer than 5 of their pairs have other facts"]
    assert left_out["only 2 were asked for"]

    table = reasoner.evaluate(relation="has capital")
    assert table["examples"].tolist() == [1, 5, len(facts_of(demo, "has capital")) * 4 // 5]
    assert (table["mrr"] > 3 * table["degree_mrr"]).all() and table["discovered"][1] > 0.3
    with pytest.raises(InputError, match="'rare' has 1 facts"):
        reasoner.evaluate(relation="rare")


def test_a_shared_name_is_told_apart():
    graph = KnowledgeGraph.from_triples([("Q1", "capital of", "France"), ("Texas", "has", "Q2")])
    graph = KnowledgeGraph(
        graph.entities,
        graph.relations,
        graph.facts,
        dict.fromkeys(["Q1", "Q2"], "Paris"),
        {"Q2": ["town"]},
    )
    with pytest.raises(InputError) as error:
        Reasoner(graph).relation([("Paris", "France")])
    assert str(error.value).endswith("'Q1' ([capital of]→ France), 'Q2' (town; ←[has] Texas)")
