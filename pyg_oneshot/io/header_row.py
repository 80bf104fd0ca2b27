"""Which row of a table of triples is its header, if any is."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase, digits

import numpy as np

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.edges import ROLES
from pyg_oneshot.io.headers import (
    RESERVED,
    candidates,
    is_attribute_name,
    is_default_name,
    is_relation_name,
    is_sure,
    matching,
    named_roles,
)
from pyg_oneshot.io.labels import LabelRows, folded, trimmed
from pyg_oneshot.io.layouts import DIRECTION, layout_of
from pyg_oneshot.io.mark_rules import is_mark_name
from pyg_oneshot.io.tables import Table, filled, used_width

Columns = Sequence[str | int]  # names, or positions from 1

SET_HEADER = "say which with header=True (--header) or header=False (--no-header)"
NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?%?", re.IGNORECASE)
_MEASURE = re.compile(
    r"(weight|score|confidence|probability|count|timestamp|p.?value)$", re.IGNORECASE
)
_VARIABLE = re.compile(r"[?#]?[^\W\d](\w|[.()](?!\d))*")
_IDENTIFIER = re.compile(r"(?=\S*([:/]|\d\d)|\w?\d)\S+")
# A column of a query's result: `a.name`, `id(a)`, `startNode(r).title` or `?drug`.
_EXPRESSION = re.compile(
    r"[a-z]\w*\.(\w+_|[a-z]+(?=[A-Z]))?(?i:name|title|id|label|type|uri|symbol|key)|\?\w+"
    r"|(?i:id|elementid|labels?|type|startnode|endnode)\([a-z]\w*\)[.\w]*"
)
_DOTTED = re.compile(r"[^\W\d]\w*[.(]\S+|\?\w+")
# Column names that are no role's name, but make a first row that shares no label a likely header.
_HEADER_WORD = (
    r"verb|link|action|connection|association|attribute|value|item|name|(entity|node)[ _]?\w?"
    r"|subjekt|sujet|sujeto|pr[eéä]di[ck]a(t|do)|beziehung|relaci[oó]n|objekt|objet|objeto"
)

log = logging.getLogger(__name__)


def find_header(table: Table, columns: Columns | None, header: bool | None) -> int | None:
    """Its place among the first rows. A row that could be the header or a fact is refused."""
    width = 2 if columns and str(columns[1]).startswith("relation=") else 3
    first_full = table.find(lambda cells: filled(cells) >= width)
    if wanted := {folded(str(column)) for column in columns or [] if _is_name(column)}:
        index = table.find(lambda cells: wanted <= set(map(folded, cells)))
        return first_full if index is None else index

    index = table.find(lambda cells: len(named_roles(cells, ROLES)) == 3 or bool(layout_of(cells)))
    if index is not None and first_full is not None:
        number, cells = table.top[index]
        if not header and (first_full < index or _recurs(table, index)):
            raise _unclear(table, number, cells)
        return index
    if header:
        return first_full or 0
    if first_full is not None and is_generated_header(table, first_full):
        return first_full
    if first_full is not None and table.is_underlined(first_full):
        raise _unclear(table, *table.top[first_full])

    # Some of the names are known.
    index = table.find(lambda cells: len(named_roles(cells, ROLES)) == 2, width=3)
    if index is not None and not _recurs(table, index):
        number, cells = table.top[index]
        if columns or used_width(cells) != 3 or not in_usual_order(cells):
            return index  # and unless they are chosen, the missing column is reported
        if not is_sure(cells[1], "relation"):  # "head, opposite of, tail"
            raise _unclear(table, number, cells)
    if first_full is None or _recurs(table, first_full):
        return None
    cells = table.top[first_full][1]
    if is_sure(cells[0], "id") and named_roles(cells, ("name",)) and not columns:
        raise table.error(f"{shown(cells)} heads entities: give them with entities= (--entities)")
    if any(map(is_relation_name, cells)):  # "drug, relation, disease"
        return first_full
    if _heads_ids(table, first_full):
        return first_full
    # Read as a fact, a header would also lose the effect of a column such as "negated".
    extra = [cell for cell in cells[3:] if folded(cell) not in ("true", "false", "y", "not")]
    has_known_name = any(is_mark_name(cell) or is_attribute_name(cell) for cell in extra)
    if columns and has_known_name and _is_unique_row(table, first_full):
        raise _unclear(table, table.top[first_full][0], cells)
    return None


def is_generated_header(table: Table, index: int) -> bool:
    """Return whether `top[index]` is a header that a program wrote, whatever its names mean.

    Such a row is underlined, numbers its columns, or holds the expressions of a query, while the
    rows below it do not. So `0 1 2` is a fact if it is above other whole numbers.
    """
    cells, *rest = ([trimmed(cell) for cell in row] for _, row in table.top[index:])
    rest = [row for row in rest if row != cells]
    if not rest:
        return False
    is_only_rule = table.is_underlined(index) and not table.is_underlined(index + 1)
    if is_only_rule and _is_unique_row(table, index):
        return True

    def differs_below(position: int, pattern: re.Pattern[str]) -> bool:
        below = (row[position] for row in rest if position < len(row))
        return not any(map(pattern.fullmatch, below))

    positions = [position for position, cell in enumerate(cells) if cell]
    if pattern := _match_numbering(cells):
        has_index = not cells[0] and any(row[0] for row in rest)
        return has_index or any(differs_below(position, pattern) for position in positions)
    expressions = [position for position in positions if _DOTTED.fullmatch(cells[position])]
    return (
        len(expressions) > 1
        and any(map(_EXPRESSION.fullmatch, cells))
        and any(differs_below(position, _DOTTED) for position in expressions)
        and _is_unique_row(table, index)
    )


def _match_numbering(cells: list[str]) -> re.Pattern[str] | None:
    """Return a pattern for the names in a row such as `V1 V2 V3` or `A B C`, or else None."""
    names = [name for cell in cells if (name := trimmed(cell))]
    if len(names) > 2 and "".join(names) == ascii_uppercase[: len(names)]:
        return re.compile(r"\w\d*")
    if names[:1] == ["Unnamed: 0"] and names[1:2] == ["0"]:  # pandas' index, saved twice
        del names[0]
    stem = names[0].rstrip(digits) if names else ""
    # Two numbered labels are a likely pair, unless a program is known to name columns so.
    if len(names) < 2 or (len(names) == 2 and not is_default_name(names[0])):
        return None
    numbers = [name.removeprefix(stem).lstrip("0") or "0" for name in names]
    if any(numbers == [str(start + i) for i in range(len(names))] for start in (0, 1)):
        return re.compile(rf"{re.escape(stem)}\d+")
    return None


def _is_unique_row(table: Table, index: int) -> bool:
    """Return whether no value of `top[index]` occurs in a different row of the sample."""
    cells = table.top[index][1]
    values = set(map(trimmed, cells)) - {""}
    return all(values.isdisjoint(map(trimmed, row)) for _, row in table.top if row != cells)


def _recurs(table: Table, index: int) -> bool:
    """Whether a would-be header shares a label with the facts, as ``node1 rel node2`` may."""
    cells = table.top[index][1]
    if layout_of(cells) or all(any(is_sure(cell, role) for cell in cells) for role in ROLES):
        return False
    words = {trimmed(cells[i]) for role in ROLES for i in candidates(cells, role)}
    others = (other for _, other in table.top if other != cells)
    return any(trimmed(cell) in words for other in others for cell in other)


def _heads_ids(table: Table, index: int) -> bool:
    """Whether a row of single words is the header of ids, addresses or scores."""
    cells, *rest = ([trimmed(cell) for cell in row] for _, row in table.top[index:])
    names = set(cells) - {""}
    if not (all(map(_VARIABLE.fullmatch, names)) and all(map(names.isdisjoint, rest))):
        return False
    if len(matching(cells, r".+(_id|(?-i:[a-z]I[dD]))")) > 1:
        return True
    scores = sum(bool(NUMBER.fullmatch(row[-1])) for row in rest)
    if _MEASURE.search(cells[-1]) and 2 * scores > len(rest):
        return True
    columns = zip(cells, zip(*rest, strict=False), strict=False)
    ids = [own for name, own in columns if not _IDENTIFIER.match(name)]
    ids = [own for own in ids if all(map(_IDENTIFIER.fullmatch, own))]
    is_sure_header = len(ids) > 1 and any("://" in own[0] for own in ids)
    if len(ids) > 1 and len(rest) > 2 and not is_sure_header:
        raise _unclear(table, table.top[index][0], cells)
    return is_sure_header


def in_usual_order(cells: list[str]) -> bool:
    """Whether nothing in a header of three speaks against head, relation, tail."""
    in_place = all(candidates(cells, role) in ([], [i]) for i, role in enumerate(ROLES))
    # "item, itemLabel, country" has no relation, and nor has ":START_ID, role, :END_ID".
    fields = matching(cells, f"{RESERVED['head']}|{DIRECTION}")
    is_pair = fields or (cells[0] and cells[1] != cells[0] and cells[1].startswith(cells[0]))
    return in_place and not (is_pair or any(_MEASURE.search(cell.strip()) for cell in cells))


def check_first_row(table: Table, triples: LabelRows) -> None:
    """Report a first row that shares no label with the other facts, as an unknown header does.

    Raises:
        InputError: If the row also holds a typical column name.
    """
    codes = np.asarray(triples.codes)
    if len(triples) < 3 or any(code in codes[3:] for code in codes[:3]):
        return
    number, cells = table.top[0]
    first = list(next(iter(triples)))
    relations = Counter(triples.codes[4::3])
    is_outlier = min(relations.values()) > 1 or len(triples) > 10 * len(relations)
    name_count = sum(
        bool(named_roles([label], ROLES) or matching([label], _HEADER_WORD)) for label in first
    )
    if name_count > 1 or (is_outlier and (name_count or _match_numbering(cells))):
        raise _unclear(table, number, cells)
    if is_outlier:
        log.warning(
            "%s, %s %d: %s is read as a fact but looks like a header; %s",
            *(table.source, table.unit, number, shown(tuple(first)), SET_HEADER),
        )


def _unclear(table: Table, number: int, cells: list[str]) -> InputError:
    return table.error(f"{shown(cells)} could be the header or a fact; {SET_HEADER}", number)


def _is_name(column: str | int) -> bool:
    return not str(column).isdecimal() and not str(column).startswith("relation=")
