"""The real encoder, which is downloaded on first use, with the shipped adapter."""

import re
from pathlib import Path

import pytest

from pyg_oneshot.datasets import FewRel
from pyg_oneshot.text import Corpus, Evaluator, Extractor, load_model
from pyg_oneshot.text.loading import SHIPPED

EXAMPLES = {
    "founder": ["[Microsoft](head) was founded by [Bill Gates](tail)."],
    "birthplace": ["[Marie Curie](head) was born in [Warsaw](tail)."],
}


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("transformers")
    return load_model()


def test_it_is_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 5_000_000


def test_new_wordings_and_none(model):
    sentences = [
        "[Henry Ford](tail) set up the [Ford Motor Company](head) in 1903.",
        "A native of [Salzburg](tail), [Mozart](head) toured Europe as a child.",
        "The [Danube](head) flows into the [Black Sea](tail).",
    ]
    frame = Extractor(model).classify(sentences, EXAMPLES)
    assert frame.relation.tolist() == ["founder", "birthplace", "none"]


def test_real_episodes(model, real_data):
    test = FewRel(real_data / "fewrel").test
    assert not {*model.card["train_relations"], *model.card["dev_relations"]} & {*test.sentences}
    few = Corpus({r: found[:20] for r, found in test.sentences.items()}, test.descriptions)
    evaluator = Evaluator(model, few)
    assert evaluator.run(episodes=200).accuracy().value > 0.72
    assert evaluator.run(episodes=200, descriptions=True).accuracy().value > 0.8


def test_the_manuals_example(model, capsys):
    page = (Path(__file__).parents[2] / "docs" / "text.md").read_text("utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names := {})
    assert [triple.tail for triple in names["triples"]] == ["Steve Jobs", "Steve Wozniak"]
    assert [row.split()[-2] for row in capsys.readouterr().out.splitlines()[1:]] == [
        "founder",
        "none",
    ]
