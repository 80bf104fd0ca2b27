"""Fixed vectors of concepts, for ConceptFERE."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyg_oneshot.io.concepts import read_word_vectors
from pyg_oneshot.text.concepts import name_key
from pyg_oneshot.text.encoder import TextEncoder, Words
from pyg_oneshot.text.marking import Marker
from pyg_oneshot.text.settings import TextSettings


class ConceptVectors:
    """From a word2vec file if the settings name one, or else from an untrained encoder.

    This is no module, so it stays on the CPU and out of training and checkpoints.
    """

    def __init__(self, settings: TextSettings) -> None:
        self._vectors: dict[str, Tensor] = {}
        self._encoder: TextEncoder | None = None
        if settings.concept_vectors is None:
            self._encoder = TextEncoder(settings.encoder, 0, revision=settings.revision).eval()
            self.channels = self._encoder.channels
        else:
            words, vectors = read_word_vectors(settings.concept_vectors)
            for word, vector in zip(words, vectors, strict=True):
                self._vectors.setdefault(name_key(word), vector)
            self.channels = vectors.size(1)

    def of(self, concepts: Iterable[str]) -> dict[str, Tensor]:
        """The vector of each concept that has one, scaled so that its entries are of size 1.

        A concept that the file lacks takes the mean of its words, if the file has any of them.
        """
        keys = {concept: name_key(concept) for concept in concepts}
        self._encode(sorted(set(keys.values()).difference(self._vectors)))
        found = {}
        for concept, key in keys.items():
            words = [key] if key in self._vectors else key.split()
            if known := [self._vectors[word] for word in words if word in self._vectors]:
                found[concept] = normalize(torch.stack(known).mean(0), dim=0) * self.channels**0.5
        return found

    def _encode(self, keys: list[str]) -> None:
        if self._encoder is None or not keys:
            return
        marker = Marker(self._encoder.tokenize, self._encoder.window(1), concepts=0)
        # In full precision, so that a vector does not depend on who asked for it first.
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            vectors = self._encoder([[marker.description(key)] for key in keys], _mean)
        self._vectors.update(zip(keys, vectors, strict=True))


def _mean(words: Words, _: list[int]) -> Tensor:
    return words.mean(words.mask.unsqueeze(1)).squeeze(1)
