from argparse import Namespace
from collections import defaultdict

from pyg_oneshot.cli import common
from pyg_oneshot.io.pairs import pairs_of, read_pair_table
from pyg_oneshot.io.triples import read_triples


def run(args: Namespace) -> None:
    examples = defaultdict(list)
    given = [] if args.examples is None else read_triples(args.examples, encoding=args.encoding)
    for head, relation, tail in given:
        examples[relation].append((head, tail))
    asked = None if args.pairs is None else read_pair_table(args.pairs, args.encoding)
    reasoner = common.read_reasoner(args)
    pairs = pairs_of(asked, reasoner.graph) if asked else args.pair
    table = reasoner.classify(pairs, examples, args.graph_relations, args.top)
    common.write_table(table, args)
