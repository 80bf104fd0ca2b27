from torch import Tensor
from torch_geometric.nn import Linear
from torch_geometric.typing import OptTensor

from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv


class CogKRConv(NeighborConv):
    r"""The neighbour encoder of CogKR (Du et al. 2019), the "GNN" of Sun et al. (2021).

    .. math:: \mathbf{x}'_i = \mathrm{ReLU} \big( \mathbf{W}_s \mathbf{x}_i +
        \mathbf{W}_n\, \mathrm{mean}_j [\mathbf{x}_j; \mathbf{r}_{ij}] \big)

    Arguments and shapes as in :class:`RelQueryAttnConv`; the targets' ``x`` is needed too.
    """

    reads_root = True

    def build(self) -> None:
        self.lin_root, self.lin_src, self.lin_edge = (
            Linear(width, self.out_channels, bias=False, weight_initializer="glorot")
            for width in (self.target_channels, self.source_channels, self.edge_dim)
        )

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        return (self.lin_root(root) + self.lin_src(neighbors) + self.lin_edge(relations)).relu()
