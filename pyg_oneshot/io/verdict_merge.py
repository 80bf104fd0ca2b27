"""The three-way merge of a verdict file with its journal.

The file's header names the last journal record that it includes, and a spreadsheet preserves that
header. The later records are therefore exactly the changes that a saved copy has not seen.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple, cast

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.delimited import inert
from pyg_oneshot.io.verdict_journal import Change, Conflict, PairRecord, Record, Reset, Snapshot
from pyg_oneshot.io.verdicts import (
    COLUMNS,
    EntityLookup,
    Pair,
    Row,
    Verdict,
    VerdictTable,
    is_name,
)

_LISTED_PAIRS = 3
_NO_VERDICT = "no verdict"

# A label stands in for the index of an entity that has left the graph.
type PairKey = tuple[int | str, int | str]


class Replay(NamedTuple):
    """A change from the page that overrides the outdated ``file_verdict``."""

    change: Change
    file_verdict: Verdict | None


@dataclass(frozen=True)
class MergeResult:
    """A verdict file with the changes that it has not seen.

    Attributes:
        table: The merged rows.
        replays: The changes that the file lacks, by pair.
        conflicts: The unresolved conflicts, by pair.
        changed_pairs: The pairs that the page has changed since the file's revision.
    """

    table: VerdictTable
    replays: dict[PairKey, Replay]
    conflicts: dict[PairKey, Conflict]
    changed_pairs: set[PairKey]


def merge_journal(
    table: VerdictTable, records: Sequence[Record], get_index: EntityLookup
) -> MergeResult:
    """Apply to ``table`` the changes in ``records`` that are later than its revision."""
    revision_index = _find_revision(records, table.revision)
    start = _find_last_reset(records) if revision_index is None else revision_index + 1
    histories: dict[PairKey, list[PairRecord]] = defaultdict(list)
    for record in _select_pair_records(table, records, start, revision_index is not None):
        histories[_get_key(record, get_index)].append(record)

    file_verdicts = cast(dict[PairKey, Verdict], table.get_verdicts(get_index))
    replays = {}
    conflicts = _find_recorded_conflicts(records, file_verdicts, get_index)
    updates = {}
    for key, history in histories.items():
        changes = [record for record in history if isinstance(record, Change)]
        file_verdict = file_verdicts.get(key)
        if not changes or changes[-1].verdict == file_verdict:
            continue
        change = changes[-1]
        superseded = _get_superseded_verdicts(history, is_exact=revision_index is not None)
        if file_verdict in superseded:
            replays[key] = Replay(change, file_verdict)
            updates[key] = change
        elif superseded != {change.verdict}:  # Otherwise the page's changes cancel out.
            conflict = Conflict(
                head=change.head,
                relation=change.relation,
                tail=change.tail,
                page_verdict=change.verdict,
                file_verdict=file_verdict,
            )
            conflicts[key] = conflict
            if conflict.get_effective_verdict() != file_verdict:
                updates[key] = change
    merged_table = _apply_changes(table, updates, get_index)
    return MergeResult(replace(merged_table, path=None), replays, conflicts, set(histories))


def is_unrelated(table: VerdictTable, records: Sequence[Record], get_index: EntityLookup) -> bool:
    """Return whether ``table`` is a new file that only has the name of the journal's file.

    A copy of that file has one of its revisions. Without that column it still has the same
    relation, and one of its pairs.
    """
    if not table.rows or _find_revision(records, table.revision) is not None:
        return False
    review_records = records[_find_last_reset(records) :]
    changes = [record for record in review_records if isinstance(record, Change)]
    if not changes:
        return False
    names = {change.relation for change in changes if is_name(change.relation)}
    if names and is_name(table.get_relation()) and table.get_relation() not in names:
        return True
    snapshots = [
        VerdictTable.from_text(record.text, table.source)
        for record in review_records
        if isinstance(record, Snapshot)
    ]
    if any(not snapshot.rows for snapshot in snapshots):  # Any row may have been added to that.
        return False
    items: list[Change | Row] = [row for snapshot in snapshots for row in snapshot.rows]
    items += changes
    pairs = set(table.get_pairs(get_index))
    return pairs.isdisjoint(_get_key(item, get_index) for item in items)


def get_later_records(records: Sequence[Record], revision: str | None) -> Sequence[Record]:
    """Return the records after ``revision``, or all if none has it."""
    index = _find_revision(records, revision)
    return records if index is None else records[index + 1 :]


def restore_table(records: Sequence[Record], source: str, get_index: EntityLookup) -> VerdictTable:
    """Return the table that the journal alone gives: its last snapshot, with the later changes.

    Raises:
        InputError: If that table has a label which the graph lacks.
    """
    snapshots = [r for r in records[_find_last_reset(records) :] if isinstance(r, Snapshot)]
    snapshot = VerdictTable.from_text(snapshots[-1].text if snapshots else "", source)
    table = merge_journal(snapshot, records, get_index).table
    table.get_pairs(get_index)
    return replace(table, revision=records[-1].revision if records else None)


def find_truncated_pairs(
    table: VerdictTable, earlier_table: VerdictTable, merge: MergeResult, get_index: EntityLookup
) -> list[Pair]:
    """Return the pairs that ``table`` lacks, if it looks like an incomplete save.

    It does if it lacks several rows of ``earlier_table``, the last one among them. Rows that the
    page has changed since do not count, because an older copy lacks those too.
    """
    present_pairs = set(table.get_pairs(get_index))
    earlier_pairs = earlier_table.get_pairs(get_index)
    expected_pairs = [pair for pair in earlier_pairs if pair not in merge.changed_pairs]
    missing_pairs = [pair for pair in expected_pairs if pair not in present_pairs]
    is_truncated = len(missing_pairs) > 1 and missing_pairs[-1] == expected_pairs[-1]
    return missing_pairs if is_truncated else []


def describe_replays(merge: MergeResult) -> str:
    """Return a message that names the changes which the file lacks."""
    descriptions = [
        f"{_format_pair(change)} has {change.verdict or _NO_VERDICT}, "
        f"where the file has {file_verdict or _NO_VERDICT}"
        for change, file_verdict in list(merge.replays.values())[:_LISTED_PAIRS]
    ]
    if (unlisted_count := len(merge.replays) - _LISTED_PAIRS) > 0:
        descriptions.append(f"and {unlisted_count:,} more")
    return (
        f"{merge.table.source} lacks later changes from the review page, which still count: "
        f"{'; '.join(descriptions)}."
    )


def describe_conflict(conflict: Conflict) -> str:
    """Return a message that names the pair and both values."""
    return (
        f"Conflict on {_format_pair(conflict)}: {conflict.page_verdict or _NO_VERDICT} in the "
        f"review page, {conflict.file_verdict or _NO_VERDICT} in the saved file; "
        f"{conflict.get_effective_verdict()} counts until you choose in the page."
    )


def describe_truncation(source: str, missing_count: int) -> str:
    """Return a message for a file that lacks ``missing_count`` rows, its last one among them."""
    return (
        f"{source} has lost {missing_count:,} rows, which count as deleted. If a save was "
        "interrupted, empty the file to restore them."
    )


def _format_pair(record: PairRecord) -> str:
    return shown((record.head, record.tail), 400)


def _get_key(record: PairRecord | Row, get_index: EntityLookup) -> PairKey:
    try:
        return get_index(record.head), get_index(record.tail)
    except InputError:
        return record.head, record.tail


def _find_revision(records: Sequence[Record], revision: str | None) -> int | None:
    indices = reversed(range(len(records)))
    return next((index for index in indices if records[index].revision == revision), None)


def _find_last_reset(records: Sequence[Record]) -> int:
    indices = reversed(range(len(records)))
    return next((index for index in indices if isinstance(records[index], Reset)), 0)


def _select_pair_records(
    table: VerdictTable, records: Sequence[Record], start: int, has_known_revision: bool
) -> Iterator[PairRecord]:
    """Yield the records from index ``start`` on that are about the relation of ``table``."""
    later_records = records[start:]
    if has_known_revision:
        later_records = list(takewhile(lambda r: not isinstance(r, Reset), later_records))
    pair_records = [record for record in later_records if isinstance(record, PairRecord)]
    relation = table.get_relation() if pair_records else None
    if not is_name(relation):
        yield from pair_records
    elif has_known_revision:  # The same review, whose relation the user may have named or renamed.
        yield from (replace(record, relation=relation) for record in pair_records)
    else:
        yield from (r for r in pair_records if r.relation == relation or not is_name(r.relation))


def _get_superseded_verdicts(history: list[PairRecord], *, is_exact: bool) -> set[Verdict | None]:
    """Return the values of the file that the page has replaced knowingly.

    Unless the file's revision ``is_exact``, it may be a copy from any point of ``history``.
    """
    superseded: set[Verdict | None] = set()
    conflicting: set[Verdict | None] = set()
    last_change = None
    for record in history:
        if isinstance(record, Conflict):
            conflicting.add(record.file_verdict)
        elif isinstance(record, Change):
            superseded |= conflicting
            if not is_exact or last_change is None or record.previous != last_change.verdict:
                superseded.add(record.previous)
            last_change = record
    return superseded


def _find_recorded_conflicts(
    records: Sequence[Record], verdicts: dict[PairKey, Verdict], get_index: EntityLookup
) -> dict[PairKey, Conflict]:
    """Return the conflicts in ``records`` whose pair has not been changed since."""
    conflicts: dict[tuple[str, str], Conflict] = {}
    for record in records:
        if isinstance(record, Conflict):
            conflicts[record.head, record.tail] = record
        elif isinstance(record, Change):
            conflicts.pop((record.head, record.tail), None)
        elif isinstance(record, Reset):
            conflicts.clear()
    return {
        key: conflict
        for conflict in conflicts.values()
        if verdicts.get(key := _get_key(conflict, get_index)) == conflict.get_effective_verdict()
    }


def _apply_changes(
    table: VerdictTable, changes: dict[PairKey, Change], get_index: EntityLookup
) -> VerdictTable:
    if not changes:
        return table
    rows = []
    new_changes = dict(changes)
    for pair, row in zip(table.get_pairs(get_index), table.rows, strict=True):
        change = changes.get(pair)
        if change is None or (is_name(row.relation) and _is_other_relation(row, change)):
            rows.append(row)
            continue
        new_changes.pop(pair, None)
        generated_cells = {(name, inert(value)) for name, value in change.names.items()}
        has_user_cells = not generated_cells.issuperset(table.get_extra_cells(row))
        if change.verdict or change.keep_row or has_user_cells:
            rows.append(row._replace(verdict=change.verdict))

    header = list(table.header or COLUMNS)
    additions = [change for change in new_changes.values() if change.verdict]
    if additions and not table.rows:
        header += [name for name in additions[0].names if name not in header]
    for change in additions:
        cells = [inert(change.names.get(name, "")) for name in header]
        rows.append(Row(change.head, change.tail, change.verdict, change.relation, cells))
    return replace(table, rows=rows, header=header)


def _is_other_relation(row: Row, change: Change) -> bool:
    """Return whether ``row`` is an unjudged candidate for another relation than the change's."""
    return not row.verdict and is_name(change.relation) and row.relation != change.relation
