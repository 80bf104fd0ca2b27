"""A text model from its settings, or from a checkpoint."""

from pathlib import Path

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.checkpoint import Checkpoint, reading
from pyg_oneshot.parallel import seeded
from pyg_oneshot.text.model import KIND, TextModel
from pyg_oneshot.text.pair_models import BertPair, ConceptFERE
from pyg_oneshot.text.prototype_model import PrototypeModel
from pyg_oneshot.text.settings import TextSettings
from pyg_oneshot.text.td_proto import TDProto

SHIPPED = Path(__file__).with_name("adapter")


def build_model(settings: TextSettings, seed: int = 0) -> TextModel:
    """An untrained model over the pretrained encoder."""
    with seeded(seed):
        if settings.architecture == "prototype":
            return PrototypeModel(settings).eval()
        if settings.architecture == "td-proto":
            return TDProto(settings).eval()
        if settings.architecture in ("bert-pair", "conceptfere-simple"):
            return BertPair(settings).eval()
        return ConceptFERE(settings).eval()


def load_model(folder: str | Path | None = None) -> TextModel:
    """The model saved in ``folder``; by default the shipped adapter."""
    folder = SHIPPED if folder is None else folder
    saved = Checkpoint.load(folder, KIND)
    with reading(folder):
        fingerprint = saved.settings.pop("fingerprint")
        # Release 0.1 had no concept_match, and so did not store it.
        model = build_model(TextSettings(**{"concept_match": False, **saved.settings}))
        if model.encoder.fingerprint != fingerprint:
            raise InputError(
                f"the encoder {shown(model.settings.encoder)} has other weights than "
                f"the model in {folder} was trained on"
            )
        model.load_state_dict({name: saved.tensors[name] for name in model.own_weights()}, False)
    model.card = saved.card
    return model
