"""Load verdicts with their journal, and check that they are about the expected relation."""

import logging
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from os import PathLike

import pandas as pd

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.convert import dataframe_table
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import verdict_merge
from pyg_oneshot.io.verdict_journal import Journal
from pyg_oneshot.io.verdicts import (
    EntityLookup,
    Pair,
    VerdictTable,
    format_placeholder,
    is_placeholder,
)

type Verdicts = str | PathLike | pd.DataFrame | VerdictTable

log = logging.getLogger(__name__)


class RelationMismatchError(InputError):
    """The verdicts are about another relation than the one requested."""


def load_verdicts(graph: KnowledgeGraph, verdicts: Verdicts) -> VerdictTable:
    """Return ``verdicts`` as a table. A file is merged with its journal, and is not written."""
    if isinstance(verdicts, pd.DataFrame):
        return (
            VerdictTable.from_table(dataframe_table(verdicts)) if len(verdicts) else VerdictTable()
        )
    if isinstance(verdicts, str | PathLike):
        verdicts = VerdictTable.read(verdicts, "utf-8")
    if not isinstance(verdicts, VerdictTable):
        raise InputError("verdicts is a file or a DataFrame, with head, tail and verdict")
    if verdicts.path is None or not verdicts.path.is_file():
        return verdicts
    journal = Journal(verdicts.path)
    journal.poll()
    get_index = cache(graph.saved_entity_index)
    if not journal.records or verdict_merge.is_unrelated(verdicts, journal.records, get_index):
        return verdicts
    return _merge_with_warnings(verdicts, journal, get_index)


def check_relation(
    graph: KnowledgeGraph,
    table: VerdictTable,
    *,
    names: Sequence[str],
    examples: Iterable[Sequence[int]] = (),
) -> None:
    """Check that ``table`` is about the requested relation.

    A table that names its relation must have one of ``names``. The table of an unnamed review must
    share a pair with ``examples`` or with the graph's facts under ``names``, if there are any.

    Args:
        graph: The graph that the verdicts are about.
        table: The verdicts.
        names: The labels of the requested relation; empty if it has none.
        examples: The (head, tail) indices that the caller gave as examples.

    Raises:
        RelationMismatchError: If it is about another relation.
    """
    relation = table.get_relation()
    if relation is None:
        return
    if not is_placeholder(relation):
        if names and graph.relation_label(relation) not in names:
            raise RelationMismatchError(
                f"{table.source} is about {shown(relation)}, not {shown(names[0])}; use another "
                "verdict file, or edit its relation column to rename the relation"
            )
        return
    known_pairs = {(head, tail) for head, tail in examples}
    for name in set(names).intersection(graph.relations):
        known_pairs.update(map(tuple, graph.pairs(graph.relation_index(name)).tolist()))
    if known_pairs and not _shares_pair(graph, table, relation, known_pairs):
        requested = shown(names[0]) if names else "the given examples"
        raise RelationMismatchError(
            f"{table.source} is about {shown(relation, 400)}, which has no pair in common with "
            f"{requested}; use another verdict file, or if the relation is the same, "
            "write its name in the file's relation column"
        )


def _shares_pair(
    graph: KnowledgeGraph, table: VerdictTable, placeholder: str, pairs: Collection[Pair]
) -> bool:
    """Return whether ``pairs`` has an accepted pair, or the example in ``placeholder``, if any."""
    verdicts = table.get_verdicts(graph.saved_entity_index)
    accepted_pairs = {pair for pair, verdict in verdicts.items() if verdict == "accept"}
    is_unidentified = not accepted_pairs and placeholder == format_placeholder(None)
    if is_unidentified or not accepted_pairs.isdisjoint(pairs):
        return True
    labels = graph.entities
    return any(format_placeholder((labels[h], labels[t])) == placeholder for h, t in pairs)


def _merge_with_warnings(
    table: VerdictTable, journal: Journal, get_index: EntityLookup
) -> VerdictTable:
    if not table.header:
        log.warning(f"{table.source} is empty, so its verdicts are read from {journal.path}.")
        table = verdict_merge.restore_table(journal.records, table.source, get_index)
    merge = verdict_merge.merge_journal(table, journal.records, get_index)
    if merge.replays:
        advice = f"To use the file as it is, delete {journal.path}."
        log.warning(f"{verdict_merge.describe_replays(merge)} {advice}")
    with suppress(InputError):  # The journal may have labels that the user has corrected since.
        earlier_table = verdict_merge.restore_table(journal.records, table.source, get_index)
        if pairs := verdict_merge.find_truncated_pairs(table, earlier_table, merge, get_index):
            log.warning(verdict_merge.describe_truncation(table.source, len(pairs)))
    for conflict in merge.conflicts.values():
        log.warning(verdict_merge.describe_conflict(conflict))
    return merge.table
