"""Conversion of a sparse adjacency matrix to an edge list, with one edge for each stored entry."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.typing import Adj
from torch_geometric.utils import to_edge_index


def extract_edges(adj_t: Adj) -> tuple[EdgeIndex, Tensor]:
    """Return the edges and values of a ``[targets, sources]`` matrix, in storage order.

    Duplicate entries of a COO matrix are parallel edges. The matrix is not modified.
    """
    layout = getattr(adj_t, "layout", None)
    if layout == torch.sparse_coo:
        # PyG's `to_edge_index` marks any COO matrix as coalesced, in place, so the flag is not
        # reliable either.
        indices = adj_t._indices()
        values = _StoredValues.apply(adj_t)
        is_sorted = bool((indices[0].diff() >= 0).all())
    else:
        indices, values = to_edge_index(adj_t)
        is_sorted = layout != torch.sparse_csc
    edge_index = EdgeIndex(
        indices.flip(0),
        sparse_size=(adj_t.size(1), adj_t.size(0)),
        sort_order="col" if is_sorted else None,
    )
    return edge_index, values


class _StoredValues(torch.autograd.Function):
    """A differentiable ``Tensor._values``; ``Tensor.values`` requires a coalesced matrix."""

    @staticmethod
    def forward(matrix: Tensor) -> Tensor:
        return matrix._values().detach()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.indices = inputs[0]._indices()
        ctx.shape = inputs[0].shape

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        gradient = torch.sparse_coo_tensor(
            ctx.indices, gradients[0], ctx.shape, check_invariants=False
        ).coalesce()
        if gradient._nnz() < ctx.indices.size(1):
            raise ValueError(
                "torch sums the gradients of duplicate entries in a sparse matrix: pass the "
                "relation vectors of parallel edges as 'edge_attr', in the order of the entries"
            )
        return gradient
