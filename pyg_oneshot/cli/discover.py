from argparse import Namespace

from pyg_oneshot.cli import answers


def run(args: Namespace) -> None:
    relation = answers.read_relation(args)
    found = relation.suggestions(
        args.top, args.type, args.per_entity, args.per_head, args.head_type
    )
    answers.write_answers(relation, relation.table(found), args, explanations=found)
