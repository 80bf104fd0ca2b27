import pytest

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.io.verdicts import VerdictTable

GRAPH = KnowledgeGraph.from_triples([("007", "r", "=é, b"), ("c", "r", "d")])
EXPECTED = {(0, 1): "accept", (2, 3): "reject", (3, 2): "skip"}


def read(path, content, encoding=None):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return VerdictTable.read(path, encoding).get_verdicts(GRAPH.saved_entity_index)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        # The stored format. This case must never change.
        ("v.tsv", "head\ttail\tverdict\n007\t'=é, b\taccept\nc\td\treject\nd\tc\tskip\n"),
        ("v.tsv", "007\t=é, b\tyes\nc\td\tno\nd\tc\t?\n"),
        (
            "v.csv",
            "Verdict;Head;Tail\r\nTRUE;7;'=é, b\r\n;;\r\nFALSE;c;d\r\nskip;d;c\r\n;c;c".encode(
                "cp1252"
            ),
        ),
        (
            "v.txt",
            'head\ttail\tverdict\r\n7\t"\'=é, b"\t1\r\nc\td\tskip\r\nc\td\t0\r\nd\tc\tskip'.encode(
                "utf-16"
            ),
        ),
        (
            "v.csv",
            'head,tail,score,verdict\n007,"\'=é, b",1.5,ok\nc,d,1,wrong\nd,c,0,maybe\n',
        ),
    ],
)
def test_a_verdict_file_as_people_save_it(tmp_path, name, content):
    assert read(tmp_path / name, content, "cp1252") == EXPECTED


@pytest.mark.parametrize("content", ["", "\n", "head\ttail\tverdict\n", "head,tail,verdict"])
def test_no_verdicts_yet(tmp_path, content):
    assert read(tmp_path / "v.tsv", content) == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("head,tail,verdict\nc,d,yes\nc,d,no", "lines 2 and 3.*both accepted and rejected"),
        ("head,tail,verdict\nc,d,perhaps", "line 2: the verdict 'perhaps'"),
        ("head,tail,verdict\nc,d,yes\nc,2-Sep,no", "line 3: unknown entity '2-Sep'"),
        ("head,tail,verdict\nc,d,✓\nd,c,x", "x may mean no"),
        ("head,tail\nc,d", "expected one head, tail and verdict"),
        ("head,tail,verdict,relation,Relation\nc,d,yes,r,s", "several columns are named relation"),
        ("c,r,d", "expected one head, tail and verdict"),
    ],
)
def test_mistakes(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "v.csv", content)


def test_relation_names_are_compared_in_composed_form():
    text = "head,tail,verdict,relation\na,b,accept,n\u00e9\nc,d,reject,ne\u0301\n"
    assert VerdictTable.from_text(text, "v.csv").get_relation() == "n\u00e9"
