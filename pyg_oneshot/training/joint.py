from statistics import fmean

import torch
from torch import Tensor

from pyg_oneshot.training.loop import Objective


class Joint:
    """Several objectives in one model (the paper's Table 7): losses add, dev figures average."""

    def __init__(self, *objectives: Objective) -> None:
        self.objectives = objectives

    def loss(self, model: torch.nn.Module) -> Tensor:
        return torch.stack([objective.loss(model) for objective in self.objectives]).sum()

    def validate(self, model: torch.nn.Module) -> float:
        return fmean(objective.validate(model) for objective in self.objectives)

    def identity(self) -> str:
        return " and ".join(objective.identity() for objective in self.objectives)
