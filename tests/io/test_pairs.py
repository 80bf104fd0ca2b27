import pandas as pd
import pytest
from reading import message, read_pairs

from pyg_oneshot import InputError, Reasoner
from pyg_oneshot.io.pairs import examples_of, read_labels, read_pair_table

FRENCH, WRONG = ("France", "French"), ("Peru", "French")


def read_examples(path):
    return examples_of(read_pair_table(path), {"France", "French", "Peru", "Europe"})


@pytest.mark.parametrize(
    "text",
    [
        "New York\tUSA\nLima\tPerú\n",
        "New York,USA\nLima,Perú\n",
        "New York,in,USA\nLima,in,Perú\n",
        "Cities\n\ntail;head\nUSA;New York\nPerú;Lima\n",
        "head\thead_name\ttail\tscore\twhy\nNew York\tx\tUSA\t1\ta, b\nLima\ty\tPerú\t2\t\n",
    ],
)
def test_pairs(saved, text):
    assert read_pairs(saved(text)) == [("New York", "USA"), ("Lima", "Perú")]


def test_pairs_that_are_unclear(saved):
    assert read_pairs(saved("hot,cold\nstart,end\n")) == [("hot", "cold"), ("start", "end")]
    assert "expected a head and a tail" in message(read_pairs, saved("New York\nLos Angeles\n"))
    assert "expected a head and a tail" in message(read_pairs, saved("a,b,c,d\n"))
    assert "line 3" in message(read_pairs, saved("a,b\nc,d\nWashington, D.C.,USA\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Washington, D.C.\r\n\r\n NA \r\n",
        "head\nWashington, D.C.\nNA\n",
        'Cities\n\nName\n"Washington, D.C."\nNA\n',
        'head,note\n"Washington, D.C.",x\nNA,\n',
        "head\ttail\nWashington, D.C.\tx\nNA\ty\n",
    ],
)
def test_labels(saved, text):
    assert read_labels(saved(text, "heads.csv")) == ["Washington, D.C.", "NA"]


@pytest.mark.parametrize(
    "labels", [["Target", "Aldi"], ["arm", "head"], ["Head, Anthony", "x"], ["#metoo", "x"]]
)
def test_labels_that_are_no_header(saved, labels):
    assert read_labels(saved("\n".join(labels), "heads.csv")) == labels


@pytest.mark.parametrize(
    "text",
    [
        "head,tail,Verdict\nFrance,French,Accept\nPeru,French,reject\nPeru,Europe,?\n",
        "correct;tail;head\nTRUE;French;France\n;Europe;Peru\nFALSE;French;Peru\n",
        "head,relation,tail,label\nFrance,speaks,French,1\nPeru,speaks,French,0\n",
        "head,tail,label\nFrance,French,1\nPeru,French,-1\n",
        "head,tail,status\nFrance,French,approved\nPeru,French,rejected\nPeru,Europe,pending\n",
        "head,tail,Verdict (y/n)\nFrance,French,y\nPeru,French,n\n",
        "head,tail,wrong\nFrance,French,\nPeru,French,x\n",
        "France\tFrench\tyes\nPeru\tFrench\tno\n",
        '{"head": "France", "tail": "French", "ok": true}\n'
        '{"head": "Peru", "tail": "French", "ok": false}\n',
    ],
)
def test_verdicts(saved, text):
    assert read_examples(saved(text)) == ([FRENCH], [WRONG])


@pytest.mark.parametrize(
    "text",
    [
        "France,speaks,French\n",
        "head,tail,note\nFrance,French,no idea\n",
        "head,tail,verdict\nFrance,French,\n",
        "head,tail,relation,score,known\nFrance,French,speaks,0,False\n",
    ],
)
def test_columns_that_judge_nothing(saved, text):
    assert read_examples(saved(text)) == ([FRENCH], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("France,French,Europe\n", "column 2 or 3"),
        ("France,speaks,French\nFrance,in,Europe\n", "line 2: examples are of one relation"),
        ("head,tail,correct\nFrance,French,oui\n", "line 2: the verdict 'oui'"),
        ("head,tail,checked\nFrance,French,yes\nPeru,French,no\na,b,?\n", "name it verdict"),
    ],
)
def test_examples_that_are_unclear(saved, text, cause):
    assert cause in message(read_examples, saved(text))


@pytest.mark.parametrize("columns", [("Tail", "Head"), ("target", "source"), ("t", "h")])
def test_a_dataframe_is_read_as_a_file_is(demo, columns):
    reasoner = Reasoner(demo)
    frame = pd.DataFrame([FRENCH[::-1], WRONG[::-1]], columns=columns).assign(ok=[True, False])
    expected = reasoner.relation([FRENCH], wrong=[WRONG]).tails("Peru")
    pd.testing.assert_frame_equal(reasoner.relation(frame).tails("Peru"), expected)
    assert reasoner.relation([FRENCH]).check(frame)["head"].tolist() == ["France", "Peru"]
    with pytest.raises(InputError, match="of one relation"):
        reasoner.relation(frame.assign(relation=["a", "b"]))
