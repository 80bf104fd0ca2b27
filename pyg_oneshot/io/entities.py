"""The entities file: an id, a name and types for each entity."""

import logging
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.facts import IN, Facts, final_labels
from pyg_oneshot.io.headers import id_space, is_sure, named_roles
from pyg_oneshot.io.labels import clean_label
from pyg_oneshot.io.tables import Table, filled, is_blank
from pyg_oneshot.io.workbook import check_error_cells

ROLES = ("id", "name", "type")
ADVICE = "name the columns id, name and type in a header"

log = logging.getLogger(__name__)


class Entity(NamedTuple):
    """What the file says of one id."""

    name: str | None
    types: list[str]


def read_entities(table: Table, facts: Facts, optional: bool = False) -> dict[str, Entity]:
    """Each id's name and types. An id may have several rows, one for each type.

    The graph's ``facts`` tell which ids it uses, and get a note of the columns. Names and types
    are ``optional`` in the list of nodes that a graph's own file has.
    """
    if is_openke := table.take_count(2) is not None:
        table.header = ["name", "id"]
    else:
        table.take_header_if(_is_header)
    id_column, name_column, type_column = _named(table) if table.header else _unnamed(table)
    if name_column is None and type_column is None and not optional:
        raise table.error(f"no name or type column among {shown(table.header)}; {ADVICE}")
    labels = set(facts.triples.labels)
    # Testing the id first avoids a scan of every cell of a wide row.
    rows = [
        (number, cells)
        for number, cells in table.rows(2 if type_column is None else 3, ADVICE)
        if not is_blank(cells[id_column]) or filled(cells)
    ]
    id_column = _index_or_id(table, id_column, [cells for _, cells in rows], facts, labels)
    header = table.header or ["1", "2", "3"]
    used = (header[i] for i in (id_column, name_column, type_column) if i is not None)
    facts.note(table.source, "OpenKE entities" if is_openke else "entities", used)

    names: dict[str, str] = {}
    types: dict[str, set[str]] = defaultdict(set)
    space = id_space(header[id_column])
    for row, cells in rows:
        label = table.label(cells, id_column, "id", row)
        check_error_cells(table, {"type": type_column}, (row, cells))
        try:
            kinds = [] if type_column is None else split_types(cells[type_column])
        except InputError as error:
            raise table.error(str(error), row) from None
        if facts.has_spaces or space:
            spaced = (f"{label}{IN}{own}" for own in (space or "", *kinds))
            alone = f"{label}{IN}{space}" if space else label
            label = next((key for key in spaced if key in labels), alone)
        types[label].update(kinds)
        if name_column is not None and not is_blank(cells[name_column]):
            name = table.label(cells, name_column, "name", row)
            if (earlier := names.setdefault(label, name)) != name:
                raise table.error(
                    f"{shown(label.partition(IN)[0])} is named both {shown(earlier)} and "
                    f"{shown(name)}; if ids are unique only within a type, give the graph the "
                    "columns head_type and tail_type",
                    row,
                )
    return {label: Entity(names.get(label), sorted(kinds)) for label, kinds in types.items()}


def split_types(value: object) -> list[str]:
    """The types in a list, or in text that has ``;`` or ``|`` between them, or APOC's ``:``."""
    if isinstance(value, str):
        value = re.split(":" if value.lstrip().startswith(":") else "[;|]", value)
    parts = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return sorted({clean_label(part, "type") for part in parts if not is_blank(part)})


def with_entities(facts: Facts, tables: Sequence[Table]) -> Facts:
    """``facts`` under their final labels, with the names and types in tables of entities.

    Rows are matched by id, or else by name.
    """
    listed = [read_entities(table, facts) for table in tables]
    ids = [label for own in listed for label in own]
    if facts.has_spaces or any(IN in label for label in ids):
        facts.rename(final := final_labels(facts, ids))
        listed = [{final(label): entity for label, entity in own.items()} for own in listed]
    if not tables:
        return facts
    entities = listed[0]
    for table, own in zip(tables[1:], listed[1:], strict=True):
        for label, (name, types) in own.items():
            earlier = entities.get(label) or Entity(None, [])
            if name and earlier.name not in (None, name):
                raise table.error(f"{shown(label)} is named {shown(earlier.name)} in another file")
            entities[label] = Entity(name or earlier.name, sorted({*types, *earlier.types}))

    source = " and ".join(table.source for table in tables)
    labels = {*facts.triples.column(0), *facts.triples.column(2)}
    # One file may have kept the quotes around a name that the other took for quoting.
    spelling = {label.strip('"'): label for label in labels if label[0] == '"'}
    types_by_name: dict[str, set[str]] = defaultdict(set)
    for name, types in [] if labels <= entities.keys() else entities.values():
        if name:
            name = name if name in labels else spelling.get(name) or name.strip('"') or name
            types_by_name[name].update(types)
    by_name = {name: Entity(None, sorted(kinds)) for name, kinds in types_by_name.items()}
    entities = max(entities, by_name, key=lambda rows: len(labels & rows.keys()))

    missing = labels - entities.keys()
    if missing == labels:
        raise InputError(
            f"{source}: none of its ids or names is in the graph, whose entities look like "
            f"{shown(min(labels))}; {ADVICE}"
        )
    if missing:
        log.warning(
            "%s has no row for %d of the graph's %d entities, such as %s",
            *(source, len(missing), len(labels), shown(min(missing))),
        )
    return describe(facts, entities)


def describe(facts: Facts, entities: dict[str, Entity]) -> Facts:
    """Add the entities to ``facts``, with their names and types."""
    facts.names |= {label: name for label, (name, _) in entities.items() if name}
    facts.types |= {label: types for label, (_, types) in entities.items() if types}
    facts.entities += entities
    return facts


def _index_or_id(
    table: Table, id: int, rows: list[list[str]], facts: Facts, labels: Container[str]
) -> int:
    """Where the table has an index beside its ids, the one that the graph's edges give."""
    given = "".join(name for file in facts.files[:1] for name in file["columns"][:1]).casefold()
    by_index = given.endswith(("index", "idx"))
    index = table.column("index", ADVICE)
    if index is None and by_index and table.header and not table.header[0]:
        index = 0  # pandas gives its index no name
    if index is None or given.endswith("id") or all(row[id] == row[index] for row in rows):
        return id
    found = {i: sum(str(row[i]).strip() in labels for row in rows) for i in (id, index)}
    if found[id] == found[index] > 0 and not by_index:
        raise table.error(
            "the graph's labels could be this file's ids or its indices; name the graph's "
            "columns head_id and tail_id, or head_index and tail_index"
        )
    return index if by_index or found[index] > found[id] else id


def _is_header(cells: list[str]) -> bool:
    sure = any(is_sure(cell, role) for cell in cells for role in ("id", "name"))
    return (sure and filled(cells) > 1) or len(named_roles(cells, ROLES)) > 1


def _named(table: Table) -> tuple[int, int | None, int | None]:
    header = [name.casefold() for name in table.header or []]
    id_column, name_column, type_column = (table.column(role, ADVICE) for role in ROLES)
    if type_column is None and "label" in header and header.index("label") != name_column:
        type_column = header.index("label")  # beside a name, a label is Neo4j's word for a type
    if id_column is None:  # "drug_id, name" or just "name, type"
        id_column = 0 if type_column != 0 else name_column
    if id_column is None:
        raise table.error(f"no id column among {shown(table.header)}; {ADVICE}")
    return id_column, name_column if name_column != id_column else None, type_column


def _unnamed(table: Table) -> tuple[int, int | None, int | None]:
    width = max(table.width(), 3 if any(filled(cells) == 3 for _, cells in table.top) else 0)
    if width not in (2, 3):
        raise table.error(
            f"expected an id, a name and perhaps types, not {shown(table.top[0][1])}; {ADVICE}"
        )
    second = {cells[0]: cells[1] for _, cells in table.top if filled(cells[:2]) == 2}
    if width == 2 and all(id.isdecimal() > name.isdecimal() for name, id in second.items()):
        return 1, 0, None
    if len(second) >= 2 * len(set(second.values())):
        raise table.error(f"column 2 repeats itself, so it could hold names or types; {ADVICE}")
    return 0, 1, 2
