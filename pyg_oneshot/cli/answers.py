"""What the commands that ask about one relation share: that relation, and its answers."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pyg_oneshot.cli import common
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.output import RDF_FORMATS
from pyg_oneshot.io.pairs import Pairs, examples_of, read_pair_table
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.io.verdicts import VerdictTable
from pyg_oneshot.reasoning import Explanation, Reasoner, Relation

# Answers that a report draws.
_PICTURES = 20


def read_examples(args: Namespace) -> tuple[Reasoner, Pairs | str, Pairs]:
    """The reasoner, the examples or the name of the graph's relation, and the wrong pairs."""
    table = None if args.examples is None else read_pair_table(args.examples, args.encoding)
    reasoner = common.read_reasoner(args)
    examples, wrong = examples_of(table, reasoner.graph) if table else (args.example or [], [])
    given = examples if args.relation is None else args.relation
    return reasoner, given, [*wrong, *(args.wrong or [])]


def read_relation(args: Namespace) -> Relation:
    if all(own is None for own in (args.example, args.examples, args.relation, args.verdicts)):
        raise InputError("give the relation by --example, --examples, --relation or --verdicts")
    name = args.name
    if args.format in RDF_FORMATS and name is None and (name := args.relation) is None:
        raise InputError("triples need the name of their relation: give it with --name")
    verdicts = None if args.verdicts is None else VerdictTable.read(args.verdicts, args.encoding)
    reasoner, examples, wrong = read_examples(args)
    return reasoner.relation(examples, wrong, name, verdicts, **get_constraints(args))


def get_constraints(args: Namespace) -> dict[str, bool | None]:
    """Return the constraint options as keyword arguments of ``Reasoner.relation``."""
    return {name: getattr(args, name) for name in ("symmetric", "functional", "inverse_functional")}


def write_answers(
    relation: Relation,
    table: pd.DataFrame,
    args: Namespace,
    answer: str = "tail",
    explanations: Sequence[Explanation] | None = None,
) -> None:
    if args.html:
        from pyg_oneshot.reasoning.report import write_report

        pairs = table[["head", "tail"]].head(_PICTURES).itertuples(index=False)
        explanations = explanations or [relation.explain(h, t, answer) for h, t in pairs]
        write_report(expand_path(args.html), _title(args), table, explanations[:_PICTURES])
    common.write_table(table, args)
    if (expected := table.attrs.get("expected")) is not None and len(table):
        common.log.info(f"About {expected:.1f} of the {len(table):,} listed should be right.")


def _title(args: Namespace) -> str:
    if args.example:
        return "Pairs like " + " and ".join(f"({head}, {tail})" for head, tail in args.example)
    if args.relation is None:
        return f"Pairs like those in {Path(args.examples or args.verdicts).name}"
    return f"{'Doubtful' if args.command == 'audit' else 'Missing'} facts of {args.relation}"
