"""What an embedding model learns from: the graph's facts, against random ones."""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch_geometric.nn.kge import KGEModel

from pyg_oneshot.data import TaskSplit
from pyg_oneshot.evaluation import KGEScorer
from pyg_oneshot.training.entity_objective import entity_check


@dataclass
class TriplePrediction:
    """A ``KGEModel``'s own loss on batches of the background's facts.

    Args:
        split: The graph and its tasks. Pass ``split.absorbed()`` to learn the training tasks too.
        batch: Facts in a step.
    """

    split: TaskSplit = field(repr=False)
    batch: int = 2048

    def __post_init__(self) -> None:
        self.split = self.split.for_training()

    def loss(self, model: KGEModel) -> Tensor:
        facts = self.split.graph.facts
        chosen = facts[torch.randint(len(facts), (self.batch,))]
        return model.loss(*chosen.to(model.node_emb.weight.device).unbind(1))

    def validate(self, model: KGEModel) -> float:
        return entity_check(KGEScorer(model, self.split.graph), self.split, shots=1)

    def identity(self) -> str:
        return f"{self!r} on {self.split.digest()}"
