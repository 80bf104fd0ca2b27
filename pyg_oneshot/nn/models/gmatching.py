"""GMatching, from "One-Shot Relational Learning for Knowledge Graphs" (Xiong et al. 2018)."""

import torch
from torch import Tensor
from torch.nn.functional import linear

from pyg_oneshot.nn.conv.padded import PaddedGMatchingConv
from pyg_oneshot.nn.dropout import Dropout
from pyg_oneshot.nn.heads.metric_head import Head, mean_of
from pyg_oneshot.nn.models.pair_model import PairModel

# Gates worked out at once: few enough to stay in the processor's cache.
_CHUNK = 1 << 19


class MatchingHead(Head):
    r"""GMatching's matching processor.

    With :math:`g(\mathbf{p}) = \mathrm{LayerNorm}(\mathbf{p} + \mathbf{W}_2\,\mathrm{ReLU}
    (\mathbf{W}_1 \mathbf{p}))`, let :math:`\mathbf{s}` be the mean :math:`g` of the examples and
    :math:`\mathbf{q}` the query's. An LSTM cell of twice their width reads :math:`\mathbf{q}`
    twice; :math:`\mathbf{h}` is :math:`\mathbf{q}` plus the first half of its output, and
    :math:`[\mathbf{h}; \mathbf{s}]` its next state. The logit is
    :math:`\mathbf{h}^\top \mathbf{s}`.

    Args:
        in_channels: The vectors' width.
    """

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        d = in_channels
        self.residual = torch.nn.Sequential(
            torch.nn.Linear(d, 2 * d), torch.nn.ReLU(), torch.nn.Linear(2 * d, d), Dropout(0.2)
        )
        self.norm = torch.nn.LayerNorm(d)
        # The second half of the cell's output is never read, so it has no weights here.
        self.of_query = torch.nn.Linear(d, 4 * d)
        self.of_state = torch.nn.Linear(2 * d, 4 * d, bias=False)

    def score(self, support: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        support, query = (self.norm(p + self.residual(p)) for p in (support, query))
        support = mean_of(support, mask)
        of_h, of_s = self.of_state.weight.chunk(2, dim=1)
        ways, logits = linear(support, of_s), []
        for q in query.split(max(_CHUNK // ways.numel(), 1)):
            # The first step starts from zeros, so it is the same for every way.
            gates = self.of_query(q)
            h, cell = _step(gates, 0)
            gates = (gates + linear(q + h, of_h)).unsqueeze(1) + ways
            h, _ = _step(gates, cell.unsqueeze(1))
            logits.append(q @ support.T + (h * support).sum(2))
        return torch.cat(logits)


class GMatching(PairModel):
    """:class:`PaddedGMatchingConv` on both ends, and :class:`MatchingHead`. It reads no paths."""

    KIND = "gmatching"

    def __init__(
        self,
        num_entities: int,
        num_relations: int,
        channels: int = 100,
        neighbors: int = 50,
        dropout: float = 0.5,
    ) -> None:
        conv = PaddedGMatchingConv(channels, channels, channels, slots=neighbors)
        super().__init__(
            num_entities, num_relations, channels, conv, neighbors, dropout, (1.0, 1.0)
        )
        self.arguments = {"channels": channels, "neighbors": neighbors, "dropout": dropout}
        self.head = MatchingHead(2 * channels)


def _step(gates: Tensor, cell: Tensor | int) -> tuple[Tensor, Tensor]:
    start, keep, new, out = gates.chunk(4, dim=-1)
    moved = keep.sigmoid() * cell + start.sigmoid() * new.tanh()
    return out.sigmoid() * moved.tanh(), moved
