import random
import string

import pytest
import torch

from pyg_oneshot.data import Corpus, Sentence

VERBS = ["founded", "married", "wrote", "painted", "sold", "taught", "built", "left"]
NAMES = ["ada", "bo", "cy", "dee", "eli", "fay"]


@pytest.fixture(autouse=True)
def _float32(monkeypatch):
    """Some processors would train in bfloat16, and a test must go the same way on all."""
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", bool, raising=False)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a random one-layer BERT with 128 positions."""
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    words = [*["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], *VERBS, *NAMES, "person", "company"]
    words += [*string.punctuation, *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {word: index for index, word in enumerate(words)}
    transformers.BertTokenizer(vocabulary).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=128,
        initializer_range=0.2,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny(tiny_encoder):
    """Builds an untrained model of an architecture on the tiny encoder."""
    from pyg_oneshot.text import TextSettings, build_model

    def build(architecture="prototype", **settings):
        model = build_model(TextSettings(architecture, tiny_encoder, **{"rank": 4, **settings}))
        if getattr(model, "fusion", None) and architecture == "conceptfere":
            # It starts at zero, which would hide whatever the concepts do.
            torch.nn.init.eye_(model.fusion.attention.out_proj.weight)
        return model

    return build


@pytest.fixture(scope="session")
def verbs():
    """Eight relations, each told from the others by its verb alone."""
    draw = random.Random(0)
    return Corpus(
        {
            verb: [
                Sentence.parse(f"[{a}](head) {verb} [{b}](tail) .")
                for a, b in (draw.sample(NAMES, 2) for _ in range(12))
            ]
            for verb in VERBS
        },
        {verb: verb for verb in VERBS},
    )
