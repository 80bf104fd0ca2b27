from torch import Tensor
from torch_geometric.nn import Linear
from torch_geometric.typing import OptTensor

from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv


class GMatchingConv(NeighborConv):
    r"""The neighbour encoder of GMatching (Xiong et al. 2018), the "GCN" of Sun et al. (2021).

    .. math:: \mathbf{x}'_i = \tanh \big( \mathbf{b} + \mathrm{mean}_j\,
        \mathbf{W} [\mathbf{r}_{ij}; \mathbf{x}_j] \big)

    Arguments and shapes as in :class:`RelQueryAttnConv`. Its dropout is that of the model's tables.
    """

    needs_entities = False

    def build(self) -> None:
        source, out = self.source_channels, self.out_channels
        self.lin_edge = Linear(self.edge_dim, out, True, "glorot", "zeros")
        self.lin_src = Linear(source, out, False, "glorot") if source else None

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        return self.transform(neighbors, relations).tanh()

    def transform(self, neighbors: Tensor, relations: Tensor) -> Tensor:
        """The linear layer, on the two means."""
        out = self.lin_edge(relations)
        if neighbors.size(1) and self.lin_src is not None:
            out = out + self.lin_src(neighbors)
        return out
