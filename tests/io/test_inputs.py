"""Files in the shapes that other tools write, each with its right result or message."""

import json
from pathlib import Path

import pytest
from reading import message

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.data import Corpus
from pyg_oneshot.io.pairs import examples_of, read_pair_table

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())


def read(name, demo):
    case = EXPECTED[name]
    if case.get("reader") == "sentences":
        found = Corpus.read(INPUTS / name).sentences
        return {
            "triples": [(s.head, relation, s.tail) for relation in found for s in found[relation]]
        }
    if case.get("reader") == "examples":
        right, wrong = examples_of(read_pair_table(INPUTS / name), demo)
        return {"same_as": right, "wrong": wrong}
    graph = KnowledgeGraph.read(INPUTS / name, case.get("entities") and INPUTS / case["entities"])
    return {"triples": graph.triples(), "names": graph.names}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_right_result_or_message(name, demo):
    case = EXPECTED[name]
    if "error_names" in case:
        assert all(part in message(read, name, demo) for part in case["error_names"])
        return
    found = read(name, demo)
    assert case.get("names", {}).items() <= found.pop("names", {}).items()
    for key, rows in found.items():
        assert sorted(rows) == sorted(map(tuple, case[key]))
