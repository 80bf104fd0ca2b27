import gzip
import tracemalloc

import pandas as pd
import pytest

from pyg_oneshot import InputError
from pyg_oneshot.text import Corpus, Sentence
from pyg_oneshot.text.passages import entries, passages

pytest.importorskip("sentencex")

WRAPPED = """Early life

Marie Curie was born in Warsaw. She studied with Dr.
Lippmann in Paris, where she met Pierre Curie, her hus-
band. They shared a prize with Henri
Becquerel.
Later years
She died in Passy.
- Radium
- Polonium
"""
SENTENCES = [
    ("Early life", 1),
    ("Marie Curie was born in Warsaw.", 3),
    ("She studied with Dr. Lippmann in Paris, where she met Pierre Curie, her husband.", 3),
    ("They shared a prize with Henri Becquerel.", 5),
    ("Later years", 7),
    ("She died in Passy.", 8),
    ("- Radium", 9),
    ("- Polonium", 10),
]


def read(texts):
    return [(passage.content, passage.line) for passage in passages(entries(texts))]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_wrapped_paragraphs_in_a_file_a_string_and_an_open_file(tmp_path, encoding, end):
    (path := tmp_path / "a.txt").write_text(WRAPPED, encoding, newline=end)
    with path.open(encoding=encoding) as file:
        assert read(path) == read(WRAPPED) == read(file) == SENTENCES


def test_lines_without_stops_and_items_of_a_list_stay_apart():
    assert read("cy left dee\nada left bo") == [("cy left dee", 1), ("ada left bo", 2)]
    assert read(["cy left", "dee came."]) == [("cy left", 1), ("dee came.", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "> Zentra was founded by Anna\n> Berg in 1999.",
        "Text\n====\nZentra was founded by Anna\nBerg in 1999.",
        f"Zentra was founded by Anna\nBerg in 1999. See\nhttps://example.org/{'a' * 60}",
    ],
)
def test_markup_does_not_break_a_name(text, tmp_path):
    (path := tmp_path / "a.md").write_text(text)
    assert "Zentra was founded by Anna Berg in 1999." in dict(read(path))


def test_a_document_in_a_list_has_its_place():
    assert read(["Bo left.\n\nCy came.", {"text": "Dee too."}]) == [
        ("Bo left.", 1),
        ("Cy came.", 1),
        ("Dee too.", 2),
    ]


def test_lower_case_text_is_split():
    assert len(read("bo was born in ulm. cy was born in st. louis. dee left.")) == 3


def test_a_folder_gives_its_text_files_in_order(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.txt.gz").write_bytes(gzip.compress(b"Two."))
    for name in ("a.md", "facts.tsv", ".hidden.txt"):
        (tmp_path / name).write_text("One.")
    found = [(passage.content, passage.file) for passage in passages(entries(tmp_path))]
    assert found == [("One.", str(tmp_path / "a.md")), ("Two.", str(tmp_path / "sub/b.txt.gz"))]
    assert "facts.tsv" in caplog.text


@pytest.mark.parametrize("given", ["notes.txt", ["a.txt", "b.txt"], "."])
def test_a_string_is_never_read_as_a_file(given):
    with pytest.raises(InputError, match=r"for a file, give Path\("):
        read(given)


def test_a_dataframe_is_read_by_its_rows():
    frame = pd.DataFrame({"id": [7, 8], "text": ["Bo left. Cy came.", "[a](head) b [c](tail)"]})
    marked = Sentence("a b c", (0, 1), (4, 5))
    assert read(frame) == [("Bo left.", 1), ("Cy came.", 1), (marked, 2)]
    with pytest.raises(InputError, match="no column is named 'sentence'"):
        read(frame.rename(columns={"text": "body"}))


def test_a_large_file_is_never_whole_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.io.text._BLOCK", 1001)
    (path := tmp_path / "a.txt").write_bytes(("é" * 400 + "\r\n").encode() * 5000)
    next(entries(path))
    tracemalloc.start()
    count = sum(e.content == "é" * 400 and e.line == n for n, e in enumerate(entries(path), 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000 and peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    "content",
    [
        "relation\tsentence\thead\ttail\nborn\tAnna and Ann left Ulm.\tAnn\tulm\n",
        "born\tAnna and Ann left Ulm.\tAnn\tUlm\n",
        '{"relation": "born", "text": "Anna and Ann left Ulm.", "head": "Ann", "tail": "Ulm"}',
    ],
)
def test_examples_with_their_head_and_tail_in_columns(tmp_path, content):
    (path := tmp_path / "examples.txt").write_text(content)
    expected = Sentence.parse("Anna and [Ann](head) left [Ulm](tail).")
    assert Corpus.read(path).sentences == {"born": [expected]}


def test_an_entity_that_is_not_in_its_sentence(tmp_path):
    (path := tmp_path / "e.csv").write_text("relation,sentence,head,tail\nr,Anna left Ulm,Ann,Ulm")
    with pytest.raises(InputError, match="line 2: the head 'Ann' is not in"):
        Corpus.read(path)
