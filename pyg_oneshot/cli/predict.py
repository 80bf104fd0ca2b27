from argparse import Namespace

from pyg_oneshot.cli import answers
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.pairs import pairs_of, read_labels, read_pair_table


def run(args: Namespace) -> None:
    if args.pairs is not None and args.type is not None:
        raise InputError("--type does not go with --pairs, which scores every pair given")
    pairs = None if args.pairs is None else read_pair_table(args.pairs, args.encoding)
    heads = args.head if args.heads is None else read_labels(args.heads, args.encoding)
    relation = answers.read_relation(args)
    if pairs is not None:
        answers.write_answers(relation, relation.check(pairs_of(pairs, relation.graph)), args)
    elif heads is not None:
        answers.write_answers(relation, relation.tails(heads, args.top, args.type), args)
    else:
        answers.write_answers(
            relation, relation.heads(args.tail, args.top, args.type), args, "head"
        )
