"""A plain table is read in bulk, and gives what it gives row by row."""

from unittest.mock import patch

from hypothesis import example, given
from hypothesis import strategies as st

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.io.tables import Table

CELLS = st.sampled_from(
    ["a", "b", " a", "é", "e\u0301", "NA", "07", "x y", '"q"', "\ufeffb", "'=1"]
)
ROWS = st.lists(CELLS, min_size=3, max_size=3)
ODD = st.sampled_from([[], ["a", "", "b"], ["a", "b"], ["head", "relation", "tail"], [""] * 3])


def outcome(path):
    try:
        graph = KnowledgeGraph.read(path)
    except InputError as error:
        return str(error)
    return graph.entities, graph.relations, graph.triples()


@given(
    st.lists(ROWS, min_size=1, max_size=8),
    st.lists(ODD, max_size=1),
    st.sampled_from("\t,;"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "# note\n", "tail|relation|head\n"]),
)
@example([["a", "b", "é"]], [["tail", "relation", "head"]], ",", "\n", "tail|relation|head\n")
def test_bulk_and_rows_agree(tmp_path_factory, rows, odd, delimiter, end, top):
    path = tmp_path_factory.getbasetemp() / "bulk.txt"
    lines = [delimiter.join(row) for row in [*rows, *odd, *rows]]
    path.write_bytes((top.replace("|", delimiter) + end.join(lines)).encode())
    with patch("pyg_oneshot.io.labels._SHARED_CELLS", 0):
        in_halves = outcome(path)
    with patch.object(Table, "plain_labels", return_value=None):
        by_rows = outcome(path)
    assert outcome(path) == in_halves == by_rows


def test_a_plain_file_is_not_read_by_rows(demo, demo_file):
    with patch.object(Table, "labels", side_effect=AssertionError):
        assert KnowledgeGraph.read(demo_file).triples() == demo.triples()
