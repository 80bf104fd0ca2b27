import torch
from torch import Tensor
from torch_geometric.nn import Linear
from torch_geometric.typing import OptTensor
from torch_geometric.utils import softmax

from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv, mean_weights, resizing
from pyg_oneshot.nn.conv.rel_query_attn_conv import group_edges


class FAANConv(NeighborConv):
    r"""The neighbour encoder of FAAN (Sheng et al. 2020), which attends by the pair at hand.

    .. math::
        \mathbf{x}'_i &= \mathrm{LayerNorm} \Big( \mathbf{x}_i + \mathrm{ReLU} \big(
            \mathbf{W}_1 \sum_j \alpha_{ij} \mathbf{x}_j + \mathbf{W}_2 \mathbf{x}_i \big) \Big)

        \alpha_{ij} &= \mathrm{softmax}_j (\mathbf{q}_i^\top \mathbf{B} \mathbf{r}_{ij})

    Arguments and shapes as in :class:`RelQueryAttnConv`. The targets' ``x`` is needed too, and
    ``query`` is :math:`\mathbf{x}_t - \mathbf{x}_h` of each target's pair; without it, all
    neighbours weigh the same. Where the widths differ, a linear map resizes the residual.
    """

    reads_root = reads_pair = True

    def build(self) -> None:
        if self.edge_dim < 1:
            raise ValueError("FAANConv needs edge_dim")
        self.bilinear = Linear(self.target_channels, self.edge_dim, bias=False)
        self.lin_src = Linear(self.source_channels, self.out_channels, bias=False)
        self.lin_root = Linear(self.target_channels, self.out_channels, bias=False)
        self.resize = resizing(self.target_channels, self.out_channels)
        self.norm = torch.nn.LayerNorm(self.out_channels)

    def edge_update(
        self, edge_attr: Tensor, edge_type: Tensor, query: OptTensor, index: Tensor, dim_size: int
    ) -> Tensor:
        if query is None:
            return mean_weights(index, dim_size).to(edge_attr.dtype)
        target, relation, _, group = group_edges(index, edge_type, len(edge_attr))
        products = self.bilinear(query).index_select(0, target) * edge_attr.index_select(
            0, relation
        )
        return softmax(products.sum(1, keepdim=True).index_select(0, group), index, None, dim_size)

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        return self.norm(self.resize(root) + (self.lin_src(neighbors) + self.lin_root(root)).relu())
