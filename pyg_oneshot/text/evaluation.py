"""N-way K-shot accuracy, and precision and recall when some queries are "none"."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pyg_oneshot.data import Corpus, EpisodeSampler
from pyg_oneshot.errors import InputError
from pyg_oneshot.progress import create_progress_bar
from pyg_oneshot.text.model import TextModel

CHUNK = 512  # sentences embedded at once


class Estimate(NamedTuple):
    """A share from 0 to 1, and half the width of its 95% interval over episodes."""

    value: float
    margin: float

    @classmethod
    def ratio(cls, part: Tensor, whole: Tensor) -> Estimate:
        """The sum of ``part`` over that of ``whole``, which have one entry an episode."""
        part, whole = part.double(), whole.double()
        if not whole.sum():
            return cls(0.0, 0.0)
        value = part.sum() / whole.sum()
        error = (part - value * whole).std() / whole.mean() / len(part) ** 0.5
        return cls(value.item(), 1.96 * error.item())


class Outcomes(NamedTuple):
    """Episodes with one query for each way in order, and then any of other relations."""

    logits: Tensor  # [episodes, queries, ways]
    shots: int
    described: Tensor  # [episodes, ways]

    @property
    def holds(self) -> Tensor:
        """``[queries, ways]``, true where a query has that relation."""
        return torch.eye(*self.logits.shape[1:], dtype=torch.bool)

    def accuracy(self) -> Estimate:
        """Among the queries that have one of the ways. A tie shares the credit."""
        ways = self.logits.size(2)
        best = self.logits == self.logits.amax(2, keepdim=True)
        credit = ((best & self.holds).sum(2) / best.sum(2)).sum(1)
        return Estimate.ratio(credit, torch.full_like(credit, ways))

    def answers(self, model: TextModel, none_ratio: float) -> tuple[Tensor, Tensor, Tensor]:
        """For each query: its best relation's probability, whether that is right, and its weight.

        The weights make ``none_ratio`` queries of other relations for each query of a way.
        """
        _, queries, ways = self.logits.shape
        log_odds = [
            model.calibration(logits, [self.shots] * ways, described.tolist())
            for logits, described in zip(self.logits, self.described, strict=True)
        ]
        best, way = torch.stack(log_odds).max(2)
        weight = torch.ones_like(best)
        weight[:, ways:] = none_ratio * ways / (queries - ways)
        return best.sigmoid(), way == torch.arange(queries), weight

    def precision_and_recall(self, model: TextModel, none_ratio: float = 1.0) -> list[Estimate]:
        """Of the answers other than "none", at the model's own threshold."""
        probability, right, weight = self.answers(model, none_ratio)
        given = probability >= model.calibration.threshold.item()
        found = (given & right).sum(1)
        wanted = torch.full_like(found, self.logits.size(2))
        return [Estimate.ratio(found, (given * weight).sum(1)), Estimate.ratio(found, wanted)]


class Evaluator:
    """Embeds a corpus once, and then runs any episodes on it."""

    @torch.no_grad()
    def __init__(self, model: TextModel, corpus: Corpus, progress: bool = False) -> None:
        self.model, self.progress = model, progress
        self.sizes = [len(found) for found in corpus.sentences.values()]
        sentences = [sentence for found in corpus.sentences.values() for sentence in found]
        self.items: list[Any] = []
        with create_progress_bar(
            total=len(sentences), desc="reading", enabled=progress, leave=False
        ) as bar:
            for start in range(0, len(sentences), CHUNK):
                self.items += model.embed(sentences[start : start + CHUNK])
                bar.update(len(self.items) - start)
        texts = corpus.descriptions if model.reads_descriptions else {}
        described = (
            dict(zip(texts, model.describe([*texts.values()]), strict=True)) if texts else {}
        )
        self.described = [described.get(relation) for relation in corpus.sentences]

    @property
    def has_descriptions(self) -> bool:
        """Whether the corpus has any, and the model reads them."""
        return any(item is not None for item in self.described)

    def usable(self, shots: int) -> int:
        """How many relations have enough sentences for that many shots and a query."""
        return sum(size > shots for size in self.sizes)

    @torch.no_grad()
    def run(
        self,
        ways: int = 5,
        shots: int = 1,
        episodes: int = 2000,
        *,
        descriptions: bool = False,
        none: bool = False,
        seed: int = 0,
    ) -> Outcomes:
        """Score episodes, which depend on the seed and not on the model.

        Args:
            ways: Relations in an episode.
            shots: Examples of each.
            episodes: How many.
            descriptions: Whether the model is given the corpus's descriptions.
            none: Whether to add queries of up to as many other relations.
            seed: Decides the episodes.
        """
        if ways < 1 or episodes < 2:
            raise InputError("ways must be at least 1, and episodes at least 2")
        others = max(1, min(ways, self.usable(shots) - ways)) if none else 0
        sampler = EpisodeSampler(self.sizes, ways + others, shots, queries=1)
        generator = torch.Generator().manual_seed(seed)
        logits, flags = [], []
        for _ in create_progress_bar(
            range(episodes), desc="episodes", enabled=self.progress, leave=False
        ):
            episode = sampler.sample(generator)
            relations = episode.relations[:ways].tolist()
            described = [self.described[r] if descriptions else None for r in relations]
            support = [self._at(way) for way in episode.support[:ways].tolist()]
            logits.append(self.model(support, self._at(episode.query.tolist()), described).cpu())
            flags.append([item is not None for item in described])
        outcomes = Outcomes(torch.stack(logits), shots, torch.tensor(flags))
        if not outcomes.logits.isfinite().all():
            raise InputError("the model gives scores that are not finite: train it again")
        return outcomes

    def _at(self, positions: Sequence[int]) -> list[Any]:
        return [self.items[position] for position in positions]
