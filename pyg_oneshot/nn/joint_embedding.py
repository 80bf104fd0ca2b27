import torch
from torch import Tensor
from torch_geometric.nn.inits import reset


class JointEmbedding(torch.nn.Module):
    r"""A pair's vector from its entities and paths, equation 9 of Sun, Zhou and Zong (2021).

    .. math:: \mathbf{W} [\mathbf{h}; \mathbf{t}] + \mathbf{p}

    The two halves of :math:`\mathbf{W}` are applied apart, so ``[heads, 1, d]`` against
    ``[1, tails, d]`` gives every combination and transforms each entity once.

    Args:
        channels: Width of all inputs and of the output.
        product: Whether to add :math:`\mathbf{U} (\mathbf{h} \odot \mathbf{t})`, by which a
            head can prefer particular tails. Not in the paper.
    """

    def __init__(self, channels: int, product: bool = False) -> None:
        super().__init__()
        self.lin = torch.nn.Linear(2 * channels, channels, bias=False)
        self.product = torch.nn.Linear(channels, channels, bias=False) if product else None

    def reset_parameters(self) -> None:
        for layer in self.children():
            reset(layer)

    def forward(self, head: Tensor, tail: Tensor, paths: Tensor | None = None) -> Tensor:
        of_head, of_tail = self.lin.weight.chunk(2, dim=1)
        out = head @ of_head.T + tail @ of_tail.T
        if self.product is not None:
            out = out + self.product(head * tail)
        return out if paths is None else out + paths
