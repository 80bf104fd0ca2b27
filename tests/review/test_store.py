"""The verdict file, shared between the page, a spreadsheet and another process."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.io.verdicts import VerdictTable
from pyg_oneshot.reasoning import accepted_facts
from pyg_oneshot.review import file_monitor, store
from pyg_oneshot.review.store import StaleVerdictError, Store

GRAPH = KnowledgeGraph.from_triples([(f"e{i}", "r", f"e{i + 1}") for i in range(250)])
HEADER = "head\ttail\tverdict\tnote\n"


@pytest.fixture(autouse=True)
def short_intervals(monkeypatch):
    monkeypatch.setattr(file_monitor, "SETTLE_TIME", 0)
    monkeypatch.setattr(file_monitor, "INCOMPLETE_SAVE_TIMEOUT", float("inf"))
    monkeypatch.setattr(store, "RETRY_INTERVAL", 0.02)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "verdicts.tsv"


@pytest.fixture
def open_store(path):
    stores = []

    def open_store(**options):
        stores.append(Store(path, GRAPH, **{"names": ["likes"]} | options))
        return stores[-1]

    yield open_store
    for opened_store in stores:
        opened_store.close()


def get_pair(number):
    return GRAPH.entity_index("e0"), GRAPH.entity_index(f"e{number}")


def set_verdict(store, number, verdict):
    pair = get_pair(number)
    return store.set_verdict(pair, verdict, previous=store.get_verdicts().get(pair))


def get_verdicts(store):
    return {int(GRAPH.entities[tail][1:]): v for (_, tail), v in store.get_verdicts().items()}


def read_verdicts(path):
    """Return the verdicts of the file alone, without its journal."""
    return {int(row.tail[1:]): row.verdict for row in VerdictTable.read(path).rows}


def export_tails(path):
    return {int(tail[1:]) for tail in accepted_facts(GRAPH, path, "likes")["tail"]}


def get_messages(store):
    return " ".join(store.get_status().get_messages())


def read_directory(path):
    return {p.name: (p.stat().st_mtime_ns, p.read_bytes()) for p in path.parent.iterdir()}


def write_rows(path, row_count):
    rows = (f"e0\te{number}\taccept\tnote {number}\n" for number in range(1, row_count + 1))
    path.write_text(HEADER + "".join(rows))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_verdict_is_added_changed_and_removed(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    set_verdict(store, 2, "skip")
    set_verdict(store, 1, "reject")
    header, *rows = path.read_text().splitlines()
    assert header.startswith("head\ttail\tverdict\trelation\trevision ")
    assert rows == ["e0\te1\treject\tlikes\t", "e0\te2\tskip\tlikes\t"]
    set_verdict(store, 1, None)
    set_verdict(store, 2, None)
    assert read_verdicts(path) == get_verdicts(open_store()) == {}
    assert not get_messages(store)


def test_unseen_verdict_is_not_overwritten(open_store):
    first = open_store()
    second = open_store()
    assert first.set_verdict(get_pair(1), "accept", previous=None)
    with pytest.raises(StaleVerdictError, match="meanwhile been set to accept"):
        second.set_verdict(get_pair(1), "reject", previous=None)
    assert not second.set_verdict(get_pair(1), "accept", previous=None)
    assert get_verdicts(first) == {1: "accept"}


def test_concurrent_writers_lose_nothing(path, open_store):
    stores = [open_store(), open_store()]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: set_verdict(stores[n % 2], n, "accept"), range(1, 17)))
    assert read_verdicts(path) == dict.fromkeys(range(1, 17), "accept")


def test_writers_do_not_revert_each_other(path, open_store):
    first = open_store()
    second = open_store()
    set_verdict(first, 1, "accept")
    set_verdict(first, 2, "accept")
    set_verdict(second, 1, None)
    set_verdict(second, 2, "reject")
    set_verdict(first, 3, "skip")
    assert read_verdicts(path) == get_verdicts(second) == {2: "reject", 3: "skip"}
    assert not get_messages(first) and not get_messages(second)


@pytest.mark.parametrize("damage", ["older", "truncated", "empty", "deleted"])
def test_reading_never_writes(path, open_store, damage):
    write_rows(path, 200)
    store = open_store()
    set_verdict(store, 201, "accept")
    older = path.read_bytes()
    set_verdict(store, 202, "accept")
    truncated = b"".join(path.read_bytes().splitlines(keepends=True)[:104])
    if damage == "deleted":
        path.unlink()
    else:
        path.write_bytes({"older": older, "truncated": truncated, "empty": b""}[damage])
    before = read_directory(path)
    for reader in (store, open_store()):
        assert get_messages(reader)
        reader.get_table()
        reader.close()
    if path.exists():
        export_tails(path)
    assert read_directory(path) == before


@pytest.mark.parametrize(
    "cut_before",
    ["head", "tail", "e0\te1\t", "e0\te104", "04\taccept", "pt\tnote 104", "e0\te240", "240\t\t"],
)
def test_verdict_during_in_place_save_loses_nothing(path, open_store, cut_before):
    write_rows(path, 200)
    store = open_store()
    set_verdict(store, 201, "reject")
    new_rows = "".join(f"e0\te{n}\tskip\tnote {n}\t\t\n" for n in range(230, 250))
    saved = path.read_text().replace("e199\taccept", "e199\treject") + new_rows
    offset = saved.index(cut_before)
    with path.open("w") as stream:
        stream.write(saved[:offset])
        stream.flush()
        store.set_verdict(get_pair(202), "accept", previous=None)
        store.set_verdict(get_pair(150), "skip", previous="accept")
        assert path.read_text() == saved[:offset]
        assert "saved in verdicts.tsv.journal" in get_messages(store)
        stream.write(saved[offset:])
    wait_until(lambda: not get_messages(store))
    expected = dict.fromkeys(range(1, 203), "accept") | dict.fromkeys(range(230, 250), "skip")
    assert read_verdicts(path) == expected | {199: "reject", 201: "reject", 150: "skip"}
    assert path.read_text().count("note ") == 220


def test_truncated_file_without_visible_writer_is_not_replaced(path, open_store):
    write_rows(path, 200)
    saved = path.read_text()
    store = open_store()
    write_rows(path, 100)
    truncated = path.read_text()
    set_verdict(store, 201, "accept")
    assert path.read_text() == truncated
    store.close()

    assert "lost 100 rows" in get_messages(open_store())
    path.write_text("")  # As the notice advises.
    open_store().save()
    assert len(read_verdicts(path)) == 201
    assert path.read_text().count("note ") == saved.count("note ")


def test_deleted_last_rows_are_written_after_timeout(path, open_store, monkeypatch):
    write_rows(path, 5)
    store = open_store()
    write_rows(path, 2)
    set_verdict(store, 9, "skip")
    monkeypatch.setattr(file_monitor, "INCOMPLETE_SAVE_TIMEOUT", 0)
    wait_until(lambda: not get_messages(store))
    assert read_verdicts(path) == {1: "accept", 2: "accept", 9: "skip"}
    assert "note 5" in path.with_name("verdicts.tsv.journal").read_text()


def test_save_between_read_and_rename_is_not_overwritten(path, open_store, monkeypatch):
    write_rows(path, 1)
    store = open_store()
    encode = VerdictTable.encode

    def save_and_encode(table, delimiter):
        monkeypatch.setattr(VerdictTable, "encode", encode)
        write_rows(path, 2)
        return encode(table, delimiter)

    monkeypatch.setattr(VerdictTable, "encode", save_and_encode)
    set_verdict(store, 9, "skip")
    wait_until(lambda: not get_messages(store))
    assert read_verdicts(path) == {1: "accept", 2: "accept", 9: "skip"}


@pytest.mark.parametrize("has_revision", [True, False])
@pytest.mark.parametrize("is_restarted", [True, False])
def test_older_copy_reverts_nothing(path, open_store, caplog, has_revision, is_restarted):
    write_rows(path, 3)
    store = open_store()
    if has_revision:
        store.set_verdict(get_pair(8), "skip", previous=None)
        set_verdict(store, 8, None)
    older = path.read_text()
    set_verdict(store, 1, "reject")
    set_verdict(store, 2, None)
    set_verdict(store, 4, "accept")
    path.write_text(older.replace("note 3", "edited"))
    store = open_store() if is_restarted else store

    assert get_verdicts(store) == {1: "reject", 3: "accept", 4: "accept"}
    assert "('e0', 'e1') has reject, where the file has accept" in get_messages(store)
    assert export_tails(path) == {3, 4}
    assert "('e0', 'e2') has no verdict, where the file has accept" in caplog.text
    set_verdict(store, 5, "skip")
    assert read_verdicts(path) == {1: "reject", 2: None, 3: "accept", 4: "accept", 5: "skip"}
    assert "edited" in path.read_text() and not get_messages(store)


def test_correction_in_older_copy_counts(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    older = path.read_text()
    set_verdict(store, 2, "accept")
    path.write_text(older.replace("accept", "no"))
    assert not store.get_status().conflicts
    store.save()
    assert read_verdicts(path) == {1: "reject", 2: "accept"}


def test_edit_back_to_earlier_value_counts(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    set_verdict(store, 1, "reject")
    path.write_text(path.read_text().replace("reject", "accept"))
    assert get_verdicts(store) == {1: "accept"}
    assert not get_messages(store)


@pytest.mark.parametrize("number", [1, 3])
def test_deleted_row_stays_deleted(path, open_store, number):
    store = open_store()
    for judged_number in (1, 2, 3):
        set_verdict(store, judged_number, "accept")
    path.write_text(path.read_text().replace(f"e0\te{number}\taccept\tlikes\t\n", ""))
    assert export_tails(path) == {1, 2, 3} - {number}
    set_verdict(store, 4, "accept")
    assert set(read_verdicts(path)) == {1, 2, 3, 4} - {number}


def test_undone_change_does_not_conflict_with_edit(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    older = path.read_text()
    set_verdict(store, 1, "reject")
    set_verdict(store, 1, "accept")
    path.write_text(older.replace("accept", "reject"))
    assert get_verdicts(store) == {1: "reject"}
    assert not get_messages(store)


@pytest.mark.parametrize("is_written", [True, False])
@pytest.mark.parametrize(
    ("file_cell", "effective", "choice"),
    [
        ("accept", "accept", "accept"),
        ("accept", "accept", "reject"),
        ("", "reject", "reject"),
        ("", "reject", None),
    ],
)
def test_conflict_is_named_until_resolved(
    path, open_store, caplog, is_written, file_cell, effective, choice
):
    store = open_store()
    set_verdict(store, 1, "skip")
    saved = path.read_text().replace("skip", file_cell)
    set_verdict(store, 1, "reject")
    path.write_text(saved)
    if is_written:
        set_verdict(store, 2, "skip")
        assert read_verdicts(path)[1] == effective

    message = f"('e0', 'e1'): reject in the review page, {file_cell or 'no verdict'} in the saved"
    restarted = open_store()
    assert message in get_messages(store) and message in get_messages(restarted)
    export_tails(path)
    assert message in caplog.text
    assert get_verdicts(restarted)[1] == effective

    set_verdict(restarted, 1, choice)
    assert not get_messages(store) and read_verdicts(path).get(1) == choice
    path.write_text(saved)  # The spreadsheet is still open, and saves again.
    assert not store.get_status().conflicts and get_verdicts(store).get(1) == choice
    records = map(json.loads, path.with_name("verdicts.tsv.journal").read_text().splitlines())
    (conflict,) = (record for record in records if record["type"] == "conflict")
    assert (conflict["page_verdict"], conflict["file_verdict"]) == ("reject", file_cell or None)


@pytest.mark.parametrize(
    "content",
    [
        b"head\ttail\tverdict\ne0\tunknown\taccept\n",
        b"My list\n\nhead\ttail\tverdict\ne0\te1\tno\n",
        b"# My list\nhead\ttail\tverdict\ne0\te1\tno\n",
        "head\ttail\tverdict\tnote\ne0\te1\tno\tжжжжж\n".encode("cp1251"),
    ],
)
def test_invalid_file_is_reported_and_not_written(path, open_store, content):
    write_rows(path, 1)
    store = open_store()
    path.write_bytes(content)
    set_verdict(store, 2, "reject")
    assert path.read_bytes() == content
    assert "Meanwhile, verdicts are saved in" in get_messages(store)
    assert get_verdicts(store) == {1: "accept", 2: "reject"}
    path.write_text(f"{HEADER}e0\te1\tno\tfixed\n")
    wait_until(lambda: not get_messages(store))
    assert read_verdicts(path) == {1: "reject", 2: "reject"}


def test_read_only_file_is_written_later(path, open_store):
    write_rows(path, 1)
    store = open_store()
    path.chmod(0o444)
    set_verdict(store, 2, "accept")
    assert "read-only" in get_messages(store) and export_tails(path) == {1, 2}
    path.chmod(0o644)
    wait_until(lambda: not get_messages(store))
    assert set(read_verdicts(path)) == {1, 2}


@pytest.mark.parametrize("is_deleted", [True, False])
def test_next_verdict_restores_deleted_or_emptied_file(path, open_store, is_deleted):
    write_rows(path, 2)
    store = open_store()
    set_verdict(store, 3, "accept")
    if is_deleted:
        path.unlink()
    else:
        path.write_text("")
        assert export_tails(path) == {1, 2, 3}
    assert "deleted or emptied" in get_messages(store) and store.get_status().can_save
    set_verdict(store, 4, "accept")
    assert set(read_verdicts(path)) == {1, 2, 3, 4} and "note 2" in path.read_text()


def test_deleting_file_between_reviews_starts_over(path, open_store):
    write_rows(path, 2)
    set_verdict(open_store(), 3, "accept")
    path.unlink()
    store = open_store(names=["hates"])
    assert not get_verdicts(store) and "create an empty file" in get_messages(store)
    set_verdict(store, 4, "reject")
    path.write_text("")
    assert get_verdicts(open_store(names=["hates"])) == {4: "reject"}


def test_empty_file_restores_deleted_file_after_restart(path, open_store):
    write_rows(path, 2)
    set_verdict(open_store(), 3, "accept")
    expected = path.read_text()
    path.unlink()
    store = open_store()
    path.touch()
    store.save()
    assert path.read_text() == expected


def test_deleting_journal_accepts_older_copy(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    older = path.read_text()
    set_verdict(store, 1, "reject")
    path.write_text(older)
    path.with_name("verdicts.tsv.journal").unlink()
    assert export_tails(path) == {1}
    set_verdict(store, 2, "accept")
    path.write_text("")
    assert export_tails(path) == {1, 2}


def test_kill_at_any_byte_of_journal_loses_no_confirmed_verdict(path, open_store):
    journal_path = path.with_name("verdicts.tsv.journal")
    store = open_store()
    set_verdict(store, 1, "accept")
    file_before = path.read_bytes()
    journal_size = journal_path.stat().st_size
    set_verdict(store, 2, "accept")
    journal = journal_path.read_bytes()
    for size in [*range(journal_size, len(journal), 23), len(journal) - 1, len(journal)]:
        path.write_bytes(file_before)
        journal_path.write_bytes(journal[:size])
        set_verdict(open_store(), 3, "accept")
        expected = {1, 2, 3} if size == len(journal) else {1, 3}
        assert set(read_verdicts(path)) == export_tails(path) == expected


def test_damaged_journal_is_refused(path, open_store):
    set_verdict(open_store(), 1, "accept")
    with path.with_name("verdicts.tsv.journal").open("a") as stream:
        stream.write("<<<<<<< HEAD\n")
    with pytest.raises(InputError, match=r"journal, line 2: not a journal record"):
        export_tails(path)


def test_journal_has_permissions_of_file(path, open_store):
    write_rows(path, 1)
    path.chmod(0o600)
    set_verdict(open_store(), 2, "accept")
    assert path.with_name("verdicts.tsv.journal").stat().st_mode == path.stat().st_mode


def test_label_corrected_in_file_is_not_blocked_by_journal(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    graph = KnowledgeGraph.from_triples([("e0", "r", "renamed")])
    path.write_text(path.read_text().replace("\te1\t", "\trenamed\t"))
    assert list(accepted_facts(graph, path)["tail"]) == ["renamed"]
    Store(path, graph).set_verdict((1, 0), "accept", previous=None)
    assert len(accepted_facts(graph, path)) == 2


def test_process_for_another_relation_cannot_write(path, open_store):
    other = open_store(names=["hates"])
    set_verdict(open_store(), 1, "accept")
    before = read_directory(path)
    with pytest.raises(InputError, match="is about 'likes', not 'hates'"):
        set_verdict(other, 2, "accept")
    assert read_directory(path) == before


def test_relation_renamed_in_older_copy_keeps_later_verdicts(path, open_store):
    store = open_store()
    set_verdict(store, 1, "accept")
    older = path.read_text()
    set_verdict(store, 2, "accept")
    path.write_text(older.replace("likes", "loves"))
    assert list(accepted_facts(GRAPH, path)["relation"]) == ["loves", "loves"]


VERDICTS = st.sampled_from(["accept", "reject", "skip", None])


@given(
    page_changes=st.lists(st.tuples(st.integers(1, 4), VERDICTS), max_size=8),
    copy_index=st.integers(0, 8),
    edit=st.sampled_from(["accept", "reject", ""]),
)
def test_any_older_copy_merges_with_any_changes(tmp_path_factory, page_changes, copy_index, edit):
    path = tmp_path_factory.mktemp("merge") / "verdicts.tsv"
    path.write_text(f"{HEADER}e0\te1\taccept\t\ne0\te2\t\t\ne0\te9\tskip\tmine\n")
    store = Store(path, GRAPH)
    copies = [path.read_text()]
    expected = {1: "accept", 9: edit}
    for number, verdict in page_changes:
        set_verdict(store, number, verdict)
        expected[number] = verdict
        copies.append(path.read_text())
    path.write_text(copies[copy_index % len(copies)].replace("skip\tmine", f"{edit}\tmine"))
    for reader in (store, Store(path, GRAPH)):
        assert get_verdicts(reader) == {n: verdict for n, verdict in expected.items() if verdict}
        assert not reader.get_status().conflicts


@pytest.mark.parametrize("names", [[], ["likes"]])
def test_verdict_after_renaming_in_older_copy_keeps_earlier_verdicts(path, open_store, names):
    review = open_store(names=names)
    set_verdict(review, 1, "accept")
    copy = path.read_text()
    set_verdict(review, 2, "accept")
    review.close()
    path.write_text(copy.replace("(unnamed)", "loves").replace("likes", "loves"))
    review = open_store(names=[])
    set_verdict(review, 3, "reject")
    assert get_verdicts(review) == read_verdicts(path) == {1: "accept", 2: "accept", 3: "reject"}


@pytest.mark.parametrize("names", [[], ["likes"]])
def test_new_file_under_the_same_name_ignores_the_journal(path, open_store, names):
    review = open_store(names=names)
    set_verdict(review, 1, "accept")
    review.close()
    old_content = path.read_text()
    path.write_text(f"{HEADER}e0\te7\taccept\tmine\n")
    assert export_tails(path) == {7}
    review = open_store()
    set_verdict(review, 8, "accept")
    assert read_verdicts(path) == {7: "accept", 8: "accept"}
    review.close()
    path.write_text("")
    assert export_tails(path) == {7, 8}
    path.write_text(old_content)
    assert export_tails(path) == {1}


def test_file_as_a_graph_gives_only_accepted_facts_of_a_named_relation(path, open_store):
    path.write_text("head\trelation\ttail\tverdict\ne0\tlikes\te5\t\n")
    set_verdict(open_store(), 1, "accept")
    assert KnowledgeGraph.read(path).triples() == [("e0", "likes", "e1")]
    path.write_text(path.read_text().replace("likes", "(unnamed: e0 -> e2)"))
    with pytest.raises(InputError, match="export"):
        KnowledgeGraph.read(path)
