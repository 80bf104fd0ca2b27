"""Which columns of a table are head, relation and tail."""

from pyg_oneshot.errors import InputError, shown, unknown_label
from pyg_oneshot.io.column_order import find_order_problem, find_score_problem
from pyg_oneshot.io.directions import find_direction_column
from pyg_oneshot.io.edges import ROLES, Plan, edge_facts
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.header_row import Columns, check_first_row, find_header, in_usual_order
from pyg_oneshot.io.headers import candidates, ends, is_default_name
from pyg_oneshot.io.id_spaces import check_id_spaces, split_id_spaces
from pyg_oneshot.io.labels import clean_label, folded
from pyg_oneshot.io.layouts import DIRECTION, layout_of
from pyg_oneshot.io.mark_words import NO, YES
from pyg_oneshot.io.rival_columns import find_rival_problem
from pyg_oneshot.io.tables import Table, filled, used_width

SET_COLUMNS = (
    "name the columns head, relation and tail in a header, "
    "or choose them with columns= (--columns HEAD RELATION TAIL)"
)
SET_DELIMITER = "give it with delimiter= (--delimiter)"
_SET_RELATION = "where all rows have one relation, write relation=NAME for its column"
_SIF = "if the further cells are further tails, as in SIF, end the file's name in .sif; if not, "
_JUDGED = "if the last says whether a row holds, call it verdict in a header; "
# In these formats, `source` and `target` are the ends of an edge by definition.
_NETWORK_FORMATS = ("GraphML", "JSON nodes and edges")


def table_facts(table: Table, columns: Columns | None = None, header: bool | None = None) -> Facts:
    """The facts of a table, in its order."""
    if columns is not None and (isinstance(columns, str) or len(columns) != 3):
        raise table.error(
            f"columns= (--columns) takes the head, relation and tail columns, not {shown(columns)}"
        )
    id_spaces = None
    if columns:
        columns, id_spaces = split_id_spaces(table, columns)
    count = table.take_count(3)
    if table.has_lines:
        table.skip_comments()
        index = None if header is False or count else find_header(table, columns, header)
        if index is not None:
            table.take_header(index)
    if columns:
        plan = _chosen(table, columns)
        plan.id_spaces = id_spaces
    else:
        plan = Plan([0, 2, 1], 3) if count else _recognised(table)
    ragged = not table.header and table.unit == "line" and not columns
    facts = edge_facts(table, plan, _SIF * ragged + SET_COLUMNS)
    if not (facts.triples or facts.names):
        raise table.error("no row below the header is a fact")
    if count and not columns and count != len(facts.triples):
        raise InputError(
            f"{table.source}, line 1: OpenKE's count would be {len(facts.triples):,}, not "
            f"{count:,}; choose the columns with columns= (--columns), for OpenKE 1 3 2"
        )
    if count:
        facts.files[0]["layout"] = "OpenKE"
    if plan.is_assumed and (problem := find_score_problem(facts.triples)):
        raise table.error(f"{problem}; {SET_COLUMNS}; {_SET_RELATION}")
    if plan.is_assumed and (problem := find_order_problem(facts.triples)):
        raise table.error(f"{problem}; {SET_COLUMNS}")
    if not (table.header or count) and header is None:
        check_first_row(table, facts.triples)
    if table.header and not (plan.layout or facts.has_spaces):
        check_id_spaces(table, facts.triples, _format_columns(table.header, plan))
    if "](head)" in "".join(facts.triples.labels[:3]):
        raise table.error("these are marked sentences, and no graph")
    return facts


def _format_columns(header: list[str], plan: Plan) -> list[str]:
    """Return the values of `columns=` that select the columns of `plan`."""
    columns = []
    for position in plan.positions:
        name = header[position]
        if position < 0:
            columns.append(f"relation={plan.relation}")
        elif header.count(name) == 1 and not is_default_name(name):
            columns.append(name)
        else:
            columns.append(str(position + 1))
    return columns


def _recognised(table: Table) -> Plan:
    if table.header:
        return _from_header(table, table.header)
    first = table.top[0][1]
    if (width := table.width()) > 3:
        ragged = len({used_width(cells) for _, cells in table.top}) > 1
        advice = _JUDGED if table.words(width - 1) <= YES | NO else _SIF * ragged
        raise table.error(
            f"{width} columns and no known header, in {shown(first)}; {advice}{SET_COLUMNS}"
        )
    if all(used_width(cells) < 3 for _, cells in table.top):
        pairs = "; for pairs, choose columns= (--columns 1 relation=NAME 2)" if width == 2 else ""
        raise table.error(
            f"expected a head, a relation and a tail, not {shown(first)}; if they are there with "
            f"another delimiter, {SET_DELIMITER}{pairs}"
        )
    if filled(first) == 1:
        raise table.error(
            f"{shown(first)} is not a fact; delete it, or if it is a title above a "
            "header, say so with header=True (--header)"
        )
    return Plan([0, 1, 2], 3, is_assumed=True)


def _from_header(table: Table, header: list[str]) -> Plan:
    usable = list(header)
    if (direction := find_direction_column(table)) is not None:
        # Gephi writes all its columns, whether they are used or not.
        usable = [
            "" if candidates([name], "relation") and not table.words(i) else name
            for i, name in enumerate(header)
        ]
        usable[direction] = DIRECTION if folded(header[direction]) == "type" else ""
    if layout := layout_of(usable):
        return Plan(layout.columns(usable) or [], len(header), layout)

    head, tail = ends(usable) or (table.column(role, SET_COLUMNS, usable) for role in ROLES[::2])
    found = [head, table.column("relation", SET_COLUMNS, usable), tail]
    positions = [position for position in found if position is not None]
    if len(positions) == 3:
        if table.format not in _NETWORK_FORMATS and (
            problem := find_rival_problem(table, positions)
        ):
            advice = f"; {_SET_RELATION}" if problem.endswith("not relations") else ""
            raise table.error(f"{problem}; {SET_COLUMNS}{advice}")
        return Plan(positions, len(header))
    # The row index of pandas, or the margin of a Markdown table, may precede the three columns.
    has_margin = not header[0] and (table.is_row_index(0) or not table.words(0))
    start = int(has_margin and used_width(header) == 4)
    if used_width(header) != start + 3 or not in_usual_order(usable[start:]):
        missing = " or ".join(role for role, i in zip(ROLES, found, strict=True) if i is None)
        advice = SET_COLUMNS + f"; {_SET_RELATION}" * (found[1] is None)
        raise table.error(f"no {missing} column among {shown(header)}; {advice}")
    return Plan([start, start + 1, start + 2], len(header), is_assumed=found[1] is None)


def _chosen(table: Table, columns: Columns) -> Plan:
    header = table.header or []
    # Beside chosen columns, rows may have notes.
    width = len(header) or max(table.width(), len(table.top[0][1]))
    positions, relation = [], None
    for role, column in zip(ROLES, map(str, columns), strict=True):
        if role == "relation" and column.startswith("relation="):
            found, relation = [-1], clean_label(column.removeprefix("relation="), role)
        elif column.isdecimal():
            if not 1 <= int(column) <= width:
                raise table.error(f"no column {column}: columns= (--columns) counts 1 to {width}")
            found = [int(column) - 1]
        else:
            found = [i for i, name in enumerate(header) if name == column] or [
                i for i, name in enumerate(header) if folded(name) == folded(column)
            ]
        if len(found) > 1:
            raise table.error(f"two columns are named {shown(column)}; give a position instead")
        if not found:
            known = f"the header is {shown(header)}" if header else "there is no header"
            raise table.error(f"{unknown_label('column', column, header)}; {known}")
        positions.append(found[0])
    if len(set(positions)) < 3:
        raise table.error(f"columns= (--columns) needs three different ones, not {shown(columns)}")
    return Plan(positions, width, layout=layout_of(header), is_chosen=True, relation=relation)
