"""Finds and applies the columns that say whether a row holds."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from pyg_oneshot.errors import shown
from pyg_oneshot.io.headers import is_default_name, matching
from pyg_oneshot.io.mark_rules import Meaning, Meanings, select_relation_rules, select_rules
from pyg_oneshot.io.tables import Table, word


class Mark(NamedTuple):
    """A column, and the meaning of each of its values. An unlisted value is neutral."""

    position: int
    meanings: Meanings
    is_verdict: bool = False


def find_marks(
    table: Table, used: Collection[int], *, width: int, relation: int | None = None
) -> list[Mark]:
    """Return the columns that say whether a row holds, judged by all of their values.

    Args:
        table: A table whose rows have not been read yet.
        used: The positions of the head, the relation and the tail.
        width: The column count, if the table has no header.
        relation: The position of the relation column, which may hold a negation too.
    """
    header = table.header or [""] * width
    extra = [position for position in range(len(header)) if position not in used]
    if extra[:1] == [0] and is_default_name(header[0]) and table.is_row_index(0):
        del extra[0]
    rules = [
        (position, rule)
        for position in extra
        for rule in select_rules(
            header[position], table.words(position), is_only_extra=len(extra) == 1
        )
    ]
    if relation is not None and extra:
        rules += [(relation, rule) for rule in select_relation_rules(header[relation])]
    distinct = table.scan_words({position for position, _ in rules}, len(header))

    marks = []
    for position, rule in rules:
        values = distinct[position]
        if rule.applies is None or rule.applies(values):
            marks.append(Mark(position, rule.classify(values), rule.is_verdict))
    if matching(header, "mapping_justification"):  # SSSOM's way to say that nothing matches
        no_match = {"sssom:notermfound": Meaning.FALSE}
        marks += [Mark(position, no_match) for position in matching(header, "(sub|ob)ject_id")]
    return marks


def classify_row(table: Table, marks: Sequence[Mark], number: int, cells: list[Any]) -> Meaning:
    """Return what `marks` say about a row, or raise `InputError` if a value is not understood."""
    result = Meaning.NEUTRAL
    for position, meanings, _ in marks:
        meaning = meanings.get(word(cells[position]), Meaning.NEUTRAL)
        if meaning >= Meaning.AMBIGUOUS:
            raise table.error(_describe_value(table, position, cells[position], meaning), number)
        if meaning > result:
            result = meaning
    return result


def _describe_value(table: Table, position: int, value: object, meaning: Meaning) -> str:
    name = table.header[position] if table.header else ""
    column = f"column {shown(name) if name else position + 1}"
    if meaning is Meaning.AMBIGUOUS:
        return (
            f"{shown(value)} in {column} may mean that the row is false; if so, name it verdict "
            "in the header, and otherwise remove the column"
        )
    hint = "; beside other words for yes, x may mean no" if word(value) == "x" else ""
    return (
        f"the verdict {shown(value)} in {column} is neither yes nor no{hint}; write yes or no, or "
        "if the column does not say whether a row holds, name it note in the header"
    )
