import os

import numpy as np
import pytest
from rounding import assert_close

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.io import cache, text


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYG_ONESHOT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pyg_oneshot.io.cached_facts.MIN_BYTES", 0)
    monkeypatch.setattr("pyg_oneshot.evidence.index._FEWEST_CACHED_FACTS", 0)
    return tmp_path / "cache" / "graphs"


@pytest.fixture
def parses(monkeypatch):
    calls, parse = [], text.decode
    monkeypatch.setattr(text, "decode", lambda *args: calls.append(1) or parse(*args))
    return calls


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "facts.csv"
    path.write_text("My facts\nhead,relation,tail\nZoë,likes,tea\nAl,likes,NA\n", "utf-8")
    return path


def test_an_unchanged_file_is_parsed_once_and_warns_twice(file, parses, caplog, folder):
    first, second = KnowledgeGraph.read(file), KnowledgeGraph.read(file)
    assert first.triples() == second.triples() == [("Al", "likes", "NA"), ("Zoë", "likes", "tea")]
    assert len(parses) == 1
    assert caplog.text.count("skipped line 1") == 2
    assert folder.stat().st_mode & 0o077 == 0


def test_a_change_of_the_same_size_and_date_is_seen(file):
    KnowledgeGraph.read(file)
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"tea", b"rum"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "rum" in KnowledgeGraph.read(file).entities


def test_other_options_are_another_entry(file):
    KnowledgeGraph.read(file)
    turned = KnowledgeGraph.read(file, columns=["tail", "relation", "head"])
    assert ("tea", "likes", "Zoë") in turned.triples()


def test_rdf_keeps_its_names_and_types(tmp_path, parses):
    path = tmp_path / "facts.ttl"
    path.write_text(
        '<urn:a> a <urn:T>; <http://www.w3.org/2000/01/rdf-schema#label> "A"; <urn:n> 1 .'
    )
    first, second = KnowledgeGraph.read(path), KnowledgeGraph.read(path)
    assert (second.names, second.types, second.skipped_literals) == ({"urn:a": "A"}, first.types, 1)
    assert first.types
    assert len(parses) == 1


def test_a_damaged_entry_is_made_again(file, folder, parses):
    expected = KnowledgeGraph.read(file).triples()
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"tea", b"rum"))
    assert [KnowledgeGraph.read(file).triples() for _ in range(2)] == [expected] * 2
    assert len(parses) == 2


def test_work_goes_on_without_a_cache(file, folder, monkeypatch):
    monkeypatch.setenv("PYG_ONESHOT_NO_CACHE", "1")
    expected = KnowledgeGraph.read(file).triples()
    assert not folder.exists()
    monkeypatch.delenv("PYG_ONESHOT_NO_CACHE")
    monkeypatch.setenv("PYG_ONESHOT_CACHE", str(file))  # not a folder
    assert KnowledgeGraph.read(file).triples() == expected


def test_the_latest_entries_that_fit_stay_and_no_other_file_goes(folder, monkeypatch):
    folder.mkdir(parents=True)
    (folder / "mine.facts").write_text("not the cache's" * 1000)
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    entries = [cache.Entry(kind, b"") for kind in "abcd"]
    for age, (entry, size) in enumerate(zip(entries, (1000, 1000, 1000, 3000), strict=True)):
        entry.write({"bytes": np.zeros(size, np.uint8)})
        if entry.path.exists():
            os.utime(entry.path, (age, age))
    assert [entry.path.exists() for entry in entries] == [False, True, True, False]
    assert (folder / "mine.facts").exists()


def test_entries_are_private_in_a_folder_that_was_not(file, folder):
    folder.mkdir(0o777, parents=True)
    KnowledgeGraph.read(file)
    assert [path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())] == [0, 0]


def test_nothing_of_a_pipe_is_kept(file, folder):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(file.read_bytes())
    graph = KnowledgeGraph.read(f"/dev/fd/{reading}")
    os.close(reading)
    Reasoner(graph).relation("likes").tails("Al")
    assert not folder.exists()


def test_the_index_is_reused_for_the_same_facts_alone(demo, monkeypatch):
    def scores(graph):
        return Reasoner(graph).relation([("France", "French")]).scores("Peru")

    def refuse(index):
        raise LookupError("indexed again")

    expected = scores(demo)
    monkeypatch.setattr("pyg_oneshot.evidence.index.Index._groups_back", refuse)
    assert_close(scores(demo), expected)
    with pytest.raises(LookupError, match="indexed again"):
        scores(demo.add([("Peru", "borders", "Japan")]))


def test_a_table_read_in_batches_is_the_same(demo, demo_file, file, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.io.tables._BATCH", 2)
    batched = KnowledgeGraph.read(demo_file)
    assert (batched.entities, batched.triples()) == (demo.entities, demo.triples())
    file.write_text("a,r,b\n" * 20 + "a,,b\n")
    with pytest.raises(InputError, match="line 21: the relation is empty"):
        KnowledgeGraph.read(file)


@pytest.mark.parametrize("is_hit", [False, True])
def test_part_file_of_a_killed_writer_is_removed(file, folder, is_hit):
    folder.mkdir(parents=True)
    if is_hit:
        KnowledgeGraph.read(file)
    (folder / f".{'a' * 40}.{'b' * 32}.part").write_text("another graph")
    KnowledgeGraph.read(file)
    assert [path.suffix for path in folder.iterdir()] == [".facts"]
