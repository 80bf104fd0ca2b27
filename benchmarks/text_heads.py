"""Heads trained on FewRel over the shipped text model's vectors, which stay as they are."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from methods import Setup
from torch import Tensor
from torch.nn.functional import cross_entropy

from pyg_oneshot import nn
from pyg_oneshot.data import EpisodeSampler
from pyg_oneshot.datasets import FewRel
from pyg_oneshot.text import load_model
from pyg_oneshot.text.evaluation import Outcomes
from pyg_oneshot.text.objective import fast_arithmetic
from pyg_oneshot.training import Schedule, train

# Each takes the vectors' width, the ways and the shots.
HEADS = {
    "cosine": lambda d, ways, shots: nn.FixedMetricHead("cosine"),
    "Proto": lambda d, ways, shots: nn.FixedMetricHead(),
    "HATT": lambda d, ways, shots: nn.HATTHead(d, shots),
    "GNN": lambda d, ways, shots: nn.GNNHead(d, ways),
    "SNAIL": nn.SNAILHead,
}
SENTENCES = {"train": 100, "dev": 50, "test": 200}  # of each relation
# The vectors are turned to their main axes and cut to this width, or the heads that read whole
# vectors would have millions of weights.
WIDTH = 256
STEPS = 1000
EPISODES = {"dev": 300, "test": 1000}


@dataclass(frozen=True)
class TextHead:
    """Accuracy at ``ways``-way ``shots``-shot, without concepts or descriptions."""

    head: str
    ways: int
    shots: int

    def run(self, setup: Setup) -> dict[str, Any]:
        objective = HeadObjective(_vectors(setup.quick), self.ways, self.shots, setup.quick)
        torch.manual_seed(0)
        head = HEADS[self.head](objective.vectors["train"].size(2), self.ways, self.shots)
        checks = []
        if list(head.parameters()):
            schedule = setup.schedule(Schedule(STEPS, 0.001, STEPS // 4, decay=True))
            checks = train(head, objective, schedule, progress=False).checks
        accuracy = objective.outcomes(head.eval(), setup.part).accuracy()
        return {"dev_checks": checks, "accuracy": {f"{self.ways}w{self.shots}s": accuracy}}


@dataclass
class HeadObjective:
    vectors: dict[str, Tensor]  # [relations, sentences, width] for each part
    ways: int
    shots: int
    quick: bool

    def loss(self, head: torch.nn.Module) -> Tensor:
        return cross_entropy(*self._episode(head, "train", 2))

    def validate(self, head: torch.nn.Module) -> float:
        return self.outcomes(head, "dev").accuracy().value

    def identity(self) -> str:
        return f"{self.ways} ways, {self.shots} shots"

    @torch.no_grad()
    def outcomes(self, head: torch.nn.Module, part: str) -> Outcomes:
        generator, count = torch.Generator().manual_seed(0), 2 if self.quick else EPISODES[part]
        logits = torch.stack([self._episode(head, part, 1, generator)[0] for _ in range(count)])
        return Outcomes(logits, self.shots, torch.zeros(count, self.ways, dtype=torch.bool))

    def _episode(
        self,
        head: torch.nn.Module,
        part: str,
        queries: int,
        generator: torch.Generator | None = None,
    ) -> tuple[Tensor, Tensor]:
        relations, sentences, _ = self.vectors[part].shape
        episode = EpisodeSampler([sentences] * relations, self.ways, self.shots, queries).sample(
            generator
        )
        vectors = self.vectors[part].flatten(0, 1)
        return head(vectors[episode.support], vectors[episode.query]), episode.target


@cache
@torch.no_grad()
def _vectors(quick: bool) -> dict[str, Tensor]:
    data, model, found = FewRel(), load_model(), {}
    for part, count in SENTENCES.items():
        relations = list(getattr(data, part).sentences.values())[: 10 if quick else None]
        with fast_arithmetic(model):
            rows = [torch.stack(model.embed(own[: 7 if quick else count])) for own in relations]
        found[part] = torch.stack(rows)
    # The axes are those of the training sentences.
    training = found["train"].flatten(0, 1)
    axes = torch.linalg.eigh(training.T @ training).eigenvectors[:, -WIDTH:]
    return {
        part: 4 * torch.nn.functional.normalize(rows @ axes, dim=2) for part, rows in found.items()
    }
