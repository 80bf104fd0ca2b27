"""Detects head and tail columns that hold the ids of two different tables."""

import shlex
from collections.abc import Sequence

import numpy as np

from pyg_oneshot.errors import shown
from pyg_oneshot.io.header_row import Columns
from pyg_oneshot.io.headers import END_WORDS, is_default_name, split_name
from pyg_oneshot.io.labels import LabelRows, clean_label, folded
from pyg_oneshot.io.tables import Table

_KEY_WORDS = {"id", "key", "pk", "fk", "no", "nr", "num", "number", "code", "ref", "index", "idx"}
# Words of a column's name that do not identify a table.
_GENERIC_WORDS = END_WORDS | _KEY_WORDS | {"name", "label", "entity", "ent", "node", "vertex"}
_GENERIC_WORDS |= {"left", "right", "first", "second", "in", "out", "origin", "sub", "element"}
# Roles that a row usually has towards another row of its own table.
_ROLE_WORDS = {"parent", "child", "ancestor", "descendant", "predecessor", "successor", "neighbor"}
_ROLE_WORDS |= {"citing", "cited", "reference", "referenced", "related", "other"}
_ROLE_WORDS |= {"sender", "receiver", "recipient", "caller", "callee"}
# These are such roles only in a table of people: a department's manager is in another table.
_PERSON_ROLE_WORDS = {"mother", "father", "spouse", "sibling", "friend", "mentor", "mentee", "boss"}
_PERSON_ROLE_WORDS |= {"manager", "supervisor", "follower", "followee", "followed", "following"}
_PERSON_WORDS = {"person", "people", "user", "account", "employee", "emp", "staff", "member"}


def split_id_spaces(table: Table, columns: Columns) -> tuple[Columns, list[str] | None]:
    """Return `columns` without the `=TYPE` suffixes of the head and tail, and those two types."""
    names = {folded(name) for name in table.header or []}
    if table.has_lines:
        names = {folded(cell) for _, cells in table.top for cell in cells}
    stripped = list(columns)
    spaces = []
    for index in (0, 2):
        column, separator, space = str(columns[index]).rpartition("=")
        if separator and column != "relation" and folded(str(columns[index])) not in names:
            stripped[index] = column
            spaces.append(clean_label(space, "type after = in columns= (--columns)"))
    if len(spaces) == 1:
        raise table.error(
            "columns= (--columns) needs COLUMN=TYPE for both the head and the tail, or for "
            f"neither (got {shown(columns)})"
        )
    return stripped, spaces or None


def check_id_spaces(table: Table, triples: LabelRows, names: Sequence[str]) -> None:
    """Raise `InputError` if an id is in both of two columns such as `person_id` and `company_id`.

    Args:
        table: The source of `triples`.
        triples: All of the table's facts.
        names: The head, relation and tail columns, as `columns=` takes them.
    """
    head_name, relation_name, tail_name = names
    head_words = _extract_table_words(head_name)
    tail_words = _extract_table_words(tail_name)
    role_words = _ROLE_WORDS | _PERSON_ROLE_WORDS
    head_table = [text for text in head_words if text not in role_words]
    tail_table = [text for text in tail_words if text not in role_words]
    if head_table == tail_table:
        return

    heads, _, tails = np.asarray(triples.codes).reshape(-1, 3).T
    # One table seldom links a row to itself, while the ids of two tables often coincide.
    clashes = [triples.labels[code] for code in np.unique(heads[heads == tails])]
    clashes = [label for label in clashes if label.isalnum() and not label.isalpha()]
    is_role = (head_words and not head_table) or (tail_words and not tail_table)
    if _PERSON_ROLE_WORDS.intersection(head_words + tail_words):
        is_role = is_role and bool(_PERSON_WORDS.intersection(head_table + tail_table))
    if not all(_KEY_WORDS.intersection(split_name(name)) for name in (head_name, tail_name)):
        clashes = [label for label in clashes if label.isdecimal()]
    if not is_role:
        shared = triples.get_distinct(0) & triples.get_distinct(2)
        clashes += filter(str.isdecimal, shared)
    if not clashes:
        return

    def format_option(head_type: str, tail_type: str) -> str:
        columns = [f"{head_name}={head_type}", relation_name, f"{tail_name}={tail_type}"]
        return f"--columns {shlex.join(columns)}"

    separate = format_option("_".join(head_words) or "head", "_".join(tail_words) or "tail")
    raise table.error(
        f"the id {shown(min(clashes))} is in both {shown(head_name)} and {shown(tail_name)}; if "
        f"these are ids of two tables, give their types with columns= ({separate}); if of one "
        f"table, give the same type twice ({format_option('entity', 'entity')})"
    )


def _extract_table_words(name: str) -> list[str]:
    """Return `["user"]` for `from_user_id` and `user2`."""
    words = [] if is_default_name(name) else split_name(name)
    specific = (text for text in words if text not in _GENERIC_WORDS and not text.isdecimal())
    return [text for text in specific if len(text) > 1]
