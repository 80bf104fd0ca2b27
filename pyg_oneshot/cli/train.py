from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyg_oneshot.cli import common, text
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.checkpoint import MANIFEST
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.parallel import usable_device
from pyg_oneshot.reasoning import load_model
from pyg_oneshot.training import fit_one_shot_model


def run(args: Namespace) -> None:
    if (expand_path(args.out) / MANIFEST).exists() and not args.overwrite:
        raise InputError(f"{args.out} already holds a model: choose another --out, or --overwrite")
    is_text = common.is_text(args)
    if args.names and args.architecture == "paper":
        raise InputError("--names is for the evidence ranker on a graph")
    with common.processes():
        (text.train if is_text else _train)(args)


def _train(args: Namespace) -> None:
    if args.model and args.architecture == "paper":
        raise InputError(
            "--model names an evidence ranker to start from; the paper's starts afresh"
        )
    device = usable_device(args.device)
    split = common.read_dataset(args)
    graph = split.graph if split else common.read_graph(args)
    data = split or graph
    settings = {"seed": args.seed, "episodes": args.batch} | (
        {"steps": args.steps} if args.steps else {}
    )

    def train(state: Path) -> Callable[[Path], None]:
        if args.architecture == "paper":
            model, rest = fit_one_shot_model(data, device=device, resume=state, **settings)
            return partial(model.save, graph=rest)
        start = load_model(args.model, graph, device).with_names(args.names)
        common.tell_evidence(start.evidence(graph))
        return start.fitted(data, resume=state, **settings).save

    common.log.info(f"Saved. Use it with --model {common.train_into(args, train)}")
