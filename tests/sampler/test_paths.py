import tracemalloc
from itertools import product
from unittest.mock import patch

import networkx as nx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyg_oneshot.data import Adjacency
from pyg_oneshot.sampler import find_paths, paths, relation_sequences

NODES, RELATIONS = 7, 3
# Node 0 is a hub; loops and parallel edges arise by themselves at this size.
node = st.one_of(st.just(0), st.integers(0, NODES - 1))
graphs = st.lists(st.tuples(node, st.integers(0, RELATIONS - 1), node), max_size=25, unique=True)
PAIRS = list(product(range(NODES), repeat=2))


def adjacency(facts):
    return Adjacency(torch.tensor(facts, dtype=torch.long).view(-1, 3), NODES, RELATIONS)


def by_networkx(facts, head, tail, length):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(NODES))
    for h, r, t in facts:
        graph.add_edges_from([(h, t, 2 * r, {}), (t, h, 2 * r + 1, {})])
    found = nx.all_simple_edge_paths(graph, head, tail, cutoff=length)
    return sorted(([key for *_, key in p], [v for _, v, _ in p[:-1]]) for p in found if p)


def unpadded(row):
    return [value for value in row if value >= 0]


def listed(found, pair):
    rows = found.pair == pair
    both = zip(found.edge_types[rows].tolist(), found.middles[rows].tolist(), strict=True)
    return sorted((unpadded(types), unpadded(middles)) for types, middles in both)


@given(graphs, st.integers(1, 3), st.sampled_from([0, 20, 1000]))
def test_paths_match_networkx(facts, length, hub):
    with patch.object(paths, "_HUB", hub):
        found = find_paths(adjacency(facts), torch.tensor(PAIRS), length)
    for position, pair in enumerate(PAIRS):
        assert listed(found, position) == by_networkx(facts, *pair, length)


@given(graphs)
def test_sequences_are_distinct_and_shortest_first(facts):
    found = relation_sequences(adjacency(facts), torch.tensor(PAIRS), length=3, count=4)
    for pair, rows in zip(PAIRS, found.tolist(), strict=True):
        distinct = {tuple(types) for types, _ in by_networkx(facts, *pair, 3)}
        expected = sorted(distinct, key=lambda types: (len(types), types))[:4]
        assert [tuple(unpadded(row)) for row in rows] == expected + [()] * (4 - len(expected))


@given(graphs.filter(len))
def test_a_hidden_fact_is_as_good_as_removed(facts):
    table = torch.tensor(facts)
    found = find_paths(adjacency(facts), table[:, [0, 2]], 3, hidden=table[:, 1])
    for position, (head, _, tail) in enumerate(facts):
        rest = facts[:position] + facts[position + 1 :]
        assert listed(found, position) == by_networkx(rest, head, tail, 3)


def test_chunks_lose_nothing(monkeypatch):
    monkeypatch.setattr(paths, "_CHUNK", 3)
    facts = [(h, (h + t) % RELATIONS, t) for h, t in PAIRS if (h * t + h) % 4 == 0]
    found = find_paths(adjacency(facts), torch.tensor(PAIRS), 3)
    for position, pair in enumerate(PAIRS):
        assert listed(found, position) == by_networkx(facts, *pair, 3)


def test_longer_paths_are_refused():
    with pytest.raises(ValueError, match="from 1 to 3"):
        find_paths(adjacency([]), torch.tensor(PAIRS), 4)


def test_nell_one(nell_one):
    pairs = torch.cat([task.pairs for task in nell_one.test])
    found = find_paths(nell_one.graph.adjacency, pairs, 2)
    assert len(found.pair) == 8836
    assert len(pairs) - len(found.pair.unique()) == 1072


def test_narrow_indices_find_the_same_paths(demo):
    pairs = demo.facts[:50][:, [0, 2]]
    narrow, wide = (find_paths(demo.adjacency, given) for given in (pairs.int(), pairs))
    assert all(map(torch.equal, narrow, wide, strict=True))


def test_a_relation_left_out_is_as_good_as_removed():
    facts = [(h, (h + t) % RELATIONS, t) for h, t in PAIRS if (h * t + h) % 4 == 0]
    found = find_paths(adjacency(facts), torch.tensor(PAIRS), 3, without=[1, -1])
    for position, pair in enumerate(PAIRS):
        assert listed(found, position) == by_networkx([f for f in facts if f[1] != 1], *pair, 3)


def test_a_hubs_row_is_not_copied_for_each_pair():
    leaves = torch.arange(1, 100_001)
    facts = torch.stack([0 * leaves, 0 * leaves, leaves], dim=1)
    star = Adjacency(torch.cat([facts, torch.tensor([[1, 0, 2], [2, 0, 3]])]), 100_001, 1)
    tracemalloc.start()
    found = find_paths(star, facts[:2000, [0, 2]], 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.pair) == 2000 + 4 + 2
    assert peak < 5_000_000  # The 2,000 copies would take 1.6 GB.
