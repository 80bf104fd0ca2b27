"""The default model, which encodes each sentence once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from pyg_oneshot.data import Sentence
from pyg_oneshot.nn import FixedMetricHead, LearnedMetricHead, MetricHead
from pyg_oneshot.text.encoder import Words
from pyg_oneshot.text.marking import HEAD_ROLES, TAIL_ROLES, Marker, Role, Tokens
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.settings import TextSettings

SCALE = 15.0


class PrototypeModel(TextModel):
    """Compares a sentence's vector with the mean vector of each relation's examples.

    A sentence is read with its entities marked and their concepts inside the marks. Its vector
    joins three means: of the head, of the tail and of all tokens. A relation's description
    goes through the same encoder, and counts as one more example.

    Training suits the encoder to its own relations, the last layer most of all. With the fixed
    head, new relations do better from a weakened adapter and an earlier layer beside the last,
    so eval mode uses both.
    """

    reads_descriptions = True
    strength = 0.7  #: Of the adapter, once it is trained.

    def __init__(self, settings: TextSettings) -> None:
        super().__init__(settings, self.strength if settings.head == "fixed" else 1.0)
        window = min(settings.window, self.encoder.window(1))
        self.marker = Marker(self.encoder.tokenize, window, settings.concepts)
        self.head: MetricHead = (
            FixedMetricHead("cosine", SCALE)
            if settings.head == "fixed"
            else LearnedMetricHead(3 * self.encoder.channels)
        )

    def embed(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        return self._vectors([self.marker.sentence(sentence) for sentence in sentences])

    def describe(self, descriptions: Sequence[str]) -> list[Tensor]:
        return self._vectors([self.marker.description(text) for text in descriptions])

    def forward(
        self,
        support: Sequence[Sequence[Tensor]],
        query: Sequence[Tensor],
        described: Sequence[Tensor | None] = (),
    ) -> Tensor:
        members = [list(examples) for examples in support]
        for vectors, description in zip(members, described, strict=False):
            if description is not None:
                vectors.append(description)
        padded = pad_sequence([torch.stack(vectors) for vectors in members], batch_first=True)
        sizes = torch.tensor([len(vectors) for vectors in members])
        mask = torch.arange(padded.size(1)) < sizes.unsqueeze(1)
        with torch.autocast(padded.device.type, enabled=False):  # bfloat16 would tie many cosines
            return self.head(padded, torch.stack(list(query)), mask.to(padded.device))

    def _vectors(self, texts: list[Tokens]) -> list[Tensor]:
        return list(self.encoder([[tokens] for tokens in texts], self._pool)) if texts else []

    def _pool(self, words: Words, _: list[int]) -> Tensor:
        head, tail = (
            torch.isin(words.roles, words.roles.new_tensor([*roles, Role.DESCRIPTION]))
            for roles in (HEAD_ROLES, TAIL_ROLES)
        )
        chosen = torch.stack([head, tail, words.mask], dim=1)
        means = words.mean(chosen)
        if not self.training and self.settings.head == "fixed":
            means = torch.cat([means, words._replace(vectors=words.earlier).mean(chosen)], dim=1)
        return normalize(normalize(means.float(), dim=-1).flatten(1), dim=-1)
