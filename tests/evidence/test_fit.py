import numpy as np
import pytest
import torch
from rounding import assert_close

from pyg_oneshot import KnowledgeGraph, Reasoner
from pyg_oneshot.evidence.episodes import MaskedGraph
from pyg_oneshot.evidence.fit import Check
from pyg_oneshot.evidence.ranker import EvidenceRanker
from pyg_oneshot.nn import ModelSettings, OneShotModel

EXAMPLE = [("France", "French")]
OFFERED = {"language": EXAMPLE, "capital": [("Peru", "Lima")]}


def answers(reasoner):
    named = reasoner.classify([("Japan", "Tokyo"), ("Chile", "Spanish")], OFFERED)["score"]
    return torch.cat([reasoner.relation(EXAMPLE).scores("Peru")[0], torch.tensor(named.to_numpy())])


def test_fit_keeps_the_weights_on_a_tiny_graph(demo, caplog):
    reasoner = Reasoner(KnowledgeGraph.from_triples(demo.triples()[:20]))
    assert_close(reasoner.fit(progress=False).model.state_dict(), Reasoner(demo).model.state_dict())
    assert "Kept the present weights" in caplog.text


def test_what_does_not_gain_is_not_kept(demo, caplog, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.evidence.fit._MIN_GAIN", 1.0)
    typed = KnowledgeGraph(demo.entities, demo.relations, demo.facts, types={"Peru": ["land"]})
    reasoner = Reasoner(typed).fit(steps=4, progress=False)
    assert_close(answers(reasoner), answers(Reasoner(typed)), atol=1e-3, rtol=0)
    assert reasoner.model.paper_model is None
    assert "Kept the present weights: MRR on held-out relations did not rise" in caplog.text


def test_a_gain_on_one_relation_is_not_trusted():
    before = dict.fromkeys("abcd", 0.2)
    lucky = Check.of(before, before | {"a": 0.6})
    # The gains have a standard error of 0.1, and t is 1.638 at 90% with three degrees of freedom.
    assert lucky == pytest.approx((0.2, 0.3, 0.1638), abs=1e-4) and not lucky.passed
    assert Check.of(before, {"a": 0.21, "b": 0.22, "c": 0.21, "d": 0.22}).passed
    assert not Check.of(before, before).passed


def test_fit_learns_and_its_model_is_saved_whole(demo, tmp_path, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.evidence.fit._CONFIDENCE", 0.5)
    reasoner = Reasoner(demo)
    torch.manual_seed(0)
    for parameter in reasoner.model.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    earlier = reasoner.relation(EXAMPLE)
    before = earlier.scores("Peru")
    reasoner.fit(steps=40, progress=False).save(tmp_path)
    assert_close(earlier.scores("Peru"), before)
    assert not torch.allclose(reasoner.relation(EXAMPLE).scores("Peru"), before)
    loaded = Reasoner(demo, model=tmp_path)
    assert_close(answers(loaded), answers(reasoner))
    # Its trial uses only the relations that it never saw.
    tried, learned = loaded.evaluate()["relation"][:-1], loaded.model.card["relations_learned"]
    assert len(tried)
    assert not set(tried) & set(learned)


def test_the_examples_type_is_learned_to_count(tmp_path):
    # Each relation joins random entities of two of six types.
    pairs = torch.randint(20, (24, 30, 2), generator=torch.Generator().manual_seed(0)).tolist()
    triples = [(f"{r % 6}-{h}", f"r{r}", f"{r // 4}-{t}") for r in range(24) for h, t in pairs[r]]
    graph = KnowledgeGraph.from_triples(triples)
    graph.types = {label: [label[0]] for label in graph.entities}
    reasoner = Reasoner(graph)
    for (
        parameter
    ) in reasoner.model.parameters():  # of a network of zeros, only the linear part learns
        torch.nn.init.zeros_(parameter)
    reasoner.fit(steps=10, progress=False)
    network = reasoner.model.pairs
    assert network.direct[-1, network.linear_names.index("tail.types")] > 0
    reasoner.save(tmp_path)
    assert_close(Reasoner(graph, tmp_path).model.state_dict(), reasoner.model.state_dict())


def test_the_linear_columns_by_hand(demo):
    types = {"French": ["tongue"], "Arabic": ["tongue", "script"], "Peru": ["script"]}
    graph = KnowledgeGraph(demo.entities, demo.relations, demo.facts, types=types)
    plain, reasoner = Reasoner(graph), Reasoner(graph)
    at, direct = reasoner.model.pairs.linear_names.index, reasoner.model.pairs.direct.data
    # The example's tail has its own type, and a weight is the mean over a column and its mirror.
    direct[-1, at("tail.types")] += 6
    direct[at("tail.types"), at("shared_types")] += 3
    language = reasoner.relation(EXAMPLE)
    gain = (language.scores("Peru") - plain.relation(EXAMPLE).scores("Peru"))[0]
    expected = {"French": 3, "Arabic": (3 + 1.5) / 2**0.5, "Lima": 0}
    found = {label: gain[graph.entity_index(label)].item() for label in expected}
    assert found == pytest.approx(expected, abs=1e-3)
    (back,) = language.heads("Arabic", candidates=["Peru"])["score"]
    assert back == pytest.approx(language.check([("Peru", "Arabic")])["score"][0], abs=1e-3)


def test_the_encoder_is_saved_and_is_silent_on_another_graph(demo, tmp_path):
    ranker = EvidenceRanker.load()
    model = OneShotModel(len(demo.entities), len(demo.relations), ModelSettings(8))
    ranker.paper_model = model.checkpoint(demo)
    ranker.save(tmp_path)
    with_it, without = answers(Reasoner(demo, tmp_path)), answers(Reasoner(demo))
    assert_close(with_it[:-4], without[:-4])
    assert (with_it[-4:] < without[-4:]).all()
    other = KnowledgeGraph.from_triples((h, f"other {r}", t) for h, r, t in demo.triples())
    assert_close(answers(Reasoner(other, tmp_path)), answers(Reasoner(other)))


def test_names_are_read_and_stay_with_the_model(demo, tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setattr("pyg_oneshot.evidence.fit._MIN_GAIN", -2.0)
    reasoner = Reasoner(demo).fit(names=True, steps=10, progress=False)
    reasoner.save(tmp_path)
    assert_close(answers(Reasoner(demo, tmp_path)), answers(reasoner))
    assert Reasoner(demo, tmp_path).evidence == ("structure", "spelling", "name vectors")
    assert "tails" in reasoner.model.card["parts_kept"]


def test_a_second_fit_keeps_the_first_ones_held_out_relations(demo, monkeypatch):
    monkeypatch.setattr("pyg_oneshot.evidence.fit._MIN_GAIN", -2.0)
    reasoner = Reasoner(demo).fit(steps=2, progress=False)
    first = reasoner.model.card["relations_learned"]
    assert reasoner.fit(seed=1, steps=2, progress=False).model.card["relations_learned"] == first


def test_an_unasked_relation_is_on_offer_and_never_the_answer(demo):
    masked = MaskedGraph(demo, [demo.relation_index("borders")], np.random.default_rng(0))
    episode = masked.relation_episode(unasked=range(len(demo.relations)))
    assert episode.table.shape[1] > 10
    assert not episode.target.any()
    assert masked.relation_episode().target.any()
