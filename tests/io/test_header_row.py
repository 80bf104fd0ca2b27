"""Generated headers, rules and footers are not facts, and facts that resemble them are."""

import io

import pandas as pd
import pytest
from reading import message, read_pairs

from pyg_oneshot.data.convert import dataframe_facts
from pyg_oneshot.io.triples import read_triples

FACTS = [("Lyon", "in", "France"), ("Turin", "in", "Italy")]


def format_rows(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("delimiter", ["\t", '","'], ids=["bulk", "rows"])
@pytest.mark.parametrize(
    "header",
    [
        "0,1,2",
        "1,2,3",
        "V1,V2,V3",
        "X1,X2,X3",
        "...1,...2,...3",
        "Column1,Column2,Column3",
        "Column1.1,Column1.2,Column1.3",
        "column00,column01,column02",
        "col_0,col_1,col_2",
        "_c0,_c1,_c2",
        "Unnamed: 0,Unnamed: 1,Unnamed: 2",
        "field1,field2,field3",
        "A,B,C",
        "a.name,type(r),b.name",
        "city,TYPE(rel),country",
        "id(a),label(e),id(b)",
        "n.name,r.kind,m.title",
        "city.name,link.name,country.name",
        "?city,?link,?country",
        "city,relation_type,country",
        "**Source**,**Relation**,**Target**",
    ],
)
def test_generated_header_is_not_a_fact(saved, header, delimiter):
    text = format_rows([header.split(","), *FACTS], delimiter)
    if '"' in delimiter:
        text = "".join(f'"{line}"\n' for line in text.splitlines())
    assert read_triples(saved(text)) == FACTS
    assert read_triples(saved(text), columns=[1, 2, 3]) == FACTS
    assert len(read_triples(saved(text), header=False)) == 3
    assert list(dataframe_facts(pd.DataFrame(FACTS, columns=header.split(",")), None).triples) == (
        FACTS
    )


@pytest.mark.parametrize("rows", [FACTS, [("5", "7", "6"), ("6", "7", "8")]])
def test_pandas_csv_with_index(saved, rows):
    assert read_triples(saved(pd.DataFrame(rows).to_csv())) == rows


@pytest.mark.parametrize("header", ["0,1", "V1,V2", "c.name,n.name"])
def test_generated_header_is_not_a_pair(saved, header):
    assert read_pairs(saved(f"{header}\nLyon,France\n")) == [("Lyon", "France")]


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n2,1,3\n3,0,0\n",
        "0,1,2\n",
        "V1,V2,V3\nV3,V2,V4\n",
        "V1,projects to,V2\nretina,projects to,LGN\n",
        "a.py,imports,b.py\nmain,imports,os\n",
        "orders.id,references,users.id\nitems.sku,copies,stock.sku\n",
        "Tide_(film),actor,Osk_(actor)\nIda,knows,Rui\n",
        "J.Smith,visited,St.David\nIda,knows,Rui\n",
        "t.co,redirects,x.com\nIda,knows,Rui\n",
        "Lyon,type,City\nLyon,in,France\nTurin,in,Italy\n",
        "-,is,dash\n--,is,--\n",
    ],
)
def test_fact_that_resembles_a_header_is_kept(saved, text):
    assert read_triples(saved(text)) == [tuple(line.split(",")) for line in text.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "Entity A,Link,Entity B\na,r,b\nb,s,c\n",
        "drug,interaction,protein\na,r,b\nb,r,c\n",
        "Subjekt,Prädikat,Objekt\na,r,b\nb,r,c\n",
        "x,r,y\n--,--,--\na,r,b\nb,r,c\n",
        "0,1,2\n101,7,102\n103,7,104\n",
    ],
)
def test_likely_header_is_refused(saved, text):
    assert "could be the header or a fact" in message(read_triples, saved(text))
    assert len(read_triples(saved(text), header=True)) == 2


@pytest.mark.parametrize("repeat_count", [1, 80])
@pytest.mark.parametrize(
    ("top", "row", "bottom"),
    [
        ("Source | Relation | Target\n-- | -- | --\n", "{} | {} | {}\n", ""),
        ("|head|relation|tail|\n|-|:-:|-:|\n", "|{}|{}|{}|\n", ""),
        ("| City | Place | Land |\n| --- | --- | --- |\n", "| {} | {} | {} |\n", ""),
        (" name | name | name\n------+------+------\n", " {} | {} | {}\n", "(2 rows)\n"),
        ("+--+\n| s | p | o |\n+--+\n", "| {} | {} | {} |\n", "+--+\n2 rows in set (0.00 sec)\n"),
        ("+--+\n| from | type | to |\n+==+\n", "| {} | {} | {} |\n+--+\n", ""),
        ("head relation tail\n---- -------- ----\n", "{} {} {}\n", "\n(2 rows affected)\n"),
        ("=== === ===\nhead relation tail\n=== === ===\n", "{} {} {}\n", "=== === ===\n"),
        ("", "{}\t{}\t{}\n", "---\t---\t---\n"),
        ("head|relation|tail\n", "{}|{}|{}\n", "(2 rows)\n"),
        ("```csv\nhead,relation,tail\n", "{},{},{}\n", "```\n"),
    ],
    ids=range(11),
)
def test_rules_and_footers_are_not_facts(saved, top, row, bottom, repeat_count):
    facts = FACTS * repeat_count
    path = saved(top + "".join(row.format(*fact) for fact in facts) + bottom)
    assert read_triples(path) == facts


def test_rule_among_the_facts_is_reported(saved, caplog):
    read_triples(saved("head,relation,tail\n--,--,--\na,r,b\n-,-,-\nb,r,c\n"))
    assert "rules and row counts (1; the first is line 4)" in caplog.text


def test_dataframe_with_a_misread_header_is_refused():
    headed = pd.read_csv(io.StringIO("head,relation,tail\n" + format_rows(FACTS)), header=None)
    assert "header=0" in message(dataframe_facts, headed, None)
    headless = pd.read_csv(io.StringIO(format_rows(FACTS)))
    assert "header=None" in message(dataframe_facts, headless, None)
    assert len(dataframe_facts(headless, [1, 2, 3]).triples) == 1
