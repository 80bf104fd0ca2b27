import torch
from torch import Tensor

from pyg_oneshot.nn.dropout import Dropout


class ResidualEncoder(torch.nn.Module):
    r"""The encoder before the head, equation 11 of Sun, Zhou and Zong (2021).

    .. math:: \mathbf{x} + \mathrm{Dropout}(\mathbf{W}_3\,\mathrm{ReLU}
        (\mathbf{W}_4 \mathbf{x} + \mathbf{b}_4) + \mathbf{b}_3)

    Args:
        channels: Width of the input, the hidden layer and the output.
        dropout: Share of the residual dropped in training.
    """

    def __init__(self, channels: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.lin1 = torch.nn.Linear(channels, channels)
        self.lin2 = torch.nn.Linear(channels, channels)
        self.dropout = Dropout(dropout)

    def reset_parameters(self) -> None:
        self.lin1.reset_parameters()
        self.lin2.reset_parameters()

    def forward(self, x: Tensor) -> Tensor:
        return x + self.dropout(self.lin2(self.lin1(x).relu_()))
