"""TD-Proto (Yang et al. 2020): prototypes of sentences and of their entities' descriptions."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from pyg_oneshot.data import Sentence
from pyg_oneshot.nn import DescriptionFusion
from pyg_oneshot.text.encoder import Words
from pyg_oneshot.text.prototype_model import PrototypeModel
from pyg_oneshot.text.settings import TextSettings


class TDProto(PrototypeModel):
    """A sentence's vector is its words fused with those of its entities' descriptions.

    An entity is described by its name and its concepts, which may be whole sentences. A relation's
    description counts as one more example.
    """

    strength = 1.0

    def __init__(self, settings: TextSettings) -> None:
        super().__init__(settings)
        self.marker.concepts = 0
        self.fusion = DescriptionFusion(self.encoder.channels)

    def embed(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        if not sentences:
            return []
        texts = [self.marker.sentence(sentence) for sentence in sentences]
        texts += [self.marker.entities(sentence, self.settings.concepts) for sentence in sentences]
        length = max(map(len, texts)) + 8  # There is room for the special tokens and the padding.

        def padded(words: Words, _: list[int]) -> Tensor:
            both = torch.cat([words.vectors, words.mask.unsqueeze(2)], dim=2)
            return pad(both, (0, 0, 0, length - both.size(1)))

        said, known = self.encoder([[tokens] for tokens in texts], padded).chunk(2)
        fused = self.fusion(said[..., :-1], said[..., -1] > 0, known[..., :-1], known[..., -1] > 0)
        return list(normalize(fused.float()))

    def _pool(self, words: Words, _: list[int]) -> Tensor:
        return normalize(words.mean(words.mask.unsqueeze(1)).squeeze(1).float())
