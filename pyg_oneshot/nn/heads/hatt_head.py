import torch
from torch import Tensor
from torch.nn import Conv2d, Linear, ReLU, Sequential

from pyg_oneshot.nn.heads.metric_head import Head, mean_of


class HATTHead(Head):
    r"""Hybrid attention, from "Hybrid Attention-Based Prototypical Networks for Noisy Few-Shot
    Relation Classification" (Gao et al. 2019).

    .. math::
        \mathrm{logit} = -\mathbf{z}^\top \big( \mathbf{q} - \sum_k \alpha_k \mathbf{s}_k \big)^2,
        \qquad \alpha = \mathrm{softmax}_k \,
            \mathrm{sum} \tanh(g(\mathbf{s}_k) \odot g(\mathbf{q}))

    The query picks the examples that it is compared with. Three convolutions over a relation's
    examples give :math:`\mathbf{z} \ge 0`, the weight of each dimension.

    Args:
        in_channels: The vectors' width.
        shots: Examples of each relation.
    """

    def __init__(self, in_channels: int, shots: int = 1) -> None:
        super().__init__()
        self.shots = shots
        self.lin = Linear(in_channels, in_channels)
        kernel = (shots, 1)
        self.last = Conv2d(64, 1, kernel)
        self.features = Sequential(
            Conv2d(1, 32, kernel, padding="same"),
            ReLU(),
            Conv2d(32, 64, kernel, padding="same"),
            ReLU(),
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        # Weights that all start at zero, behind a ReLU, would never get a gradient.
        torch.nn.init.ones_(self.last.bias)  # type: ignore[arg-type]

    def score(self, support: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        filled = torch.where(mask.unsqueeze(2), support, mean_of(support, mask).unsqueeze(1))
        weights = self.last(self.features(filled.unsqueeze(1))).relu().flatten(1)
        prototypes = filled[:, 0]
        if self.shots != 1:
            fit = (self.lin(query)[:, None, None] * self.lin(support)).tanh().sum(3)
            alpha = fit.masked_fill(~mask, torch.finfo(fit.dtype).min).softmax(2)
            prototypes = torch.einsum("qwk,wkd->qwd", alpha, support)
        return -(weights * (query.unsqueeze(1) - prototypes).square()).sum(2)
