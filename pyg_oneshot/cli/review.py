import webbrowser
from argparse import Namespace
from contextlib import suppress
from threading import Thread

from pyg_oneshot.cli import answers, common
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.output import printable, write_line
from pyg_oneshot.io.verdicts import Pair, Verdict, VerdictTable
from pyg_oneshot.reasoning import Explanation, Relation
from pyg_oneshot.reasoning.labelled import get_relation_names, pair_indices
from pyg_oneshot.review.server import listen
from pyg_oneshot.review.session import Session
from pyg_oneshot.review.store import Store


def run(args: Namespace) -> None:
    if args.audit and args.relation is None:
        raise InputError("--audit checks the facts of one relation: name it with --relation")
    reasoner, examples, wrong = answers.read_examples(args)
    graph = reasoner.graph
    for kind in filter(None, (args.type, args.head_type)):
        graph.of_type(kind)

    def relation_of(verdicts: VerdictTable) -> Relation | None:
        has_example = examples or any(row.verdict == "accept" for row in verdicts.rows)
        if not has_example:
            return None
        constraints = answers.get_constraints(args)
        return reasoner.relation(examples, wrong, args.name, verdicts, **constraints)

    def next_pairs(relation: Relation, top: int) -> list[Explanation]:
        if args.audit:
            return relation.doubts(top)
        return relation.suggestions(top, args.type, args.per_entity, args.per_head, args.head_type)

    def indices(pairs: list) -> list[Pair]:
        return list(map(tuple, pair_indices(graph, pairs).tolist()))

    given: dict[Pair, Verdict] = dict.fromkeys(indices(wrong), "reject")
    name = args.name and args.name.strip()
    relation_index = None
    example_pairs = []
    if isinstance(examples, str):
        relation_index = graph.relation_index(examples)
        name = name or graph.display_relation(relation_index)
    else:
        example_pairs = indices(examples)
        given |= dict.fromkeys(example_pairs, "accept")
    store = Store(
        args.verdicts,
        graph,
        encoding=args.encoding,
        names=get_relation_names(graph, relation_index, args.name),
        examples=example_pairs,
    )
    _log_notices(store)
    session = Session(store, relation_of, next_pairs, given, name, args.audit)
    server, address = listen(session, args.port)
    write_line(address)
    common.log.info(f"Open that address. Each verdict goes into {store.path}; stop with Ctrl-C.")
    if args.browser:  # A browser in the terminal would not return.
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    try:
        server.run()
    finally:
        store.close()
        session.close()
        with suppress(InputError):  # The journal is unreadable, which the page has reported.
            _log_notices(store)


def _log_notices(store: Store) -> None:
    for message in store.get_status().get_messages():
        common.log.warning(printable(message))
