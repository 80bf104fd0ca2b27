"""The same graph as other libraries write it."""

import io
import json
import zipfile

import networkx as nx
import openpyxl
import pandas as pd
import pytest
from reading import message

from pyg_oneshot import KnowledgeGraph

read = KnowledgeGraph.read
TRIPLES = [("007", "knows", "NA"), ("007", "likes", "NA"), ("NA", "in", "東京")]


@pytest.fixture
def network():
    graph = nx.MultiDiGraph((head, tail, {"label": name}) for head, name, tail in TRIPLES)
    graph.add_node("007", name="Bond", type="spy")
    graph.add_node("alone")
    return graph


WRITERS = {
    "graphml": lambda graph: "\n".join(nx.generate_graphml(graph)),
    "node-link": lambda graph: json.dumps(nx.node_link_data(graph, edges="links")),
}


@pytest.mark.parametrize("format", WRITERS)
def test_what_networkx_writes(saved, network, format):
    graph = read(saved(WRITERS[format](network)))
    assert graph.triples() == TRIPLES
    assert (graph.names, graph.types) == ({"007": "Bond"}, {"007": ["spy"]})
    assert "alone" in graph.entities
    both = read(saved(WRITERS[format](network.to_undirected()))).triples()
    assert set(both) == {*TRIPLES, *(triple[::-1] for triple in TRIPLES)}


@pytest.mark.parametrize(
    "options", [{"orient": "records"}, {"orient": "records", "lines": True}, {"orient": "values"}]
)
def test_what_pandas_writes_as_json(saved, options):
    frame = pd.DataFrame(TRIPLES, columns=["subject", "predicate", "object"])
    assert read(saved(frame.to_json(**options))).triples() == TRIPLES


@pytest.mark.parametrize(
    "text",
    [
        '{"type": "node", "id": "0", "labels": ["Spy"], "properties": {"name": "Bond", "id": 9}}\n'
        '{"type": "relationship", "id": "0", "label": "r", "properties": {"label": "x"},'
        ' "start": {"id": "0", "labels": ["Spy"]}, "end": {"id": "1.50"}}\n',
        '{"elements": {"nodes": [{"data": {"id": "0", "name": "Bond", "type": "Spy"}}],'
        ' "edges": [{"data": {"source": "0", "target": 1.50, "interaction": "r"}}]}}',
        '{"nodes": [{"name": "Bond", "type": "Spy"}, {"id": "1.50"}],'
        ' "links": [{"source": 0, "target": 1, "type": "r", "subject": "x", "object": "y"}]}',
    ],
    ids=["APOC", "Cytoscape", "D3"],
)
def test_json_with_nodes(saved, text):
    graph = read(saved(text))
    assert graph.triples() == [("0", "r", "1.50")]
    assert (graph.names, graph.types) == ({"0": "Bond"}, {"0": ["Spy"]})


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for row in [
        ["Facts"],
        [],
        ["Head", "Relation", "Tail"],
        ["007", "is", 2**52 + 1],
        [1.5, "is", True],
    ]:
        book.active.append([None, *row])
    nodes = book.create_sheet("nodes")
    book.save(path)
    assert read(path).triples() == [("007", "is", "4503599627370497"), ("1.5", "is", "TRUE")]

    nodes.append(["007", "Bond"])
    book.active.append([None, "a", "r"])
    book.save(path)
    assert f"'{path}#Sheet'" in message(read, path)
    assert "['Sheet', 'nodes']" in message(read, f"{path}#edges")
    assert "row 6: the tail is empty" in message(read, f"{path}#Sheet")
    book.active.delete_rows(6)
    book.save(path)
    assert read(f"{path}#Sheet", f"{path}#nodes").names == {"007": "Bond"}


def test_a_folder_of_parts(saved, tmp_path):
    assert "name its files" in message(read, tmp_path)
    for name, triple in zip(("train.txt", "valid.tsv", "test"), TRIPLES, strict=True):
        saved("\t".join(triple), name)
    saved("a\tr\tb", "test_negatives.txt")
    assert read(tmp_path).triples() == TRIPLES
    saved("1\n0 1 0", "train2id.txt")
    assert "name its files" in message(read, tmp_path)


def archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        packed.writestr("facts.csv", "a,r,b")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive(), "unpack it"),
        ("<graphml><graph>", "no valid GraphML"),
        ('{"head": {}, "results": 1}', "no valid SPARQL result"),
        ('{"@context": "http://127.0.0.1:1/", "@id": "urn:a"}', "not valid JSON-LD"),
        ('["a", "r", "b"]\n{"a": 1}', "row 2: expected objects, or lists"),
        ('["a", "r", "b"]\n["a", "r"', "line 2: not JSON"),
        ('{"edges": []}', "is empty"),
        ('<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">', "cut off"),
        (
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>'
            + '<edge id="e" source="a" target="b"/>' * 2
            + "</graph></graphml>",
            "share an id",
        ),
    ],
    ids=range(9),
)
def test_mistakes(saved, content, cause):
    assert cause in message(read, saved(content))
