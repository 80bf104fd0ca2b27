"""The ways that large inputs take give what the plain ways do."""

import pickle

import numpy as np
import pytest
import torch
from memory import measure_peak_bytes
from scipy.sparse import csr_array
from torch.testing import assert_close

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.data import TaskSplit
from pyg_oneshot.data.sampling import sampled
from pyg_oneshot.evidence import matrices, roles
from pyg_oneshot.evidence.comparison import Pairs
from pyg_oneshot.evidence.index import Index
from pyg_oneshot.evidence.matrices import dense
from pyg_oneshot.evidence.view import View

EXAMPLE = [("France", "French")]


def random_graph(facts, entities, relations):
    rows = np.random.default_rng(0).random((facts, 3)) ** [1, 2, 3] * [
        entities,
        relations,
        entities,
    ]
    return KnowledgeGraph.from_triples((f"e{h}", f"r{r}", f"e{t}") for h, r, t in rows.astype(int))


@pytest.mark.parametrize("kind", [np.asarray, csr_array])
def test_lengths_by_a_table_of_long_rows(kind):
    rng = np.random.default_rng(0)
    mix = rng.random((90, 80)) * (rng.random((90, 80)) < np.linspace(0, 1.5, 90)[:, None])
    rows = rng.random((900, 90)) * (rng.random((900, 90)) < rng.random((900, 1)) ** 4)
    view = View(csr_array(rows.astype("f")), kind(mix.astype("f")))
    assert_close(matrices.reciprocal(view.scale), np.linalg.norm(rows @ mix, axis=1).astype("f"))


@pytest.mark.parametrize("hub", [2, 4096])
def test_an_end_without_its_fact_is_as_in_a_graph_without_it(demo, monkeypatch, hub):
    monkeypatch.setattr(matrices, "_HUB", hub)
    graph = demo.add([("Peru", "borders", "Peru"), ("Peru", "likes", "Chile"), ("x", "likes", "y")])
    index, loops = Index(graph), graph.facts[:, 0] == graph.facts[:, 2]
    likes = graph.facts[:, 1] == graph.relation_index("likes")
    facts = torch.cat([graph.facts[::90], graph.facts[loops | likes]]).numpy()
    ends = Pairs(index, facts[:, ::2], facts[:, 1]).ends

    def vectors(entity, fact):
        own = np.arange(*graph.adjacency.rowptr[entity : entity + 2])
        own = np.setdiff1d(own, graph.adjacency.edges_of(fact))
        held = np.log1p(np.bincount(index.edge_type[own], minlength=index.types))
        linked = np.bincount(index.target[own], minlength=index.size) > 0
        has = np.bincount(index.group_back[own], minlength=len(index.group_keys))
        return {
            "roles": held * index.role_rarity,
            "cooccurring_roles": held * index.role_rarity @ index.cooccurrence,
            "neighbor_roles": linked @ index.roles.rows,
            "facts": has * index.fact_rarity,
            "neighbors": linked * index.neighbor_rarity,
        }

    written = [vectors(fact[end], fact) for end in (0, 2) for fact in facts]
    for name, found in ends.items():
        rows = matrices.unit_rows(np.array([own[name] for own in written], "f"))
        cosines = (rows @ rows.T).reshape(2, len(facts), 2, -1).transpose(0, 2, 1, 3)
        assert_close(found.cosines(found), cosines)
        assert_close(found.within, cosines[0, 1].diagonal().copy())


def test_sparse_tables_of_roles_that_keep_everything_give_the_same_scores(demo, monkeypatch):
    def answers():
        reasoner = Reasoner(demo)
        table = reasoner.classify(EXAMPLE, graph_relations=True).sort_values("relation")
        return reasoner.relation(EXAMPLE).scores("Peru"), torch.tensor(table["score"].tolist())

    expected, whole = answers(), Index(demo).cooccurrence
    monkeypatch.setattr(roles, "MOST_DENSE", 0)
    monkeypatch.setattr(roles, "_CLOSEST", 1000)
    assert_close(answers(), expected, atol=1e-3, rtol=0)
    monkeypatch.setattr(roles, "_CLOSEST", 3)
    kept = np.sort(dense(Index(demo).cooccurrence))
    assert_close(kept[:, -3:], np.sort(whole)[:, -3:])
    assert not kept[:, :-4].any()


def test_memory_does_not_grow_with_the_square_of_the_relations():
    graph = random_graph(20_000, 4000, 12_000)
    assert len(graph.relations) > 8000
    pairs = [graph.triples()[0][::2]]
    used = measure_peak_bytes(lambda: Reasoner(graph).relation(pairs).tails(pairs[0][1]))
    assert used < (2 * len(graph.relations)) ** 2 / 4


def test_pairs_that_share_a_hub_take_little_more_memory_than_one():
    graph = random_graph(5000, 5000, 5).add((f"e{number}", "in", "hub") for number in range(5000))
    reasoner, pairs = Reasoner(graph), [(f"e{number}", "hub") for number in range(300)]
    reasoner.classify(pairs[:1], {"in": pairs[:1]})
    one, all = (
        measure_peak_bytes(lambda n=n: reasoner.classify(pairs[:n], {"in": pairs[:1]}))
        for n in (1, 300)
    )
    assert all - one < 300 * 5000 * 4  # what one copy of the hub's row for each would take


def test_pairs_checked_together_are_as_when_checked_alone(demo):
    relation, some = Reasoner(demo).relation(EXAMPLE), ["Peru", "Brazil", "Japan", "Spanish"]
    pairs = [(e, "Spanish") for e in some] + [("Brazil", e) for e in some] + [("Peru", "Spanish")]
    together, alone = relation.check(pairs), [relation.check([pair]).iloc[0] for pair in pairs]
    assert together["why"].tolist() == [row["why"] for row in alone]
    assert together["score"].tolist() == pytest.approx([row["score"] for row in alone], abs=1e-4)


def test_a_relation_can_be_pickled_once_it_has_been_asked(demo):
    relation = Reasoner(demo).relation(EXAMPLE)
    expected = relation.tails("Peru")
    assert pickle.loads(pickle.dumps(relation)).tails("Peru").equals(expected)


def test_scores_of_many_tails_skip_only_what_is_zero(demo, monkeypatch):
    expected = Reasoner(demo).relation(EXAMPLE).scores(["Peru", "Japan"])
    monkeypatch.setattr("pyg_oneshot.evidence.ranking._MANY_TAILS", 0)
    found = Reasoner(demo).relation(EXAMPLE).scores(["Peru", "Japan"])
    assert_close(found, expected, atol=1e-4, rtol=0)


def test_a_guessed_prior_has_most_of_the_best_entities_exactly(demo, monkeypatch):
    def prior():
        return (
            Reasoner(demo).relation(EXAMPLE).judge.forward.prior(torch.arange(len(demo.entities)))
        )

    exact = prior().topk(10)
    for name, value in {"MOST_SCORED": 0, "_DRAWN": 30, "_BEST": (20, 60)}.items():
        monkeypatch.setattr(f"pyg_oneshot.evidence.prior.{name}", value)
    assert torch.isclose(prior()[exact.indices], exact.values, atol=1e-4).sum() >= 6


def test_a_sample_has_all_the_facts_among_its_entities_and_no_test_relation(demo):
    split = TaskSplit.of(demo)
    part = sampled(split, 200, 10_000)
    kept = set(part.graph.entities)
    assert 100 < len(kept) <= 200 and not part.test
    assert part.graph.triples() == [f for f in split.graph.triples() if {f[0], f[2]} <= kept]
    for task, whole in zip(part.dev, split.dev, strict=True):
        pairs = [[demo.entities[e] for e in pair] for pair in whole.pairs.tolist()]
        found = [[part.graph.entities[e] for e in pair] for pair in task.pairs.tolist()]
        assert found == [pair for pair in pairs if set(pair) <= kept]
    assert len(sampled(split, 200, 50).graph.facts) == 50


def test_fit_on_a_sample_leaves_the_papers_model_out(demo, monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr("pyg_oneshot.evidence.fit._MOST_ENTITIES", 100)
    monkeypatch.setattr("pyg_oneshot.evidence.fit._SAMPLED_ENTITIES", 400)
    Reasoner(demo).fit(steps=2, progress=False)
    assert "Learning from a sample" in caplog.text
    assert "tails 0." in caplog.text and "encoder" not in caplog.text
