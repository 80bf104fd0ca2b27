from torch import Tensor
from torch_geometric.nn import Linear

from pyg_oneshot.nn.heads.fixed_metric_head import FixedMetricHead


class PriorMetricHead(FixedMetricHead):
    r"""The Euclidean head, plus a learned prior on the query alone. Not in the paper.

    .. math:: \mathrm{logit}(\mathbf{q}, \mathbf{c}) =
        s\,(\mathbf{w}^\top \mathbf{q} - \lVert \mathbf{q} - \mathbf{c} \rVert_2)

    By distance alone, nothing can beat the example's own tail. The prior can say that a pair is
    likely whatever the example, which matters when queries compete, as in entity prediction.

    Args:
        in_channels: The vectors' width, or -1 to take it from the first input.
        scale: :math:`s`.
    """

    def __init__(self, in_channels: int = -1, scale: float = 4.0) -> None:
        super().__init__("euclidean", scale)
        self.lin = Linear(in_channels, 1, bias=False)

    def compare(self, prototype: Tensor, query: Tensor) -> Tensor:
        return self.scale * self.lin(query) + super().compare(prototype, query)
