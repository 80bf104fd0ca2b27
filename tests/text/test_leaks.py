"""No sentence that is asked about, and no relation that is tested on, reaches a model early."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from pyg_oneshot.cli import text
from pyg_oneshot.cli.main import main
from pyg_oneshot.data import Corpus, Sentence
from pyg_oneshot.text import Evaluator, Recipe, TextSettings, fit
from pyg_oneshot.text.objective import TextObjective
from pyg_oneshot.text.pair_models import BertPair
from pyg_oneshot.text.prototype_model import PrototypeModel
from pyg_oneshot.training import Schedule


def corpus(relations):
    sentences = {
        r: [Sentence.parse(f"[{r}](head) [{n}](tail)") for n in range(8)] for r in relations
    }
    return Corpus(sentences)


@pytest.fixture
def calls(monkeypatch):
    """Every call of a text model: whether it is training, its examples, and its queries."""
    found, sources = [], {}
    for kind, scoring in ((PrototypeModel, PrototypeModel.forward), (BertPair, BertPair.experts)):

        def embed(self, sentences, real=kind.embed):
            items = real(self, sentences)
            sources.update({id(i): (i, s) for i, s in zip(items, sentences, strict=True)})
            return items

        def forward(self, support, query, described=(), real=scoring):
            examples = [sources[id(item)][1] for way in support for item in way]
            found.append((self.training, examples, [sources[id(item)][1] for item in query]))
            return real(self, support, query, described)

        monkeypatch.setattr(kind, "embed", embed)
        monkeypatch.setattr(kind, scoring.__name__, forward)
    return found


def relations(calls, training):
    return {s.head for flag, examples, asked in calls if flag == training for s in examples + asked}


@pytest.mark.parametrize("architecture", ["prototype", "bert-pair"])
@pytest.mark.parametrize("shots", [1, 2])
def test_no_example_is_a_query(tiny, calls, architecture, shots):
    model, sentences = tiny(architecture), corpus("abc")
    torch.manual_seed(0)
    TextObjective(sentences, corpus("de"), Recipe(shots=shots)).loss(model)
    Evaluator(model, sentences).run(2, shots, episodes=20, none=True)
    assert len(calls) > 20
    assert not any(set(examples) & set(asked) for _, examples, asked in calls)


def test_weights_and_threshold_are_chosen_on_dev_alone(tiny_encoder, calls):
    recipe = Recipe(TextSettings(encoder=tiny_encoder, rank=2), Schedule(2), dev_episodes=10)
    fit(corpus("abc"), corpus("def"), recipe, progress=False)
    assert (relations(calls, True), relations(calls, False)) == (set("abc"), set("def"))


def test_the_commands_keep_fewrels_parts_apart(tiny_encoder, calls, tmp_path, monkeypatch):
    parts = SimpleNamespace(train=corpus("abc"), dev=corpus("def"), test=corpus("ghi"))
    monkeypatch.setattr(text, "FewRel", lambda: parts)
    monkeypatch.setattr(
        text, "fit", lambda a, b, r, **k: fit(a, b, replace(r, dev_episodes=9), **k)
    )
    assert main(f"train fewrel --out {tmp_path} --encoder {tiny_encoder} --steps 2".split()) == 0
    assert (relations(calls, True), relations(calls, False)) == (set("abc"), set("def"))
    calls.clear()
    assert main(f"evaluate fewrel --model {tmp_path} --episodes 9".split()) == 0
    assert relations(calls, False) == set("ghi")
