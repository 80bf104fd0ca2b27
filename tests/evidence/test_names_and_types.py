import math
import uuid
from itertools import product

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from rounding import assert_close

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.data.hiding import without_relations
from pyg_oneshot.evidence import EvidenceRanker
from pyg_oneshot.evidence.comparison import Pairs, comparison_columns, comparison_table
from pyg_oneshot.evidence.descriptions import Descriptions, source_of
from pyg_oneshot.evidence.examples import Examples
from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.labels import names_and_namespaces
from pyg_oneshot.evidence.matrices import unit_rows
from pyg_oneshot.evidence.scorer import EvidenceScorer
from pyg_oneshot.evidence.table import FeatureTable, columns, positions

EXAMPLE = [("France", "French")]


def graph_of(labels, facts=((0, 0, 1),), **described):
    return KnowledgeGraph(labels, ["r"], torch.tensor(facts), **described)


def table_of(examples):
    everyone = np.arange(examples.index.size)
    return FeatureTable(examples).rows(Grid(Surroundings(examples.index, everyone), everyone))


def random_vectors(names):
    vectors = np.random.default_rng(0).normal(size=(len(names), 64)).astype(np.float32)
    return unit_rows(vectors * np.array([[bool(name)] for name in names]))


@pytest.mark.parametrize(
    ("label", "name", "namespace"),
    [
        ("Marie_Curie", "Marie Curie", ""),
        ("marieCurie", "marie Curie", ""),
        ("concept:city:new_york", "new york", "concept:city:"),
        ("Gene::BRCA2", "BRCA2", "Gene::"),
        ("http://example.org/id/Ir%C3%A8ne_Curie", "Irène Curie", "http://example.org/id/"),
        ("http://example.org/terms#City", "City", "http://example.org/terms#"),
        ("Alien: Covenant", "Alien: Covenant", ""),
        ("AC/DC", "AC/DC", ""),
        ("Apollo_11", "Apollo 11", ""),
        ("北京", "北京", ""),
        ("airport:507", "", "airport:"),
        ("/m/06wxw", "", "/m/"),
        *((code, "", "") for code in ("Q42", "00789448", "CHEMBL12345", "GO_0008150", "a")),
        ("3f2b8c1e-9d4a-4c6b-8e1f-0a5d7c9b2e4f", "", ""),
    ],
)
def test_what_a_label_says(label, name, namespace):
    found = names_and_namespaces(graph_of([label, "other"]))
    assert [part[0].as_py() for part in found] == [name, namespace]


def test_a_given_name_comes_first_and_a_serial_number_is_a_type():
    labels = [f"{stem}_{n}" for stem in ("gene", "drug") for n in range(10)] + ["Q1"]
    graph = graph_of(labels, names={"Q1": "U2", "gene_0": "gene_0"})
    assert names_and_namespaces(graph)[0].to_pylist() == [""] * 20 + ["U2"]
    described = Descriptions(graph)
    assert described.type_names == ["gene", "drug"]
    assert described.has_type.sum(axis=0).tolist() == [10, 10]


def test_features_by_hand():
    labels = ["Ada Lee", "Bob Lee", "Éve Kim", "eve Kim Jr", "Lee Farm", "7"]
    types = {"Ada Lee": ["person"], "Bob Lee": ["person", "actor"], "Lee Farm": ["place"]}
    graph = graph_of(labels, [(2, 0, 4)], types=types)
    table = table_of(Examples.of(Index(graph, Descriptions(graph)), np.array([[2, 0]])))

    def value(head, tail, name):
        return table[head, tail, positions()[name]]

    once, twice, thrice = (math.log(7 / count) ** 2 for count in (1, 2, 3))
    assert value(2, 3, "spelling_words_found") == pytest.approx(1)
    assert value(3, 2, "spelling_words_found") == pytest.approx(2 * twice / (2 * twice + once))
    assert value(0, 1, "spelling_words_found") == pytest.approx(thrice / (thrice + once))
    # " lee" and "lee " are shared, and each name has two runs of its own.
    assert value(0, 1, "shared_spelling") == pytest.approx(math.sqrt(thrice / (thrice + once)))
    near = math.log1p(10 * thrice / (thrice + once)) / math.log(11)
    assert value(0, 2, "spelling_of_neighbors") == pytest.approx(near)
    assert value(4, 2, "spelling_of_neighbors") == pytest.approx(0, abs=1e-5)
    found = [
        [value(2, tail, f"tail.{name}") for name in ("types", "other_types")] for tail in (1, 4, 5)
    ]
    assert_allclose(found, [[0.5**0.5, 1 - 0.5**0.5], [0, 1], [0, 0]], atol=1e-6)


@pytest.fixture
def described(demo):
    some = KnowledgeGraph.from_triples(demo.triples()[::12])
    some.types = {label: [f"t{n % 3}", f"u{n % 2}"] for n, label in enumerate(some.entities[3:])}
    return some, Index(some, Descriptions(some, embed=random_vectors)), some.facts[:15, ::2].numpy()


def test_every_feature_has_its_mirror_image(described):
    examples = Examples.of(*described[1:])
    ahead, back = table_of(examples), table_of(examples.reversed())
    mirror = [positions()[column.mirror] for column in columns()]
    assert_allclose(ahead, back.transpose(1, 0, 2)[:, :, mirror], atol=1e-3)
    read = [source_of(column.name) != "structure" for column in columns()]
    assert ahead.any(axis=(0, 1))[read].all()


def test_leaving_descriptions_out_only_zeroes_their_columns(described):
    # Training drops evidence by zeroing columns, and relies on this.
    graph, index, pairs = described
    bare = Index(graph)
    kept = np.array([source_of(column.name) == "structure" for column in columns()])
    assert_allclose(
        *(table_of(Examples.of(own, pairs)) * mask for own, mask in ((index, kept), (bare, 1))),
        atol=1e-6,
    )
    kept = np.array([source_of(name) == "structure" for name in comparison_columns()])
    full, plain = (
        comparison_table(own, *[Pairs(own, pairs, np.full(15, -1))] * 2) for own in (index, bare)
    )
    assert_allclose(full * kept, plain, atol=1e-6)
    assert full.any(axis=(0, 1))[~kept].mean() > 0.8


@pytest.mark.parametrize(
    "label",
    [
        str,
        "Q{}".format,
        "http://example.org/entity_{}".format,
        lambda n: str(uuid.UUID(int=7**60 % 2**120 * (n + 1) % 2**128)),
    ],
)
def test_opaque_ids_are_no_evidence(demo, label):
    labels = [label(n) for n in range(len(demo.entities))]
    example, peru = (
        [labels[demo.entity_index(name)] for name in EXAMPLE[0]],
        demo.entity_index("Peru"),
    )
    reasoner = Reasoner(KnowledgeGraph(labels, demo.relations, demo.facts))
    assert reasoner.evidence == ("structure",)
    plain = Reasoner(demo, names=False).relation(EXAMPLE).scores("Peru")
    assert_close(reasoner.relation([example]).scores(labels[peru]), plain)
    assert not torch.allclose(Reasoner(demo).relation(EXAMPLE).scores("Peru"), plain)


@pytest.fixture(scope="module")
def families():
    """6,000 people in one town. Only the first 40 have a relative, known by the surname alone."""
    words = [
        "".join(parts).title()
        for parts in product(*[["ka", "lo", "mi", "ru", "te", "zo", "vi", "ne", "du", "sa"]] * 4)
    ]
    words = np.random.default_rng(0).permutation(words).tolist()
    people = [f"{words[n % 10]} {words[10 + (n // 2 if n < 40 else n)]}" for n in range(6000)]
    graph = KnowledgeGraph.from_triples(
        (person, "lives in", "Town") for person in people[:39] + people[40:]
    )
    graph = KnowledgeGraph([*graph.entities, people[39]], graph.relations, graph.facts)
    return Reasoner(graph).relation([people[:2]]), people


def test_a_list_finds_an_answer_that_only_its_name_supports(families):
    relative, people = families
    for head in (2, 38):  # The second one's relative has no edge at all.
        (row,) = relative.tails(people[head], top=1).itertuples()
        assert row.tail == people[head + 1]
        assert row.why.startswith(f"shares the word {people[head].split()[1]}")


def test_discover_finds_the_few_names_that_have_a_namesake(families):
    table = families[0].discover(10)
    assert sum(row.head.split()[1] == row.tail.split()[1] for row in table.itertuples()) >= 8


def test_a_type_finds_an_entity_without_edges(demo):
    types = dict.fromkeys(["French", "Spanish", "Quechua"], ("language",)) | {"Inca": ["people"]}
    graph = KnowledgeGraph(
        [*demo.entities, "Inca", "Quechua"], demo.relations, demo.facts, types=types
    )
    language = Reasoner(graph).relation(EXAMPLE)
    table = language.tails("Peru", candidates=["Inca", "Quechua"])
    assert table["tail"].tolist() == ["Quechua", "Inca"]
    assert "is a language, as French is" in table["why"][0]
    assert table.attrs["evidence"] == ("structure", "types", "spelling")


def test_a_neighbors_word_and_a_similar_spelling_are_reasons():
    towns = ["Orly", "Tegel", "Narita", "Bergamo"]
    facts = [(f"Air {n}x", "flies from", f"{town} Airport") for n, town in enumerate(towns)]
    facts += [(town, "lies in", "Somewhere") for town in [*towns, "Bergamasco"]]
    reasoner = Reasoner(KnowledgeGraph.from_triples(facts))
    home = reasoner.relation([("Air 0x", "Orly")]).explain("Air 1x", "Tegel")
    (reason,) = (reason for reason in home.reasons if reason.kind == "shared name")
    assert (
        reason.text == "Air 1x [flies from]→ Tegel Airport, which shares the word Tegel with Tegel"
    )
    assert reason.facts == [("Air 1x", "flies from", "Tegel Airport")]
    served = reasoner.relation([("Orly Airport", "Orly")])
    assert "is spelled like Bergamo" in str(served.explain("Bergamo", "Bergamasco"))


def test_a_hidden_relation_does_not_stay_behind_as_types():
    graph = KnowledgeGraph.from_triples([("Peru", "is a", "country"), ("Peru", "has", "Lima")])
    graph.types = {"Peru": ["country", "place"]}
    assert without_relations(graph, [graph.relation_index("is a")]).types == {"Peru": ["place"]}
    assert without_relations(graph, [graph.relation_index("has")]).types == graph.types
    assert graph.types == {"Peru": ["country", "place"]}


def test_a_shortlist_has_the_tails_that_only_a_name_vector_ties_to_the_head(demo, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.evidence.ranking._ALL_SCORED", 0)
    monkeypatch.setattr("pyg_oneshot.evidence.ranking._SHORTLIST", 60)
    peru, twin, *example = map(demo.entity_index, ("Peru", "Nile", *EXAMPLE[0]))
    vectors, ranker = random_vectors(demo.entities), EvidenceRanker.load()
    vectors[twin] = vectors[peru]
    ranker.pairs.direct.data[-1, ranker.pairs.linear_names.index("same_vectors")] = 60
    scorer = EvidenceScorer(ranker, demo, Descriptions(demo, embed=lambda _: vectors))
    found = scorer.ranking(torch.tensor([example])).best(peru, torch.arange(len(vectors)), 1)
    assert found.tails.tolist() == [twin]
    assert found.findings[0][0].likeness == ("meaning", peru, "")


def test_name_vectors_are_chosen_by_one_option_and_encoded_once(demo, monkeypatch, tmp_path):
    pytest.importorskip("transformers")
    from pyg_oneshot.text import names

    monkeypatch.setenv("PYG_ONESHOT_CACHE", str(tmp_path))
    encoded, real = [], names._encoded
    monkeypatch.setattr(
        names, "_encoded", lambda own, *model: encoded.append(own) or real(own, *model)
    )
    assert Reasoner(demo).evidence == ("structure", "spelling")
    assert not encoded
    reasoner = Reasoner(demo, names=True)
    assert reasoner.evidence == ("structure", "spelling", "name vectors")
    vectors = reasoner.model.describe(demo).vectors
    japan, near, far = vectors[[demo.entity_index(n) for n in ("Japan", "Japanese", "Spanish")]]
    assert japan @ near > japan @ far + 0.3

    scores = reasoner.relation(EXAMPLE).scores("Peru")
    assert not torch.allclose(scores, Reasoner(demo).relation(EXAMPLE).scores("Peru"))
    reasoner.save(tmp_path / "model")
    assert_close(Reasoner(demo, tmp_path / "model").relation(EXAMPLE).scores("Peru"), scores)
    Reasoner(demo.add([("Cusco", "city in", "Peru")]), names=True).relation("borders")
    assert encoded[1:] == [["Cusco"]]
