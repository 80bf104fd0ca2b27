"""The user's own cells survive a review, and the graph's text cannot run as a formula."""

import csv
import shutil
from pathlib import Path

import pytest

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.reasoning import accepted_facts
from pyg_oneshot.review.store import Store

RELEASED = Path(__file__).parents[1] / "released" / "verdicts"
GRAPH = KnowledgeGraph.from_triples([("=a", "r", "b"), ("c", "r", "é")])
NOTES = ["-1.5", "'-1.5", "=SUM(A1:A9)", "+49 30", "@ann", ' a, "b" ', "007", "two\nlines", "\tx"]


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter="," if path.suffix == ".csv" else "\t"))


def set_verdict(store, head, tail, verdict):
    pair = store.graph.entity_index(head), store.graph.entity_index(tail)
    store.set_verdict(pair, verdict, previous=store.get_verdicts().get(pair))


@pytest.mark.parametrize(("suffix", "delimiter"), [(".tsv", "\t"), (".csv", ",")])
def test_user_columns_keep_values_and_order(tmp_path, suffix, delimiter):
    path = tmp_path / f"verdicts{suffix}"
    header = [" My note", "tail", "", "verdict", "head", *(f"-{n}" for n in range(len(NOTES)))]
    rows = [header, ["x", "b", "", "accept", "c", *NOTES], ["", "c", "", "pending", "b", *NOTES]]
    with path.open("w", newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(rows)
    for verdict in ("accept", "reject"):
        set_verdict(Store(path, GRAPH, names=["-r"]), "=a", "é", verdict)
    *old_rows, new_row = read_rows(path)
    assert [row[: len(header)] for row in old_rows] == rows
    assert [cell for cell in new_row if cell] == ["é", "reject", "'=a", "'-r"]
    assert accepted_facts(GRAPH, path).to_numpy().tolist() == [["c", "-r", "b"]]


def test_unquoted_tsv_keeps_literal_quotes(tmp_path):
    path = tmp_path / "verdicts.tsv"
    path.write_text('head\ttail\tverdict\tnote\nb\tc\taccept\ta 5" disk\n')
    set_verdict(Store(path, GRAPH, names=["r"]), "c", "b", "skip")
    assert 'b\tc\taccept\ta 5" disk\tr\t\n' in path.read_text()


def test_quoted_formula_label_stays_text_in_unquoted_tsv(tmp_path):
    graph = KnowledgeGraph.from_triples([('"=1"', "r", "b")])
    path = tmp_path / "verdicts.tsv"
    path.write_text("head\ttail\tverdict\n")
    set_verdict(Store(path, graph), '"=1"', "b", "accept")
    assert read_rows(path)[1][0] == '"=1"'


def test_encoding_option_does_not_garble_written_file(tmp_path):
    path = tmp_path / "verdicts.tsv"
    path.write_bytes("Note;Subject;Object;Correct\r\nvérifié;b;é;no\r\n".encode("cp1252"))
    for tail in ("b", "é"):
        set_verdict(Store(path, GRAPH, encoding="cp1252"), "=a", tail, "accept")
    assert [row[:4] for row in read_rows(path)] == [
        ["Note", "head", "tail", "verdict"],
        ["vérifié", "b", "é", "reject"],
        ["", "'=a", "b", "accept"],
        ["", "'=a", "é", "accept"],
    ]


@pytest.mark.parametrize("column", ["reviewer_name", "head_name", "revision 0123456789ab"])
def test_removing_verdict_keeps_row_with_note(tmp_path, column):
    path = tmp_path / "verdicts.tsv"
    path.write_text(f"head\ttail\tverdict\t{column}\nb\tc\taccept\tAnn\nc\tb\taccept\t\n")
    store = Store(path, GRAPH)
    set_verdict(store, "b", "c", None)
    set_verdict(store, "c", "b", None)
    assert [row[:4] for row in read_rows(path)[1:]] == [["b", "c", "", "Ann"]]


def test_undo_keeps_unjudged_row_and_drops_generated_row(tmp_path):
    (tmp_path / "graph.tsv").write_text("Q1\tr\tQ2\n")
    (tmp_path / "names.tsv").write_text("id\tname\nQ1\t=One\nQ2\tTwo\n")
    graph = KnowledgeGraph.read(tmp_path / "graph.tsv", tmp_path / "names.tsv")
    path = tmp_path / "verdicts.tsv"
    store = Store(path, graph, names=["r"])
    set_verdict(store, "Q1", "Q2", "accept")
    assert read_rows(path)[1] == ["Q1", "Q2", "accept", "'=One", "Two", "r", ""]
    with path.open("a") as stream:
        stream.write("Q2\tQ1\n")
    for verdict in ("accept", "reject", None):
        set_verdict(store, "Q2", "Q1", verdict)
    set_verdict(store, "Q1", "Q2", None)
    assert [row[:3] for row in read_rows(path)[1:]] == [["Q2", "Q1", ""]]


def test_candidate_of_another_relation_is_not_judged(tmp_path):
    path = tmp_path / "verdicts.tsv"
    path.write_text("head\trelation\ttail\tverdict\nb\tother\tc\t\n")
    set_verdict(Store(path, GRAPH, names=["r"]), "b", "c", "accept")
    rows = [row[:4] for row in read_rows(path)[1:]]
    assert rows == [["b", "other", "c", ""], ["b", "r", "c", "accept"]]


@pytest.mark.parametrize("name", ["verdicts.tsv", "verdicts.csv"])
def test_released_file_opens_whole(tmp_path, name):
    graph = KnowledgeGraph.read(RELEASED / "graph.tsv")
    path = Path(shutil.copy(RELEASED / name, tmp_path))
    facts = accepted_facts(graph, path, "next").to_numpy().tolist()
    assert sorted(facts) == [["007", "next", "Łódź"], ["=1+1", "next", "-ing"]]
    store = Store(path, graph, names=["next"])
    verdicts = {tuple(map(graph.display, pair)): v for pair, v in store.get_verdicts().items()}
    assert verdicts == {
        ("007", "Łódź"): "accept",
        ("=1+1", "-ing"): "accept",
        ("'-x", "@home"): "reject",
        ('say "a, b"', "=1+1"): "skip",
    }
    set_verdict(store, "@home", "007", "reject")
    rows = read_rows(path)
    assert [row[:5] for row in rows[:-1]] == read_rows(RELEASED / name)
    assert [row[5] for row in rows] == ["relation", "next", "", "next", "next", "next", "next"]
