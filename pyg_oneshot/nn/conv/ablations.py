"""The four ablations in Table 4 of Sun, Zhou and Zong (2021)."""

from typing import Any, Literal, get_args

from torch import Tensor
from torch_geometric.nn import Linear
from torch_geometric.typing import OptTensor
from torch_geometric.utils import scatter, softmax

from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv, resizing
from pyg_oneshot.nn.conv.rel_query_attn_conv import OptPair, RelQueryAttnConv, by_flow

Part = Literal["relation-key", "average-relation", "relation-values"]


class AblatedAttnConv(RelQueryAttnConv):
    """:class:`RelQueryAttnConv` without one of its three uses of relations.

    ``without`` is ``"relation-key"`` (a neighbour's own vector is its key), ``"average-relation"``
    (the target's own vector is the query) or ``"relation-values"`` (only neighbours are summed).
    """

    needs_entities = True

    def __init__(self, *args: Any, without: Part, **kwargs: Any) -> None:
        if without not in get_args(Part):
            raise ValueError(f"without must be one of {get_args(Part)}, not {without!r}")
        super().__init__(*args, **kwargs)
        self.without, self.reads_root = without, without == "average-relation"
        width = self.heads * self.out_channels
        if without == "relation-key":
            self.lin_key = Linear(self.source_channels, width, False, "glorot")
        elif without == "average-relation":
            self.lin_query = Linear(self.target_channels, width, False, "glorot")
        else:
            del self.lin_edge  # Set to None alone, it would still be listed among the modules.
            self.lin_edge = None

    def edge_update(
        self,
        x: OptPair,
        edge_attr: Tensor,
        edge_type: Tensor,
        query: OptTensor,
        edge_index_j: Tensor,
        index: Tensor,
        ptr: OptTensor,
        dim_size: int,
    ) -> Tensor:
        neighbors, root = by_flow(self, x)
        if neighbors is None or (self.reads_root and root is None):
            raise ValueError(f"without the {self.without}, this layer needs x")
        query = root if self.reads_root else query
        if self.without != "relation-key":
            return super().edge_update(edge_attr, edge_type, query, index, ptr, dim_size)
        if query is None:
            query = scatter(edge_attr.index_select(0, edge_type), index, 0, dim_size, "mean")
        keys = self.lin_key(neighbors).index_select(0, edge_index_j)
        scores = self.score(keys, self.lin_query(query).index_select(0, index))
        return softmax(scores, index, ptr, dim_size)


class NoNeighborConv(NeighborConv):
    """No neighbour encoder: an entity is its own vector, and every neighbour weighs nothing."""

    reads_root = True

    def build(self) -> None:
        self.resize = resizing(self.target_channels, self.out_channels)

    def edge_update(self, edge_attr: Tensor, index: Tensor, dim_size: int) -> Tensor:
        return edge_attr.new_zeros(len(index), 1)

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        return self.resize(root)
