"""Columns that say whether a row holds, in every reader of tables."""

import csv
import io
import json

import pandas as pd
import pytest
from reading import message

from pyg_oneshot.data.convert import dataframe_facts
from pyg_oneshot.io.pairs import examples_of, read_pair_table
from pyg_oneshot.io.triples import read_triples

# More rows than are sampled, so that only a scan of the whole column finds the last value.
LONG_RUN = 150


@pytest.fixture(params=["plain", "quoted", "json", "dataframe"])
def read_tails(request, saved):
    """Return a function that reads a table with one extra column, and returns its tail indices."""

    def read(name, values):
        header = ["head", "relation", "tail", name]
        rows = [["a", "r", f"t{index}", value] for index, value in enumerate(values)]
        if request.param == "dataframe":
            triples = dataframe_facts(pd.DataFrame(rows, columns=header), None).triples
        elif request.param == "json":
            lines = (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
            triples = read_triples(saved("\n".join(lines)))
        elif request.param == "plain":
            triples = read_triples(saved("\n".join(map("\t".join, [header, *rows]))))
        else:
            text = io.StringIO()
            csv.writer(text, quoting=csv.QUOTE_ALL).writerows([header, *rows])
            triples = read_triples(saved(text.getvalue()))
        return [int(tail[1:]) for _, _, tail in triples]

    return read


@pytest.mark.parametrize("run_length", [1, LONG_RUN])
@pytest.mark.parametrize(
    ("name", "true_value", "false_value"),
    [
        ("status", "accepted", "rejected"),
        ("Review Status", "Approved", "REJECTED"),
        ("curation_status", "confirmed", "refuted"),
        ("status", "verified", "pending"),
        ("decision", "yes", "no"),
        ("truth_value", "T", "F"),
        ("gold_label", "1", "-1"),
        ("label", "1.0", "0.0"),
        ("isCorrect", "✔️", "✖️"),
        ("Correct? (y/n)", "y", "n"),
        ("valid", "+", "-"),
        ("verdict", "", "skip"),
        ("is-negated", "NA", "True"),
        ("r.negated", "false", "true"),
        ("negation", "affirmed", "negated"),
        ("retracted", "no", "yes"),
        ("qualifier", "colocalizes_with", "colocalizes_with|NOT"),
        ("qualifiers", "a;b", "a; not; b"),
        ("Qualifier", "not specified", "NOT contributes_to"),
        ("go_qualifier", "notable", "['x', 'NOT']"),
        ("frequency", "10/20", "0/20"),
        ("Frequency", "0.5%", "0%"),
        ("frequency_qualifier", "HP:0040284", "HP:0040285"),
        ("HPO frequency", "Very rare (<4-1%)", "Excluded (0%)"),
        ("freq", "0.01", "0.0"),
    ],
)
def test_false_row_is_excluded(read_tails, caplog, name, true_value, false_value, run_length):
    assert read_tails(name, [true_value] * run_length + [false_value]) == [*range(run_length)]
    assert "left out the rows" in caplog.text


@pytest.mark.parametrize("run_length", [1, LONG_RUN])
@pytest.mark.parametrize(
    ("name", "known_value", "bad_value"),
    [
        ("verdict", "accept", "rejct"),
        ("verdict", "✓", "x"),
        ("verdict", "1", "2"),
        ("correct", "yes", "nope"),
        ("valid", "1", "#DIV/0!"),
        ("negated", "", "#REF!"),
        ("negated", "false", "ture"),
        ("negative", "", "#N/A"),
        ("status", "accepted", "withdrawn"),
        ("status", "approved", "not approved"),
        ("status", "approved", "rejectd"),
        ("status", "ok", "rejected (duplicate)"),
        ("label", "1", "#VALUE!"),
        ("frequency", "1/2", "#REF!"),
        ("qualifier", "", "#NAME?"),
        ("directed", "true", "flase"),
        ("Type", "Directed", "Undirectd"),
        ("Type", "Directed", "#REF!"),
        ("verified", "true", "false"),
        ("outcome", "1", "0"),
        ("anna", "accepted", "rejected"),
    ],
)
def test_unclear_value_is_refused(read_tails, name, known_value, bad_value, run_length):
    error = message(read_tails, name, [known_value] * run_length + [bad_value])
    assert repr(name) in error
    assert repr(bad_value) in error
    assert f"line {run_length + 2}:" in error or f"row {run_length + 1}:" in error


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("status", ["active", "retired", "pending", "unknown"]),
        ("status", ["approved", "investigational", "withdrawn"]),
        ("status", ["200", "404", "0"]),
        ("status", ["ok", "timeout", "#REF!"]),
        ("label", ["positive", "negative", "neutral"]),
        ("label", ["0", "1"] * LONG_RUN + ["2"]),
        ("negative", ["Lima", "Quito"]),
        ("valid from", ["2001", "spring"]),
        ("accepted", ["2020-01-02", ""]),
        ("weight", ["0", "1", "-1"]),
        ("is_current", ["true", "false"]),
        ("frequency", ["daily", "100", "10%", "0.05"]),
        ("note", ["NOT", "wrong way round?"]),
    ],
)
def test_unrelated_column_is_ignored(read_tails, caplog, name, values):
    assert read_tails(name, values) == [*range(len(values))]
    assert not caplog.text


@pytest.mark.parametrize("header", ["", "V1,V2,V3,V4\n"])
@pytest.mark.parametrize(
    ("true_value", "false_value"),
    [("1", "-1"), ("1", "0"), ("True", "False"), ("", "NOT"), ("x", "x|NOT")],
)
def test_chosen_columns_exclude_unnamed_false_rows(saved, header, true_value, false_value):
    path = saved(header + f"a,r,b,{true_value}\n" * LONG_RUN + f"a,r,c,{false_value}\n")
    assert set(read_triples(path, columns=[1, 2, 3])) == {("a", "r", "b")}


@pytest.mark.parametrize("text", ["a,r,b,0\na,r,c,0\n", "a,r,b,24,-1\na,r,c,48,-1\n"])
def test_constant_unnamed_column_is_ignored(saved, text):
    assert len(read_triples(saved(text), columns=[1, 2, 3])) == 2


def test_one_of_several_unnamed_columns_is_ambiguous(saved):
    path = saved("a,r,b,db,1\na,r,c,db,0\n")
    assert "line 2: '0' in column 5" in message(read_triples, path, columns=[1, 2, 3])


def test_negated_gaf_relation_is_excluded(saved):
    path = saved(
        "!gaf-version: 2.2\ndb\ta\tenables\tb\tF\ndb\ta\tNOT|enables\tc\tF\ndb\tNOT\tNOT\tc\tF\n"
    )
    assert read_triples(path, columns=[2, 3, 4]) == [("a", "enables", "b"), ("NOT", "NOT", "c")]


def test_chosen_positions_do_not_hide_a_negation_header(saved):
    path = saved("drug,effect,illness,negated\na,r,b,no\na,r,c,yes\n")
    assert "--header" in message(read_triples, path, columns=[1, 2, 3])
    assert read_triples(path, columns=[1, 2, 3], header=True) == [("a", "r", "b")]


@pytest.mark.parametrize("run_length", [1, LONG_RUN])
def test_repeated_header_is_not_a_verdict(saved, run_length):
    part = "head,relation,tail,label\n" + "a,r,b,1\n" * run_length + "a,r,c,0\n"
    assert set(read_triples(saved(part * 2))) == {("a", "r", "b")}


def read_examples(path):
    return examples_of(read_pair_table(path), {"a", "b", "c"})


@pytest.mark.parametrize(
    "text",
    [
        "verdict,head,tail\n0,a,c\n1,a,b\n",
        "head,tail,qualifier\na,b,often\na,c,often|NOT\n",
        "head,tail,frequency\na,b,3/4\na,c,0/4\n",
        "head,tail,review status\na,b,verified\na,c,refuted\n",
        "head,tail,verdict\na,b,x\na,c,no\n",
        "0,1,2\na,b,True\na,c,False\n",
    ],
)
def test_false_example_is_a_wrong_pair(saved, text):
    assert read_examples(saved(text)) == ([("a", "b")], [("a", "c")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("head,tail,verdict\na,c,X\na,b,yes\n", "line 2: the verdict 'X'"),
        ("a,b,✓\na,c,x\n", "line 2: the verdict 'x'"),
        ("head,tail,negated\na,b,\na,c,#REF!\n", "line 3: the verdict '#REF!'"),
        ("head,tail,label\na,b,true\na,c,flase\n", "line 3: the verdict 'flase'"),
    ],
)
def test_unclear_example_verdict_is_refused(saved, text, expected):
    assert expected in message(read_examples, saved(text))
