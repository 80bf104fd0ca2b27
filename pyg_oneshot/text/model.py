"""What all text models share."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from pyg_oneshot.data import Sentence
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.checkpoint import Checkpoint
from pyg_oneshot.text.calibration import Calibration
from pyg_oneshot.text.encoder import TextEncoder
from pyg_oneshot.text.settings import TextSettings

KIND = "text"


class TextModel(torch.nn.Module):
    """Scores sentences against the examples of relations, in two stages.

    :meth:`embed` does the work that a sentence needs only once, and calling the model on its
    results does the rest. ``card`` says how the weights came about, and is saved with them.
    """

    reads_descriptions = False

    def __init__(self, settings: TextSettings, strength: float = 1.0) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = TextEncoder(settings.encoder, settings.rank, strength, settings.revision)
        self.calibration = Calibration()
        self.card: dict[str, Any] = {}

    def embed(self, sentences: Sequence[Sentence]) -> list[Any]:
        """One item for each sentence."""
        raise NotImplementedError

    def describe(self, descriptions: Sequence[str]) -> list[Any]:
        """One item for each name or description of a relation."""
        raise InputError(
            f"a {self.settings.architecture} model does not read descriptions: leave them out"
        )

    def forward(
        self, support: Sequence[Sequence[Any]], query: Sequence[Any], described: Sequence[Any] = ()
    ) -> Tensor:
        """``[queries, ways]`` logits.

        Args:
            support: The items of each relation's examples; their numbers may differ.
            query: The items to score.
            described: If given, the item of each relation's description, or None.
        """
        raise NotImplementedError

    def experts(
        self, support: Sequence[Sequence[Any]], query: Sequence[Any], described: Sequence[Any] = ()
    ) -> Tensor:
        """``[experts, queries, ways]``: terms that add up to the logits, each with its own loss."""
        return self(support, query, described).unsqueeze(0)

    def own_weights(self) -> dict[str, Tensor]:
        """All that the pretrained encoder does not supply."""
        trained = {name: p for name, p in self.named_parameters() if p.requires_grad}
        return trained | dict(self.calibration.named_buffers(prefix="calibration"))

    def save(self, folder: str | Path) -> None:
        """Write a checkpoint, which names a frozen encoder and does not copy it."""
        settings = asdict(self.settings) | {"revision": self.encoder.revision}
        settings["fingerprint"] = self.encoder.fingerprint
        for key in ("encoder", "concept_vectors"):
            if settings[key] and Path(settings[key]).exists():
                settings[key] = str(Path(settings[key]).resolve())
        Checkpoint(KIND, settings, self.own_weights(), card=self.card).save(folder)

    def extra_repr(self) -> str:
        return repr(self.settings)
