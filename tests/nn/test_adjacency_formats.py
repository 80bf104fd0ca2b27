"""Every adjacency format gives the output and the gradients of the plain edge list."""

import math

import pytest
import torch
from rounding import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.typing import WITH_TORCH_SPARSE, SparseTensor

from pyg_oneshot.nn import ENCODERS, RelQueryAttnConv

# 5 sources and 4 targets. Target 2 has no edge, and 1 -> 3 and 2 -> 0 are parallel edges.
EDGE_INDEX = torch.tensor([[1, 2, 4, 1, 0, 2, 3, 2], [3, 0, 1, 3, 0, 1, 0, 0]])
EDGE_TYPE = torch.tensor([0, 1, 2, 1, 0, 0, 2, 2])
SIZE = (5, 4)
SIMPLE_EDGES = torch.tensor([0, 1, 2, 4, 5, 6])


def build_coo(edge_index, values):
    shape = (*SIZE[::-1], *values.shape[1:])
    return torch.sparse_coo_tensor(edge_index.flip(0), values, shape, check_invariants=True)


def build_compressed(layout, edge_index, values):
    axis = int(layout == torch.sparse_csr)
    pointers = torch.searchsorted(edge_index[axis].contiguous(), torch.arange(SIZE[axis] + 1))
    shape = (*SIZE[::-1], *values.shape[1:])
    return torch.sparse_compressed_tensor(
        pointers, edge_index[1 - axis], values, shape, layout=layout, check_invariants=False
    )


# The row of `edge_index` that each format must be sorted by, and its constructor.
MATRIX_FORMATS = {
    "coo": (None, build_coo),
    "coo-sorted-by-source": (0, build_coo),
    "coo-sorted-by-target": (1, build_coo),
    "csr": (1, lambda edges, values: build_compressed(torch.sparse_csr, edges, values)),
    "csc": (0, lambda edges, values: build_compressed(torch.sparse_csc, edges, values)),
}
if WITH_TORCH_SPARSE:
    MATRIX_FORMATS["torch-sparse"] = (
        1,
        lambda edges, values: SparseTensor.from_edge_index(edges.flip(0), values, SIZE[::-1]),
    )
FORMATS = MATRIX_FORMATS | {
    "coo-wrongly-flagged": (None, lambda edges, values: build_coo(edges, values)._coalesced_(True)),
    "edge-index": (None, lambda edges, _: EdgeIndex(edges, sparse_size=SIZE)),
    "edge-index-row": (0, lambda edges, _: EdgeIndex(edges, sparse_size=SIZE, sort_order="row")),
    "edge-index-col": (1, lambda edges, _: EdgeIndex(edges, sort_order="col")),
}


def sort_edges(edge_index, *, by):
    if by is None:
        return torch.arange(edge_index.size(1))
    return (edge_index[by] * max(SIZE) + edge_index[1 - by]).argsort(stable=True)


def build_features():
    return tuple(torch.randn(count, 3, requires_grad=True) for count in SIZE)


def compute_gradients(out, inputs):
    weights = torch.linspace(-1, 2, out.numel()).view_as(out)
    return torch.autograd.grad((out * weights).sum(), inputs, materialize_grads=True)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("encoder", ENCODERS)
def test_format_matches_edge_list_with_parallel_edges(encoder, format_name):
    sort_row, build = FORMATS[format_name]
    conv = ENCODERS[encoder](3, 2, 3)
    x = build_features()
    table = torch.randn(3, 3, requires_grad=True)
    query = torch.randn(SIZE[1], 3) if encoder == "faan" else None
    inputs = [*x, table, *conv.parameters()]
    expected, (_, expected_alpha) = conv(
        x, EDGE_INDEX, table, None, True, edge_type=EDGE_TYPE, query=query
    )

    order = sort_edges(EDGE_INDEX, by=sort_row)
    adjacency = build(EDGE_INDEX[:, order], torch.ones(len(order)))
    out, (edge_index, alpha) = conv(
        x, adjacency, table, None, True, edge_type=EDGE_TYPE[order], query=query
    )
    assert_close(out, expected)
    assert edge_index.tolist() == EDGE_INDEX[:, order].tolist()
    assert_close(alpha, expected_alpha[order])
    assert_close(compute_gradients(out, inputs), compute_gradients(expected, inputs))


@pytest.mark.parametrize("format_name", MATRIX_FORMATS)
@pytest.mark.parametrize("encoder", ["attention", "gcn"])
def test_matrix_values_receive_the_gradient_of_edge_attr(encoder, format_name):
    sort_row, build = MATRIX_FORMATS[format_name]
    conv = ENCODERS[encoder](3, 2, 3)
    x = build_features()
    edge_index = EDGE_INDEX[:, SIMPLE_EDGES]
    values = torch.randn(len(SIMPLE_EDGES), 3, requires_grad=True)
    expected = conv(x, edge_index, values)

    order = sort_edges(edge_index, by=sort_row)
    out = conv(x, build(edge_index[:, order], values[order]))
    assert_close(out, expected)
    assert_close(compute_gradients(out, [values, *x]), compute_gradients(expected, [values, *x]))


def test_uncoalesced_matrix_matches_manual_computation_and_is_not_modified():
    conv = RelQueryAttnConv(1, 1, edge_dim=1)
    for name, parameter in conv.named_parameters():
        torch.nn.init.constant_(parameter, 0.0 if name == "bias" else 1.0)
    # Node 1 has one edge from node 0, and node 0 has two parallel edges from node 1.
    matrix = torch.sparse_coo_tensor(
        [[0, 1, 0], [1, 0, 1]], [1.0, 0.5, -2.0], (2, 2), check_invariants=True
    )
    out = conv(torch.tensor([[0.25], [0.5]]), matrix)
    # The query of node 0 is -0.5, so its scores are 0.5 and 0.2 * -2.5.
    alpha = 1 / (1 + math.exp(-1))
    expected = [math.tanh(alpha * 1.5 + (1 - alpha) * -1.5), math.tanh(0.75)]
    assert out.flatten().tolist() == pytest.approx(expected)
    assert not matrix.is_coalesced()


def test_gradient_of_duplicate_matrix_values_is_rejected():
    conv = RelQueryAttnConv(3, 2, 3)
    x = build_features()
    values = torch.randn(EDGE_INDEX.size(1), 3, requires_grad=True)
    matrix = build_coo(EDGE_INDEX, values)
    expected = conv(x, EDGE_INDEX, values)
    out = conv(x, matrix)
    assert_close(out, expected)
    with pytest.raises(ValueError, match="parallel edges as 'edge_attr'"):
        out.sum().backward()
    out = conv(x, matrix, values)
    assert_close(compute_gradients(out, [values]), compute_gradients(expected, [values]))


def test_empty_matrix_gives_the_bias():
    conv = RelQueryAttnConv(3, 2, 3)
    torch.nn.init.ones_(conv.bias)
    out = conv(build_features(), build_coo(EDGE_INDEX[:, :0], torch.empty(0, 3)))
    assert_close(out, torch.full((SIZE[1], 2), math.tanh(1)))
