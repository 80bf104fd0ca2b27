"""Few-shot relation extraction from text. Using a model needs the ``[text]`` extra."""

from pyg_oneshot.data import Corpus, Sentence
from pyg_oneshot.text.concepts import Concepts
from pyg_oneshot.text.evaluation import Evaluator
from pyg_oneshot.text.extractor import Extractor
from pyg_oneshot.text.fitting import fit
from pyg_oneshot.text.loading import build_model, load_model
from pyg_oneshot.text.settings import Recipe, TextSettings
from pyg_oneshot.text.triple import Triple

__all__ = [
    "Concepts", "Corpus", "Evaluator", "Extractor", "Recipe", "Sentence", "TextSettings",
    "Triple",    "build_model", "fit", "load_model",
]  # fmt: skip
