import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyg_oneshot.data import Adjacency
from pyg_oneshot.sampler import sample_neighbors

node = st.integers(0, 4)
graphs = st.lists(st.tuples(node, st.integers(0, 1), node), min_size=2, max_size=20, unique=True)


def edges_of(sample, position):
    rows = sample.edge_index[1] == position
    neighbours = sample.sources[sample.edge_index[0, rows]]
    return sorted(zip(neighbours.tolist(), sample.edge_type[rows].tolist(), strict=True))


def star(leaves):
    return Adjacency(torch.tensor([(0, 0, leaf + 1) for leaf in range(leaves)]), leaves + 2, 1)


@given(graphs, st.integers(1, 8), st.integers(0, 99))
def test_a_sample_is_distinct_real_edges_whatever_the_batch(facts, limit, seed):
    adjacency = Adjacency(torch.tensor(facts), 5, 2)
    together = sample_neighbors(adjacency, torch.arange(5), limit, seed)
    for entity in range(5):
        real = {(t, 2 * r) for h, r, t in facts if h == entity}
        real |= {(h, 2 * r + 1) for h, r, t in facts if t == entity}
        found = edges_of(together, entity)
        assert set(found) <= real
        assert len(set(found)) == len(found) == min(limit, len(real))
        assert found == edges_of(
            sample_neighbors(adjacency, torch.tensor([entity]), limit, seed), 0
        )


@given(graphs, st.integers(1, 8))
def test_a_hidden_fact_is_as_good_as_removed(facts, limit):
    nodes, table = torch.arange(5), torch.tensor(facts)
    hiding = sample_neighbors(Adjacency(table, 5, 2), nodes, limit, hidden=table[0].expand(5, 3))
    removed = sample_neighbors(Adjacency(table[1:], 5, 2), nodes, limit)
    assert [edges_of(hiding, i) for i in range(5)] == [edges_of(removed, i) for i in range(5)]


@pytest.mark.parametrize("leaves", [11, 37])
def test_every_edge_is_equally_likely(leaves):
    adjacency, hub = star(leaves), torch.tensor([0])
    drawn = torch.cat([sample_neighbors(adjacency, hub, 10, seed).sources for seed in range(500)])
    shares = torch.bincount(drawn)[1:] / 500
    assert (shares - 10 / leaves).abs().max() < 0.07


def test_an_entity_without_facts():
    sample = sample_neighbors(star(3), torch.tensor([4]))
    assert (sample.size, sample.edge_index.shape) == ((0, 1), (2, 0))
