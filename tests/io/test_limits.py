"""Documents that are small on disk, and deep or large once parsed."""

import json
import tracemalloc

import pyarrow
import pyarrow.parquet
import pytest

from pyg_oneshot import InputError
from pyg_oneshot.io import owl, table_formats, text
from pyg_oneshot.io.parser_limits import MAX_DEPTH, MAX_XML_DEPTH
from pyg_oneshot.io.triples import read_facts, read_triples

RDF_XML = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:">'
    '<rdf:Description rdf:about="urn:a"><e:r rdf:resource="urn:b"/>{}</rdf:Description></rdf:RDF>'
)
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{}</graph></graphml>'
SPARQL_XML = (
    '<sparql xmlns="http://www.w3.org/2005/sparql-results#"><head><variable name="s"/>'
    '<variable name="p"/><variable name="o"/></head><results><result>'
    '<binding name="s"><uri>urn:a</uri></binding><binding name="p"><uri>urn:r</uri></binding>'
    '<binding name="o">{}</binding></result></results></sparql>'
)
OWL_PREFIXES = f"@prefix owl: <{owl.OWL}> .\n"


def nest(opening, innermost, closing, depth):
    return opening * depth + innermost + closing * depth


def declare_entities(declarations, document):
    return f'<?xml version="1.0"?>\n<!DOCTYPE root [\n{declarations}]>\n{document}'


@pytest.mark.parametrize("template", [RDF_XML, GRAPHML, SPARQL_XML], ids=range(3))
@pytest.mark.parametrize(
    ("declarations", "content"),
    [
        (
            '<!ENTITY e0 "abc">'
            + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(7)),
            "",
        ),
        ('<!ENTITY e "abc">' + '<!ENTITY e "&e;&e;">' * 23, ""),
        (f'<!ENTITY e "{"x" * 10_000}">', "&e;" * 2000),
    ],
    ids=["nested", "redefined", "repeated"],
)
def test_entity_expansion_limit(saved, template, declarations, content):
    path = saved(declare_entities(declarations, template.format(f"<e:p>{content}</e:p>")))
    with pytest.raises(InputError, match=r"XML entities such as 'e\d?' expand to more than"):
        read_triples(path)


def test_namespace_entities_are_expanded(saved):
    declarations = '<!ENTITY base "http://example.org/" >\n<!ENTITY onto "&base;onto#" >\n'
    document = RDF_XML.format('<e:r rdf:resource="&base;c"/><e:r rdf:resource="&onto;d"/>')
    tails = [tail for _, _, tail in read_triples(saved(declare_entities(declarations, document)))]
    assert tails == ["urn:b", "http://example.org/c", "http://example.org/onto#d"]


@pytest.mark.parametrize("name", ["graph.ttl", "graph.nq", "graph.txt"])
@pytest.mark.parametrize("statement_count", [1, 60_000])
def test_triple_term_depth_limit(saved, name, statement_count):
    term = nest("<<( <urn:a> <urn:r> ", "<urn:b>", " )>>", MAX_DEPTH + 1)
    path = saved(
        "<urn:a> <urn:r> <urn:b> .\n" * statement_count + f"<urn:a> <urn:r> {term} .", name
    )
    with pytest.raises(InputError, match=f"line {statement_count + 1}: triple terms are nested"):
        read_triples(path)


def test_brackets_in_turtle_strings_and_comments_do_not_count(saved):
    brackets = "<<" * 2 * MAX_DEPTH
    literals = f"""\"\\"{brackets}", '{brackets}', '''a'\n{brackets}''', \"""a"{brackets}\""\""""
    facts = read_facts(saved(f"<urn:a#> <urn:r> <urn:b>, {literals} . # {brackets}", "graph.ttl"))
    assert (len(facts.triples), facts.skipped_literals) == (1, 4)


@pytest.mark.parametrize(("opening", "closing", "count"), [("[ <r> ", " ]", 1), ("( ", " )", 2)])
def test_deep_blank_nodes_and_collections(saved, opening, closing, count):
    path = saved(f"<a> <r> {nest(opening, '<b>', closing, 20_000)} .", "graph.ttl")
    assert len(read_triples(path)) == count * 20_000 + 1


@pytest.mark.parametrize("template", [RDF_XML, GRAPHML, SPARQL_XML], ids=range(3))
def test_xml_depth_limit(saved, template):
    path = saved(template.format(nest('<e:p a="/>"><!-- </e:p> -->', "", "</e:p>", MAX_XML_DEPTH)))
    with pytest.raises(InputError, match="line 1: XML elements are nested deeper than the limit"):
        read_triples(path)


def test_xml_siblings_comments_and_cdata_add_no_depth(saved):
    elements = '<e:r rdf:resource="urn:b>"/><!-- <p> --><e:p><![CDATA[<br>]]></e:p><?pi <p> ?>'
    facts = read_facts(saved(RDF_XML.format(elements * (MAX_XML_DEPTH + 1))))
    assert facts.skipped_literals == MAX_XML_DEPTH + 1


def test_nested_graphml_groups(saved):
    groups = nest('<node id="n" yfiles.foldertype="group"><graph>', "", "</graph></node>", 2000)
    with pytest.raises(InputError, match="graphs nested too deeply"):
        read_triples(saved(GRAPHML.format(groups)))


def test_triple_term_in_a_query_result_is_no_label(saved):
    parts = "".join(
        f"<{tag}><uri>urn:x</uri></{tag}>" for tag in ("subject", "predicate", "object")
    )
    with pytest.raises(InputError, match="row 1: a statement about a statement"):
        read_triples(saved(SPARQL_XML.format(f"<triple>{parts}</triple>")))


def test_json_depth_limit(saved):
    def save_json_ld(depth):
        return saved("\n" + nest('{"@id": "urn:a", "urn:r": ', '{"@id": "urn:b"}', "}", depth - 1))

    assert len(read_triples(save_json_ld(MAX_DEPTH))) == MAX_DEPTH - 1
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(InputError, match="line 2: JSON values are nested deeper"):
            read_triples(save_json_ld(depth))


@pytest.mark.parametrize("suffix", ["", ":x"])
def test_json_ld_term_chain_limit(saved, suffix):
    def save_json_ld(context):
        return saved(json.dumps({"@context": [context], "@id": "urn:a", "urn:r": {"@id": "urn:b"}}))

    terms = range(2 * MAX_DEPTH)
    flat = {f"t{i}": f"last{suffix}" for i in terms} | {"last": "http://example.org/"}
    assert read_triples(save_json_ld(flat)) == [("urn:a", "urn:r", "urn:b")]
    chain = {f"t{i}": {"@id": f"t{i + 1}{suffix}"} for i in terms}
    with pytest.raises(InputError, match="chain of more terms than the limit"):
        read_triples(save_json_ld(chain))
    with pytest.raises(InputError, match="through itself"):
        read_triples(save_json_ld(chain | {f"t{len(terms)}": "t0"}))


def test_deep_owl_expression(saved):
    expression = nest("[ owl:intersectionOf ( ", "<b>", " ) ]", 5000)
    path = saved(f"{OWL_PREFIXES}<a> <{owl.SUBCLASS}> {expression} .")
    assert read_triples(path) == [("a", owl.SUBCLASS, "b")]


def test_shared_owl_expression_limit(saved, monkeypatch):
    members = " ".join(f"<c{index}>" for index in range(100))
    heads = "".join(f"<h{index}> <{owl.SUBCLASS}> _:x .\n" for index in range(100))
    path = saved(f"{OWL_PREFIXES}_:x owl:intersectionOf ( {members} ) .\n{heads}")
    assert len(read_triples(path)) == 100 * 100
    monkeypatch.setattr(owl, "MAX_VISITS", 1000)
    with pytest.raises(InputError, match="shared OWL expressions expand"):
        read_triples(path)


@pytest.mark.parametrize(
    ("value", "row_count", "options"),
    [
        (1, 50_000, {}),
        ("x" * 2000, 1000, {}),
        (["x" * 2000], 1000, {}),
        ({"inner": "x" * 2000}, 1000, {}),
        ("x" * 2000, 1000, {"use_dictionary": False, "compression": "zstd"}),
        ("x" * 2000, 1000, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["rows", "dictionary", "list", "struct", "compressed", "delta"],
)
def test_parquet_size_limit(tmp_path, monkeypatch, value, row_count, options):
    row = {"head": "a", "relation": "r", "tail": "b", "note": value}
    path = tmp_path / "graph.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row] * row_count), path, **options)
    monkeypatch.setattr(text, "MAX_FILE", 3_000_000)
    assert len(read_triples(path)) == row_count
    monkeypatch.setattr(text, "MAX_FILE", 1_000_000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_triples(path)


@pytest.mark.parametrize("columns", [None, ["head_id", "relation=r", "tail_id"]])
def test_sparse_rows_give_the_facts_of_dense_rows(saved, monkeypatch, columns):
    records = [
        {"head_id": i, "relation": "r", "tail_id": i + 1, "head_name": f"n{i}", f"key{i}": 1}
        | {"tail_name": f"n{i + 1}"}
        for i in range(300)
    ]
    records[200]["negated"] = True
    records[250]["directed"] = False
    path = saved("\n".join(map(json.dumps, records)), "graph.jsonl")
    sparse = read_facts(path, columns=columns)
    monkeypatch.setattr(table_formats, "_MAX_DENSE_WIDTH", 1000)
    dense = read_facts(path, columns=columns)
    assert (list(sparse.triples), sparse.names) == (list(dense.triples), dense.names)
    assert ("200", "r", "201") not in list(sparse.triples)
    assert ("251", "r", "250") in list(sparse.triples)


def test_records_with_distinct_keys_take_linear_memory(saved):
    count = 2000
    records = ({"id": f"e{i}", "name": f"n{i}", f"key{i}": 1} for i in range(count))
    entities = saved("\n".join(map(json.dumps, records)), "entities.jsonl")
    graph = saved("e0\tr\te1\n")
    read_facts(graph)  # Imports are not measured.
    tracemalloc.start()
    try:
        assert len(read_facts(graph, entities).names) == count
        assert tracemalloc.get_traced_memory()[1] < 2 * count**2  # Dense rows take 8 bytes a cell.
    finally:
        tracemalloc.stop()


def test_prefix_expansion_is_limited(saved, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.io.rdf.MAX_IRI_CHARACTERS", 0)
    statements = "".join(f":a{number} :b :c .\n" for number in range(200))
    assert len(read_facts(saved(f"@prefix : <http://e/> .\n{statements}", "g.ttl")).triples) == 200
    with pytest.raises(InputError, match="IRIs expand to more than the limit"):
        read_facts(saved(f"@prefix : <http://e/{'x' * 4000}/> .\n{statements}", "g.ttl"))
