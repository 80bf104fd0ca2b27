"""Every experiment of the results pages, by name. To add one, add a line."""

from dataclasses import replace

from curator import Curated
from fitting import Fitted, Transferred
from known_facts import Audited, Completed, OneTailEach
from methods import PathCounts, Trained, Untrained
from text_cnn import CNNSystem
from text_heads import HEADS, TextHead
from text_models import TextSystem

from pyg_oneshot.training import RECIPES, GraphRecipe

NELL, FB = "nell-one", "fb15k-one"
ENCODERS = ("GNN", "GCN", "FSRL", "FAAN", "Att")
ABLATIONS = ("no-relation-key", "no-average-relation", "no-relation-values", "no-neighbors")
ENTITY, BOTH = ("entity",), ("relation", "entity")


def paper(dataset: str, name: str, **settings: object) -> Trained:
    """A model such as ``Att-FMetric``, for relation prediction."""
    recipe = RECIPES[name].with_settings(**settings)
    # Held-out relations of FB15k-One gain for longer than NELL-One's.
    return Trained(
        dataset, lasting(recipe, 1500) if dataset == FB and "LMetric" not in name else recipe
    )


def lasting(recipe: GraphRecipe, steps: int) -> GraphRecipe:
    return replace(recipe, schedule=replace(recipe.schedule, steps=steps, check_every=steps // 2))


EXPERIMENTS: dict[str, object] = {"nell-one/path-counts": PathCounts(NELL)}

# Table 2, with its baselines. On NELL-One the models that Table 5 has too are tested on both tasks.
for dataset, tasks in ((NELL, BOTH), (FB, ("relation",))):
    models = [f"{encoder}-{metric}" for metric in ("FMetric", "LMetric") for encoder in ENCODERS]
    for name in (*models, "Additions", "Additions-edge-match"):
        EXPERIMENTS[f"{dataset}/{name}"] = paper(dataset, name)
    for name in ("constant", "degree", "direct-edge"):
        EXPERIMENTS[f"{dataset}/{name}"] = Untrained(dataset, name, tasks)
    for name in ("TransE", "DistMult", "ComplEx", "RotatE"):
        EXPERIMENTS[f"{dataset}/{name}"] = Trained(dataset, RECIPES[name], tasks)
EXPERIMENTS[f"{NELL}/GMatching"] = Trained(NELL, RECIPES["GMatching"], BOTH)
EXPERIMENTS[f"{FB}/GMatching"] = Trained(FB, lasting(RECIPES["GMatching"], 6000))

# Table 3 and Figure 10.
for name in ("Att-LMetric", "GCN-LMetric", "Att-FMetric", "GCN-FMetric"):
    for aggr in ("max", "mean", "sum"):
        EXPERIMENTS[f"{NELL}/{name}-{aggr}"] = paper(NELL, name, path_aggr=aggr)
    EXPERIMENTS[f"{NELL}/{name}-no-paths"] = paper(NELL, name, path_length=0)

# Figure 9.
for paths in (1, 2, 8):
    EXPERIMENTS[f"{NELL}/Att-FMetric-paths{paths}"] = paper(NELL, "Att-FMetric", paths=paths)

# Table 4.
for encoder in ABLATIONS:
    EXPERIMENTS[f"{FB}/Att-LMetric-{encoder}"] = paper(FB, "Att-LMetric", encoder=encoder)

# Tables 5, 6 and 7.
for name in ("RESCAL", "GMatching-pretrained", "MetaR-pretrained", "MetaR-background"):
    EXPERIMENTS[f"{NELL}/{name}"] = Trained(NELL, RECIPES[name], ENTITY)
for name in ("GCN-FMetric", "Att-FMetric"):
    EXPERIMENTS[f"{NELL}/{name}-entity"] = Trained(NELL, RECIPES[f"{name}-entity"], ENTITY)
    EXPERIMENTS[f"{NELL}/{name}-joint"] = paper(NELL, f"{name}-joint")

EXPERIMENTS[f"{NELL}/Additions-entity"] = Trained(NELL, RECIPES["Additions-entity"], ENTITY)

# The headline rows have three seeds.
HEADLINES = [f"{NELL}/{name}" for name in ("Att-FMetric", "Att-FMetric-entity", "GMatching")]
HEADLINES += [f"{NELL}/MetaR-background", f"{NELL}/Additions", f"{NELL}/Additions-entity"]
for name in (*HEADLINES, *(f"{dataset}/Additions-edge-match" for dataset in (NELL, FB))):
    EXPERIMENTS |= {f"{name}-seed{seed}": replace(EXPERIMENTS[name], seed=seed) for seed in (1, 2)}

# The text paper's Tables 2 and 3. A head that takes any number of ways is trained on 20.
for shots in (1, 5):
    for head in ("Proto", "HATT"):
        EXPERIMENTS[f"fewrel/CNN-{head}-{shots}s"] = CNNSystem(head, shots, 20, (5, 10), 3000)
    EXPERIMENTS[f"fewrel/CNN-MLMAN-{shots}s"] = CNNSystem("MLMAN", shots, 10, (5, 10), 4000, 1)
    for head in ("GNN", "SNAIL"):
        for ways in (5, 10):
            system = CNNSystem(head, shots, ways, (ways,), 5000, batch=16, queries=2)
            EXPERIMENTS[f"fewrel/CNN-{head}-{ways}w{shots}s"] = system
BOTH_WAYS = ((5, 1, 3000), (10, 1, 500))
EXPERIMENTS |= {
    "fewrel/TD-Proto": TextSystem("td-proto", 500, (*BOTH_WAYS, (5, 5, 3000), (10, 5, 500))),
    "fewrel/BERT-PAIR": TextSystem("bert-pair", 2000, BOTH_WAYS),
    "fewrel/ConceptFERE": TextSystem("conceptfere", 2000, BOTH_WAYS),
    "fewrel/ConceptFERE-no-match": TextSystem("conceptfere", 2000, concept_match=False),
    "fewrel/ConceptFERE-simple": TextSystem("conceptfere-simple", 2000, BOTH_WAYS),
    "fewrel/ConceptFERE-no-attention": TextSystem("conceptfere-no-attention", 2000),
    "fewrel/ConceptFERE-no-fusion": TextSystem("conceptfere-no-fusion", 2000),
}
for name in ("fewrel/BERT-PAIR", "fewrel/ConceptFERE"):
    for seed in (1, 2):
        EXPERIMENTS[f"{name}-seed{seed}"] = replace(
            EXPERIMENTS[name], tests=BOTH_WAYS[:1], seed=seed
        )

# The same heads over the shipped text model's vectors.
for head in HEADS:
    for ways, shots in ((5, 1), (5, 5), (10, 1)):
        EXPERIMENTS[f"fewrel/{head}-{ways}w{shots}s"] = TextHead(head, ways, shots)

# The shipped weights, with each choice of evidence.
for suffix, names in (("", False), ("-spelling", None), ("-vectors", True)):
    EXPERIMENTS[f"{NELL}/shipped{suffix}"] = Fitted(NELL, fit=False, names=names)
    for dataset in ("openflights", "attack", "pharmkg"):
        EXPERIMENTS[f"{dataset}/shipped{suffix}"] = Transferred(dataset, names)
EXPERIMENTS[f"{FB}/shipped"] = Untrained(FB, "shipped")

# What `fit` gains.
for suffix, seed in (("", 0), ("-seed1", 1), ("-seed2", 2)):
    EXPERIMENTS[f"{NELL}/fit-tasks{suffix}"] = Fitted(NELL, tasks=True, names=False, seed=seed)
EXPERIMENTS |= {
    f"{NELL}/shipped-tasks": Fitted(NELL, fit=False, tasks=True, names=False),
    f"{NELL}/fit-graph": Fitted(NELL, names=False),
    f"{NELL}/fit-described": Fitted(NELL, tasks=True, names=True),
}
for dataset in ("codex-m", "fb15k-237"):
    EXPERIMENTS[f"{dataset}/shipped"] = Fitted(dataset, fit=False, heads=40)
    EXPERIMENTS[f"{dataset}/fit-graph"] = Fitted(dataset, heads=40)

# Verdicts, constraints and audits.
EXPERIMENTS |= {
    "openflights/curator": Curated("openflights", 4),
    "attack/curator": Curated("attack", 4, fewest=50),
    "pharmkg/curator": Curated("pharmkg", 6),
    f"{NELL}/curator": Curated(NELL, 6),
    "demo/curator": Curated("demo", 4, fewest=25),
    "codex-s/curator": Curated("codex-s", 6),
    "codex-s/symmetric": Completed("codex-s", "P530"),
    "wn18rr/hierarchy": Completed("wn18rr", "_hypernym"),
    "codex-s/audit": Audited("codex-s", "P27"),
    "openflights/one-tail": OneTailEach("openflights", "airline country"),
}
