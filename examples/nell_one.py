"""One-shot relation and entity prediction on NELL-One, after Sun, Zhou and Zong (2021).

    python examples/nell_one.py --output figures.json

By default this trains two models with this package's additions, and keeps the weights that do best
on the dev relations. `--paper` trains the paper's own models, for a fixed number of steps.
"""

import argparse
import json
import os
import platform
from dataclasses import asdict, replace
from pathlib import Path

import torch

from pyg_oneshot import InputError
from pyg_oneshot.datasets import NELLOne
from pyg_oneshot.evaluation import ModelScorer, evaluate_entities, evaluate_relations
from pyg_oneshot.nn import ModelSettings, OneShotModel
from pyg_oneshot.parallel import usable_device
from pyg_oneshot.training import (
    CandidatePrediction,
    EntityPrediction,
    RelationPrediction,
    Schedule,
    train,
)

PAPER = {"relation": (0.662, 0.523), "entity": (0.213, 0.146)}  # MRR and Hits@1

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--output", type=Path, help="write the figures and their protocol as JSON")
parser.add_argument("--paper", action="store_true", help="use the paper's settings")
parser.add_argument("--task", choices=PAPER, help="run only this one")
parser.add_argument("--steps", type=int, help="training steps of each model")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--device", default="cpu", help="cpu (default) or cuda")
parser.add_argument("--runs", type=Path, help="keep the models here, and resume after a kill")
args = parser.parse_args()
if args.output and not args.output.parent.is_dir():
    parser.error(f"there is no folder {args.output.parent}")

# 1. The data: a background graph, and relations that it lacks, to train, choose and test on.
try:
    split, device = NELLOne().split, usable_device(args.device)
except InputError as error:
    parser.exit(2, f"{error}\n")
graph = split.graph

# 2. A recipe for each task: the model's shape, the episodes that it learns from, and a schedule.
if args.paper:
    recipes = {
        "relation": (
            ModelSettings(init_std=0.3),
            RelationPrediction(split, ways=10, queries=10),
            Schedule(600, 0.005, check_every=150, decay=True),
        ),
        # Neighbours are padded to 50, as in the authors' tables, so that an entity's degree shows.
        "entity": (
            ModelSettings(
                path_length=0, dropout=0.1, init_std=1.0, encoder="padded-attention", entity_std=1.0
            ),
            CandidatePrediction(split, ways=20, queries=10, negatives=20),
            Schedule(3000, 0.002, check_every=750, decay=True),
        ),
    }
else:
    recipes = {
        # The graph's own 291 relations are tasks too. Each episode has 90 of them.
        "relation": (
            ModelSettings(root=True, dropout=0.4, init_std=0.5),
            RelationPrediction(split, ways=51, queries=5, extra_ways=90),
            Schedule(1500, 0.01, check_every=375, decay=True),
        ),
        # To pick a tail, a model must be able to say "popular" and "suits this very head".
        "entity": (
            ModelSettings(
                64, path_length=0, head="prior", root=True, product=True, dropout=0.0, init_std=0.5
            ),
            EntityPrediction(split, 32, queries=6, background=True, negatives=128, corrupt="query"),
            Schedule(2400, check_every=600, decay=True),
        ),
    }

results, hardware = {}, f"{platform.machine()}, {torch.get_num_threads()} of {os.cpu_count()} cores"
if device.type == "cuda":
    hardware = torch.cuda.get_device_name(device)
for task in [args.task] if args.task else recipes:
    settings, objective, schedule = recipes[task]
    schedule = replace(schedule, steps=args.steps or schedule.steps, seed=args.seed)

    # 3. Train. The model holds no graph, only a vector for each of its labels.
    torch.manual_seed(args.seed)
    model = OneShotModel.of(graph, settings).to(device)
    state = args.runs and args.runs / f"{task}-state"
    history = train(model, objective, schedule, keep="last" if args.paper else "best", resume=state)
    if args.runs:
        model.save(args.runs / task, graph)

    # 4. Test. A scorer is the model on one graph; it encodes each entity once.
    scorer = ModelScorer(model, graph)
    if task == "relation":
        results[task] = evaluate_relations(scorer, split)
        results[task]["first_pair"] = evaluate_relations(scorer, split, draws=0)
    else:
        results[task] = evaluate_entities(scorer, split)
    results[task]["protocol"] |= {
        "model": asdict(settings),
        "episodes": repr(objective),
        "schedule": asdict(schedule),
        "dev_checks": history.checks,
        "training_seconds": round(history.seconds),
        "hardware": hardware,
    }


def row(name: str, figures: dict, paper: tuple[float, float] | None = None) -> None:
    published = f"{paper[0]:11.3f} {paper[1]:7.3f}" if paper else ""
    print(f"{name:32}{figures['mrr']:6.3f} {figures['hits@1']:7.3f}{published}")


print(f"\n{'NELL-One test':32}{'MRR':>6} {'Hits@1':>7}{'paper MRR':>11} {'Hits@1':>7}")
if "relation" in results:
    row("Relation, 10 support draws", results["relation"], PAPER["relation"])
    row("  first pair as the support", results["relation"]["first_pair"])
if "entity" in results:
    row("Entity, standard protocol", results["entity"], PAPER["entity"])
    row("  mean over relations", results["entity"]["macro"])
    row("  mean over 10 support draws", results["entity"]["draws"])
    row("  among all entities", results["entity"]["all_entities"])
if args.output:
    args.output.write_text(json.dumps(results, indent=1) + "\n")
