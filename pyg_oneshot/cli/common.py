"""What several commands do with their arguments."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pandas as pd

from pyg_oneshot import parallel
from pyg_oneshot.cli.arguments import DATASETS
from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.checkpoint import prepare_folder, remove_checkpoints
from pyg_oneshot.io.output import write_rows
from pyg_oneshot.io.sentences import holds_sentences
from pyg_oneshot.reasoning import Reasoner

log = logging.getLogger(__name__)

_FOR_TEXT = ("concepts", "dev", "text_model", "preset", "encoder", "ways", "shots", "episodes")


def read_graph(args: Namespace) -> KnowledgeGraph:
    layout = {"columns": args.columns, "delimiter": args.delimiter, "header": args.header}
    graph = KnowledgeGraph.read(args.graph, args.entities, encoding=args.encoding, **layout)
    if graph.skipped_literals:
        log.info(f"left out {graph.skipped_literals:,} statements whose value is a literal")
    return graph


def names_dataset(args: Namespace, name: str) -> bool:
    """Whether GRAPH is that benchmark's name. A file of the same name comes first."""
    return [*map(str.lower, args.graph)] == [name] and not Path(args.graph[0]).is_file()


def is_text(args: Namespace) -> bool:
    """Whether GRAPH is sentences. If it is not, the options for them are refused."""
    if names_dataset(args, "fewrel") or holds_sentences(args.graph[0], args.encoding):
        if len(args.graph) > 1:
            raise InputError("give labelled sentences in one file")
        if args.names is not None:
            raise InputError("--names is for the evidence ranker on a graph")
        return True
    if given := [name for name in _FOR_TEXT if vars(args).get(name)]:
        raise InputError(
            f"--{given[0].replace('_', '-')} is for fewrel or a file of labelled sentences, "
            f"and {args.graph[0]} is neither"
        )
    return False


def read_dataset(args: Namespace) -> TaskSplit | None:
    """The graph benchmark that GRAPH names, if it names one."""
    for name, dataset in DATASETS.items():
        if names_dataset(args, name):
            return getattr(import_module("pyg_oneshot.datasets"), dataset)().split
    return None


def read_reasoner(args: Namespace) -> Reasoner:
    reasoner = Reasoner(read_graph(args), args.model, args.device, args.names)
    tell_evidence(reasoner.evidence)
    return reasoner


def tell_evidence(evidence: Sequence[str]) -> None:
    log.info(f"Evidence: {', '.join(evidence)}.")


@contextmanager
def processes() -> Iterator[bool]:
    """Work with the other processes of a ``torchrun``. Gives whether this one is to speak."""
    with parallel.processes():
        if parallel.rank():
            logging.getLogger("pyg_oneshot").setLevel(logging.ERROR)
        yield parallel.rank() == 0


def train_into(args: Namespace, train: Callable[[Path], Callable[[Path], None]]) -> Path:
    """Run ``train``, which takes a folder to resume from and returns how to save its model."""
    from pyg_oneshot.training.state import KIND, AnotherRun  # It imports PyG.

    def discard() -> None:
        parallel.wait()
        if parallel.rank() == 0:
            remove_checkpoints(state, KIND)
        parallel.wait()

    out = prepare_folder(args.out)
    state = out / "training-state"
    try:
        save = train(state)
    except AnotherRun:
        if not args.overwrite:
            raise
        discard()
        save = train(state)
    if parallel.rank() == 0:
        save(out)
    discard()
    return out


def write_table(table: pd.DataFrame, args: Namespace) -> None:
    write_rows(list(table.columns), table.itertuples(index=False), args.format, args.output)
