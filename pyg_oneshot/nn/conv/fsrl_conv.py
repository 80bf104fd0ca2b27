from torch import Tensor
from torch_geometric.nn import Linear
from torch_geometric.typing import OptTensor
from torch_geometric.utils import softmax

from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv, resizing
from pyg_oneshot.nn.conv.rel_query_attn_conv import OptPair, by_flow


class FSRLConv(NeighborConv):
    r"""The neighbour encoder of FSRL (Zhang et al. 2020). Relations only weigh the neighbours.

    .. math::
        \mathbf{x}'_i = \tanh \Big( \sum_j \alpha_{ij} \mathbf{x}_j \Big), \qquad
        \alpha_{ij} = \mathrm{softmax}_j \big( \mathbf{u}^\top
            \tanh(\mathbf{W} [\mathbf{r}_{ij}; \mathbf{x}_j]) \big)

    Arguments and shapes as in :class:`RelQueryAttnConv`. Where the widths of input and output
    differ, a linear map comes before the last :math:`\tanh`.
    """

    def build(self) -> None:
        self.lin_edge = Linear(self.edge_dim, self.out_channels, bias=False)
        self.lin_src = Linear(self.source_channels, self.out_channels, bias=False)
        self.att = Linear(self.out_channels, 1, bias=False)
        self.resize = resizing(self.source_channels, self.out_channels)

    def edge_update(
        self,
        x: OptPair,
        edge_attr: Tensor,
        edge_type: Tensor,
        edge_index_j: Tensor,
        index: Tensor,
        ptr: OptTensor,
        dim_size: int,
    ) -> Tensor:
        keys = self.lin_src(by_flow(self, x)[0]).index_select(0, edge_index_j)
        keys = keys + self.lin_edge(edge_attr).index_select(0, edge_type)
        return softmax(self.att(keys.tanh()), index, ptr, dim_size)

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        return self.resize(neighbors).tanh()
