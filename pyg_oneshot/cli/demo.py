from argparse import Namespace
from pathlib import Path

from pyg_oneshot.cli import answers, common
from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.reasoning import Reasoner

GRAPH = Path(__file__).parents[1] / "datasets" / "demo.tsv"


def run(args: Namespace) -> None:
    graph = KnowledgeGraph.read(GRAPH)
    common.log.info(
        f"The demo graph has {len(graph.facts):,} well-known facts, written by a language model.\n"
        "None of them joins a country to a language. Given one example, (France, French),\n"
        "what goes with Brazil, Egypt and Japan?\n"
    )
    language = Reasoner(graph, args.model, args.device, args.names).relation(args.example)
    table = language.tails(["Brazil", "Egypt", "Japan"], args.top, args.type)
    answers.write_answers(language, table, args)
    common.log.info(
        "\nAsk your own question, of this file or of one of yours:\n"
        f"  pyg-oneshot predict {GRAPH} --example France French --head Peru"
    )
