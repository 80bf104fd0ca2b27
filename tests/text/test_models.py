"""One contract for every text model, and what is particular to each."""

import sys
from dataclasses import replace

import pytest
import torch
from rounding import assert_close

from pyg_oneshot import InputError
from pyg_oneshot.text import Sentence, load_model
from pyg_oneshot.text.prototype_model import SCALE
from pyg_oneshot.text.settings import ARCHITECTURES


def sentence(marked, head=(), tail=()):
    return replace(Sentence.parse(marked), head_concepts=head, tail_concepts=tail)


SUPPORT = [
    [sentence("[ada](head) founded [bo](tail)", ("person", "company"), ("company",))],
    [sentence("[cy](tail) married [dee](head) ."), sentence("[eli](head) left [fay](tail)")],
]
QUERIES = [
    sentence("[bo](head) wrote [cy](tail)", ("person",), ("company", "person")),
    sentence("in a long year [fay](head) sold and then built [ada](tail) , they say"),
]


def logits(model, queries=QUERIES, support=SUPPORT):
    return model([model.embed(way) for way in support], model.embed(queries))


def disturbed(model):
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data += 0.05 * torch.randn(weight.shape, generator=torch.manual_seed(1))
    return model


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_prediction_does_not_depend_on_its_companions(tiny, architecture):
    model = disturbed(tiny(architecture))
    alone = torch.cat([logits(model, [query]) for query in QUERIES])
    assert_close(logits(model), alone, atol=1e-3, rtol=1e-3)
    assert_close(logits(model, support=SUPPORT[::-1]), alone.flip(1), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("rank", [0, 4])
def test_a_checkpoint_scores_alike(tiny, architecture, rank, tmp_path):
    model = disturbed(tiny(architecture, rank=rank))
    model.calibration.threshold.fill_(0.25)
    model.save(tmp_path)
    loaded = load_model(tmp_path)
    assert_close(logits(loaded), logits(model), atol=1e-3, rtol=1e-3)
    assert loaded.calibration.threshold == 0.25


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_only_bert_pair_ignores_concepts(tiny, architecture):
    model = tiny(architecture)
    bare = [replace(query, head_concepts=(), tail_concepts=()) for query in QUERIES]
    change = (logits(model) - logits(model, bare)).abs().max()
    assert change < 1e-4 if architecture == "bert-pair" else change > 1e-4


def test_a_concept_that_the_gate_shuts_out_has_no_effect(tiny):
    model = tiny("conceptfere")
    model.gate.concept.weight.data.zero_()  # two concepts then get 0.5 each
    two, none = (sentence("[bo](head) wrote [cy](tail)", c) for c in [("person", "company"), ()])
    assert_close(logits(model, [two]), logits(model, [none]))


@pytest.mark.parametrize("architecture", ["conceptfere", "conceptfere-no-fusion"])
def test_the_gate_learns(tiny, architecture):
    model = tiny(architecture)
    logits(model)[0, 0].backward()
    assert model.gate.concept.weight.grad.abs().sum() > 0
    assert model.gate.sentence.weight.grad.abs().sum() > 0


def test_the_concept_match_adds_the_cosines_of_the_heads_and_of_the_tails(tiny):
    model = tiny("conceptfere-no-attention")
    example = sentence("[a](head) made [b](tail)", ["person"], ["firm"])
    query = sentence("[c](head) made [d](tail)", ["person"])
    before = logits(model, [query], [[example]])
    model.match.weight.data = torch.tensor([[0.1, 7.0, 0.02, 7.0]])
    # The heads' concepts have a cosine of 1, and the query's tail has none.
    assert_close((logits(model, [query], [[example]]) - before).item(), 20 * (0.1 + 0.02))


def test_the_match_is_trained_apart_from_the_classifier(tiny):
    model = tiny("conceptfere-no-attention")
    support, query = [model.embed(way) for way in SUPPORT], model.embed(QUERIES)
    model.match.weight.data.fill_(0.1)
    text, match = model.experts(support, query)
    assert_close(text + match, model(support, query))
    match.sum().backward()
    assert model.match.weight.grad.any() and not model.classifier[0].weight.grad.any()


def test_bert_pair_averages_over_the_examples(tiny):
    model = tiny("bert-pair")
    each = logits(model, support=[[example] for example in SUPPORT[1]])
    assert_close(logits(model)[:, 1], each.mean(1))


def test_a_pair_is_framed_as_transformers_frames_it(tiny):
    model = tiny("bert-pair")
    first, second = "[ ada ] founded { bo }", "[ bo ] wrote { cy }"
    inputs = model.encoder.tokenizer(first, second, return_tensors="pt")
    expected = model.classifier(model.encoder.model(**inputs).last_hidden_state.mean(1))
    assert_close(logits(model, QUERIES[:1], SUPPORT[:1]), expected)


def test_the_prototype_is_the_mean_of_examples_and_description(tiny):
    model = tiny()
    (a, b), (query, _), (text,) = (
        model.embed(SUPPORT[1]),
        model.embed(QUERIES),
        model.describe(["sold"]),
    )
    prototypes = torch.stack([a + b + text, a])
    expected = SCALE * torch.cosine_similarity(query[None], prototypes)
    assert_close(model([[a, b], [a]], [query], [text, None])[0], expected)


def test_the_learned_head_serves_text_too(tiny):
    model = tiny(head="learned")
    logits(model).sum().backward()
    assert model.head.conv1.weight.grad.abs().sum() > 0


def test_concept_vectors_from_a_word2vec_file(tiny, tmp_path):
    (tmp_path / "v.txt").write_text("3 2\nperson 3 0\nRecord_Label 0 2\nfamous 0 3\n")
    model = tiny("conceptfere", concept_vectors=str(tmp_path / "v.txt"))
    found = model.vectors.of(["record label", "famous person", "company"])
    assert list(found) == ["record label", "famous person"]
    assert_close(torch.stack(list(found.values())), torch.tensor([[0, 2**0.5], [1, 1]]))
    model.save(tmp_path / "model")
    assert_close(logits(load_model(tmp_path / "model")), logits(model), atol=1e-3, rtol=1e-3)


def test_a_checkpoint_is_refused_over_other_encoder_weights(tiny, tmp_path):
    model = tiny()
    model.encoder.fingerprint = "0" * 16
    model.save(tmp_path)
    with pytest.raises(InputError, match="has other weights"):
        load_model(tmp_path)


def test_an_encoder_with_pickled_weights_is_refused(tiny, tmp_path):
    encoder = tiny(rank=0).encoder
    encoder.tokenizer.save_pretrained(tmp_path)
    encoder.model.config.save_pretrained(tmp_path)
    torch.save(encoder.model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"has no model.safetensors"):
        type(encoder)(str(tmp_path), rank=0)


def test_a_missing_extra_is_one_line(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"^text needs .*pyg_oneshot\[text]'$"):
        tiny()
