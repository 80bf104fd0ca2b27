"""A table's rows as facts, with all that its other columns say of them."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import takewhile
from numbers import Integral
from operator import itemgetter
from typing import Any, NamedTuple

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import rdf, sparql
from pyg_oneshot.io.delimited import Row
from pyg_oneshot.io.directions import add_reverse_rows, find_direction_column
from pyg_oneshot.io.entities import split_types
from pyg_oneshot.io.facts import IN, Facts
from pyg_oneshot.io.headers import REVISION_COLUMN, UNNAMED_RELATION, beside, id_space, matching
from pyg_oneshot.io.labels import as_text, clean_label
from pyg_oneshot.io.layouts import Layout
from pyg_oneshot.io.mark_rules import Meaning
from pyg_oneshot.io.mark_words import MISSING
from pyg_oneshot.io.marks import Mark, classify_row, find_marks
from pyg_oneshot.io.tables import Table, filled, is_blank

ROLES = ("head", "relation", "tail")

log = logging.getLogger(__name__)


@dataclass
class Plan:
    """How a table is to be read."""

    positions: list[int]  # of the head, the relation and the tail
    width: int
    layout: Layout | None = None
    is_assumed: bool = False  # by their order, with no names to go by
    is_chosen: bool = False  # by the user
    relation: str | None = None  # that of every row, which then stands at position -1
    id_spaces: list[str] | None = None  # the types of the head and the tail, given by the user


def edge_facts(table: Table, plan: Plan, advice: str) -> Facts:
    """Each step below wraps the rows only if the table needs it, so a plain one stays fast."""
    facts, rows, (head, _, tail) = Facts(), table.rows(plan.width, advice), plan.positions
    plain = rows
    if plan.layout and (end := plan.layout.end):
        rows = takewhile(lambda row: row[1][0] != end, rows)
    if plan.relation:
        relation_cell = [plan.relation]
        rows = ((n, cells[: plan.width] + relation_cell) for n, cells in rows if filled(cells))
    if plan.layout and plan.layout.nodes:
        rows = _without_nodes(rows, table, head, plan.layout.nodes, facts)
    if marks := _find_excluding_marks(table, plan):
        rows = _filter_marked_rows(rows, table, marks)
    if terms := sparql.Terms(table, plan.positions):
        rows = terms.links(rows, facts)
    if described := _described(table, plan):
        rows = _packed(rows, described, table.has_lines)
    if (direction := find_direction_column(table, plan.positions)) is not None:
        rows = add_reverse_rows(rows, table, position=direction, head=head, tail=tail)
    at_once = table.plain_labels(plan.positions, plan.width) if rows is plain else None
    facts.triples = at_once or table.labels(dict(zip(ROLES, plan.positions, strict=True)), rows)
    is_review = matching(table.header or [], REVISION_COLUMN)
    if is_review and any(map(UNNAMED_RELATION.fullmatch, facts.triples.get_distinct(1))):
        raise table.error("these verdicts name no relation: export them with --name")
    if described:
        _unpack(facts, table, plan, described[0])
    if terms:
        rdf.finished(facts, terms.names, table.source)
    if plan.layout and plan.layout.naming:
        named = [(h, t) for h, r, t in facts.triples if r == plan.layout.naming]
        for label, name in sorted(named, key=lambda row: row[1].endswith("@en")):
            if quoted := re.fullmatch(r"""(['"])(.+)\1(@[\w-]+)?""", name):
                facts.names[label] = quoted[2]
    name = plan.layout.name if plan.layout and not plan.is_chosen else table.format
    return facts.note(table.source, sparql.FORMAT if terms else name, _names(table, plan))


def _names(table: Table, plan: Plan) -> list[str]:
    names = [*(table.header or map(str, range(1, plan.width + 1))), f"relation={plan.relation}"]
    return [names[position] for position in plan.positions]


def _without_nodes(
    rows: Iterator[Row], table: Table, head: int, nodes: tuple[str, str], facts: Facts
) -> Iterator[Row]:
    """APOC writes nodes and edges in one table."""
    header = table.header or []
    ids, types = (matching(header, name) for name in nodes)
    names = [*matching(header, "name"), *matching(header, "title")]
    for number, cells in rows:
        if not (ids and is_blank(cells[head]) and filled(cells)):
            yield number, cells
            continue
        facts.entities.append(label := table.label(cells, ids[0], "id", number))
        if named := [i for i in names if not is_blank(cells[i])]:
            facts.names[label] = table.label(cells, named[0], "name", number)
        if kinds := types and split_types(cells[types[0]]):
            facts.types[label] = kinds


def _find_excluding_marks(table: Table, plan: Plan) -> list[Mark]:
    """Return the columns in which some value leaves out a row, or is not understood."""
    header = table.header or []
    relation = None if plan.relation else plan.positions[1]
    marks = find_marks(table, plan.positions, width=plan.width, relation=relation)
    # Among suggestions and in a review's file, a row with no verdict has not been judged yet.
    for mark in marks if matching(header, f"score|{REVISION_COLUMN}") else ():
        if matching([header[mark.position]], "verdict"):
            mark.meanings.update(dict.fromkeys(MISSING, Meaning.UNDECIDED))
    return [
        mark for mark in marks if any(meaning > Meaning.TRUE for meaning in mark.meanings.values())
    ]


def _filter_marked_rows(rows: Iterator[Row], table: Table, marks: list[Mark]) -> Iterator[Row]:
    causes = {
        Meaning.FALSE: "negated or marked wrong",
        Meaning.UNDECIDED: "skipped or not yet judged",
    }
    excluded: dict[Meaning, list[int]] = defaultdict(list)
    for number, cells in rows:
        meaning = classify_row(table, marks, number, cells)
        if meaning not in causes:
            yield number, cells
        elif filled(cells):
            excluded[meaning].append(number)
    for meaning, numbers in excluded.items():
        log.warning(
            "%s: left out the rows that are %s (%d; the first is %s %d)",
            *(table.source, causes[meaning], len(numbers), table.unit, numbers[0]),
        )


class _End(NamedTuple):
    """The column of the heads or of the tails, with their id space, or their other columns."""

    position: int
    space: str | None
    type: int | None
    name: int | None


def _described(table: Table, plan: Plan) -> list[_End]:
    """What a table has for both ends. Alone, a ``source_type`` is that of the fact's source."""
    header = table.header or [""] * plan.width
    ends = plan.positions[::2]
    found: list[list[Any]] = [plan.id_spaces or [id_space(header[end]) for end in ends]]
    found += ([beside(header, end, role) for end in ends] for role in ("type", "name"))
    found[0] = found[0] if any(found[0]) else [None]
    both = [[None] * 2 if {None, *plan.positions} & {*own} else own for own in found]
    return [*map(_End, ends, *both, strict=True)] if any(own[0] is not None for own in both) else []


def _packed(rows: Iterator[Row], described: list[_End], is_text: bool) -> Iterator[Row]:
    """An id, its space and its name as one label, so that each different one is cleaned once."""
    constants = [described[0].space or "", described[1].space or "", ""]
    picks = [
        (at, itemgetter(at, own if type is None else type, -1 if name is None else name))
        for own, (at, _, type, name) in zip((-3, -2), described, strict=True)
    ]
    for number, cells in rows:
        extended = cells + constants
        for at, pick in picks:
            id, _, name = parts = pick(extended)
            if id.strip() if isinstance(id, str) else isinstance(id, Integral | Decimal):
                cells[at] = IN.join(parts if is_text else map(_text, parts))
            elif is_blank(id):  # An entity that was not linked goes by its name.
                cells[at] = name
        yield number, cells


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return ";".join(map(str, cell))
    return as_text(cell) if isinstance(cell, Decimal) else "" if cell is None else str(cell)


def _unpack(facts: Facts, table: Table, plan: Plan, head: _End) -> None:
    names = table.header or [""] * plan.width
    are_spaces = head.space is not None
    heads = (label.partition(IN)[0] for label in facts.triples.column(0))
    are_ids = matching([names[head.position]], ".*(id|index|idx)") or all(map(str.isdecimal, heads))
    # A column source_label may hold types or names, but either way it tells entities apart.
    gives_types = head.type is not None and not matching([names[head.type]], ".*label")
    types_in = cache(split_types)
    merged_types: dict[str, set[str]] = {}

    def refuse(id: str, cause: str, advice: str) -> None:
        if not plan.is_chosen:
            raise InputError(
                f"{table.source}: {shown(id)} {cause}; if these are two entities, {advice}; if "
                "they are one, choose the columns with columns= (--columns "
                f"{' '.join(str(i + 1) for i in plan.positions)})"
            )

    def unpacked(label: str) -> str:
        if IN not in label:
            return label
        id, kind, name = map(str.strip, label.split(IN, 2))
        # An address or a prefixed id is unique whatever its type.
        is_local = are_spaces or (are_ids and kind and ":" not in id)
        key = f"{id}{IN}{kind}" if is_local else id
        facts.has_spaces |= bool(is_local)
        if kinds := gives_types and not are_spaces and types_in(kind):
            earlier = facts.types.setdefault(key, kinds[:])
            if key in merged_types or earlier != kinds:
                merged = merged_types.setdefault(key, set(earlier))
                if merged.isdisjoint(kinds) and ":" not in id:
                    cause = f"has the types {shown(earlier[0])} and {shown(kinds[0])}"
                    refuse(id, cause, "end the names of the head and tail columns in _id")
                merged.update(kinds)
        if name and name != id:
            other = facts.names.get(key, name)
            if other != name and ":" not in id:
                cause = f"is named both {shown(other)} and {shown(name)}"
                refuse(id, cause, "choose the columns of names, or add head_type and tail_type")
            facts.names[key] = clean_label(min(name, other), "name")
        return key

    facts.triples.rename(unpacked)
    facts.types |= {key: sorted(kinds) for key, kinds in merged_types.items()}
