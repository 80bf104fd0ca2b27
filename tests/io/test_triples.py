import csv
import io
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import message, read_pairs

from pyg_oneshot import InputError
from pyg_oneshot.io.pairs import read_labels
from pyg_oneshot.io.triples import read_triples

FACTS = [("Lima", "in", "Perú"), ("Quito", "in", "Ecuador")]


@pytest.mark.parametrize(
    "text",
    [
        "Lima\tin\tPeru\u0301\rQuito\tin\tEcuador",
        "Lima|in|Perú\n\n   \nQuito|in|Ecuador\n",
        "Lima  in Perú\nQuito in  Ecuador\n",
        "Lima,in,Perú,\nQuito,in,Ecuador,\n,,,\n",
        'Lima, "in", "Perú"\n"Quito" , in , Ecuador\n',
        '"Lima"\t"in"\t"Perú"\n"Quito"\t"in"\t"Ecuador"\n',
        "sep=;\r\nLima;in;Perú\r\nQuito;in;Ecuador\r\n",
        "# made today\nLima\tin\tPerú\nQuito\tin\tEcuador\n",
        "s,p,o\nLima,in,Perú\nQuito,in,Ecuador\n",
        "#head\trelation\ttail\nLima\tin\tPerú\nQuito\tin\tEcuador\n",
        ",Tail ,HEAD,Relation\n0,Perú,Lima,in\n1,Ecuador,Quito,in\n",
        "source,subject,predicate,object\natlas,Lima,in,Perú\natlas,Quito,in,Ecuador\n",
        "source\tmetaedge\ttarget\nLima\tin\tPerú\nQuito\tin\tEcuador\n",
        "edge_id,from,to,type\n1,Lima,Perú,in\n2,Quito,Ecuador,in\n",
        ":START_ID(City),year:int,:END_ID,:TYPE\nLima,1,Perú,in\nQuito,2,Ecuador,in\n",
        "city,relation,country\nLima,in,Perú\nQuito,in,Ecuador\n",
        "head,relation,tail,note\nLima,in,Perú\nQuito,in,Ecuador,high\n",
        "head;relation;tail;p\nLima;in;Perú;0,5\nQuito;in;Ecuador;1,0\n",
        "Cities, 2024\nBy;me\n\nhead;relation;tail\nLima;in;Perú\nQuito;in;Ecuador\n",
        "head,relation,tail\nLima,in,Perú\n\ufeffhead,relation,tail\nQuito,in,Ecuador\n",
    ],
)
def test_ways_to_save_the_same_facts(saved, text):
    assert read_triples(saved(text)) == FACTS


@pytest.mark.parametrize(
    ("text", "triples"),
    [
        ('"Heroes"\tby\tBowie\n', [('"Heroes"', "by", "Bowie")]),
        ('"a\tr\tb\nc"\tr\td\n', [('"a', "r", "b"), ('c"', "r", "d")]),
        ('"12"" single"\tr\t"a, b"\n', [('12" single', "r", "a, b")]),
        ('"Weird Al" Y,plays,"polka, pop"\n', [('"Weird Al" Y', "plays", "polka, pop")]),
        ("Washington, D.C.;in;USA\n", [("Washington, D.C.", "in", "USA")]),
        ("head\tpart of\tbody\n", [("head", "part of", "body")]),
        ("s\tr\tt\n", [("s", "r", "t")]),
        ("a\trelation\tb\nb\trelation\tc\n", [("a", "relation", "b"), ("b", "relation", "c")]),
        ("PAR1\tbinds\tPAR1", [("PAR1", "binds", "PAR1")]),
        ("<a>\t<r>\t<b>\n", [("<a>", "<r>", "<b>")]),
        ("#metoo\tis\t=1+1\n", [("#metoo", "is", "=1+1")]),
    ],
)
def test_labels_that_look_like_syntax(saved, text, triples):
    assert read_triples(saved(text)) == triples


@pytest.mark.parametrize(
    ("text", "parts", "options", "first"),
    [
        ("1,a,r,b\n", ["line 1", "columns=", "--columns"], {"columns": [2, "3", 4]}, "arb"),
        ("x,y,z,w\na,b,r,1\n", ["line 1", "--columns"], {"columns": ["X", "z", "y"]}, "arb"),
        ("source,target,weight\na,b,1\n", ["no relation"], {"columns": [1, 3, 2]}, "a1b"),
        ("source,relation,weight\na,r,1\n", ["no tail"], {"columns": [1, 2, 3]}, "ar1"),
        ("from,to,type,label\na,b,x,r\n", ["'type' or 'label'"], {"columns": [1, 4, 2]}, "arb"),
        ("head,verb,tail\na,r,b\n", ["line 1", "header=True", "--header"], {"header": True}, "arb"),
        ("a,r,b\nhead,relation,tail\n", ["line 2", "--no-header"], {"header": False}, "arb"),
        ("Title\nx,y,z\na,r,b\n", ["line 1", "--header"], {"header": True}, "arb"),
        ("node1,rel,node2\nnode2,rel,c\n", ["line 1", "--header"], {"header": True}, None),
        ("a;b,c;d,e\n", ["line 1", "delimiter=", "--delimiter"], {"delimiter": "comma"}, None),
        ("a,b,r\nb,c,r\nc,a,r\n", ["column 3", "--columns"], {"columns": [1, 3, 2]}, "arb"),
        ("r,a,b\nr,b,c\nr,c,a\n", ["column 1", "--columns"], {"columns": [2, 1, 3]}, "arb"),
        (
            "a,b,.5\nb,c,1\nc,b,2\n",
            ["score", "relation=NAME"],
            {"columns": [1, "relation=r", 2]},
            "arb",
        ),
        ("1 2 .5\n2 3 .1\n3 2 1\n", ["score"], {"columns": [1, "relation=r", 2]}, "1r2"),
        ("x,y,Score\na,b,4\n", ["relation=NAME"], {"columns": ["x", "relation=r", "y"]}, "arb"),
        ("a,b\n\nb,c\n", ["relation=NAME"], {"columns": [1, "relation=r", 2]}, "arb"),
        ("9\n1 2 0\n", ["line 1", "1 3 2"], {"columns": [1, 3, 2]}, "102"),
        ("a:r:b\n", ["line 1", "--delimiter"], {"delimiter": ":"}, "arb"),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(saved, text, parts, options, first):
    path = saved(text)
    refusal = message(read_triples, path)
    assert all(part in refusal for part in ["facts.txt", *parts])
    triples = read_triples(path, **options)
    assert first is None or triples[0] == tuple(first)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("\ufeff", {}, "is empty"),
        (" \n\t\t\n", {}, "is empty"),
        ("head,relation,tail\n", {}, "no rows below the header"),
        ("a,r,b\nc,,d\n", {}, "line 2: the relation is empty"),
        ('a,r,"b\nb"\n\nc,r\n', {}, "line 4: the tail is empty"),
        ("a,r,b\nc,r,d\nWashington, D.C.,in,USA\n", {}, "line 3: 4 cells where 3"),
        ("head,relation,tail,note\na,r,b,\nX, Y,in,Z,\n", {}, "line 3: 5 cells where 4"),
        ('a,r,b\nc,r,"d\ne,r,f\n', {}, "line 2: a quote opens"),
        ("a,r,b\n" * 200 + "a,r\n", {}, "line 201"),
        ("a,r," + "x" * 4097, {}, "the limit is 4,096"),
        ("<!DOCTYPE html>\n<html>Log in</html>", {}, "is a web page"),
        ("id,name,type\n1,Lima,city\n", {}, "--entities"),
        ("in\t[Lima](head) is in [Peru](tail).\tx\n", {}, "marked sentences"),
        ("a,r,b\n", {"columns": [0, 1, 2]}, "counts 1 to 3"),
        ("a,r,b\n", {"columns": [1, 1, 2]}, "three different"),
        ("a,r,b\n", {"columns": "arb"}, "takes the head, relation and tail"),
        ("drug,verb,ill\na,r,b\n", {"columns": ["drugs", "verb", "ill"]}, "nearest: 'drug'"),
        ("a,r,b\n", {"delimiter": "::"}, "one character"),
        ("a," * 20_000, {}, "line 1: more columns than the limit"),
    ],
    ids=range(20),
)
def test_mistakes(saved, text, options, cause):
    assert cause in message(read_triples, saved(text), **options)


def test_what_is_skipped_or_doubtful_is_noted(saved, caplog):
    read_triples(saved("a,r,b\nb,r,c\nc,r,d\n"))
    assert not caplog.text
    read_triples(saved("Title\nSubtitle\nhead,relation,tail\na,r,b\n"))
    assert "skipped lines 1 to 2 above the header" in caplog.text
    assert len(read_triples(saved("drug,effect,illness\na,r,b\nb,r,c\n"))) == 3
    assert "looks like a header" in caplog.text


LABELS = st.text("ab\"',;|\t\n #=é東", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(
    triples=st.lists(st.tuples(LABELS, LABELS, LABELS), min_size=1, max_size=5),
    delimiter=st.sampled_from("\t,;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_a_csv_writer_wrote(tmp_path_factory, triples, delimiter, quoting, encoding):
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([("head", "relation", "tail"), *triples])
    path = tmp_path_factory.getbasetemp() / "written"
    path.write_bytes(text.getvalue().encode(encoding))
    assert read_triples(path) == triples


@pytest.mark.parametrize("read", [read_triples, read_pairs, read_labels])
@given(content=st.binary(max_size=30) | st.text('ab"\t,; \n\r#<>.', max_size=30).map(str.encode))
def test_any_bytes_give_labels_or_one_line(tmp_path_factory, read, content):
    path = tmp_path_factory.getbasetemp() / "junk"
    path.write_bytes(content)
    try:
        assert read(path)
    except InputError as error:
        assert len(str(error).splitlines()) == 1


def test_parquet(tmp_path):
    def written(**columns):
        pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "facts")
        return tmp_path / "facts"

    path = written(target=["NA", " b"], source=[7, 8], relation=["r", "r"], weight=[0.5, None])
    assert read_triples(path) == [("7", "r", "NA"), ("8", "r", "b")]
    assert read_pairs(path) == [("7", "NA"), ("8", "b")]
    assert read_labels(path) == ["7", "8"]
    path.write_bytes(path.read_bytes()[:-20])
    assert "damaged Parquet" in message(read_triples, path)
    ancient = pyarrow.array([-(10**6)], pyarrow.date32())
    nested = pyarrow.ListArray.from_arrays([0, 1], ancient)
    path = written(
        head=[Decimal("7.000")], relation=["r"], tail=[Decimal("1.50")], a=ancient, b=nested
    )
    assert read_triples(path) == [("7", "r", "1.50")]
    assert read_triples(written(x=["a"], y=["r"], z=["b"])) == [("a", "r", "b")]
    path = written(x=["a", "c"], y=["r", "r"], z=["b", None])
    assert "row 2: the tail is missing" in message(read_triples, path)
    assert "1.5 is not text" in message(read_triples, written(x=["a"], y=["r"], z=[1.5]))
