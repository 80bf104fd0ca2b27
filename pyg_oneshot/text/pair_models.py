"""BERT-PAIR (Gao et al. 2019) and ConceptFERE (Yang et al. 2021), which encode every pair."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import Linear, Sequential, Tanh

from pyg_oneshot.data import Sentence
from pyg_oneshot.nn import ConceptFusion, ConceptGate
from pyg_oneshot.text.concept_vectors import ConceptVectors
from pyg_oneshot.text.encoder import Words
from pyg_oneshot.text.marking import Marker, Tokens
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.settings import TextSettings

ENTITIES = 4  # in a pair: the example's head and tail, then the query's
# The match's few weights start at zero, and at the encoder's learning rate would not get far.
_PACE = 20.0


class Item(NamedTuple):
    """A sentence, ready to be paired."""

    tokens: Tokens
    concepts: tuple[list[Tensor], ...] = ()  # the vectors of its head's and its tail's


class BertPair(TextModel):
    """Reads an example and a query as one input, and says whether they share a relation.

    A relation's logit is the mean over its examples. As ``"conceptfere-simple"``, it also reads
    the entities' concepts as text.
    """

    def __init__(self, settings: TextSettings, extra_channels: int = 0) -> None:
        super().__init__(settings)
        window, channels = min(settings.window, self.encoder.window(2)), self.encoder.channels
        written = settings.concepts if settings.architecture == "conceptfere-simple" else 0
        self.marker = Marker(self.encoder.tokenize, window, written)
        self.classifier = Sequential(
            Linear(channels + extra_channels, channels), Tanh(), Linear(channels, 1)
        )

    def embed(self, sentences: Sequence[Sentence]) -> list[Item]:
        return [Item(self.marker.sentence(sentence)) for sentence in sentences]

    def forward(
        self,
        support: Sequence[Sequence[Item]],
        query: Sequence[Item],
        described: Sequence[Any] = (),
    ) -> Tensor:
        return self.experts(support, query).sum(0)

    def experts(
        self,
        support: Sequence[Sequence[Item]],
        query: Sequence[Item],
        described: Sequence[Any] = (),
    ) -> Tensor:
        pairs = [(example, item) for item in query for way in support for example in way]
        features = self.encoder(
            [[example.tokens, item.tokens] for example, item in pairs],
            lambda words, batch: self._features(words, [pairs[index] for index in batch]),
        )
        with torch.autocast(features.device.type, enabled=False):
            same = self._classify(features.float()).T.unflatten(1, (len(query), -1))
        return torch.stack([way.mean(2) for way in same.split(list(map(len, support)), 2)], dim=2)

    def _classify(self, features: Tensor) -> Tensor:
        return self.classifier(features)

    def _features(self, words: Words, pairs: list[tuple[Item, Item]]) -> Tensor:
        return words.mean(words.mask.unsqueeze(1)).squeeze(1)


class ConceptFERE(BertPair):
    """BERT-PAIR, with the concepts that suit each sentence fused into its words.

    Concepts enter only as vectors, so one that the gate shuts out has no way around it.
    ``"conceptfere-no-attention"`` takes every concept; ``"conceptfere-no-fusion"`` hands the
    chosen ones straight to the classifier.
    """

    def __init__(self, settings: TextSettings) -> None:
        vectors = ConceptVectors(settings)
        fuses = settings.architecture != "conceptfere-no-fusion"
        super().__init__(settings, extra_channels=0 if fuses else ENTITIES * vectors.channels)
        channels, self.vectors = self.encoder.channels, vectors
        self.gate = (
            None
            if settings.architecture == "conceptfere-no-attention"
            else ConceptGate(channels, vectors.channels, threshold=settings.gate_threshold)
        )
        self.match = Linear(4, 1, bias=False) if settings.concept_match else None
        if self.match is not None:
            torch.nn.init.zeros_(self.match.weight)
        self.fusion = ConceptFusion(channels) if fuses else None
        if fuses:
            self.to_words = Linear(vectors.channels, channels, bias=False)
            # Self-attention has no order: these tell it whose concept a vector is.
            self.owners = torch.nn.Parameter(0.5 * torch.randn(ENTITIES, channels))
        if self.gate is not None and settings.rank:
            # At an adapter's high rate the gated concepts swamp the words, and training collapses.
            self.paces = dict.fromkeys(("gate", "to_words", "fusion"), 0.1)
            if self.fusion is not None:
                torch.nn.init.zeros_(self.fusion.attention.out_proj.weight)

    def embed(self, sentences: Sequence[Sentence]) -> list[Item]:
        most = self.settings.concepts
        named = [(s.head_concepts[:most], s.tail_concepts[:most]) for s in sentences]
        known = self.vectors.of(name for pair in named for names in pair for name in names)
        return [
            item._replace(concepts=tuple([known[n] for n in names if n in known] for names in pair))
            for item, pair in zip(super().embed(sentences), named, strict=True)
        ]

    def _features(self, words: Words, pairs: list[tuple[Item, Item]]) -> Tensor:
        concepts, present = (tensor.to(words.mask.device) for tensor in self._concepts(pairs))
        passed = present.float()
        if self.gate is not None:
            sentences = words.mean(torch.stack([words.parts == part for part in (0, 0, 1, 1)], 1))
            # The gate is steep, and its gradient would swamp the encoder's own.
            passed = self.gate(sentences.detach(), concepts, present)
        # An entity whose concepts are all shut out gets zeros, like one that has none.
        count = passed.detach().sum(-1, keepdim=True).clamp(min=1)
        chosen = (passed.unsqueeze(-1) * concepts).sum(2) / count
        if self.fusion is not None:
            fused = self.fusion(words.vectors, self.to_words(chosen) + self.owners, words.mask)
            words = words._replace(vectors=fused)
        unfused = [chosen.flatten(1)] if self.fusion is None else []
        # For the heads and for the tails: their concepts' cosine, and whether both have one.
        example, query = chosen.float().chunk(2, dim=1)
        cosines = (example * query).mean(2)
        both = passed.amax(2).unflatten(1, (2, 2)).prod(1)
        return torch.cat([super()._features(words, pairs), *unfused, cosines, both], dim=1)

    def _classify(self, features: Tensor) -> Tensor:
        same = super()._classify(features[:, :-4])
        if self.match is None:
            return same
        # Under one loss, the encoder learns the training relations by heart and leaves the match,
        # which carries over to new ones, little to do.
        return torch.cat([same, _PACE * self.match(features[:, -4:])], dim=1)

    def _concepts(self, pairs: list[tuple[Item, Item]]) -> tuple[Tensor, Tensor]:
        """``[pairs, entities, concepts, channels]`` vectors, and which of them are present."""
        shape = len(pairs), ENTITIES, self.settings.concepts
        concepts = torch.zeros(*shape, self.vectors.channels)
        present = torch.zeros(shape, dtype=torch.bool)
        for row, (example, query) in enumerate(pairs):
            for entity, vectors in enumerate(example.concepts + query.concepts):
                if vectors:
                    concepts[row, entity, : len(vectors)] = torch.stack(vectors)
                    present[row, entity, : len(vectors)] = True
        return concepts, present
