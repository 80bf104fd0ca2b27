import gzip
import json

import pandas as pd
import pytest

from pyg_oneshot import InputError
from pyg_oneshot.data import Corpus, Sentence
from pyg_oneshot.data.corpus import sentence_of
from pyg_oneshot.io.sentences import SentenceFile

MARKED = "[Zoë Li](head) , then , left [NA](tail)"
SENTENCE = Sentence("Zoë Li , then , left NA", (0, 6), (21, 23))
TOKENS = SENTENCE.text.split()
FEWREL = {"tokens": TOKENS, "h": ["zoe li", "Q1", [[0, 1], [3]]], "t": ["na", "Q2", [[6]]]}
OPENNRE = {"token": TOKENS, "h": {"pos": [0, 2]}, "t": {"pos": [6, 7]}, "relation": "NA"}
BY_CHARACTER = {"text": SENTENCE.text, "h": {"pos": [0, 6]}, "t": {"pos": [21, 23]}}

LABELLED = {
    "fewrel.json": json.dumps({"NA": [FEWREL, FEWREL]}, indent=1),
    "marked.json": json.dumps({"NA": [MARKED, MARKED]}),
    "list.json": json.dumps([OPENNRE, {"sentence": MARKED, "relation": "NA"}]),
    "opennre.txt": f"{json.dumps(OPENNRE)}\n\n{json.dumps({**BY_CHARACTER, 'relation': 'NA'})}\n",
    "bare.txt": f"NA\t{MARKED}\n" * 2,
    "turned.tsv": f"{MARKED}\tNA\r\n" * 2,
    "excel.csv": "\ufeffMy examples;;\r\nNote;Sentence;Relation\r\n"
    + f"x;{MARKED};NA\r\n;;\r\n" * 2,
    "quoted.csv": "relation,text\n" + f'NA,"{MARKED}"\n' * 2,
}


@pytest.mark.parametrize("name", LABELLED)
def test_every_format_gives_the_same_corpus(name, tmp_path):
    (tmp_path / name).write_bytes(LABELLED[name].encode())
    assert Corpus.read(tmp_path / name) == Corpus({"NA": [SENTENCE, SENTENCE]})


def test_descriptions_from_parquet(tmp_path):
    rows = {"relation": [7, 7], "sentence": MARKED, "description": [None, "quit"]}
    pd.DataFrame(rows).to_parquet(tmp_path / "e.parquet")
    assert Corpus.read(tmp_path / "e.parquet") == Corpus({"7": [SENTENCE] * 2}, {"7": "quit"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lines.txt.gz", f"\n{MARKED}\r\n  {MARKED}"),
        ("column.csv.gz", f'"{MARKED}"\n' * 2),
        ("column.tsv.gz", f"sentence\n{MARKED}\n{MARKED}\n"),
        ("table.txt.gz", f"id\ttext\n1\t{MARKED}\n2\t{MARKED}\n"),
    ],
)
def test_sentences_without_relations(name, text, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(text.encode("utf-16")))
    assert list(map(sentence_of, SentenceFile(tmp_path / name))) == [SENTENCE] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"r\t{MARKED}\nr\tno marks\n", "line 2: mark one head"),
        ("relation,sentence\nr,[a](head) left [b](tail), sadly\n", "line 2: 3 cells where 2"),
        (f"relation\tsentence\n\t{MARKED}\n", "line 2: the relation is missing"),
        (
            f"relation\tsentence\tdescription\nr\t{MARKED}\ta\nr\t{MARKED}\tb\n",
            "line 3: 'r' has two",
        ),
        (json.dumps(OPENNRE) + '\n{"token": [}', "line 2: not JSON"),
        (json.dumps({**OPENNRE, "t": {"pos": [6, 9]}}), r"line 1: the position \[6, 9]"),
        (json.dumps({"r": [{"tokens": TOKENS}]}), "relation 'r', sentence 1: expected FewRel's"),
        ('{"r": [], "r": []}', "the key 'r' occurs more than once"),
        ('{"r": []}', "relation 'r': it has no sentences"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message, tmp_path):
    (tmp_path / "e").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        Corpus.read(tmp_path / "e")


def test_tacred_and_semeval_leave_out_sentences_of_no_relation(tmp_path, caplog):
    ends = {"subj_start": 3, "subj_end": 3, "obj_start": 1, "obj_end": 1}
    tacred = [
        {"token": ["-LRB-", "a", "-RRB-", "b"], "relation": r, **ends} for r in ("r", "no_relation")
    ]
    semeval = '1\t"( <e1>a</e1> ) <e2>b</e2>"\nr(e2,e1)\n\n2\t"<e1>c</e1> <e2>d</e2>"\nOther\n'
    for text in (json.dumps(tacred), semeval):
        caplog.clear()
        (tmp_path / "file").write_text(text)
        assert Corpus.read(tmp_path / "file").sentences == {
            "r": [Sentence("( a ) b", (6, 7), (2, 3))]
        }
        assert "no relation (1)" in caplog.text
        assert len(list(SentenceFile(tmp_path / "file"))) == 2


def test_a_docred_fact_may_span_sentences(tmp_path):
    mentions = [[{"sent_id": 2, "pos": [1, 2]}], [{"sent_id": i, "pos": [0, 1]} for i in (0, 1)]]
    document = {"sents": [["b"], ["b", "."], ["So", "a"]], "vertexSet": mentions}
    (tmp_path / "file").write_text(json.dumps(document | {"labels": [{"h": 0, "t": 1, "r": "r"}]}))
    assert Corpus.read(tmp_path / "file").sentences == {"r": [Sentence("b . So a", (7, 8), (0, 1))]}
    (tmp_path / "file").write_text(json.dumps(document))
    with pytest.raises(InputError, match="labels"):
        Corpus.read(tmp_path / "file")
