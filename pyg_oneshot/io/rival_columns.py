"""Checks that a column such as `source` or `from` is an end of the edge, and not an attribute."""

import re
from collections.abc import Sequence

from pyg_oneshot.errors import shown
from pyg_oneshot.io.header_row import NUMBER
from pyg_oneshot.io.headers import is_attribute_name, matching, split_name
from pyg_oneshot.io.mark_rules import is_mark_name
from pyg_oneshot.io.mark_words import NO, YES
from pyg_oneshot.io.tables import Table

_RANGE_NAMES = {"from", "to", "start", "end"}
# These also name a fact's provenance, period, position or class.
_WEAK_END_NAMES = _RANGE_NAMES | {"source", "src", "target", "destination", "dest", "dst"}
_WEAK_RELATION_NAME = "type|label|kind"
_MAX_PROVENANCES = 10
_MIN_ENTITIES_PER_PROVENANCE = 5
_DATE = re.compile(
    r"(.*[^\w:])?(1[5-9]|20)\d\d(\W.*|s)?|(19|20)\d\d[01]\d[0-3]\d|(\d\d?[./-]){2}\d\d"
    r"|\d\d?:\d\d.*|1\d{9}(\d{3})?|\d{4}-\d\d-\d\d.*"
    r"|(\d\d?\W?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d{1,4}"
)


def find_rival_problem(table: Table, positions: Sequence[int]) -> str | None:
    """Return why other columns could be the head, relation or tail, or None.

    Args:
        table: A table with a header.
        positions: The columns whose names suggest the head, the relation and the tail.
    """
    header = table.header or []
    head, relation, tail = positions
    rivals = [i for i in range(len(header)) if i not in positions and _is_rival(table, i)]
    between = [i for i in rivals if min(head, tail) < i < max(head, tail)]

    if matching([header[relation]], _WEAK_RELATION_NAME):
        if _has_truth_values(table, relation, head):
            return f"column {shown(header[relation])} holds verdicts, not relations"
        if between and not min(head, tail) < relation < max(head, tail):
            return _describe_rival(header, "relation", relation, between[0])

    weak_ends = {
        role: position
        for role, position in (("head", head), ("tail", tail))
        if _get_first_word(header[position]) in _WEAK_END_NAMES
    }
    ranges = [i for i in weak_ends.values() if _get_first_word(header[i]) in _RANGE_NAMES]
    for position in ranges if rivals or len(header) > 4 else ():
        values = table.words(position)
        if 2 * sum(bool(_DATE.fullmatch(value)) for value in values) > len(values):
            return f"column {shown(header[position])} holds dates"

    for role, position in weak_ends.items():
        # As in "drug, relation, disease, source, target", whatever the values.
        if {relation - 1, relation + 1} <= {i for i in rivals if i < position}:
            return _describe_rival(header, role, position, relation - 1)

    shared = table.words(head) & table.words(tail)
    are_linked = any(not NUMBER.fullmatch(value) for value in shared) or (shared and not ranges)
    for role, position in () if are_linked else weak_ends.items():
        rival = _find_rival(table, positions, position, rivals)
        if rival is not None:
            return _describe_rival(header, role, position, rival)
    return None


def _find_rival(
    table: Table, positions: Sequence[int], position: int, rivals: Sequence[int]
) -> int | None:
    """Return a column that fits better than the head or tail at `position`, if any does."""
    header = table.header or []
    head, relation, tail = positions
    first_word = _get_first_word(header[position])
    value_count = len(table.words(position))
    earlier = [i for i in rivals if i < position]
    before_relation = relation - 1

    # As in "drug, relation, source, target".
    is_after_triple = position == head and before_relation in earlier
    if is_after_triple and len(table.words(before_relation)) > value_count:
        return earlier[0]
    if first_word in _RANGE_NAMES and len(earlier) > 1:
        return earlier[0]
    # As in "gene, relation, target, source", where numeric ids count too.
    if position == head > tail:
        if earlier:
            return earlier[0]
        is_other_column = before_relation not in (-1, head, tail)
        if is_other_column and not is_attribute_name(header[before_relation]):
            return before_relation
    # A few databases as the source, beside a column of many entities.
    if first_word == "source" and value_count <= _MAX_PROVENANCES:
        for rival in rivals:
            if len(table.words(rival)) >= _MIN_ENTITIES_PER_PROVENANCE * value_count:
                return rival
    # As in "source, drug, relation, target" and "person, relation, company, to".
    between = (i for i in rivals if min(head, tail) < i < max(head, tail))
    return next((i for i in between if (i < relation) == (position < relation)), None)


def _is_rival(table: Table, position: int) -> bool:
    """Return whether a column could hold entities or relations, by its name and first rows."""
    name = (table.header or [])[position]
    values = table.words(position)
    if not name or values <= YES | NO or is_attribute_name(name) or is_mark_name(name):
        return False
    if _get_first_word(name) in _WEAK_END_NAMES:  # as in source_type
        return False
    return split_name(name)[-1:] == ["id"] or not all(map(NUMBER.fullmatch, values))


def _has_truth_values(table: Table, relation: int, head: int) -> bool:
    values = table.words(relation)
    if all(map(str.isdecimal, values)):  # The relations 0 and 1 are ids, but a label is a class.
        is_label = bool(matching([(table.header or [])[relation]], "label"))
        return is_label and values == {"0", "1"} and not all(map(str.isdecimal, table.words(head)))
    truth_values = {"true", "false", "yes", "no", "1", "-1", "accepted", "rejected"}
    return values <= truth_values and bool(values & NO)


def _get_first_word(name: str) -> str:
    return next(iter(split_name(name)), "")


def _describe_rival(header: Sequence[str], role: str, position: int, rival: int) -> str:
    return f"the {role} could be in column {shown(header[position])} or {shown(header[rival])}"
