import sys
from argparse import Namespace
from itertools import count
from pathlib import Path

from pyg_oneshot.cli import common
from pyg_oneshot.data import Corpus
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.output import format_for, write_rows
from pyg_oneshot.parallel import usable_device
from pyg_oneshot.progress import stage
from pyg_oneshot.text import Extractor
from pyg_oneshot.text.hub import TAGGER
from pyg_oneshot.text.passages import entries, files, passages

_OF_THE_GRAPH = ("entities", "columns", "delimiter", "header")


def run(args: Namespace) -> None:
    if not args.graph and (given := [o for o in _OF_THE_GRAPH if vars(args)[o] is not None]):
        raise InputError(f"--{given[0]} describes a graph: give --graph too")
    if args.format == "auto":  # what does not go to a terminal must read back as a graph
        watched = sys.stdout.isatty() and not args.output
        args.format = format_for(args.output, "table" if watched else "tsv", triples=True)
    examples = Corpus.read(args.examples, args.encoding)
    paths = list(dict.fromkeys(file for path in args.sentences for file in files(Path(path))))
    graph = common.read_graph(args) if args.graph else None
    total = _counted(paths, args.encoding)
    device, tagger = usable_device(args.device), args.tagger or TAGGER
    extractor = Extractor(args.model, args.concepts or graph, device, args.check, tagger)
    triples = extractor.extract(
        paths,
        examples.sentences,
        examples.descriptions,
        not args.no_none,
        args.threshold,
        graph,
        args.merge,
        args.encoding,
        total,
    )
    further = [*["count"] * args.merge, "file", "line"]
    # A table wraps its last column.
    columns = [*further, "sentence"] if args.format == "table" else ["sentence", *further]
    columns, written = ["head", "relation", "tail", "score", *columns], count()
    fields = ["found" if name == "count" else name for name in columns]
    rows = ([getattr(t, name) for name in fields] for t, _ in zip(triples, written, strict=False))
    write_rows(columns, rows, args.format, args.output)
    common.log.info(f"Found {(found := next(written)):,} triple{'s' * (found != 1)}.")


def _counted(paths: list[Path], encoding: str | None) -> int | None:
    """A first pass finds a mistake in the last line now, and not after an hour's work."""
    if any(path.exists() and not path.is_file() for path in paths):
        return None  # A pipe can be read only once.
    with stage("reading the text"):
        total = sum(1 for _ in passages(entries(paths, encoding)))
    if not total:
        raise InputError(f"{paths[0]} has no sentences")
    return total
