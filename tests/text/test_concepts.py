import pytest

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.io.concepts import read_word_vectors
from pyg_oneshot.text import Concepts, Sentence


def test_case_accents_and_punctuation_make_no_difference():
    concepts = Concepts({"São-Paulo": ["city"], "sao paulo": ["state", "city"], "Bo": "person"})
    sentence = concepts.annotate(Sentence.parse("[BO](head) left [Sao Paulo](tail)"))
    assert (sentence.head_concepts, sentence.tail_concepts) == (("person",), ("city", "state"))
    assert concepts.of("Rio") == ()


def test_concept_graph_is_ordered_by_count(tmp_path):
    (tmp_path / "c.txt").write_text("tree\tapple\t9\r\nfruit\tapple\t10\r\n\r\nfruit\tfig\t1\r\n")
    assert Concepts(tmp_path / "c.txt").table == {"apple": ("fruit", "tree"), "fig": ("fruit",)}


def test_a_graph_gives_its_types_and_its_type_edges():
    graph = KnowledgeGraph.from_triples(
        [
            ("Q1", "instance of", "Q5"),
            ("ex:Big_Band", "rdf:type", "ex:MusicGroup"),
            ("Q1", "in", "Q2"),
        ]
    )
    graph.names, graph.types = {"Q1": "Ada", "Q5": "human", "Q2": "Kent"}, {"Q2": ["county"]}
    expected = {"ada": ("human",), "big band": ("Music Group",), "kent": ("county",)}
    assert Concepts(graph).table == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fruit\tapple\t3\nfruit\tfig\n", "line 2: expected concept TAB name TAB count"),
        ('{"apple": [3]}', "the concepts of 'apple' must be a list of texts"),
        ('["apple"]', "line 1: expected"),
        ("", "has no concepts"),
    ],
)
def test_a_mistake_in_a_file_of_concepts(text, message, tmp_path):
    (tmp_path / "c").write_text(text)
    with pytest.raises(InputError, match=message):
        Concepts(tmp_path / "c")


@pytest.mark.parametrize("line", ["b 1", "b 1 x", "b 1 nan"])
def test_a_mistake_in_a_file_of_vectors(line, tmp_path):
    (tmp_path / "v").write_text(f"a 1 2\n{line}\n")
    with pytest.raises(InputError, match="line 2: expected a word and"):
        read_word_vectors(tmp_path / "v")


def test_a_word_may_be_an_odd_kind_of_space(tmp_path):
    words = ["\x85", "\xa0", ".\xa0.", "a\x85"]
    (tmp_path / "vectors").write_text("".join(f"{word} 1 2\n" for word in words), "utf-8")
    assert read_word_vectors(tmp_path / "vectors")[0] == words
