import torch
from torch import Tensor
from torch.nn import Embedding
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_geometric.nn.kge import KGEModel


class RESCAL(KGEModel):
    r"""RESCAL (Nickel et al. 2011), with the interface of :mod:`torch_geometric.nn.kge`.

    .. math:: d(h, r, t) = \mathbf{e}_h^\top \mathbf{M}_r \mathbf{e}_t

    Args:
        num_nodes: Entities.
        num_relations: Relations; each is a square matrix.
        hidden_channels: Width of the entity vectors.
        sparse: Whether the tables' gradients are sparse.
    """

    def __init__(
        self, num_nodes: int, num_relations: int, hidden_channels: int, sparse: bool = False
    ) -> None:
        super().__init__(num_nodes, num_relations, hidden_channels, sparse)
        self.rel_emb = Embedding(num_relations, hidden_channels**2, sparse=sparse)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.xavier_uniform_(self.node_emb.weight)
        torch.nn.init.xavier_uniform_(self.rel_emb.weight)

    def forward(self, head_index: Tensor, rel_type: Tensor, tail_index: Tensor) -> Tensor:
        matrices = self.rel_emb(rel_type).unflatten(-1, (self.hidden_channels, -1))
        moved = torch.einsum("...i,...ij->...j", self.node_emb(head_index), matrices)
        return (moved * self.node_emb(tail_index)).sum(-1)

    def loss(self, head_index: Tensor, rel_type: Tensor, tail_index: Tensor) -> Tensor:
        true = self(head_index, rel_type, tail_index)
        wrong = self(*self.random_sample(head_index, rel_type, tail_index))
        target = torch.cat([torch.ones_like(true), torch.zeros_like(wrong)])
        return binary_cross_entropy_with_logits(torch.cat([true, wrong]), target)
