from argparse import Namespace

from pyg_oneshot.cli import answers, common
from pyg_oneshot.errors import InputError


def run(args: Namespace) -> None:
    if args.relation is not None:
        relation = answers.read_relation(args)
        doubts = relation.doubts(args.top)
        answers.write_answers(relation, relation.table(doubts), args, explanations=doubts)
    elif (
        args.verdicts
        or args.html
        or args.name
        or set(answers.get_constraints(args).values()) != {None}
    ):
        raise InputError(
            "--verdicts, --name, --html and the constraint options are for one relation: "
            "name it with --relation"
        )
    else:
        common.write_table(common.read_reasoner(args).audit(args.top, progress=True), args)
