"""Dense graphs and similar names: exact values, in memory that does not grow with the paths."""

from collections import defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from memory import measure_peak_bytes
from scipy.sparse import csr_array

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.evidence import index as index_module
from pyg_oneshot.evidence import matrices, reasons, rules
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.walks import sum_three_edge_paths


def build_random_graph(entity_count, relation_count, fact_count):
    bounds = [entity_count, relation_count, entity_count]
    rows = np.random.default_rng(0).integers(bounds, size=(fact_count, 3))
    return KnowledgeGraph.from_triples((f"e{h}", f"r{r}", f"e{t}") for h, r, t in rows)


def test_three_edge_sums_match_paths_enumerated_by_networkx():
    graph = build_random_graph(7, 2, 45)
    network = nx.MultiDiGraph()
    for head, relation, tail in graph.facts.tolist():
        network.add_edge(head, tail, key=2 * relation)
        network.add_edge(tail, head, key=2 * relation + 1)

    def count_edges(node, edge_type):
        return sum(key == edge_type for _, _, key in network.out_edges(node, keys=True))

    pairs = [(0, 1), (5, 2), (3, 3), (1, 0)]
    expected = defaultdict(lambda: np.zeros(2))
    for pair in pairs:
        for path in nx.all_simple_edge_paths(network, *pair, cutoff=3):
            if len(path) == 3:
                forward = np.prod([count_edges(source, key) for source, _, key in path])
                backward = np.prod([count_edges(target, key ^ 1) for _, target, key in path])
                expected[pair, tuple(key for *_, key in path)] += 1 / forward, 1 / backward

    actual = np.column_stack(sum_three_edge_paths(Index(graph), np.array(pairs)))
    rows = np.array([[*edge_types, *sums] for (_, edge_types), sums in expected.items()])
    assert len(rows) > 50
    np.testing.assert_allclose(*(sorted(table.round(12).tolist()) for table in (actual, rows)))


@pytest.mark.parametrize("common_pairs_per_row", [0, 5, 10**6])
def test_squared_products_match_the_dense_formula(monkeypatch, common_pairs_per_row):
    monkeypatch.setattr(matrices, "_COMMON_PAIRS_PER_ROW", common_pairs_per_row)
    monkeypatch.setattr(matrices, "_CHUNK", 500)
    rng = np.random.default_rng(0)
    left, right = (
        (rng.random((count, 30)) * (rng.random((count, 30)) < np.linspace(0, 1, 30))).astype("f")
        for count in (50, 40)
    )
    weights = rng.integers(3, size=(40, 4)).astype("f")
    actual = matrices.sum_squared_products(csr_array(left), csr_array(right), weights)
    np.testing.assert_allclose(actual, (left @ right.T) ** 2 @ weights, rtol=1e-4)


def test_batch_size_does_not_change_results(demo, monkeypatch):
    def discover_pairs():
        relation = Reasoner(demo).relation("city in", wrong=[("Lima", "Japan")])
        return relation.discover(15)

    expected = discover_pairs()
    monkeypatch.setattr(index_module, "PATHS_PER_BATCH", 20)
    monkeypatch.setattr(reasons, "PATHS_PER_BATCH", 20)
    monkeypatch.setattr(rules, "_MIDDLE_EDGES_PER_BATCH", 20)
    pd.testing.assert_frame_equal(discover_pairs(), expected, atol=1e-4)


def test_discover_on_a_dense_graph_does_not_enumerate_paths():
    # A pair has about 2 million paths of three edges, which would take 100 MB for each example.
    reasoner = Reasoner(build_random_graph(60, 8, 20_000))
    assert measure_peak_bytes(lambda: reasoner.relation("r0").discover(5)) < 300e6


def test_similar_names_need_linear_memory():
    def measure_check(person_count):
        people = [f"Person {number} Smith" for number in range(person_count)]
        facts = [(person, "lives in", "Oslo") for person in people]
        facts += zip(people, ["knows"] * person_count, people[1:], strict=False)
        relation = Reasoner(KnowledgeGraph.from_triples(facts)).relation("lives in")
        return measure_peak_bytes(
            lambda: relation.check(fact[::2] for fact in facts[:person_count])
        )

    assert measure_check(6000) < 4 * measure_check(1500)


def test_beyond_the_entry_limit_some_sequences_keep_their_exact_sums(monkeypatch):
    index = Index(build_random_graph(12, 6, 500))

    def compute_rows():
        table = np.column_stack(sum_three_edge_paths(index, np.array([[0, 1]])))
        return set(map(tuple, table.round(12).tolist()))

    all_rows = compute_rows()
    monkeypatch.setattr("pyg_oneshot.evidence.walks.MAX_ENTRIES", 300)
    rows = compute_rows()
    assert rows < all_rows
    assert 150 < len(rows) <= 312 < len(all_rows) / 4
