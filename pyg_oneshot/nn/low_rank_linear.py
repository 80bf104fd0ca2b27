import torch
from torch import Tensor
from torch.nn import Linear


class LowRankLinear(torch.nn.Module):
    r"""A frozen linear layer with a trained correction of low rank (Hu et al. 2021).

    .. math:: \mathbf{y} = \mathbf{W}\mathbf{x} + \mathbf{b} + \mathbf{U}\mathbf{D}\mathbf{x}

    Args:
        base: The layer to adapt. The correction starts at zero.
        rank: The number of rows of :math:`\mathbf{D}`.
        strength: Multiplies the correction in eval mode.
    """

    def __init__(self, base: Linear, rank: int, strength: float = 1.0) -> None:
        super().__init__()
        self.strength = strength
        self.base = base.requires_grad_(False)
        self.down = Linear(base.in_features, rank, bias=False)
        self.up = torch.nn.Parameter(torch.zeros(rank, base.out_features))

    def forward(self, x: Tensor) -> Tensor:
        rows, alpha = x.flatten(0, -2), 1.0 if self.training else self.strength
        out = torch.addmm(self.base(rows), self.down(rows), self.up, alpha=alpha)
        return out.unflatten(0, x.shape[:-1])
