"""What the baselines' neighbour encoders share."""

import torch
from torch import Tensor
from torch_geometric.nn import Linear, MessagePassing
from torch_geometric.nn.inits import reset
from torch_geometric.typing import Adj, OptTensor, Size
from torch_geometric.utils import degree

from pyg_oneshot.nn.compatibility import check_message_passing
from pyg_oneshot.nn.conv.rel_query_attn_conv import (
    OptPair,
    by_flow,
    can_fuse,
    unpack,
    weighted_sum,
)


class NeighborConv(MessagePassing):
    """Encodes an entity from the weighted sum of its neighbours and the relations to them.

    A subclass implements :meth:`combine`, and :meth:`edge_update` unless it wants the mean. It is
    called as :class:`RelQueryAttnConv` is, and has the same fast path.

    Args:
        in_channels: Width of the node features, or a pair for sources and targets.
        out_channels: Width of the output.
        edge_dim: Width of the relation vectors.
        **kwargs: Passed to :class:`~torch_geometric.nn.conv.MessagePassing`.
    """

    SUPPORTS_FUSED_EDGE_INDEX = True

    needs_entities = True  #: Whether it cannot do without ``x`` for the sources.
    reads_root = False  #: Whether it needs ``x`` for the targets.
    reads_pair = False  #: Whether a model gives it the pair's tail less its head as ``query``.

    def __init__(
        self,
        in_channels: int | tuple[int, int],
        out_channels: int,
        edge_dim: int = -1,
        **kwargs: object,
    ) -> None:
        check_message_passing()
        super().__init__(**{"aggr": "add", "node_dim": 0, **kwargs})
        self.fuse = can_fuse(self)
        self.in_channels, self.out_channels, self.edge_dim = in_channels, out_channels, edge_dim
        both = (in_channels, in_channels) if isinstance(in_channels, int) else in_channels
        self.source_channels, self.target_channels = both
        self.build()

    def build(self) -> None:
        """Make the weights, for a subclass that has no arguments of its own."""

    def reset_parameters(self) -> None:
        """Draw all weights afresh."""
        for layer in self.children():
            reset(layer)

    def forward(
        self,
        x: OptTensor | OptPair,
        edge_index: Adj,
        edge_attr: OptTensor = None,
        size: Size = None,
        return_attention_weights: bool | None = None,
        *,
        edge_type: OptTensor = None,
        query: OptTensor = None,
    ) -> Tensor | tuple[Tensor, tuple[Tensor, Tensor]]:
        """Encode the target nodes. A sparse matrix's values serve as ``edge_attr`` by default."""
        x, edge_index, edge_attr, edge_type, size = unpack(
            self, x, edge_index, edge_attr, edge_type, size, query
        )
        x_src, root = by_flow(self, x)
        if (self.needs_entities and x_src is None) or (self.reads_root and root is None):
            whose = "sources and targets" if self.reads_root else "sources"
            raise ValueError(f"{type(self).__name__} needs x for the {whose}")
        side = int(self.flow == "source_to_target")
        count = degree(edge_index[side], size[side], edge_attr.dtype).unsqueeze(1)
        given = {"x": x, "edge_attr": edge_attr, "edge_type": edge_type, "size": size}
        # edge_updater_type: (x: OptPair, edge_attr: Tensor, edge_type: Tensor, query: OptTensor)
        alpha = self.edge_updater(edge_index, query=query, **given)
        # propagate_type: (x: OptPair, edge_attr: Tensor, edge_type: Tensor, alpha: Tensor,
        #                  root: OptTensor, degree: Tensor)
        out = self.propagate(edge_index, alpha=alpha, root=root, degree=count, **given)
        return (out, (edge_index, alpha)) if return_attention_weights else out

    def edge_update(self, edge_attr: Tensor, index: Tensor, dim_size: int) -> Tensor:
        """``[edges, 1]``: the weight of each edge. By default they make the sum a mean."""
        return mean_weights(index, dim_size).to(edge_attr.dtype)

    def message(
        self, x_j: OptTensor, edge_attr: Tensor, edge_type: Tensor, alpha: Tensor
    ) -> Tensor:
        """Each edge's neighbour and relation side by side, times its weight."""
        relations = edge_attr.index_select(0, edge_type)
        return alpha * (relations if x_j is None else torch.cat([x_j, relations], dim=1))

    def message_and_aggregate(
        self, edge_index: Tensor, x: OptPair, edge_attr: Tensor, edge_type: Tensor, alpha: Tensor
    ) -> Tensor:
        """The sum of the messages, without writing them out."""
        parts = (x[0], edge_index[0]), (edge_attr, edge_type)
        sums = [
            weighted_sum(edge_index, alpha, rows, row) for rows, row in parts if rows is not None
        ]
        return torch.cat(sums, dim=2).squeeze(1)

    def update(self, inputs: Tensor, edge_attr: Tensor, root: OptTensor, degree: Tensor) -> Tensor:
        """Split the summed messages, for :meth:`combine`."""
        width = edge_attr.size(1)
        return self.combine(inputs[:, :-width], inputs[:, -width:], root, degree)

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        """The output, from each target's two weighted sums, own ``x`` and number of edges."""
        raise NotImplementedError(f"{type(self).__name__} must implement combine")

    def __repr__(self) -> str:
        widths = f"{self.in_channels}, {self.out_channels}, edge_dim={self.edge_dim}"
        return f"{type(self).__name__}({widths})"


def mean_weights(target: Tensor, num_targets: int) -> Tensor:
    """``[edges, 1]``: one over the number of edges at each edge's target."""
    return degree(target, num_targets).reciprocal().index_select(0, target).unsqueeze(1)


def resizing(in_channels: int, out_channels: int) -> torch.nn.Module:
    """Nothing where the widths are equal, as the papers have them, and else a linear map."""
    if in_channels == out_channels:
        return torch.nn.Identity()
    return Linear(in_channels, out_channels, bias=False)
