"""``train`` and ``evaluate`` on sentences."""

import random
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pyg_oneshot.cli import common
from pyg_oneshot.data import Corpus
from pyg_oneshot.datasets import FewRel
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.output import write_rows
from pyg_oneshot.parallel import usable_device
from pyg_oneshot.text import Concepts, Evaluator, Recipe, fit, load_model


def train(args: Namespace) -> None:
    afresh = args.text_model or args.encoder or args.preset
    if args.architecture == "paper":
        raise InputError("--architecture is for graphs; for sentences use --text-model conceptfere")
    if afresh and args.model:
        raise InputError("--model is a model to go on from, so it cannot also start afresh")
    recipe = Recipe.preset(args.preset or "default", args.text_model)
    device = usable_device(args.device)
    concepts, (training, dev) = Concepts(args.concepts), _split(args)
    start = None
    # The shipped adapter has seen FewRel already, and is the best start for anything else.
    if args.model or not (afresh or common.names_dataset(args, "fewrel")):
        start = load_model(args.model)
        recipe = Recipe.continuing(start.settings)
    elif args.encoder:
        recipe = replace(recipe, settings=replace(recipe.settings, encoder=args.encoder))
    _check_concepts(recipe.settings.architecture, args)
    steps = args.steps or recipe.schedule.steps
    schedule = replace(recipe.schedule, seed=args.seed, steps=steps, episodes=args.batch)
    recipe, card = replace(recipe, schedule=schedule), {}

    def run(state: Path) -> Callable[[Path], None]:
        parts = concepts.annotate_corpus(training), concepts.annotate_corpus(dev)
        model = fit(*parts, recipe, start=start, device=device, resume=state)
        card.update(model.card)
        return model.save

    out = common.train_into(args, run)
    checks, kept = dict(card["dev_accuracy"]), card["kept_step"]
    common.log.info(
        f"Accuracy on {len(dev.sentences)} dev relations: {checks[0]:.3f} at the start, "
        f"{checks[kept]:.3f} at step {kept}, whose weights are kept. Use them with --model {out}"
    )


def evaluate(args: Namespace) -> None:
    corpus = FewRel().test if common.names_dataset(args, "fewrel") else _corpus(args)
    corpus = Concepts(args.concepts).annotate_corpus(corpus)
    model = load_model(args.model).to(usable_device(args.device))
    _check_concepts(model.settings.architecture, args)
    known = {*model.card.get("train_relations", ()), *model.card.get("dev_relations", ())}
    if seen := len(known.intersection(corpus.sentences)):
        common.log.warning(f"Training saw {seen} of these relations, so new ones will do worse.")
    evaluator = Evaluator(model, corpus, progress=True)
    shots = args.shots or 1
    ways = args.ways or max(2, min(5, evaluator.usable(shots)))
    none = evaluator.usable(shots) > ways
    rows = []
    for described in sorted({False, evaluator.has_descriptions}):
        outcomes = evaluator.run(
            ways, shots, args.episodes or 1000, descriptions=described, none=none, seed=args.seed
        )
        figures = [outcomes.accuracy(), *(outcomes.precision_and_recall(model) if none else [])]
        for name, figure in zip(("accuracy", "precision", "recall"), figures, strict=False):
            rows.append((name, ways, shots, "yes" if described else "no", *figure))
    common.log.info(
        "The margin is half a 95% interval over episodes. "
        + ("Precision and recall are" if none else "Fewer --ways would add precision and recall,")
        + " with half of the queries from other relations."
    )
    columns = ["measure", "ways", "shots", "descriptions", "value", "margin"]
    write_rows(columns, rows, args.format, args.output)


def _corpus(args: Namespace) -> Corpus:
    return Corpus.read(args.graph[0], args.encoding)


def _check_concepts(architecture: str, args: Namespace) -> None:
    if architecture.startswith("conceptfere") and not args.concepts:
        raise InputError(f"{architecture} needs --concepts; bert-pair is the same model without")


def _split(args: Namespace) -> tuple[Corpus, Corpus]:
    if common.names_dataset(args, "fewrel"):
        data = FewRel()
        return data.train, Corpus.read(args.dev, args.encoding) if args.dev else data.dev
    corpus = _corpus(args)
    if args.dev:
        return corpus, Corpus.read(args.dev, args.encoding)
    usable = sorted(relation for relation, found in corpus.sentences.items() if len(found) > 1)
    if len(usable) < 4:
        raise InputError(
            f"training needs 4 relations with two sentences or more, or 2 and --dev; there are "
            f"{len(usable)}. The shipped model works without training: see extract --help"
        )
    dev = random.Random(args.seed).sample(usable, max(2, len(usable) // 5))
    common.log.info(f"Held out, to choose the weights and the threshold: {dev}")
    return corpus.subset([r for r in corpus.sentences if r not in dev]), corpus.subset(dev)
