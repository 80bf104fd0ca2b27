from argparse import Namespace

from pyg_oneshot.cli import common
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.verdicts import VerdictTable
from pyg_oneshot.reasoning import accepted_facts


def run(args: Namespace) -> None:
    verdicts = VerdictTable.read(args.verdicts, args.encoding)
    facts = accepted_facts(common.read_graph(args), verdicts, args.name)
    if not len(facts):
        raise InputError(f"{verdicts.source} accepts no pair, so there is nothing to export")
    if (facts["head"].str.startswith("_:") | facts["tail"].str.startswith("_:")).any():
        common.log.warning("A blank node has no address: in this file it is another node.")
    common.write_table(facts, args)
    common.log.info(f"Wrote {len(facts):,} accepted fact{'s' * (len(facts) != 1)}.")
