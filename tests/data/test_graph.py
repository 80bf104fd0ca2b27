import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyg_oneshot import InputError, KnowledgeGraph

FACTS = [("Lima", "in", "Peru"), ("Cusco", "in", "Peru"), ("Peru", "borders", "Chile")]


@pytest.fixture
def named(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,type\nQ1,Q2,in\nQ3,Q4,in\n")
    (tmp_path / "nodes.csv").write_text(
        "id,name,type\nQ1,Lima,City\nQ2,Perú,Country\nQ3,Lima,City;Town\nQ4,,\nQ5,Q1,Country\n",
        encoding="utf-8",
    )
    return KnowledgeGraph.read(tmp_path / "edges.csv", entities=tmp_path / "nodes.csv")


def test_labels_are_sorted_and_each_fact_is_kept_once():
    graph = KnowledgeGraph.from_triples([*FACTS, (" Lima", "in ", "Peru")])
    assert graph.entities == ["Chile", "Cusco", "Lima", "Peru"]
    assert graph.relations == ["borders", "in"]
    assert graph.facts.tolist() == [[1, 1, 3], [2, 1, 3], [3, 0, 0]]
    assert graph.pairs(graph.relation_index("in")).tolist() == [[1, 3], [2, 3]]
    assert repr(graph) == "KnowledgeGraph(entities=4, relations=2, triples=3)"


@given(st.lists(st.tuples(*[st.sampled_from("abcd")] * 3), min_size=1))
def test_row_order_never_matters(triples):
    assert KnowledgeGraph.from_triples(iter(triples)).triples() == sorted(set(triples))


def test_whole_numbers_are_labels():
    assert KnowledgeGraph.from_triples(torch.tensor([[7, 0, 8]])).triples() == [("7", "0", "8")]


@pytest.mark.parametrize(
    ("triples", "cause"),
    [
        ([], "the graph is empty"),
        ("facts.tsv", "for a file use read"),
        (("abc", "def", "ghi"), "triple 1 is not"),
        ([("a", "r", "b"), ("a", "r")], "triple 2 is not"),
        ([{"head": "a", "relation": "r", "tail": "b"}], "triple 1 is not"),
        ([("a", "r", None)], "triple 1: the label is missing"),
        ([("a", "r", float("nan"))], "nan is not text"),
        ([("a", " ", "b")], "is empty"),
        ([("a", "r", "x" * 5000)], "the limit is 4,096"),
    ],
)
def test_bad_triples(triples, cause):
    with pytest.raises(InputError, match=cause):
        KnowledgeGraph.from_triples(triples)


def test_a_query_gives_an_id_or_a_name(named):
    assert named.entities == ["Q1", "Q2", "Q3", "Q4", "Q5"]
    assert named.entity_index(" Peru\u0301 ") == 1
    assert named.entity_index("Q1") == 0  # an id wins over a name
    assert [named.display(1), named.display(3)] == ["Perú", "Q4"]
    with pytest.raises(InputError, match=r"'Lima' is ambiguous: give one of 'Q1' .*, 'Q3'"):
        named.entity_index("Lima")
    with pytest.raises(InputError, match="unknown entity 'peru'; nearest: 'Perú'"):
        named.entity_index("peru")


@pytest.mark.parametrize(
    ("query", "nearest"),
    [
        ("tokyo", "concept:city:tokyo"),
        ("concept:city:tokio", "concept:city:tokyo"),
        ("Barack Obama", "concept:person:barack_obama"),
        ("obama", "concept:person:barack_obama"),
        ("lima", "http://example.org/o#Lima"),
    ],
)
def test_nearest_matches_look_past_namespaces(query, nearest):
    labels = ["concept:city:tokyo", "concept:city:toledo", "concept:school:tokyo_university"]
    labels += ["concept:person:barack_obama", "http://example.org/o#Lima"]
    graph = KnowledgeGraph.from_triples((label, "r", "x") for label in labels)
    with pytest.raises(InputError, match=f"nearest: '{nearest}'"):
        graph.entity_index(query)


def test_a_label_in_quotes_is_found_without_them():
    graph = KnowledgeGraph.from_triples([('"Lima, Peru"', "r", "x")])
    assert graph.entity_index("Lima, Peru") == 0


def test_types(named):
    assert named.of_type("City").tolist() == [0, 2]
    with pytest.raises(InputError, match="type 'city'; the graph has 'City', 'Country', 'Town'"):
        named.of_type("city")
    with pytest.raises(InputError, match=r"no types.*--entities"):
        KnowledgeGraph.from_triples(FACTS).of_type("City")


def test_rdf_names_types_and_literals(tmp_path):
    (tmp_path / "graph.ttl").write_text(
        "@prefix : <x:> . @prefix s: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        ':a a :City ; :P1 :b ; :size 3 ; s:label "Lima" . :P1 s:label "in" .'
    )
    graph = KnowledgeGraph.read(tmp_path / "graph.ttl")
    assert graph.entities == ["x:City", "x:a", "x:b"]
    assert graph.of_type("City").tolist() == [graph.entity_index("Lima")] == [1]
    assert graph.display_relation(graph.relation_index("in")) == "in"
    assert graph.keeping(torch.tensor([True, False])).skipped_literals == 1


def test_add_keeps_indices_and_leaves_the_old_graph(named):
    larger = named.add([("Cusco", "in", "Perú"), ("Q1", "in", "Q2"), ("Q2", "borders", "Chile")])
    assert larger.entities == [*named.entities, "Chile", "Cusco"]
    assert larger.relations == ["in", "borders"]
    assert larger.facts.tolist() == [[0, 0, 1], [1, 1, 5], [2, 0, 3], [6, 0, 1]]
    assert larger.of_type("City").tolist() == [0, 2]
    assert named.add([]).triples() == named.triples() == [("Q1", "in", "Q2"), ("Q3", "in", "Q4")]
