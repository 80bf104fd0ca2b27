"""Every command's arguments. Nothing here imports torch, so ``--help`` and mistakes are quick."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from functools import partial
from typing import Any

from pyg_oneshot.io.output import FORMATS, RDF_FORMATS

DATASETS = {"nell-one": "NELLOne", "fb15k-one": "FB15kOne", "wiki-one": "WikiOne"}
_ANY_DATA = f"a file of triples or of labelled sentences, or {', '.join(DATASETS)} or fewrel"
_ON_TEXT = "when GRAPH is fewrel, or a file of labelled sentences"
_PAIRS: dict[str, Any] = {"nargs": 2, "action": "append", "metavar": ("HEAD", "TAIL")}
_FILES: dict[str, Any] = {"action": "append", "metavar": "FILE"}


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _below(limit: int, text: str) -> int:
    if not text.isdecimal() or int(text) >= limit:
        raise ArgumentTypeError(f"expected a whole number from 0 to {limit - 1}, not {text!r}")
    return int(text)


_seed, _port = partial(_below, 2**32), partial(_below, 2**16)


def _count(group: Any, name: str, help: str, default: int | None = None, word: str = "N") -> None:
    help += "" if default is None else f" (default {default})"
    group.add_argument(name, type=_positive, default=default, metavar=word, help=help)


def _graph(parser: ArgumentParser, help: str = "files of triples, or their folder") -> None:
    parser.add_argument("graph", metavar="GRAPH", nargs="+", help=help)
    _reading(parser)


def _reading(parser: ArgumentParser) -> None:
    group, roles = parser.add_argument_group("reading the graph"), ("HEAD", "RELATION", "TAIL")
    group.add_argument("--entities", **_FILES, help="a table of ids, names and types; repeatable")
    help = "names, or positions from 1; relation=NAME gives every row that relation, and "
    help += "COLUMN=TYPE gives a head or tail column's ids a type"
    group.add_argument("--columns", nargs=3, metavar=roles, help=help)
    help = "that of all files without a byte order mark (default UTF-8; cp1252 for Excel's CSV)"
    group.add_argument("--encoding", metavar="NAME", help=help)
    group.add_argument("--delimiter", help="one character, or tab, comma, semicolon, pipe, space")
    group.add_argument("--header", action=BooleanOptionalAction, help="whether there is a header")


def _model(parser: ArgumentParser, on_graphs: bool = True) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", metavar="DIR", help="a trained model (default: the shipped one)")
    if on_graphs:
        help = "add the meaning of names, which needs [text]; or use structure alone"
        help += " (default: structure, types and spelling)"
        group.add_argument("--names", action=BooleanOptionalAction, help=help)
    group.add_argument("--device", default="cpu", help="cpu (default) or cuda")
    group.add_argument("--seed", type=_seed, default=0, help="for all that is random (default 0)")


def _output(parser: ArgumentParser, triples: bool = False, default: str = "table") -> None:
    group, formats = parser.add_argument_group("output"), FORMATS + RDF_FORMATS * triples
    help = f"default: by --output's suffix, or {default}"
    group.add_argument("--format", choices=formats, help=help)
    group.add_argument("--output", metavar="FILE", help="write there, not to standard output")
    parser.set_defaults(triples=triples, default_format=default)


def _verdicts(group: Any, required: bool = False) -> None:
    help = "a table of head, tail and verdict"
    group.add_argument("--verdicts", required=required, metavar="FILE", help=help)


def _relation(parser: ArgumentParser, needs_verdicts: bool = False) -> None:
    group = parser.add_argument_group("the relation")
    given = group.add_mutually_exclusive_group()
    given.add_argument("--example", **_PAIRS, help="may be repeated")
    given.add_argument("--examples", metavar="FILE", help="heads, tails and perhaps verdicts")
    given.add_argument("--relation", metavar="NAME", help="one that the graph has, to complete")
    group.add_argument(
        "--wrong", **_PAIRS, help="a pair that it does not hold for; may be repeated"
    )
    _verdicts(group, needs_verdicts)
    group.add_argument("--name", help="what to call it, which makes the results triples")
    _add_constraint_options(group)


def _add_constraint_options(group: Any) -> None:
    for option, meaning in (
        ("--symmetric", "the reverse of every pair holds too"),
        ("--functional", "a head has at most one tail"),
        ("--inverse-functional", "a tail has at most one head"),
    ):
        help = f"whether {meaning} (default: inferred)"
        group.add_argument(option, action=BooleanOptionalAction, help=help)


def _limits(parser: ArgumentParser) -> None:
    help = "the most pairs with one entity (default: a fifth of all, until one is rejected)"
    _count(parser, "--per-entity", help)
    _count(parser, "--per-head", "the most pairs with one head")
    parser.add_argument("--head-type", metavar="T", help="only heads of this type")


def _answers(parser: ArgumentParser, top: int, triples: bool = True, typed: bool = True) -> None:
    group = parser.add_argument_group("answers")
    _count(group, "--top", "how many", top, "K")
    if typed:
        group.add_argument("--type", metavar="T", help="only answers of this type")
    group.add_argument("--html", metavar="FILE", help="also write a report with pictures")
    _output(parser, triples)
    _model(parser)


def demo(parser: ArgumentParser) -> None:
    """answer a question on a small built-in graph"""
    _answers(parser, top=3, triples=False)
    parser.set_defaults(example=[("France", "French")])


def predict(parser: ArgumentParser) -> None:
    """rank the tails of a head, or the reverse"""
    _relation(parser)
    asked = parser.add_argument_group("the question").add_mutually_exclusive_group(required=True)
    asked.add_argument("--head", action="append", metavar="X", help="rank its tails; repeatable")
    asked.add_argument("--heads", metavar="FILE", help="rank the tails of each, one a line")
    asked.add_argument("--tail", action="append", metavar="Y", help="rank its heads; repeatable")
    asked.add_argument("--pairs", metavar="FILE", help="score these heads and tails")
    _answers(parser, top=10)
    _graph(parser)


def discover(parser: ArgumentParser) -> None:
    """find a relation's likeliest pairs"""
    _limits(parser)
    _relation(parser)
    _answers(parser, top=20)
    _graph(parser)


def review(parser: ArgumentParser) -> None:
    """judge suggestions in the browser"""
    _relation(parser, needs_verdicts=True)
    parser.add_argument("--audit", action="store_true", help="judge --relation's doubtful facts")
    _limits(parser)
    parser.add_argument("--type", metavar="T", help="only tails of this type")
    parser.add_argument("--port", type=_port, default=0, help="default: any free one")
    parser.add_argument(
        "--no-browser", dest="browser", action="store_false", help="do not open one"
    )
    _model(parser)
    _graph(parser)


def export(parser: ArgumentParser) -> None:
    """write the accepted facts"""
    _verdicts(parser, required=True)
    parser.add_argument("--name", help="the relation's (default: the one that the file names)")
    _output(parser, triples=True, default="tsv")
    _graph(parser)


def audit(parser: ArgumentParser) -> None:
    """list the most doubtful known facts"""
    parser.add_argument("--relation", metavar="NAME", help="default: every relation")
    _verdicts(parser)
    parser.add_argument("--name", help="what to call it, which makes the results triples")
    _add_constraint_options(parser)
    _answers(parser, top=20, typed=False)
    _graph(parser)
    parser.set_defaults(example=None, examples=None, wrong=None)


def classify(parser: ArgumentParser) -> None:
    """tell which relation a pair has"""
    offered = parser.add_argument_group("the relations on offer")
    offered.add_argument("--examples", metavar="FILE", help="triples: head, relation, tail")
    offered.add_argument("--graph-relations", action="store_true", help="the graph's own ones")
    asked = parser.add_argument_group("the question").add_mutually_exclusive_group(required=True)
    asked.add_argument("--pair", **_PAIRS)
    asked.add_argument("--pairs", metavar="FILE", help="a file of heads and tails")
    _count(parser, "--top", "for a pair", 10, "K")
    _output(parser)
    _model(parser)
    _graph(parser)


def extract(parser: ArgumentParser) -> None:
    """find the triples that a text asserts"""
    parser.add_argument(
        "sentences",
        metavar="TEXT",
        nargs="+",
        help="files or folders of plain text, of lines like '[Paris](head) is in [France](tail)', "
        "tables with a column 'sentence', or FewRel, OpenNRE, TACRED, SemEval or DocRED",
    )
    examples = "a table of relation and sentence: marked, or with the columns head and tail"
    parser.add_argument("--examples", required=True, metavar="FILE", help=examples)
    parser.add_argument("--merge", action="store_true", help="one row a fact, with its count")
    parser.add_argument("--graph", **_FILES, help="triples, whose entities are linked in the text")
    parser.add_argument("--tagger", metavar="NAME", help="the Hugging Face model that finds names")
    help = "faster, but a sentence that denies a fact then gives it"
    parser.add_argument("--no-check", dest="check", action="store_false", help=help)
    parser.add_argument("--concepts", metavar="FILE", help="default: the graph's types, if any")
    none = parser.add_mutually_exclusive_group()
    none.add_argument("--threshold", type=float, metavar="P", help="the lowest score that is kept")
    none.add_argument("--no-none", action="store_true", help="give every pair its best relation")
    _output(parser, triples=True)
    _model(parser, on_graphs=False)
    _reading(parser)
    parser.set_defaults(format="auto")


def train(parser: ArgumentParser) -> None:
    """train a model on your own relations"""
    parser.add_argument("--out", required=True, metavar="DIR", help="the model's folder")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a model or another run there"
    )
    kinds = "go on training the evidence ranker (default), or train the paper's model afresh"
    parser.add_argument("--architecture", choices=("evidence", "paper"), help=kinds)
    _count(parser, "--steps", "training steps")
    _count(parser, "--batch", "episodes in a step (default: one for each process of a torchrun)")
    _model(parser)
    _graph(parser, _ANY_DATA)
    group = parser.add_argument_group(_ON_TEXT)
    group.add_argument("--concepts", metavar="FILE", help="JSON, or Concept Graph's file")
    group.add_argument("--dev", metavar="FILE", help="other relations (default: hold out a fifth)")
    group.add_argument(
        "--text-model",
        metavar="NAME",
        help="start afresh: prototype, td-proto, bert-pair, conceptfere, conceptfere-simple, "
        "conceptfere-no-attention or conceptfere-no-fusion",
    )
    group.add_argument("--encoder", metavar="NAME", help="start afresh on a Hugging Face encoder")
    group.add_argument("--preset", choices=("default", "paper"), help="paper: all of bert-base")


def evaluate(parser: ArgumentParser) -> None:
    """measure how far a model can be trusted"""
    which = parser.add_mutually_exclusive_group()
    _count(which, "--relations", "the most relations of a graph to hide, one at a time", 10)
    which.add_argument("--relation", metavar="NAME", help="just this one, with more examples too")
    _output(parser)
    _model(parser)
    _graph(parser, _ANY_DATA)
    group = parser.add_argument_group(_ON_TEXT)
    group.add_argument("--concepts", metavar="FILE", help="JSON, or Concept Graph's file")
    _count(group, "--ways", "relations (default 5)")
    _count(group, "--shots", "examples (default 1)", word="K")
    _count(group, "--episodes", "default 1000")


def info(parser: ArgumentParser) -> None:
    """show how a graph was read"""
    _output(parser)
    _graph(parser)


# Each is run by the module of the same name, and its docstring is its line in the help.
COMMANDS: list[Callable] = [demo, predict, discover, review, export, audit, classify, extract]
COMMANDS += [train, evaluate, info]
