import torch
from torch import Tensor

from pyg_oneshot.nn.heads.fixed_metric_head import FixedMetricHead

# The weight starts at zero, and at the model's learning rate it would not get far.
_PACE = 10.0


class EdgeMatchHead(FixedMetricHead):
    r"""The Euclidean head, plus a bonus for the example's own edges. Not in the paper.

    .. math:: \mathrm{logit}(\mathbf{q}, \mathbf{c}) = w\, \mathbf{e}_q^\top \mathbf{e}_c -
        \lVert \mathbf{q} - \mathbf{c} \rVert_2

    :math:`\mathbf{e}` is a unit vector over the types of the edges that join a pair. Within a
    pair's vector such an edge is one path among many; here nothing dilutes it, and :math:`w`
    learns what it is worth on the graph at hand.

    Args:
        in_channels: The vectors' width. Any further columns are :math:`\mathbf{e}`.
    """

    reads_edges = True

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.channels, self.weight = in_channels, torch.nn.Parameter(torch.zeros(()))

    def reset_parameters(self) -> None:
        torch.nn.init.zeros_(self.weight)

    def compare(self, prototype: Tensor, query: Tensor) -> Tensor:
        d = self.channels
        match = query[:, d:] @ prototype[:, d:].T
        return _PACE * self.weight * match + super().compare(prototype[:, :d], query[:, :d])
