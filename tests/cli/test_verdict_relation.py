"""Every reader of a verdict file checks its relation, and merges its journal."""

from pathlib import Path

import pandas as pd
import pytest

from pyg_oneshot import InputError, Reasoner
from pyg_oneshot.reasoning import accepted_facts
from pyg_oneshot.review.store import Store

EXAMPLE = ("France", "French")


@pytest.fixture
def review(demo, tmp_path):
    def review(verdict="accept", *, names=(), examples=(EXAMPLE,), pair=("Poland", "Polish")):
        example_pairs = [tuple(map(demo.entity_index, example)) for example in examples]
        store = Store(tmp_path / "v.tsv", demo, names=names, examples=example_pairs)
        indices = tuple(map(demo.entity_index, pair))
        store.set_verdict(indices, verdict, previous=store.get_verdicts().get(indices))
        return store.path

    return review


@pytest.mark.parametrize("names", [["language"], []])
@pytest.mark.parametrize(
    "words",
    [
        ("export", "--name", "city in"),
        ("review", "--relation", "city in", "--no-browser"),
        ("review", "--example", "Lima", "Peru", "--name", "located in", "--no-browser"),
        ("discover", "--relation", "city in"),
        ("predict", "--head", "Lima", "--example", "Lima", "Peru", "--name", "located in"),
        ("audit", "--relation", "city in"),
    ],
)
def test_file_of_another_relation_is_refused(run, review, demo_file, monkeypatch, names, words):
    monkeypatch.setattr("pyg_oneshot.cli.review.listen", lambda *_: pytest.fail("it was served"))
    path = review(names=names)
    message = run(words[0], demo_file, *words[1:], "--verdicts", path, status=2)
    assert f"is about {names[0] if names else '(unnamed: France -> French)'!r}" in message


def test_name_does_not_override_relation_column(demo, review):
    frame = pd.DataFrame([["Poland", "language", "Polish", "yes"]])
    frame.columns = ["head", "relation", "tail", "verdict"]
    for verdicts in (review(names=["language"]), frame):
        assert list(accepted_facts(demo, verdicts)["relation"]) == ["language"]
        with pytest.raises(InputError, match="is about 'language', not 'speaks'"):
            accepted_facts(demo, verdicts, "speaks")
        with pytest.raises(InputError, match="is about 'language', not 'speaks'"):
            Reasoner(demo).relation(verdicts=verdicts, name="speaks")


def test_unnamed_review_takes_a_new_name(demo, review):
    path = review()
    with pytest.raises(InputError, match="does not name its relation"):
        accepted_facts(demo, path)
    assert len(accepted_facts(demo, path, "language")) == 1
    for examples in (None, [EXAMPLE], [("Poland", "Polish")]):
        Reasoner(demo).relation(examples, verdicts=path, name="language")
    review(names=["language"], pair=("Peru", "Spanish"))
    review(pair=("Japan", "Japanese"))
    assert list(pd.read_csv(path, sep="\t")["relation"]) == ["language"] * 3


def test_unnamed_review_of_existing_relation_is_accepted(demo, review):
    path = review(examples=[("Lima", "Peru")], pair=("Paris", "Japan"))
    assert len(accepted_facts(demo, path, "city in")) == 1


def test_existing_relation_may_be_reviewed_under_another_name(demo, review):
    path = review(names=["located in", "city in"], pair=("Paris", "Japan"))
    Reasoner(demo).relation("city in", name="located in", verdicts=path)
    assert len(accepted_facts(demo, path, "located in")) == 1


def test_commands_do_not_use_reverted_verdict(run, review, demo, demo_file, caplog):
    review(pair=("Peru", "Spanish"))
    older = review().read_bytes()
    review("reject")
    Path("v.tsv").write_bytes(older)
    facts = run("export", demo_file, "--verdicts", "v.tsv", "--name", "language")
    assert facts == "head\trelation\ttail\nPeru\tlanguage\tSpanish\n"
    assert "('Poland', 'Polish') has reject, where the file has accept" in caplog.text
    # The column exists only once a pair is rejected.
    assert "probability" in run("discover", demo_file, "--verdicts", "v.tsv", "--format", "csv")
    assert "probability" in Reasoner(demo).relation(verdicts="v.tsv").discover(1)
    assert Path("v.tsv").read_bytes() == older
