from argparse import Namespace

import pandas as pd

from pyg_oneshot.cli import common
from pyg_oneshot.cli.arguments import DATASETS
from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation import benchmark_table
from pyg_oneshot.io.output import printable
from pyg_oneshot.reasoning import load_model

_NAMED = 100


def run(args: Namespace) -> None:
    is_text = common.is_text(args)
    if args.relation is not None and (
        is_text or any(common.names_dataset(args, n) for n in DATASETS)
    ):
        raise InputError("--relation names a relation of your own graph")
    with common.processes() as speaks:
        if not is_text:
            table = _evaluated(args)
            if speaks:
                common.write_table(table, args)
        elif speaks:
            from pyg_oneshot.cli import text  # It imports PyG, which a graph's trial does not need.

            text.evaluate(args)


def _evaluated(args: Namespace) -> pd.DataFrame:
    if split := common.read_dataset(args):
        common.log.info("Ranking the test relations' pairs, which takes a few minutes.")
        model = load_model(args.model, split.graph, args.device).with_names(args.names)
        common.tell_evidence(model.evidence(split.graph))
        if model.card.get("tasks_as_facts"):
            common.log.info("The training tasks are facts of the graph, as they were in training.")
            split = split.absorbed()
        table = benchmark_table(model.bind(split.graph), split)
    else:
        table = common.read_reasoner(args).evaluate(args.relations, args.seed, True, args.relation)
        common.log.info(
            "Each relation was hidden, and its tails ranked among all entities from one example."
            if args.relation is None
            else "The relation was hidden, and its tails ranked among all entities from so many "
            "examples.\ndiscovered is the share of true pairs among discover's first 20."
        )
        common.log.info(
            "hits@10 is the share of true tails in the first ten; degree_* ranks by popularity."
        )
        for cause, names in table.attrs.get("left_out", {}).items():
            more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
            common.log.info(printable(f"Left out, as {cause}: {', '.join(names[:_NAMED])}{more}."))
    return table
