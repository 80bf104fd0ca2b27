"""Every model trains on a GPU, agrees there with the CPU, and survives autocast.

Without CUDA, only autocast is tested.
"""

import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from rounding import assert_close

from pyg_oneshot import Reasoner, nn
from pyg_oneshot.data import Corpus, Sentence, TaskSplit
from pyg_oneshot.parallel import seeded
from pyg_oneshot.text import Extractor, Recipe, TextSettings, fit
from pyg_oneshot.text.settings import ARCHITECTURES
from pyg_oneshot.training import RECIPES, Schedule

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
AUTOCASTS = [
    ("cpu", torch.bfloat16),
    *(pytest.param("cuda", kind, marks=needs_cuda) for kind in (torch.bfloat16, torch.float16)),
]
GRAPH = {name: recipe for name, recipe in RECIPES.items() if not recipe.pretrained}
GRAPH |= {
    name: RECIPES["Att-FMetric"].with_settings(encoder=name)
    for name in ("GATv2Conv", *(name for name in nn.ENCODERS if name.startswith("no-")))
}
GRAPH["prior"] = RECIPES["Att-FMetric-entity"].with_settings(head="prior", root=True, product=True)
TINY_ENCODER = str(Path(__file__).with_name("released") / "encoder")


@pytest.fixture(autouse=True)
def _full_precision(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(scope="module")
def split(demo):
    return TaskSplit.of_rare(demo, 3, 1, 1, between=(5, 400))


def scores(scorer, split):
    pairs = split.test[0].pairs
    supports = pairs[:3].unsqueeze(1)
    tails = torch.stack(list(scorer.tail_scores(supports, pairs[:2, 0], pairs[:, 1].unique())))
    return tails.float(), scorer.relation_scores(list(supports), [-1] * 3, pairs).float()


@needs_cuda
@pytest.mark.parametrize("name", [*GRAPH, "MetaR-pretrained"])
def test_a_graph_model_trains_and_agrees_with_the_cpu(split, name, tmp_path):
    recipe = replace((GRAPH | RECIPES)[name], schedule=Schedule(4, 0.001), keep="last")
    if recipe.pretrained:
        recipe = replace(recipe, pretrained=replace(recipe.pretrained, schedule=Schedule(2)))
    model, _ = recipe.train(split, device="cuda", resume=tmp_path)
    with seeded(0):
        start = recipe.model(split.absorbed().graph if hasattr(model, "rel_emb") else split.graph)
    both = zip(model.parameters(), start.parameters(), strict=True)
    assert any(new.is_cuda and not torch.allclose(new.cpu(), old) for new, old in both)
    on_cpu = deepcopy(model).cpu()
    if isinstance(model, nn.PairModel):
        assert_close(*(scores(recipe.scorer(m, split), split) for m in (model, on_cpu)), atol=5e-3)
    else:  # An embedding model's scorer draws wrong triples, and a GPU draws other ones.
        triples = split.graph.facts.T
        assert_close(model(*triples.cuda()).cpu(), on_cpu(*triples))
        assert all(found.isfinite().all() for found in scores(recipe.scorer(model, split), split))


@pytest.mark.parametrize(("device", "kind"), AUTOCASTS)
@pytest.mark.parametrize("name", GRAPH)
def test_a_graph_model_survives_autocast(split, name, device, kind):
    recipe = replace(GRAPH[name], schedule=Schedule(2, 0.001), keep="last")
    with torch.autocast(device, kind):
        model, _ = recipe.train(split, device=device)
        assert all(found.isfinite().all() for found in scores(recipe.scorer(model, split), split))
    assert all(weight.isfinite().all() for weight in model.parameters())


@needs_cuda
def test_the_ranker_agrees_with_the_cpu_and_is_fitted(demo, tmp_path, monkeypatch):
    def answers(reasoner):
        language = reasoner.relation([("France", "French")])
        named = reasoner.classify([("Peru", "Lima")], graph_relations=True).sort_values("relation")
        listed = language.tails("Peru", 3), language.heads("Spanish", 1), language.discover(1)
        return [table["score"].to_numpy().copy() for table in (*listed, named)]

    monkeypatch.setattr("pyg_oneshot.evidence.fit._MIN_GAIN", -1.0)
    typed = demo.with_facts(demo.facts)
    typed.types = {label: [label[0]] for label in demo.entities}
    on_gpu = Reasoner(typed, device="cuda").fit(steps=4, progress=False)
    on_gpu.save(tmp_path)
    assert_close(answers(on_gpu), answers(Reasoner(typed, tmp_path)), atol=5e-3)


@pytest.mark.parametrize(("device", "kind"), AUTOCASTS)
def test_the_ranker_survives_autocast(demo, device, kind):
    with torch.autocast(device, kind):
        reasoner = Reasoner(demo, device=device)
        assert reasoner.relation([("France", "French")]).tails("Brazil")["tail"][0] == "Portuguese"
        assert reasoner.classify([("Peru", "Lima")], graph_relations=True)["score"].notna().all()


@needs_cuda
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_text_model_trains_under_autocast_and_agrees_with_the_cpu(architecture, tmp_path):
    pytest.importorskip("transformers")

    def corpus(verbs):
        marked = {v: [f"[{a}](head) {v} [{b}](tail)" for a, b in ("ab", "cd", "ef")] for v in verbs}
        concepts = {"head_concepts": ("person", "firm"), "tail_concepts": ("firm",)}
        return Corpus(
            {v: [replace(Sentence.parse(s), **concepts) for s in marked[v]] for v in verbs}
        )

    recipe = Recipe(TextSettings(architecture, TINY_ENCODER, rank=2), Schedule(3), dev_episodes=4)
    model = fit(corpus(["made", "left"]), corpus("abc"), recipe, device="cuda", progress=False)
    model.save(tmp_path)
    examples, asked = corpus(["made"]).sentences, corpus(["left"]).sentences["left"]
    found = (Extractor(tmp_path, device=d).classify(asked, examples) for d in ("cuda", "cpu"))
    assert_close(*(table["score"].tolist() for table in found), atol=5e-3)


@pytest.mark.parametrize(("device", "kind"), AUTOCASTS)
@pytest.mark.parametrize("name", ["FixedMetricHead", "HATTHead", "GNNHead", "SNAILHead", "MLMAN"])
def test_a_cnn_system_agrees_with_the_cpu_and_survives_autocast(name, device, kind):
    further = {"HATTHead": (8, 2), "GNNHead": (8, 3), "SNAILHead": (8, 3, 2), "MLMAN": (8,)}
    parts = [nn.CNNEncoder(torch.randn(9, 4), 8), getattr(nn, name)(*further.get(name, ()))]
    system, words = torch.nn.ModuleList(parts).eval(), torch.randint(1, 9, (3, 3, 6))
    words[0, :, 4:] = 0

    def logits(device):
        (encoder, head), mask = system.to(device), words.to(device) > 0
        x = encoder(words.to(device), torch.tensor([0, 2], device=device).expand(3, 3, 2))
        if name == "MLMAN":
            return head(x[:, :2], mask[:, :2], x[:, 2], mask[:, 2])[0]
        return head(x[:, :2].amax(2), x[:, 2].amax(1))

    assert_close(logits("cpu").detach(), logits(device).detach().cpu())
    system.train()
    with torch.autocast(device, kind):
        logits(device).float().log_softmax(1).trace().backward()
    gradients = [weight.grad for weight in system.parameters() if weight.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert system[0].conv.weight.grad.any()


@needs_cuda
def test_a_seed_decides_the_gpus_draws_and_leaves_the_programs_alone():
    device = torch.empty(0, device="cuda").device
    before, drawn = torch.cuda.get_rng_state(), []
    for seed in (1, 1, 2):
        with seeded(seed, device):
            drawn.append(torch.randint(2**31, (), device=device).item())
    assert drawn[0] == drawn[1] != drawn[2]
    assert torch.equal(torch.cuda.get_rng_state(), before)


@needs_cuda
def test_a_run_on_the_cpu_starts_no_gpu(demo_file):
    program = (
        "import sys, torch, pyg_oneshot as p;"
        "p.Reasoner(p.KnowledgeGraph.read(sys.argv[1])).fit(steps=2);"
        "sys.exit(torch.cuda.is_initialized())"
    )
    assert subprocess.run([sys.executable, "-c", program, demo_file]).returncode == 0
