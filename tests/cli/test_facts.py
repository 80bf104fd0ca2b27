import csv
import io
import json
from pathlib import Path

import pytest
import rdflib

from pyg_oneshot import KnowledgeGraph

FORMATS = ["tsv", "csv", "ttl", "nt"]
AWKWARD = ["=1+1", "'-x", 'say "a, b"', "Folha de São Paulo", "007", "a:b", "_:x", "<b>&%20"]


def write_verdicts(rows):
    with Path("verdicts.jsonl").open("w") as file:
        for row in rows:
            print(json.dumps(dict(zip(("head", "tail", "verdict"), row, strict=True))), file=file)
    return "verdicts.jsonl"


@pytest.mark.parametrize("format", FORMATS)
def test_export_and_discover_write_what_is_read_back(run, format):
    ring = list(zip(AWKWARD, AWKWARD[1:] + AWKWARD[:1], strict=True))
    Path("graph.tsv").write_text("".join(f"{h}\tnext\t{t}\n" for h, t in ring), "utf-8")
    rows = [(*pair, "accept") for pair in ring[::2]] + [(*ring[1], "reject"), (*ring[3], "skip")]
    words = ("graph.tsv", "--verdicts", write_verdicts(rows), "--name", "goes with", "--output")
    run("export", *words, f"facts.{format}")
    expected = {(head, "goes with", tail) for head, tail in ring[::2]}
    assert set(KnowledgeGraph.read(f"facts.{format}").triples()) == expected

    run("discover", *words, f"next.{format}")
    run("discover", *words, "next.jsonl")
    listed = map(json.loads, Path("next.jsonl").read_text("utf-8").splitlines())
    expected = {(row["head"], "goes with", row["tail"]) for row in listed}
    assert set(KnowledgeGraph.read(f"next.{format}").triples()) == expected
    if format in ("ttl", "nt"):
        assert len(rdflib.Graph().parse(f"next.{format}")) == len(expected) == 20


@pytest.mark.parametrize(
    ("name", "address"),
    [("knows", "http://e.org/p1"), ("p1", "http://e.org/p1"), ("http://e.org/new",) * 2],
)
def test_an_rdf_graph_keeps_its_addresses(run, name, address):
    Path("graph.ttl").write_text(
        "@prefix : <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        ':a :p1 :b . :a rdfs:label "Ada" . :p1 rdfs:label "knows" .'
    )
    verdicts = write_verdicts([("http://e.org/b", "Ada", "accept")])
    run("export", "graph.ttl", "--verdicts", verdicts, "--name", name, "--output", "facts.ttl")
    (found,) = rdflib.Graph().parse("facts.ttl")
    assert list(map(str, found)) == ["http://e.org/b", address, "http://e.org/a"]


def test_discover_says_what_it_used_and_what_to_expect(run, demo_file, caplog):
    verdicts = write_verdicts([("France", "French", "accept"), ("Peru", "Lima", "reject")])
    words = ("--verdicts", verdicts, "--top", 6, "--per-head", 1, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(run("discover", demo_file, *words))))
    assert len({row["head"] for row in rows}) == 6
    expected = sum(float(row["probability"]) for row in rows)
    assert caplog.messages == [
        "Evidence: structure, spelling.",
        f"About {expected:.1f} of the 6 listed should be right.",
    ]
    run("discover", demo_file, *words, "--no-names")
    assert "Evidence: structure." in caplog.messages


def test_a_judged_result_is_read_as_its_accepted_facts(tmp_path):
    rows = (f"a,r,{tail},1.5,{verdict}\n" for tail, verdict in enumerate(["yes", "no", "skip", ""]))
    (path := tmp_path / "judged.csv").write_text(
        "head,relation,tail,score,verdict\n" + "".join(rows)
    )
    assert KnowledgeGraph.read(path).triples() == [("a", "r", "0")]


def test_audit_and_evaluate(run, demo_file, caplog):
    Path("error.tsv").write_text("Lima\tcity in\tVictor Hugo\n")
    words = ("--relation", "city in", "--top", 5, "--html", "audit.html")
    assert "Victor Hugo" in run("audit", demo_file, "error.tsv", *words)
    assert "Doubtful facts of city in" in Path("audit.html").read_text("utf-8")
    assert run("evaluate", demo_file, "--relation", "city in").count("city in") == 3
    run("evaluate", demo_file, "--relations", 1)
    assert "Left out, as only 1 were asked for: " in caplog.text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("discover GRAPH", "give the relation by --example"),
        ("discover GRAPH --example France French --output a.ttl", "give it with --name"),
        ("discover GRAPH --verdicts missing.tsv", "missing.tsv"),
        (
            "export GRAPH --verdicts verdicts.jsonl --name r --output verdicts.jsonl",
            "would replace",
        ),
        ("classify GRAPH --graph-relations --pair Peru Lima --output a.nt", "cannot write .nt"),
        ("export GRAPH --verdicts none.csv --name r", "accepts no pair"),
        ("discover GRAPH --verdicts none.csv", "no verdict accepts a pair"),
        ("export GRAPH --verdicts two.csv --name r", "about ['borders', 'city in']"),
        ("export GRAPH --verdicts one.csv --name borders", "is about 'city in', not 'borders'"),
        ("audit GRAPH --verdicts verdicts.jsonl", "name it with --relation"),
        ("review GRAPH --verdicts GRAPH", "this command also reads it"),
        ("review GRAPH --verdicts verdicts.jsonl", "written as .tsv or .csv"),
        ("review GRAPH --verdicts v.tsv --audit", "name it with --relation"),
        ("review GRAPH --verdicts v.tsv --example France Frnch", "unknown entity 'Frnch'"),
    ],
)
def test_mistakes(run, demo_file, words, message):
    write_verdicts([("France", "French", "accept")])
    Path("none.csv").write_text("head,tail,verdict\nPeru,Lima,no\n")
    Path("one.csv").write_text(one := "head,relation,tail,verdict\nLima,city in,Peru,yes\n")
    Path("two.csv").write_text(f"{one}Peru,borders,Chile,yes\n")
    assert message in run(*(demo_file if w == "GRAPH" else w for w in words.split()), status=2)
