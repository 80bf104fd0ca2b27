import torch
import torch_geometric.typing
from torch import Tensor
from torch.nn import Parameter
from torch.nn.functional import dropout, embedding_bag, leaky_relu
from torch_geometric import EdgeIndex
from torch_geometric.nn import Linear, MessagePassing
from torch_geometric.nn.inits import glorot, reset, zeros
from torch_geometric.typing import Adj, OptTensor, Size
from torch_geometric.utils import is_sparse, scatter, softmax

from pyg_oneshot.nn.compatibility import check_message_passing
from pyg_oneshot.nn.conv.sparse_input import extract_edges

OptPair = tuple[OptTensor, OptTensor]


class RelQueryAttnConv(MessagePassing):
    r"""Relation-query attention from "One-Shot Relation Learning for Knowledge Graphs via
    Neighborhood Aggregation and Paths Encoding" (Sun, Zhou and Zong 2021), equations 2 to 4.

    .. math::
        \mathbf{x}'_i &= \tanh \Big( \mathbf{b} + \sum_{j} \alpha_{ij}
            (\mathbf{W}_r \mathbf{r}_{ij} + \mathbf{W}_x \mathbf{x}_j) \Big)

        \alpha_{ij} &= \mathrm{softmax}_j \big( \mathbf{a}^\top \mathrm{LeakyReLU}
            (\mathbf{W}_k \mathbf{r}_{ij} + \mathbf{W}_q \mathbf{q}_i) \big)

    The query :math:`\mathbf{q}_i` is the mean of the relations at :math:`i`. The paper's single
    linear layer would cancel it in the softmax, hence the LeakyReLU, as in GATv2. There are no
    self-loops; a node without edges gets :math:`\tanh(\mathbf{b})`.

    Each stored entry of a sparse matrix is one edge, in storage order. A matrix that is sorted by
    row, or an :class:`~torch_geometric.EdgeIndex` that is sorted by column, takes the faster
    :meth:`message_and_aggregate`, which writes out no message and has no second derivative.

    Args:
        in_channels: Width of the node features, or a pair for sources and targets; -1 to take it
            from the first input, or 0 for a graph without features.
        out_channels: Width of each head's output.
        edge_dim: Width of the relation vectors and of the query, or -1.
        heads: Number of attention heads.
        concat: Whether heads are concatenated or averaged.
        negative_slope: Slope of the LeakyReLU.
        dropout: Share of attention weights dropped in training.
        bias: Whether to learn :math:`\mathbf{b}`.
        root_weight: Whether the target's own transformed features are added, inside the
            :math:`\tanh`. The paper has no such term.
        **kwargs: Passed to :class:`~torch_geometric.nn.conv.MessagePassing`.

    Shapes:
        - **input:** ``x`` ``[n_src, in_channels]``, a (source, target) pair or None;
          ``edge_index`` ``[2, edges]``; ``edge_attr`` ``[edges, edge_dim]``, or
          ``[relations, edge_dim]`` with ``edge_type`` ``[edges]``; ``query`` ``[n_dst, edge_dim]``
        - **output:** ``[n_dst, heads * out_channels]``, and on request ``(edge_index, alpha)``
          with ``alpha`` ``[edges, heads]`` in the input's order
    """

    SUPPORTS_FUSED_EDGE_INDEX = True

    def __init__(
        self,
        in_channels: int | tuple[int, int],
        out_channels: int,
        edge_dim: int = -1,
        heads: int = 1,
        concat: bool = True,
        negative_slope: float = 0.2,
        dropout: float = 0.0,
        bias: bool = True,
        root_weight: bool = False,
        **kwargs: object,
    ) -> None:
        check_message_passing()
        super().__init__(**{"aggr": "add", "node_dim": 0, **kwargs})
        self.fuse = can_fuse(self)
        self.in_channels, self.out_channels, self.edge_dim = in_channels, out_channels, edge_dim
        self.heads, self.concat, self.root_weight = heads, concat, root_weight
        self.negative_slope, self.dropout = negative_slope, dropout
        both = (in_channels, in_channels) if isinstance(in_channels, int) else in_channels
        self.source_channels, self.target_channels = source, target = both
        width = heads * out_channels if concat else out_channels

        def linear(inputs: int, outputs: int = heads * out_channels) -> Linear:
            return Linear(inputs, outputs, bias=False, weight_initializer="glorot")

        self.lin_src = linear(source) if source else None
        self.lin_edge: Linear | None = linear(edge_dim)
        self.lin_key = linear(edge_dim)
        self.lin_query = linear(edge_dim)
        self.lin_root = linear(target, width) if root_weight else None
        self.att = Parameter(torch.empty(1, heads, out_channels))
        self.bias = Parameter(torch.empty(width)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw all weights afresh."""
        for layer in self.children():
            reset(layer)
        glorot(self.att)
        zeros(self.bias)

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
        x_src, x_dst = by_flow(self, x)
        if x_src is not None and self.lin_src is None:
            raise ValueError("this layer was built with in_channels=0, so x must be None")
        if x_dst is None and self.root_weight:
            raise ValueError("root_weight needs x for the targets")

        # edge_updater_type: (x: OptPair, edge_attr: Tensor, edge_type: Tensor, query: OptTensor)
        alpha = self.edge_updater(
            edge_index, x=x, edge_attr=edge_attr, edge_type=edge_type, query=query, size=size
        )
        kept = dropout(alpha, self.dropout, self.training)
        # propagate_type: (x: OptPair, edge_attr: Tensor, edge_type: Tensor, alpha: Tensor)
        out = self.propagate(
            edge_index, x=x, edge_attr=edge_attr, edge_type=edge_type, alpha=kept, size=size
        )

        out = out.flatten(1) if self.concat else out.mean(1)
        if self.lin_root is not None:
            out = out + self.lin_root(x_dst)
        out = torch.tanh(out if self.bias is None else out + self.bias)
        return (out, (edge_index, alpha)) if return_attention_weights else out

    def edge_update(
        self,
        edge_attr: Tensor,
        edge_type: Tensor,
        query: OptTensor,
        index: Tensor,
        ptr: OptTensor,
        dim_size: int,
    ) -> Tensor:
        """``[edges, heads]``: the attention that each edge gets from its target."""
        target, relation, count, group = group_edges(index, edge_type, len(edge_attr))
        if query is None:
            total = edge_attr.index_select(0, relation) * count.unsqueeze(1)
            degree = scatter(count, target, 0, dim_size).clamp(min=1)
            query = scatter(total, target, 0, dim_size) / degree.unsqueeze(1)
        keys = self.lin_key(edge_attr).index_select(0, relation)
        queries = self.lin_query(query)
        scores = self.score(keys, queries.index_select(0, target))
        return self.normalize(scores.index_select(0, group), queries, index, ptr)

    def normalize(self, scores: Tensor, queries: Tensor, index: Tensor, ptr: OptTensor) -> Tensor:
        """The softmax of the edges' logits at each target."""
        return softmax(scores, index, ptr, len(queries))

    def score(self, keys: Tensor, queries: Tensor) -> Tensor:
        """``[n, heads]`` attention logits, from as many transformed keys and queries."""
        return leaky_relu(keys + queries, self.negative_slope) @ torch.block_diag(*self.att[0]).T

    def message(
        self, x: OptPair, edge_attr: Tensor, edge_type: Tensor, edge_index_j: Tensor, alpha: Tensor
    ) -> Tensor:
        """``[edges, heads, out_channels]``: each edge's value, times its attention."""
        parts = self._values(x, edge_attr, edge_type, edge_index_j)
        first, *rest = (lin(rows).index_select(0, row) for lin, rows, row in parts)
        return alpha.unsqueeze(2) * sum(rest, first).unflatten(1, (self.heads, -1))

    def message_and_aggregate(
        self, edge_index: Tensor, x: OptPair, edge_attr: Tensor, edge_type: Tensor, alpha: Tensor
    ) -> Tensor:
        """The sum of the messages. It sums first, and so transforms one row for each target."""
        parts = self._values(x, edge_attr, edge_type, edge_index[0])
        first, *rest = (lin(weighted_sum(edge_index, alpha, rows, row)) for lin, rows, row in parts)
        # Each head keeps its own part of [targets, heads, heads * out_channels].
        return sum(rest, first).unflatten(2, (self.heads, -1)).diagonal(0, 1, 2).transpose(1, 2)

    def _values(
        self, x: OptPair, edge_attr: Tensor, edge_type: Tensor, source: Tensor
    ) -> list[tuple[Linear, Tensor, Tensor]]:
        """The terms of a value: a linear map, the rows that it maps, and each edge's row."""
        parts = (self.lin_edge, edge_attr, edge_type), (self.lin_src, by_flow(self, x)[0], source)
        return [
            (lin, rows, row) for lin, rows, row in parts if lin is not None and rows is not None
        ]

    def __repr__(self) -> str:
        widths = f"{self.in_channels}, {self.out_channels}, edge_dim={self.edge_dim}"
        return f"{type(self).__name__}({widths}, heads={self.heads})"


def weighted_sum(edge_index: EdgeIndex, alpha: Tensor, rows: Tensor, row: Tensor) -> Tensor:
    """``[targets, heads, d]``: ``alpha * rows[row]``, summed over the edges of each target."""
    ptr, weights = edge_index.get_indptr(), alpha.to(rows.dtype).unbind(1)
    # For constant weights, PyG's `matmul` bypasses torch-sparse, and its own backward pass uses
    # the wrong transpose.
    if torch_geometric.typing.WITH_TORCH_SPARSE and alpha.requires_grad and len(row):
        pairs, size = torch.stack([row, edge_index[1]]), (len(rows), len(ptr) - 1)
        matrix = EdgeIndex(pairs, sparse_size=size, sort_order="col")
        sums = [matrix.matmul(rows, weight.contiguous(), transpose=True) for weight in weights]
    else:
        # Without torch-sparse, PyG's product would write out every message to get its gradient.
        sums = [
            embedding_bag(row, rows, ptr[:-1], mode="sum", per_sample_weights=w) for w in weights
        ]
    return torch.stack(sums, dim=1)


def group_edges(target: Tensor, edge_type: Tensor, types: int) -> tuple[Tensor, ...]:
    """Edges of one target and one type get the same attention, which is worked out once.

    Returns each group's target, type and number of edges, and then each edge's group.
    """
    # A size that depends on the data would break a compiled graph.
    if torch.compiler.is_compiling():
        each = torch.arange(len(target), device=target.device)
        return target, edge_type, torch.ones_like(each), each
    keys, group, count = (target * types + edge_type).unique(True, True, True)
    return keys // types, keys % types, count, group


def can_fuse(conv: MessagePassing) -> bool:
    """Whether the fused sum is right: not for another ``aggr``, nor for a subclass's message."""
    own = next(vars(kind) for kind in type(conv).__mro__ if "message" in vars(kind))
    is_sum = conv.aggr in ("add", "sum") and conv.flow == "source_to_target"
    return is_sum and "message_and_aggregate" in own


def by_flow(conv: MessagePassing, x: OptPair) -> OptPair:
    """The features of the sources and of the targets."""
    return x if conv.flow == "source_to_target" else (x[1], x[0])


def unpack(
    conv: MessagePassing,
    x: OptTensor | OptPair,
    edge_index: Adj,
    edge_attr: OptTensor,
    edge_type: OptTensor,
    size: Size,
    query: OptTensor,
) -> tuple[OptPair, Tensor, Tensor, Tensor, tuple[int, int]]:
    """Any form of input as a pair of features, 64-bit edges, a table, its rows and both sizes."""
    if is_sparse(edge_index):
        edge_index, values = extract_edges(edge_index)
        edge_attr = values if edge_attr is None else edge_attr
    if edge_attr is None or edge_attr.dim() not in (1, 2):
        raise ValueError("edge_attr must be a matrix of relation vectors")
    name = "edge_attr" if edge_type is None else "edge_type"
    if edge_type is None:
        edge_type = torch.arange(len(edge_attr), device=edge_attr.device)
    if len(edge_type) != edge_index.size(1):
        raise ValueError(f"{name} has {len(edge_type)} rows for {edge_index.size(1)} edges")

    pair = (x[0], x[1]) if isinstance(x, (tuple, list)) else (x, x)
    stated = edge_index.sparse_size() if isinstance(edge_index, EdgeIndex) else (None, None)
    sides = zip(size or stated, stated, pair, by_flow(conv, (None, query)), strict=True)
    # Each side's size is stated, or is that of its features or queries.
    rows, columns = (
        [n.size(0) if isinstance(n, Tensor) else n for n in side if n is not None] for side in sides
    )
    if pair[0] is None and not (rows and columns):
        largest = max([*rows, *columns, int(edge_index.max()) + 1 if len(edge_type) else 0])
        rows, columns = rows or [largest], columns or [largest]
    # As in PyG, a side of unknown size is as large as the other one.
    size, edge_index = ((rows or columns)[0], (columns or rows)[0]), edge_index.long()
    if isinstance(edge_index, EdgeIndex) and stated != size:
        edge_index = EdgeIndex(edge_index, sparse_size=size)
    table = edge_attr.unsqueeze(1) if edge_attr.dim() == 1 else edge_attr
    return pair, edge_index, table, edge_type.long(), size
