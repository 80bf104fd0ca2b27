"""The real models, which are downloaded on first use: only what a text asserts is a fact."""

import json

import pytest

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.cli.main import main
from pyg_oneshot.text import Extractor

EXAMPLES = {
    "founder": "[Microsoft](head) was founded by [Bill Gates](tail).",
    "born in": ("Marie Curie was born in Warsaw.", "Marie Curie", "Warsaw"),
}
DENIED = [
    "[Albert Einstein](head) was not born in [Paris](tail).",
    "[Albert Einstein](head) died in [Princeton](tail).",
    "[Albert Einstein](head) never visited [Lima](tail).",
    "[Albert Einstein](tail) was born in [Ulm](head).",
    "Was [Albert Einstein](head) born in [Bern](tail)?",
    "[Homer](head) may have been born in [Smyrna](tail).",
    "[Elon Musk](tail) plans to found [Neuralink](head).",
]


@pytest.fixture(scope="module")
def extractor():
    pytest.importorskip("transformers")
    return Extractor()


def facts(extractor, text, examples=EXAMPLES, **options):
    return [triple[:3] for triple in extractor.extract(text, examples, **options)]


def test_denials_doubts_and_neighbours_give_no_fact(extractor):
    sentences = ["[Albert Einstein](head) was born in [Ulm](tail).", *DENIED]
    assert facts(extractor, sentences) == [("Albert Einstein", "born in", "Ulm")]
    assert len(facts(Extractor(extractor.model, check=False), DENIED)) > 3


def test_an_example_without_a_plain_claim_still_sees_a_denial(extractor, caplog):
    example = "They cast him in [Disney](tail)'s [Aladdin](head) after many years on the stage."
    sentences = [
        "She starred in [Pixar](tail)'s [Brave](head) after years in theatre.",
        "She did not star in [Pixar](tail)'s [Brave](head) after years in theatre.",
    ]
    table = extractor.classify(sentences, {"studio": example})
    assert table["relation"].tolist() == ["studio", "none"]
    assert "'studio' give no plain claim" in caplog.text


def test_two_founders(extractor):
    assert facts(extractor, "Steve Jobs and Steve Wozniak are the founders of Apple.") == [
        ("Apple", "founder", "Steve Jobs"),
        ("Apple", "founder", "Steve Wozniak"),
    ]


def test_a_graph_gives_its_labels_and_no_part_of_a_name(extractor):
    graph = KnowledgeGraph.from_triples([("ex:Paris", "twin", "ex:New_York_City")])
    found = facts(extractor, "Paris Hilton was born in New York City.", graph=graph)
    assert found == [("Paris Hilton", "born in", "ex:New_York_City")]


def test_a_common_noun_of_the_graph_is_no_name(extractor):
    graph = KnowledgeGraph.from_triples([("Anna_Berg", "job", "engineer")])
    found = facts(extractor, "The engineer Anna Berg was born in Oslo.", graph=graph)
    assert found == [("Anna_Berg", "born in", "Oslo")]


def test_a_date_goes_with_a_relation_of_dates(extractor):
    examples = {**EXAMPLES, "born on": "[Einstein](head) was born in [1879](tail)."}
    text = "Mozart was born on 27 January 1756. Ibsen was born in Skien."
    assert facts(extractor, text, examples) == [
        ("Mozart", "born on", "27 January 1756"),
        ("Ibsen", "born in", "Skien"),
    ]


def test_lower_case_text(extractor):
    text = "albert einstein was born in ulm. mozart was born in salzburg."
    assert facts(extractor, text) == [
        ("albert einstein", "born in", "ulm"),
        ("mozart", "born in", "salzburg"),
    ]


def test_common_terms_are_found_where_an_example_has_one(extractor):
    examples = {"treats": "[Aspirin](head) treats [headaches](tail)."}
    found = facts(extractor, "In most patients, metformin treats type 2 diabetes.", examples)
    assert found == [("metformin", "treats", "type 2 diabetes")]


def test_the_command_on_a_folder_says_where_each_fact_is_from(tmp_path, capsys, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("Title\n\nIt was cold. Mozart was born\nin Salzburg.\n")
    (tmp_path / "notes/b.txt").write_text("Mozart, a native of Salzburg, toured as a child.")
    (tmp_path / "e.tsv").write_text("born in\tMarie Curie was born in Warsaw.\tMarie Curie\tWarsaw")
    command = ["extract", "notes", "--examples", "e.tsv"]
    assert main([*command, "--merge", "--format", "json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert list(row.values())[4:] == ["Mozart was born in Salzburg.", 2, "notes/a.txt", 3]
    assert main([*command, "--output", "out.csv"]) == 0
    assert KnowledgeGraph.read("out.csv").triples() == [("Mozart", "born in", "Salzburg")]
