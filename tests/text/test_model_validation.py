"""An incomplete model directory is rejected, whichever component loads it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch

from pyg_oneshot import InputError
from pyg_oneshot.text import entailment
from pyg_oneshot.text.encoder import TextEncoder
from pyg_oneshot.text.names import name_vectors
from pyg_oneshot.text.tagger import Tagger

transformers = pytest.importorskip("transformers")

COMPONENTS = ["encoder", "names", "tagger", "entailment"]
HEADS = {
    "tagger": ("BertForTokenClassification", ["O", "B-PER", "I-PER"]),
    "entailment": ("BertForSequenceClassification", ["entailment", "not_entailment"]),
}


@pytest.fixture
def directory(component, tiny_encoder, tmp_path):
    """A complete model directory for `component`."""
    directory = shutil.copytree(tiny_encoder, tmp_path / "model")
    if component in HEADS:
        class_name, labels = HEADS[component]
        config = transformers.BertConfig.from_pretrained(
            directory, id2label=dict(enumerate(labels))
        )
        getattr(transformers, class_name)(config).save_pretrained(directory)
    return directory


@pytest.fixture
def run_component(component, directory, monkeypatch):
    """Load the component from `directory`, and return its output for one input."""
    name = str(directory)
    monkeypatch.setenv("PYG_ONESHOT_NO_CACHE", "1")
    monkeypatch.setattr(entailment, "ENTAILMENT", name)
    return {
        "encoder": lambda: TextEncoder(name, rank=0).tokenize(["ada"]),
        "names": lambda: name_vectors(["ada", "bo", "cy dee"], name).tolist(),
        "tagger": lambda: Tagger(name).names(["Ada founded Bo"]),
        "entailment": lambda: entailment.Entailment()(["ada left"], ["bo left"]).tolist(),
    }[component]


def remove_weights(directory: Path, substring):
    path = directory / "model.safetensors"
    weights = safetensors.torch.load_file(path)
    remaining = {key: value.clone() for key, value in weights.items() if substring not in key}
    assert len(remaining) < len(weights)
    safetensors.torch.save_file(remaining, path, {"format": "pt"})


def update_config(directory: Path, **changes):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("component", COMPONENTS)
class TestEveryComponent:
    @pytest.mark.parametrize("pattern", ["tokenizer*", "tokenizer.json"])
    def test_missing_tokenizer_files(self, directory, run_component, pattern):
        for path in directory.glob(pattern):
            path.unlink()
        with pytest.raises(InputError, match="has no tokenizer files"):
            run_component()

    def test_vocabulary_file_of_another_tokenizer_class(self, directory, run_component):
        (directory / "tokenizer.json").unlink()
        (directory / "vocab.json").write_text('{"ada": 0}')
        with pytest.raises(InputError, match="have no vocabulary for BertTokenizer"):
            run_component()

    def test_vocab_txt_is_sufficient(self, directory, run_component):
        expected = run_component()
        vocabulary = json.loads((directory / "tokenizer.json").read_text())["model"]["vocab"]
        for path in directory.glob("tokenizer*"):
            path.unlink()
        (directory / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
        assert run_component() == expected

    def test_damaged_tokenizer_file(self, directory, run_component):
        (directory / "tokenizer.json").write_text("{}")
        with pytest.raises(InputError, match="cannot load the model"):
            run_component()

    def test_tokenizer_larger_than_the_embedding_table(self, directory, run_component):
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(str, range(995))]
        vocabulary = {token: index for index, token in enumerate(tokens)}
        transformers.BertTokenizer(vocabulary).save_pretrained(directory)
        with pytest.raises(InputError, match="has 1000 tokens, but the model has"):
            run_component()

    def test_missing_encoder_weights(self, directory, run_component):
        remove_weights(directory, "attention.self.query")
        with pytest.raises(InputError, match=r"lacks 2 of the encoder's weights.*query\.bias"):
            run_component()

    def test_weights_that_do_not_match_the_config(self, directory, run_component):
        update_config(directory, intermediate_size=8)
        with pytest.raises(InputError, match=r"shape does not match.*intermediate"):
            run_component()


@pytest.mark.parametrize("component", ["encoder", "names"])
def test_unused_pooler_may_be_missing(directory, run_component):
    expected = run_component()
    remove_weights(directory, "pooler")
    assert run_component() == expected


@pytest.mark.parametrize("component", ["entailment"])
def test_sequence_classifier_needs_its_pooler(directory, run_component):
    remove_weights(directory, "pooler")
    with pytest.raises(InputError, match=r"lacks 2 of the encoder's weights.*pooler"):
        run_component()


@pytest.mark.parametrize("component", HEADS)
def test_missing_classifier_weights(directory, run_component):
    remove_weights(directory, "classifier")
    with pytest.raises(InputError, match=r"was not trained for \w+: it lacks 'classifier"):
        run_component()


@pytest.mark.parametrize(
    ("component", "labels"),
    [
        ("tagger", ["LABEL_0", "LABEL_1", "LABEL_2"]),
        ("tagger", ["O", "LABEL_1", "LABEL_2"]),
        ("tagger", ["NOUN", "VERB", "ADJ"]),
        ("entailment", ["LABEL_0", "LABEL_1"]),
    ],
)
def test_unusable_labels(directory, run_component, labels):
    label2id = {label: index for index, label in enumerate(labels)}
    update_config(directory, id2label=dict(enumerate(labels)), label2id=label2id)
    with pytest.raises(InputError, match=f"has the labels \\['{labels[0]}', '{labels[1]}'"):
        run_component()


@pytest.mark.parametrize("component", ["tagger"])
def test_loading_is_silent_and_restores_the_libraries_settings(directory):
    # As an encoder, this model has unexpected and missing weights, which transformers reports.
    program = f"""
import huggingface_hub.utils, transformers
from pyg_oneshot.text.pretrained import load_pretrained
huggingface_hub.utils.disable_progress_bars()
load_pretrained({str(directory)!r})
print(huggingface_hub.utils.are_progress_bars_disabled(), transformers.logging.get_verbosity())
"""
    command = [sys.executable, "-W", "ignore:`torch.jit", "-c", program]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stderr == ""
    assert result.stdout == "True 30\n"
