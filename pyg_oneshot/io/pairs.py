"""Files of pairs, of examples with their verdicts, and of single labels."""

import logging
import re
from collections.abc import Container
from pathlib import Path

from pyg_oneshot.errors import shown
from pyg_oneshot.io import rdf
from pyg_oneshot.io.directions import find_direction_column
from pyg_oneshot.io.header_row import is_generated_header
from pyg_oneshot.io.headers import candidates, is_sure, named_roles
from pyg_oneshot.io.labels import trimmed
from pyg_oneshot.io.mark_rules import Meaning, is_mark_name
from pyg_oneshot.io.mark_words import NO, UNDECIDED, YES
from pyg_oneshot.io.marks import classify_row, find_marks
from pyg_oneshot.io.table_formats import read_table
from pyg_oneshot.io.tables import Table, filled, is_blank, used_width
from pyg_oneshot.io.text import File

Pairs = list[tuple[str, str]]

_ADVICE = "name the columns head and tail in a header"
_LABEL_ROLES = ("head", "id", "name", "tail")
_HEADER_OPENING = re.compile(r'"?(\w+)"?([,;])(?! )')

log = logging.getLogger(__name__)


def read_pair_table(path: str | Path, encoding: str | None = None) -> Table:
    """A file of pairs or of triples, with its header taken."""
    file = File(path, encoding)
    if not file.binary and (syntax := rdf.syntax_of(file)):
        triples = rdf.parse(file.text, file.source, syntax).triples
        return Table.from_values(file.source, ("head", "relation", "tail"), triples, "RDF")
    table = read_table(file, 2)
    table.take_header_if(lambda cells: len(named_roles(cells, ("head", "tail"))) == 2)
    if table.header is None and is_generated_header(table, 0):
        table.take_header(0)
    return table


def pairs_of(table: Table, entities: Container[str] = ()) -> Pairs:
    """(head, tail) from two columns, from columns with those names, or from triples.

    The graph's ``entities`` tell triples from pairs that have a note.
    """
    columns = _columns(table, entities)
    ends = {role: columns[role] for role in ("head", "tail")}
    return list(table.labels(ends, table.rows(max(columns.values()) + 1, _ADVICE)))


def examples_of(table: Table, entities: Container[str] = ()) -> tuple[Pairs, Pairs]:
    """The pairs that one relation holds for, and those that the table marks as wrong."""
    columns = _columns(table, entities)
    relation, used = columns.get("relation"), list(columns.values())
    if "verdict" in columns:
        table.header, used = list(columns), [0, 1]
    marks = find_marks(table, used, width=max(columns.values()) + 1)
    has_verdicts = any(mark.is_verdict and mark.meanings for mark in marks)
    if not has_verdicts:
        _refuse_unnamed_verdicts(
            table, [*used, *(mark.position for mark in marks if mark.meanings)]
        )

    right: Pairs = []
    wrong: Pairs = []
    relations, undecided = {}, 0
    for number, cells in table.rows(max(columns.values()) + 1, _ADVICE):
        if not filled(cells):
            continue
        head, tail = (table.label(cells, columns[end], end, number) for end in ("head", "tail"))
        meaning = classify_row(table, marks, number, cells)
        if relation is not None and not is_blank(cells[relation]):
            relations[table.label(cells, relation, "relation", number)] = number
        if len(relations) > 1:
            raise table.error(
                f"examples are of one relation, and these have {shown([*relations])}; keep the "
                f"rows of one, or {_ADVICE} and call that column note, or verdict if it says "
                "yes and no",
                number,
            )
        if meaning is Meaning.FALSE:
            wrong.append((head, tail))
        elif meaning is Meaning.UNDECIDED or (has_verdicts and meaning is Meaning.NEUTRAL):
            undecided += 1
        else:
            right.append((head, tail))
    if undecided:
        log.warning("%s: left out the rows that have no verdict (%d)", table.source, undecided)
    return right, wrong


def read_labels(path: str | Path, encoding: str | None = None) -> list[str]:
    """One label a line, commas included, below an optional header such as ``head`` or ``id``."""
    advice, file, delimiter = "keep one label on each line", File(path, encoding), None
    if not file.binary and file.suffix not in (".json", ".jsonl"):
        # Only a header such as "head,note" shows that the commas part columns.
        opening = _HEADER_OPENING.match(file.text) if file.suffix == ".csv" else None
        delimiter = opening[2] if opening and _names_labels([opening[1]]) else "tab"
    table = read_table(file, 1, delimiter, advice)
    table.take_header_if(_names_labels)
    named = named_roles(table.header or [], _LABEL_ROLES)
    position = table.column(named[0], advice) if named else None
    return list(table.labels({"label": position or 0}, table.rows(1, advice)).column(0))


def _columns(table: Table, entities: Container[str]) -> dict[str, int]:
    """The position of the head and the tail, and of the relation or the verdict if there is one."""
    header = table.header or []
    head, tail = table.column("head", _ADVICE), table.column("tail", _ADVICE)
    if head is not None and tail is not None:
        named = [i for i in candidates(header, "relation") if not _is_mark_column(table, i)]
        return {"head": head, "tail": tail} | ({"relation": named[0]} if named else {})
    width, first = used_width(header) or table.width(), header or table.top[0][1]
    if width not in (2, 3):
        raise table.error(f"expected a head and a tail, not {shown(first)}; {_ADVICE}")
    middle = [trimmed(str(cells[1])) for _, cells in table.top if len(cells) > 1]
    are_tails = all(label in entities for label in middle)
    is_judged = table.words(2) and table.words(2) <= YES | NO
    if are_tails and is_judged and not "".join(middle).isdecimal():
        return {"head": 0, "tail": 1, "verdict": 2}
    if width == 2:
        return {"head": 1, "tail": 0} if head == 1 or tail == 0 else {"head": 0, "tail": 1}
    if are_tails:
        raise table.error(f"the tail could be in column 2 or 3, in {shown(first)}; {_ADVICE}")
    return {"head": 0, "relation": 1, "tail": 2}


def _is_mark_column(table: Table, position: int) -> bool:
    """Return whether a column such as `label` or `type` holds verdicts or directions."""
    values = table.words(position)
    has_verdicts = bool(values & (YES | NO)) or values <= UNDECIDED
    is_verdict = has_verdicts and is_mark_name((table.header or [])[position])
    return is_verdict or position == find_direction_column(table)


def _refuse_unnamed_verdicts(table: Table, used: Container[int]) -> None:
    for i, name in enumerate(table.header or []):
        words = table.words(i)
        is_own = name in ("", "known", "score") or i in used  # The first is pandas' index.
        says_no = words & NO - {"0", "n", "f"} or words == {"0", "1"} or words >= {"y", "n"}
        is_judging = 2 * len(words & (YES | NO)) >= len(words)
        if ((says_no and is_judging) or words == {"+", "-"}) and not is_own:
            raise table.error(
                f"the column {shown(name)} says yes and no: name it verdict if it judges the "
                "pairs, or else remove it"
            )


def _names_labels(cells: list[str]) -> bool:
    """Few names count, because one word alone, such as ``Target``, may well be a label."""
    plain = {"entity", "entities", "label", "labels", "heads", "tails"}
    return cells[0].strip().casefold() in plain or any(is_sure(cells[0], r) for r in _LABEL_ROLES)
