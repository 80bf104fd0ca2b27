"""The column that says whether a row holds in both directions."""

import re
from collections.abc import Collection, Iterator

from pyg_oneshot.errors import shown
from pyg_oneshot.io.delimited import Row
from pyg_oneshot.io.headers import RESERVED, matching
from pyg_oneshot.io.mark_words import ERROR_VALUE, MISSING, NO, YES
from pyg_oneshot.io.tables import Table, word

_IS_UNDIRECTED = {"directed": False, "mixed": False, "undirected": True, "mutual": True}
_FLAG_NAME = r"(is[ _-]?)?(un)?directed(\?|:bool(ean)?)?"


def find_direction_column(table: Table, used: Collection[int] = ()) -> int | None:
    """Return the position of Gephi's `Type`, or of a column `directed` of yes and no."""
    header = table.header or []
    positions = []
    if not matching(header, RESERVED["relation"]):  # Beside :TYPE, a type is only a property.
        named = matching(header, r"(edge[ _]?)?type|direction(ality)?")
        positions = [position for position in named if _has_directions(table, position)]
    positions += matching(header, _FLAG_NAME)
    return next((position for position in positions if position not in used), None)


def add_reverse_rows(
    rows: Iterator[Row], table: Table, *, position: int, head: int, tail: int
) -> Iterator[Row]:
    """Yield each row, and its reverse if the column at `position` says that it is undirected."""
    name = (table.header or [])[position]
    is_undirected = dict.fromkeys(MISSING, False) | _IS_UNDIRECTED
    expected = "directed or undirected"
    if matching([name], _FLAG_NAME):
        is_inverted = "undirected" in name.casefold()
        is_undirected |= dict.fromkeys(YES, is_inverted) | dict.fromkeys(NO, not is_inverted)
        expected = "true or false"
    for number, cells in rows:
        has_reverse = is_undirected.get(word(cells[position]))
        if has_reverse is None:
            raise table.error(
                f"{shown(cells[position])} in column {shown(name)} is not a direction; write "
                f"{expected}, or if the column holds no directions, name it note in the header",
                number,
            )
        reverse = list(cells)
        yield number, cells
        if has_reverse:
            reverse[head] = cells[tail]
            reverse[tail] = cells[head]
            yield number, reverse


def _has_directions(table: Table, position: int) -> bool:
    values = {value for value in table.words(position) if not ERROR_VALUE.fullmatch(value)}
    # DIRECTED in capitals is what a director did.
    if all(cells[position : position + 1] == ["DIRECTED"] for _, cells in table.top):
        return False
    has_undirected = any(re.fullmatch(r"un-?dir\w*", value) for value in values)
    return has_undirected or bool(values and values <= _IS_UNDIRECTED.keys())
