import math

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.evidence.comparison import Pairs, comparison_columns, comparison_table
from pyg_oneshot.evidence.examples import Examples
from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.table import FeatureTable, columns

NODES = 7
node = st.integers(0, NODES - 1)
graphs = st.lists(st.tuples(node, st.integers(0, 2), node), min_size=1, max_size=20, unique=True)
EVERYONE = np.arange(NODES)
NAMES = [column.name for column in columns()]


def index_of(facts):
    return Index(KnowledgeGraph(list("abcdefg"), list("pqr"), torch.tensor(facts)))


def table_of(examples):
    index = examples.index
    everyone = np.arange(index.size)
    return FeatureTable(examples).rows(Grid(Surroundings(index, everyone), everyone))


@pytest.fixture
def writers():
    return KnowledgeGraph.from_triples(
        [
            ("Hugo", "from", "France"),
            ("Hugo", "wrote", "French"),
            ("Amado", "from", "Brazil"),
            ("Assis", "from", "Brazil"),
            ("Amado", "wrote", "Portuguese"),
            ("Pessoa", "wrote", "Portuguese"),
            ("Camoes", "wrote", "Portuguese"),
        ]
    )


def test_a_rule_is_walked_both_ways_by_hand(writers):
    at, index = writers.entity_index, Index(writers)
    rules = Examples.of(index, np.array([[at("France"), at("French")]])).rules
    assert rules.edge_types.tolist() == [[1, 2, -1]]  # from, backwards; then wrote
    arrivals = rules.walk(index, np.array([at("Hugo"), at("Brazil")]))
    assert (arrivals.start.tolist(), arrivals.entity.tolist()) == ([1], [at("Portuguese")])
    # One of Brazil's two writers leads on; one of the language's three leads back.
    assert_allclose([arrivals.there, arrivals.back], [[1 / 2], [1 / 3]])


def test_features_by_hand(writers):
    at = writers.entity_index
    table = table_of(Examples.of(Index(writers), np.array([[at("France"), at("French")]])))
    row = dict(zip(NAMES, table[at("Brazil"), at("Portuguese")].tolist(), strict=True))
    expected = {
        "tail.degree": math.log(1 + 3) / 4,
        "tail.roles": 1,
        "tail.facts": 0,
        "surest2": math.sqrt(1 / 2),
        "surest2_back": math.sqrt(1 / 3),
        "share2": 1,
        "share1": 0,
        "any_walk2": math.log(1 + 1e4 / 4) / math.log(1 + 1e4),
        "any_walk2_back": math.log(1 + 1e4 / 6) / math.log(1 + 1e4),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@given(graphs)
def test_walks_match_networkx(facts):
    graph = nx.MultiDiGraph([(u, v) for h, _, t in facts for u, v in ((h, t), (t, h))])
    graph.add_nodes_from(EVERYONE)
    links = nx.to_numpy_array(graph, EVERYONE)
    step = links / links.sum(axis=1, keepdims=True).clip(1)
    for steps, walk in enumerate(Surroundings(index_of(facts), EVERYONE).walks, start=1):
        assert_allclose(walk.T, np.linalg.matrix_power(step, steps), atol=1e-6)


@given(graphs, st.lists(st.tuples(node, node), min_size=1, max_size=5))
def test_every_feature_has_its_mirror_image(facts, pairs):
    examples = Examples.of(index_of(facts), np.array(pairs))
    ahead, back = table_of(examples), table_of(examples.reversed())
    assert np.isfinite(ahead).all()
    mirror = [NAMES.index(column.mirror) for column in columns()]
    assert_allclose(ahead, back.transpose(1, 0, 2)[:, :, mirror], atol=1e-4)


def test_a_hidden_fact_does_not_describe_its_pair(writers):
    at, index = writers.entity_index, Index(writers)
    pair = np.array([[at("Hugo"), at("French")]])
    query = Pairs(index, np.array([[at("Pessoa"), at("Portuguese")]]), np.array([-1]))
    rows = [
        dict(zip(comparison_columns(), comparison_table(index, query, example)[0, 0], strict=True))
        for example in (Pairs(index, pair, np.array([hidden])) for hidden in (-1, 1))
    ]
    telling = ["same_edge", "roles", "roles_back", "example_edges", "example_degree_back"]
    assert all(rows[0][name] > 0 for name in telling)
    assert all(rows[1][name] == 0 for name in telling)
