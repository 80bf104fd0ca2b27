"""Where torch-scatter and torch-sparse are installed they do the work. `.ci/sparse` runs this."""

import pytest
import torch
import torch_geometric.typing
from rounding import assert_close

from pyg_oneshot.data import TaskSplit
from pyg_oneshot.nn import ENCODERS, ModelSettings, OneShotModel
from pyg_oneshot.sampler import find_paths, sample_neighbors
from pyg_oneshot.training import RelationPrediction

torch_scatter = pytest.importorskip("torch_scatter", reason="needs the [sparse] extra")
torch_sparse = pytest.importorskip("torch_sparse", reason="needs the [sparse] extra")


@pytest.fixture
def sample(demo):
    torch.manual_seed(0)
    return sample_neighbors(demo.adjacency, torch.arange(0, len(demo.entities), 3), limit=1000)


@pytest.fixture
def matrix(demo):
    rowptr, column = map(torch.tensor, (demo.adjacency.rowptr, demo.adjacency.target))
    size = (len(demo.entities),) * 2
    return torch_sparse.SparseTensor(rowptr=rowptr, col=column, sparse_sizes=size).fill_value(1.0)


@pytest.mark.parametrize("encoder", ["attention", "fsrl"])
def test_a_training_step_calls_both_and_gets_what_torch_alone_does(demo, encoder, monkeypatch):
    split = TaskSplit.of(demo)
    model = OneShotModel.of(split.graph, ModelSettings(8, encoder=encoder, entity_std=1.0))

    def step():
        torch.manual_seed(0)
        model.zero_grad()
        with torch.profiler.profile() as profile:
            RelationPrediction(split, 4, background=True).loss(model).backward()
        called = {event.name for event in profile.events()}
        gradients = [
            weight.grad.to_dense() for weight in model.parameters() if weight.grad is not None
        ]
        return gradients, {name for name in called if name.startswith(("torch_sc", "torch_sp"))}

    gradients, called = step()
    print("called:", *sorted(called))
    assert {"torch_scatter::segment_sum_csr", "torch_sparse::spmm_sum"} <= called
    for flag in ("WITH_TORCH_SCATTER", "WITH_TORCH_SPARSE"):
        monkeypatch.setattr(torch_geometric.typing, flag, False)
    alone, called = step()
    assert not called
    assert_close(gradients, alone)


@pytest.mark.parametrize("name", ENCODERS)
def test_a_sparse_tensor_gives_what_plain_edges_do(name, sample):
    conv, x = ENCODERS[name](4, 4, 4), tuple(torch.randn(size, 4) for size in sample.size)
    relations = torch.randn(len(sample.edge_type), 4)
    adj_t = torch_sparse.SparseTensor.from_edge_index(sample.edge_index, relations, sample.size).t()
    assert_close(conv(x, adj_t), conv(x, sample.edge_index, relations))


def test_sampling(demo, sample, matrix):
    row, column, _ = matrix.index_select(0, torch.arange(0, len(demo.entities), 3)).coo()
    assert_close(sample.edge_index[1], row)
    assert_close(sample.sources[sample.edge_index[0]], column)


def test_paths_are_counted_by_the_square_of_the_matrix(demo, matrix):
    pairs = torch.combinations(torch.arange(0, len(demo.entities), 5))
    paths = find_paths(demo.adjacency, pairs)
    counts = paths.pair[paths.edge_types[:, 1] >= 0].bincount(minlength=len(pairs))
    square = matrix @ matrix.coalesce().to_dense()
    assert counts.sum() > 0
    assert_close(counts.float(), square[pairs[:, 0], pairs[:, 1]])
