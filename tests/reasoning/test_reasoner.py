import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from reading import read_pairs
from rounding import assert_close
from scipy.special import comb

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.evidence import ranking as evidence_ranking
from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.ranker import SHIPPED
from pyg_oneshot.nn import ModelSettings, OneShotModel

EXAMPLE = [("France", "French")]
LANGUAGES = set(read_pairs(Path(__file__).parents[1] / "datasets" / "demo_languages.tsv"))


def pairs_of(table):
    return list(zip(table["head"], table["tail"], strict=True))


@pytest.fixture(scope="module")
def reasoner(demo):
    return Reasoner(demo)


@pytest.fixture(scope="module")
def language(reasoner):
    return reasoner.relation(EXAMPLE)


@pytest.fixture(scope="module", params=["evidence", "paper"])
def any_relation(request, demo, tmp_path_factory):
    folder = None
    if request.param == "paper":
        torch.manual_seed(0)
        folder = tmp_path_factory.mktemp("model")
        settings = ModelSettings(8, root=True)
        OneShotModel(len(demo.entities), len(demo.relations), settings).save(folder, demo)
    return Reasoner(demo, model=folder).relation(EXAMPLE)


def test_the_demo_lacks_the_relation_and_finds_it(demo, language):
    joined = {frozenset((head, tail)) for head, _, tail in demo.triples()}
    assert not joined & set(map(frozenset, LANGUAGES))
    countries = sorted({country for country, _ in LANGUAGES} - {"France"})
    found = pairs_of(language.tails(countries, top=1))
    assert ("Brazil", "Portuguese") in found
    assert len(LANGUAGES.intersection(found)) > 0.75 * len(countries)
    assert len(LANGUAGES.intersection(pairs_of(language.discover(20)))) >= 15


def test_every_list_agrees_with_scores(demo, any_relation):
    scores = any_relation.scores(demo.entities)
    tables = [
        any_relation.tails(["France", "Peru"], top=4),
        any_relation.heads("French", top=4),
        any_relation.discover(6),
        any_relation.check([("Peru", "Spanish"), ("Japan", "Lima"), ("Peru", "Spanish")]),
    ]
    for table in tables:
        assert list(table.columns) == ["head", "tail", "score", "why"]
        cells = [scores[tuple(map(demo.entity_index, pair))].item() for pair in pairs_of(table)]
        assert table["score"].tolist() == pytest.approx(cells, abs=1e-3)
        assert EXAMPLE[0] not in pairs_of(table)

    france, french = map(demo.entity_index, EXAMPLE[0])
    scores[france, french] = -torch.inf
    for table, best in ((tables[0][:4], scores[france]), (tables[1], scores[:, french])):
        assert table["score"].tolist() == pytest.approx(best.topk(4).values.tolist(), abs=1e-3)


def test_discover_neither_scores_all_pairs_nor_repeats_a_hub(demo, language, monkeypatch):
    cells, table = [], type(language.judge.forward.features).rows
    monkeypatch.setattr(
        type(language.judge.forward.features),
        "rows",
        lambda self, grid, *rest: cells.append(grid.tails.size) or table(self, grid, *rest),
    )
    found = pairs_of(language.discover(20))
    assert len(set(found)) == 20
    assert max(Counter(label for pair in found for label in pair).values()) <= 4
    assert 0 < sum(cells) < len(demo.entities) ** 2


def test_a_relation_of_the_graph_gets_its_missing_facts(demo):
    missing = ("Lima", "city in", "Peru")
    graph = KnowledgeGraph.from_triples(set(demo.triples()) - {missing})
    city = Reasoner(graph).relation("city in")
    assert pairs_of(city.tails("Lima", top=1)) == [("Lima", "Peru")]
    known = {(head, tail) for head, relation, tail in graph.triples() if relation == "city in"}
    assert not known.intersection(pairs_of(city.heads("France")) + pairs_of(city.discover()))


def test_candidates_types_and_names(tmp_path, demo):
    ids = {label: f"Q{index}" for index, label in enumerate(demo.entities)}
    spoken = {language for _, language in LANGUAGES}
    edges, nodes = tmp_path / "edges.tsv", tmp_path / "nodes.tsv"
    edges.write_text("".join(f"{ids[h]}\t{r}\t{ids[t]}\n" for h, r, t in demo.triples()), "utf-8")
    rows = (f"{ids[n]}\t{n}\t{'language' if n in spoken else 'other'}\n" for n in ids)
    nodes.write_text("id\tname\ttype\n" + "".join(rows), "utf-8")
    language = Reasoner(KnowledgeGraph.read(edges, nodes)).relation([(ids["France"], "French")])

    table = language.tails("Brazil", top=999, type="language")
    assert set(table["tail_name"]) == spoken
    assert table.iloc[0, :4].tolist() == [ids["Brazil"], "Brazil", ids["Portuguese"], "Portuguese"]
    assert table["why"][0].startswith("Brazil ")
    assert set(language.tails("Peru", candidates=["Lima", "Arabic"])["tail_name"]) == {
        "Lima",
        "Arabic",
    }
    assert language.tails("Peru", candidates=[]).empty


def test_reasons_are_facts_of_the_graph(demo, language):
    facts = set(demo.triples())
    for pair in pairs_of(language.tails(["Brazil", "Paris"], top=15)):
        for answer in ("head", "tail"):
            for reason in language.explain(*pair, answer).reasons:
                assert facts.issuperset(reason.facts + reason.example_facts)
    (path,) = [r for r in language.explain("Brazil", "Portuguese").reasons if r.kind == "same path"]
    assert [fact[1] for fact in path.facts] == [fact[1] for fact in path.example_facts]
    assert {"Brazil", "Portuguese"} <= {label for fact in path.facts for label in fact}
    assert {"France", "French"} <= {label for fact in path.example_facts for label in fact}


def test_further_paths_of_the_same_kind_are_counted():
    people = [("Hugo", "France", "French")] + [(name, "Brazil", "Portuguese") for name in "ABC"]
    facts = [f for p, land, tongue in people for f in ((p, "from", land), (p, "wrote", tongue))]
    language = Reasoner(KnowledgeGraph.from_triples(facts)).relation(EXAMPLE)
    assert "Portuguese (and 2 more), as France ←[from] Hugo" in language.tails("Brazil")["why"][0]


def test_the_weights_of_all_evidence_add_up_to_the_score(demo, language):
    ranking = language.judge.forward
    head, tail = (torch.tensor([demo.entity_index(n)]).numpy() for n in ("Brazil", "Portuguese"))
    table = ranking.features.rows(Grid(Surroundings(ranking.index, head), tail))[0]
    bare = table * (ranking._reasons.groups == "")
    (weights,) = ranking._reasons.weights(table)
    expected = (ranking.read(table) - ranking.read(bare)).item()
    assert sum(weights.values()) == pytest.approx(expected, abs=1e-3)
    assert weights.get("direct edge", 0) == pytest.approx(0, abs=1e-4)


def test_the_weights_are_near_the_exact_shapley_values(demo, language):
    ranking = language.judge.forward
    reasons, around = (
        ranking._reasons,
        Surroundings(ranking.index, np.array([demo.entity_index("Japan")])),
    )
    table = ranking.features.rows(Grid(around, np.arange(0, len(demo.entities), 40)))[0]
    count = len(reasons._masks)
    shown = np.arange(2**count)[:, None] >> np.arange(count) & 1
    sizes = shown.sum(axis=1, keepdims=True) - shown
    exact = ranking.read.subsets(table, reasons._masks, shown) @ (
        (2 * shown - 1) / count / comb(count - 1, sizes)
    )
    found = [list(row.values()) for row in reasons.weights(table)]
    assert np.abs(found - exact).max() < 0.25


def test_reasons_follow_the_model_and_popularity_alone_says_so(demo):
    reasoner = Reasoner(demo.add((f"fan {n}", "follows", "Portuguese") for n in range(200)))
    network = reasoner.model.pairs
    network.context = None
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            parameter.fill_(0.0 if "first" in name or "bias" in name else 0.1)
        network.direct.zero_()
        network.first.weight[:, network.names.index("tail.degree")] = 1
        # Its mirror image is the head's degree, which all answers share.
    count = sum("Portuguese" in fact for fact in demo.triples()) + 200
    # A path mirrors the example's, but this model does not look at paths.
    (why,) = reasoner.relation(EXAMPLE).tails("Brazil", top=1)["why"]
    assert why == f"only popularity: Portuguese has {count} facts"


def test_classify(reasoner):
    examples = {
        "language": EXAMPLE,
        "landmark": [("Eiffel Tower", "France"), ("Colosseum", "Italy")],
    }
    table = reasoner.classify([("Peru", "Spanish"), ("Taj Mahal", "India")], examples)
    assert list(table.columns) == ["head", "tail", "relation", "score"]
    assert table["relation"].tolist() == ["language", "landmark", "landmark", "language"]
    alone = reasoner.classify([("Taj Mahal", "India")], examples)
    assert alone["score"].tolist() == pytest.approx(table["score"][2:].tolist(), abs=1e-4)

    named = reasoner.classify([("Chile", "Peru")], {"borders": EXAMPLE}, True, top=1)
    assert named[["relation", "known"]].values.tolist() == [["borders", True]]
    own = reasoner.classify([("Peru", "Lima"), ("Victor Hugo", "Spanish")], None, True, top=1)
    assert own[["relation", "known"]].values.tolist() == [
        ["has capital", True],
        ["wrote in", False],
    ]


def test_the_order_of_rows_and_of_examples_makes_no_difference(demo, reasoner):
    examples = [*EXAMPLE, ("Peru", "Spanish")]
    other = Reasoner(KnowledgeGraph.from_triples(reversed(demo.triples())))
    assert_close(
        other.relation(examples[::-1] * 2).scores("Japan"),
        reasoner.relation(examples).scores("Japan"),
    )


@pytest.mark.parametrize(
    "triples", [[("a", "r", "b")], [("a", "r", "a")], [("a", "r", "b"), ("c", "r", "b")]]
)
def test_tiny_graphs_work(triples):
    graph = KnowledgeGraph.from_triples(triples)
    reasoner = Reasoner(graph)
    for relation in (reasoner.relation("r"), reasoner.relation([triples[0][::2]])):
        assert relation.scores(graph.entities).isfinite().all()
        assert len(relation.tails("a")) == len(graph.entities) - 1
        assert triples[0][::2] not in pairs_of(relation.discover())
    assert reasoner.classify([("a", "a")], graph_relations=True)["score"].notna().all()


def test_an_example_without_facts(demo):
    graph = KnowledgeGraph([*demo.entities, "x", "y"], demo.relations, demo.facts)
    table = Reasoner(graph).relation([("x", "y")]).tails("Peru")
    assert len(table) == 10
    assert table["score"].notna().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.relation([("Frnace", "French")]), "unknown entity 'Frnace'.*'France'"),
        (lambda r: r.relation("border"), "unknown relation 'border'.*'borders'"),
        (lambda r: r.relation(("France", "French")), r"list of \(head, tail\) pairs"),
        (lambda r: r.relation(EXAMPLE, wrong=EXAMPLE), "wrong, and is also an example"),
        (lambda r: r.relation(EXAMPLE, wrong=[("Peru", "Spansh")]), "unknown entity 'Spansh'"),
        (lambda r: r.relation([]), "at least one"),
        (lambda r: r.relation(EXAMPLE).tails("Peru", top=0), "top must be at least 1"),
        (lambda r: r.classify(EXAMPLE, EXAMPLE), "must map names to pairs"),
        (lambda r: r.classify(EXAMPLE), "needs examples"),
        (lambda r: Reasoner(r.graph, device="abacus"), "device 'abacus' is not available"),
    ],
)
def test_mistakes(reasoner, call, message):
    with pytest.raises(InputError, match=message):
        call(reasoner)


def test_evaluate_beats_the_degree_floor(reasoner):
    table = reasoner.evaluate(relations=6)
    mean = table.iloc[-1]
    assert mean["mrr"] == pytest.approx(table["mrr"][:6].mean())
    assert mean["mrr"] > 2 * mean["degree_mrr"]


def test_evaluate_hides_a_relations_inverse_too(demo):
    doubled = demo.add((tail, f"rev {name}", head) for head, name, tail in demo.triples())
    assert Reasoner(doubled).evaluate(relations=4)["mrr"].iloc[-1] < 0.9


def test_an_entity_is_its_own_answer_only_if_an_example_is(reasoner):
    assert "Peru" not in reasoner.relation("borders").tails("Peru")["tail"].tolist()
    assert "Peru" in reasoner.relation([("Chile", "Chile")]).tails("Peru")["tail"].tolist()


@pytest.mark.parametrize("examples", [EXAMPLE, "borders"])
def test_a_shortlist_finds_what_scoring_everything_does(demo, reasoner, examples, monkeypatch):
    relation, heads = reasoner.relation(examples), ["Peru", "Japan", "Egypt", "Italy"]
    whole = relation.tails(heads, top=3)
    monkeypatch.setattr(evidence_ranking, "_ALL_SCORED", 0)
    monkeypatch.setattr(evidence_ranking, "_SHORTLIST", 150)
    short = relation.tails(heads, top=3)
    assert short[["tail", "why"]].equals(whole[["tail", "why"]])
    assert short["score"].tolist() == pytest.approx(whole["score"].tolist(), abs=1e-4)
    allowed = demo.entities[::5]
    assert set(relation.tails("Peru", top=3, candidates=allowed)["tail"]) <= set(allowed)


def test_lists_on_a_real_graph_agree_with_scores(nell_one):
    graph, reasoner, agreeing = nell_one.graph, Reasoner(nell_one.graph), []
    for task in nell_one.dev:
        example, *others = ([graph.entities[end] for end in pair] for pair in task.pairs.tolist())
        relation = reasoner.relation([example])
        for head in sorted({head for head, _ in others} - {example[0]})[:3]:
            tenth = relation.scores(head)[0].topk(10).values[-1].item()
            agreeing += (relation.tails(head)["score"] > tenth - 1e-3).tolist()
    assert sum(agreeing) >= 0.95 * len(agreeing)


def test_wrong_pairs_are_in_no_list(demo, reasoner, language):
    wrong = pairs_of(language.tails("Brazil", top=2)) + pairs_of(language.discover(2))
    corrected = reasoner.relation(EXAMPLE, wrong=wrong)
    listed = corrected.tails("Brazil"), corrected.heads(wrong[0][1]), corrected.discover()
    assert not set(wrong) & {pair for table in listed for pair in pairs_of(table)}
    assert (
        corrected.check(wrong)[["score", "why"]].values.tolist() == [[-1000, "given as wrong"]] * 4
    )
    assert corrected.scores("Brazil")[0, demo.entity_index(wrong[0][1])] == -1000


def test_a_wrong_pair_lowers_its_kind(demo, reasoner, language):
    corrected = reasoner.relation(EXAMPLE, wrong=[("Peru", "Lima")])
    change = (corrected.scores("Japan") - language.scores("Japan"))[0]
    assert change[demo.entity_index("Tokyo")] < change[demo.entity_index("Japanese")] - 0.5


def test_the_shipped_weights_are_small_and_name_their_data():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 1_000_000
    data = json.loads((SHIPPED / "checkpoint.json").read_text())["card"]["training_data"]
    assert len(data) == 9 and not any("nell" in name for name in data)
    assert all(graph["licence"] and graph["credit"] for graph in data.values())
    assert set(data["codex-m"]["relations_left_out"]) == {"P26", "P3373", "P37"}
    assert {"spouse", "officialLanguage"} <= set(data["db100k"]["relations_left_out"])
