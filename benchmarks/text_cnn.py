"""FewRel's baselines as published: a CNN over word vectors, trained together with its head."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import text_heads
import torch
from methods import Setup
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout
from torch.nn.utils.rnn import pad_sequence

from pyg_oneshot import nn
from pyg_oneshot.data import EpisodeSampler, Sentence
from pyg_oneshot.datasets import FewRel
from pyg_oneshot.io.concepts import read_word_vectors
from pyg_oneshot.parallel import seeded
from pyg_oneshot.text.encoder import TextEncoder
from pyg_oneshot.text.evaluation import Outcomes
from pyg_oneshot.text.settings import MINILM
from pyg_oneshot.training import Schedule, train

WIDTH, LENGTH = 230, 48
HEADS = text_heads.HEADS | {"MLMAN": lambda d, ways, shots: nn.MLMAN(d)}
# Dev has 14 relations, and the test 16.
EPISODES = {"dev": 400, "test": 2000}


class Sentences(NamedTuple):
    """``[relations, sentences, ...]`` in the form that ``CNNEncoder`` takes."""

    words: Tensor
    entities: Tensor


class System(torch.nn.Module):
    def __init__(self, vectors: Tensor, head: torch.nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = nn.CNNEncoder(vectors, WIDTH, LENGTH, freeze=True), head

    def forward(self, words: Tensor, entities: Tensor, shots: int) -> tuple[Tensor, Tensor]:
        """``[episodes, queries, ways]`` logits and a penalty, from ``[episodes, ways, n, ...]``."""
        if isinstance(self.head, nn.MLMAN):
            x, mask = dropout(self.encoder(words, entities), 0.2, self.training), words > 0
            parts = [t for t in (x, mask) for t in (t[:, :, :shots], t[:, :, shots:].flatten(1, 2))]
            logits, spread = zip(
                *map(self.head, parts[0], parts[2], parts[1], parts[3], strict=True), strict=True
            )
            return torch.stack(logits), torch.stack(spread).mean()
        x = dropout(self.encoder.pool(words, entities), 0.2, self.training)
        return torch.vmap(self.head)(x[:, :, :shots], x[:, :, shots:].flatten(1, 2)), x.new_zeros(
            ()
        )


@dataclass(frozen=True)
class CNNSystem:
    """Trained on ``batch`` episodes a step of ``ways`` relations, and tested at ``tested`` ways."""

    head: str
    shots: int
    ways: int
    tested: tuple[int, ...]
    steps: int
    batch: int = 4
    queries: int = 5
    rate: float = 0.001

    reads = ("vectors",)

    def run(self, setup: Setup) -> dict[str, Any]:
        vectors, parts = _data(setup.vectors, setup.quick)
        with seeded(0):
            model = System(vectors, HEADS[self.head](WIDTH, self.ways, self.shots)).to(setup.device)
        data = {
            name: Sentences(*(t.to(setup.device) for t in part)) for name, part in parts.items()
        }
        episodes = Episodes(self, data["train"], data["dev"], setup.quick)
        schedule = setup.schedule(Schedule(self.steps, self.rate, self.steps // 4, 50, decay=True))
        checks = train(model, episodes, schedule, progress=False).checks
        accuracy = {
            f"{ways}w{self.shots}s": episodes.accuracy(
                model, data[setup.part], ways, EPISODES["test"]
            )
            for ways in self.tested
        }
        return {"dev_checks": checks, "accuracy": accuracy}


@dataclass
class Episodes:
    system: CNNSystem
    train: Sentences
    dev: Sentences
    quick: bool

    def loss(self, model: System) -> Tensor:
        system = self.system
        batch, queries = (1, 1) if self.quick else (system.batch, system.queries)
        logits, penalty = self._scored(model, self.train, batch, system.ways, queries)
        target = torch.arange(system.ways, device=logits.device).repeat_interleave(queries)
        return cross_entropy(logits.flatten(0, 1), target.repeat(batch)) + penalty

    def validate(self, model: System) -> float:
        return self.accuracy(model, self.dev, self.system.tested[0], EPISODES["dev"])[0]

    def identity(self) -> str:
        return repr(self.system)

    @torch.no_grad()
    def accuracy(
        self, model: System, data: Sentences, ways: int, count: int
    ) -> tuple[float, float]:
        with seeded(0):
            batches = [2] if self.quick else [20] * (count // 20)
            logits = torch.cat([self._scored(model, data, n, ways, 1)[0] for n in batches]).cpu()
        return Outcomes(logits, self.system.shots, torch.zeros(len(logits), ways)).accuracy()

    def _scored(
        self, model: System, data: Sentences, count: int, ways: int, queries: int
    ) -> tuple[Tensor, Tensor]:
        (relations, sentences, _), shots = data.words.shape, self.system.shots
        chosen = torch.rand(count, relations).argsort(1)[:, :ways].flatten()
        drawn = EpisodeSampler([sentences] * relations, 1, shots, queries).sample_each(chosen)
        rows = torch.cat(drawn, dim=1).view(count, ways, -1).to(data.words.device)
        return model(*(part.flatten(0, 1)[rows] for part in data), shots)


@cache
def _data(file: str | None, quick: bool) -> tuple[Tensor, dict[str, Sentences]]:
    """The word vectors, and each part of FewRel. Without a file, the words are MiniLM's pieces."""
    if file is None:
        encoder = TextEncoder(MINILM, rank=0)
        vectors, tokenize = encoder.model.get_input_embeddings().weight.detach(), encoder.tokenize
    else:
        words, vectors = read_word_vectors(file)
        # Word 0 is padding, and word 1 is any that the file lacks.
        vectors = torch.cat([vectors.mean(0).expand(2, -1), vectors])
        number = {word.lower(): n for n, word in reversed(list(enumerate(words, start=2)))}

        def tokenize(texts: list[str]) -> list[list[int]]:
            return [[number.get(word, 1) for word in text.lower().split()] for text in texts]

    def numbered(sentences: list[Sentence]) -> Sentences:
        texts = [
            t
            for s in sentences
            for t in (s.text, s.text[: s.head_span[0]], s.text[: s.tail_span[0]])
        ]
        ids = tokenize(texts)
        rows = [torch.zeros(LENGTH).long(), *(torch.tensor(row[:LENGTH]) for row in ids[::3])]
        places = torch.tensor(list(map(len, ids))).view(-1, 3)[:, 1:].clamp(max=LENGTH - 1)
        return Sentences(pad_sequence(rows, batch_first=True)[1:], places)

    data, parts = FewRel(), {}
    for name in ("train", "dev", "test"):
        found = [
            numbered(own[: 12 if quick else None]) for own in getattr(data, name).sentences.values()
        ]
        parts[name] = Sentences(*map(torch.stack, zip(*found, strict=True)))
    vectors = vectors - vectors.mean(0)
    return vectors / vectors.std() / 2, parts
