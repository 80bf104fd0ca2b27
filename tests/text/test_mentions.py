import pytest

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.text import Sentence
from pyg_oneshot.text.mentions import MentionFinder, pairs


def finder(*labels, names=None):
    graph = KnowledgeGraph.from_triples([(label, "r", labels[0]) for label in labels])
    graph.names = names or {}
    return MentionFinder(graph)


def spans(text, names):
    return [(text.index(name), text.index(name) + len(name)) for name in names]


def paired(finder, text, names=(), terms=()):
    mentions = finder.mentions(text, spans(text, names))
    return [(pair.head, pair.tail) for pair, _ in pairs(text, mentions, spans(text, terms))]


@pytest.mark.parametrize(
    ("labels", "text", "expected"),
    [
        (["York", "New York", "Ann"], "Anna met Ann in New  York.", [("Ann", "New York")]),
        (["C", "C#", "AC/DC"], "AC/DC use C#.", [("AC/DC", "C#")]),
        (["US", "aspirin", "Bo"], "Aspirin, Bo told us, helps.", [("aspirin", "Bo")]),
        (["ex:Bo_Li", "Bogotá"], "Bo Li's Bogota", [("ex:Bo_Li", "Bogotá")]),
        (["Bo", "Cy"], "Bo met Bo.", []),
    ],
)
def test_a_graphs_names(labels, text, expected):
    assert paired(finder(*labels), text) == expected


def test_a_shared_name_stays_as_it_is_written():
    names = {"Q1": "Ada", "Q2": "Paris", "Q3": "Paris"}
    assert paired(finder("Q1", "Q2", "Q3", names=names), "Ada saw Paris.") == [("Q1", "Paris")]


def test_part_of_a_name_is_no_match_and_a_new_name_is_found():
    own, text = finder("ex:Paris", "ex:New_York_City"), "Paris Hilton was born in New York City"
    found = paired(own, text, ["Paris Hilton", "New York"])
    assert found == [("Paris Hilton", "ex:New_York_City")]


def test_a_tagged_name_is_linked_in_a_text_without_capitals():
    found = paired(finder("ex:Ulm"), "einstein left ulm", ["einstein", "ulm"])
    assert found == [("einstein", "ex:Ulm")]


def test_a_list_is_paired_with_what_follows_and_not_within_itself():
    labels = [f"e{number}" for number in range(60)]
    found = paired(finder(*labels, "firm"), f"{', '.join(labels)} founded firm")
    assert found == [(label, "firm") for label in labels]


def test_a_member_of_a_long_list_is_read_alone():
    text = "So a, b, c and d made e."
    found = pairs(text, finder(*"abcde").mentions(text, []))
    assert [read for _, read in found][1] == Sentence.parse("So [b](head) made [e](tail).")


def test_a_modifier_goes_with_its_noun():
    found = paired(finder("Bo", "Oslo", "Norda"), "Bo founded Oslo-based Norda")
    assert found == [("Bo", "Norda"), ("Oslo", "Norda")]


def test_respectively():
    found = paired(finder(*"abcd"), "a and b made c and d, respectively")
    assert {("a", "c"), ("b", "d")} <= set(found) and ("a", "d") not in found


def test_a_long_line_gives_a_bounded_number_of_pairs():
    labels = [f"e{number}" for number in range(100)]
    found = paired(finder(*labels), " met ".join(labels))
    assert len(found) == sum(min(2, following) for following in range(100))


def test_a_term_is_paired_with_the_next_entity_or_across_an_aside():
    text = "Zika, a mild fever, is spread by mosquitoes in Brazil"
    found = paired(MentionFinder(), text, ["Zika", "Brazil"], ["mild fever", "mosquitoes"])
    assert ("Zika", "mosquitoes") in found and ("mild fever", "Brazil") not in found
