import gzip

import pytest
import rdflib

from pyg_oneshot import InputError
from pyg_oneshot.io.triples import read_facts, read_triples

TURTLE = """\
@prefix : <http://example.org/o#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Lima a :City, :Capital ; :in :Perú ; :people 9751000 ; rdfs:label "Lima" .
:Perú rdfs:label "Pérou"@fr, "Perú", "Peru"@en-GB ; rdfs:comment '''two
lines''' .
"""
NS = "http://example.org/o#"


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("graph.TTL", "turtle"),
        ("graph.nt.gz", "nt"),
        ("graph.txt", "nt"),
        ("graph.owl", "turtle"),
        ("graph.owl", "pretty-xml"),
        ("graph.json", "json-ld"),
    ],
)
def test_agrees_with_rdflib(saved, name, syntax):
    graph = rdflib.Graph().parse(data=TURTLE, format="turtle")
    content = graph.serialize(format=syntax).encode()
    facts = read_facts(saved(gzip.compress(content) if name.endswith("gz") else content, name))
    links = {tuple(map(str, row)) for row in graph if not isinstance(row[2], rdflib.Literal)}
    assert set(facts.triples) == links
    assert facts.names == {NS + "Lima": "Lima", NS + "Perú": "Peru"}
    assert facts.types == {NS + "Lima": [NS + "Capital", NS + "City"]}
    assert facts.skipped_literals == 2


@pytest.mark.parametrize("syntax", ["csv", "json", "xml"])
def test_a_query_result_is_the_graph(saved, syntax):
    graph = rdflib.Graph().parse(data=TURTLE, format="turtle")
    result = graph.query("SELECT ?o ?s ?p WHERE { ?s ?p ?o } ").serialize(format=syntax)
    facts, expected = read_facts(saved(result)), read_facts(saved(TURTLE))
    assert set(facts.triples) == set(expected.triples)
    assert (facts.types, facts.skipped_literals) == (expected.types, 2)
    assert facts.names[NS + "Lima"] == "Lima"


def test_a_result_with_its_own_variables_and_labels(saved):
    text = "city,link,land\nurn:a,http://x/r,http://x/b\nhttp://x/c,http://x/r,http://x/b\n"
    assert len(read_triples(saved(text + "urn:a,http://x/size,7\n"))) == 2
    text = "s,p,o\nb0,http://x/r,http://x/b\nhttp://x/b,http://x/r,Peru\n"
    assert read_triples(saved(text)) == [("b0", "http://x/r", "http://x/b")]
    text = '?sLabel\t?pLabel\t?oLabel\n"Lima"@en\t"in"@en\t"\\"Peru\\""@en\n'
    assert read_triples(saved(text)) == [("Lima", "in", '"Peru"')]
    text = "item,itemLabel,property,value,valueLabel\nurn:a,Lima,urn:r,urn:b,Peru\n"
    assert read_facts(saved(text)).names == {"urn:a": "Lima", "urn:b": "Peru"}
    assert read_triples(saved("head,relation,tail\nurn:a,urn:r,b\n")) == [("urn:a", "urn:r", "b")]


@pytest.mark.parametrize(
    "text",
    [
        "@prefix : <#> .\n:a :r <#b> .",
        "<#a> <#r> <#b> <urn:graph> .",
        "<urn:graph> { <#a> <#r> <#b> }",
    ],
)
def test_relative_prefixes_and_named_graphs(saved, text):
    assert read_triples(saved(text)) == [("#a", "#r", "#b")]


def test_owl_expressions_give_the_edges_that_they_imply(saved, caplog):
    text = """
    @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    <A> owl:equivalentClass [ owl:intersectionOf ( <B> [ owl:onProperty <r>; owl:hasValue <c> ] ) ];
        rdfs:subClassOf [ owl:onProperty <r>; owl:allValuesFrom <D> ], [ owl:unionOf ( <E> <F> ) ],
            [ owl:complementOf [ owl:onProperty <r>; owl:someValuesFrom <G> ] ];
        owl:disjointWith [ owl:onProperty <r>; owl:someValuesFrom <H> ] .
    <A> owl:propertyChainAxiom ( <r> <s> ) .
    [] a owl:Axiom; owl:annotatedSource <A> .
    _:x owl:sameAs <c> .
    """
    assert set(read_triples(saved(text))) == {
        ("A", "http://www.w3.org/2000/01/rdf-schema#subClassOf", "B"),
        ("A", "r", "c"),
        ("_:x", "http://www.w3.org/2002/07/owl#sameAs", "c"),
    }
    assert "imply no edge (5)" in caplog.text


def test_blank_nodes_of_two_files_are_not_the_same(saved):
    facts = read_facts([saved("_:b <r> <a> .", "1.nt"), saved("_:b <r> <c> .", "2.nt")])
    assert list(facts.triples) == [("_:1.b", "r", "a"), ("_:2.b", "r", "c")]


def test_blank_nodes_and_relative_addresses_are_the_same_on_each_read(saved):
    path = saved("_:b1 <r> [] .\n<> <r> [] .\n<a> <r> _:b1.", "graph.ttl")
    assert read_triples(path) == [("_:b1", "r", "_:[1]"), ("<>", "r", "_:[2]"), ("a", "r", "_:b1")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<a> <r> <b> .\n<a> <r> .\n", "line 2: not valid Turtle"),
        ("<a> <r> <b> .\n\nex:a <r> <b> .\n", "line 3: not valid Turtle"),
        ('<a> <r> "only a literal" .', "no statement that links"),
        ("<a> <r> <<( <a> <r> <b> )>> .", "a statement about a statement"),
        ("<a> <r> <" + "x" * 5000 + "> .", "the limit is 4,096"),
        ("\n", "is empty"),
    ],
    ids=range(6),
)
def test_mistakes(saved, text, cause):
    with pytest.raises(InputError, match=rf"^.*graph\.ttl.*{cause}.*\Z"):
        read_triples(saved(text, "graph.ttl"))
