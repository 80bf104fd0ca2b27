"""The write side of a review: each verdict goes into the journal, and then into the file."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock, Timer

from filelock import FileLock

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import verdict_merge
from pyg_oneshot.io.atomic import check_writable
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.io.verdict_journal import Change, Conflict, Record, Reset, Snapshot
from pyg_oneshot.io.verdicts import Pair, Verdict, VerdictTable, get_delimiter, is_name
from pyg_oneshot.reasoning.verdict_loading import RelationMismatchError
from pyg_oneshot.review.file_monitor import FileChangedError
from pyg_oneshot.review.view import MergedView

#: Seconds between attempts to write a file that another program is saving.
RETRY_INTERVAL = 0.5

log = logging.getLogger(__name__)


class StaleVerdictError(InputError):
    """The verdict that was to be replaced is no longer the current one."""


@dataclass(frozen=True)
class Status:
    """The state of a store at one moment.

    Attributes:
        verdicts: Every verdict, the oldest first.
        name: The relation's label, if the review or the file names it.
        notices: What the curator should know about the file, apart from ``conflicts``.
        conflicts: The unresolved conflicts.
        can_save: Whether :meth:`Store.save` would bring the file up to date.
    """

    verdicts: dict[Pair, Verdict]
    name: str | None
    notices: list[str]
    conflicts: list[Conflict]
    can_save: bool

    def get_messages(self) -> list[str]:
        """Return the notices, and a description of each conflict."""
        return [*self.notices, *map(verdict_merge.describe_conflict, self.conflicts)]


class Store:
    """A verdict file that several tabs, processes and spreadsheets share.

    Only :meth:`set_verdict` and :meth:`save` write, at once or as soon as the file allows it.

    Args:
        path: The verdict file, which need not exist.
        graph: The graph that the verdicts are about.
        encoding: The file's encoding if it is not UTF-8.
        names: The labels that the file may give its relation. The first is written.
        examples: The examples that identify a relation without a name.

    Raises:
        InputError: If the file is invalid, or is about another relation.
    """

    def __init__(
        self,
        path: str | Path,
        graph: KnowledgeGraph,
        *,
        encoding: str | None = None,
        names: Sequence[str] = (),
        examples: Sequence[Pair] = (),
    ) -> None:
        self.path = expand_path(path)
        self.graph = graph
        self._delimiter = get_delimiter(self.path)
        if not self.path.parent.is_dir() or (self.path.exists() and not self.path.is_file()):
            raise InputError(f"{self.path} is not a file, or is in a directory that does not exist")
        check_writable(self.path)
        real_path = self.path.resolve()
        self._thread_lock = RLock()
        self._process_lock = FileLock(real_path.with_name(f".{real_path.name}.lock"))
        self._view = MergedView(self.path, graph, encoding=encoding, names=names, examples=examples)
        self._recorded_table: VerdictTable | None = None
        self._retry_timer: Timer | None = None
        self._write_error = ""

    def get_status(self) -> Status:
        """Return the verdicts, and what the curator should know about the file."""
        with self._thread_lock:
            view = self._view
            view.refresh()
            is_outdated = bool(view.merge.replays) or self._is_file_lost()
            return Status(
                verdicts=view.verdicts,
                name=view.relation if is_name(view.relation) else None,
                notices=self._get_notices(),
                conflicts=list(view.merge.conflicts.values()),
                can_save=is_outdated and not view.error and not self._retry_timer,
            )

    def get_verdicts(self) -> dict[Pair, Verdict]:
        """Return every verdict, the oldest first."""
        return self.get_status().verdicts

    def get_table(self) -> VerdictTable:
        """Return the merged table, as :meth:`save` would write it."""
        with self._thread_lock:
            self._view.refresh()
            return self._get_merged_table()

    def set_verdict(self, pair: Pair, verdict: Verdict | None, *, previous: Verdict | None) -> bool:
        """Replace the ``previous`` verdict on ``pair`` durably. None stands for no verdict.

        Setting the current verdict again resolves a conflict on ``pair``.

        Returns:
            Whether the verdict has changed.

        Raises:
            StaleVerdictError: If the current verdict is neither ``previous`` nor ``verdict``.
            InputError: If the journal cannot be written, or the file is about another relation.
        """
        with self._thread_lock, self._process_lock:
            view = self._view
            view.refresh()
            if isinstance(view.error, RelationMismatchError):
                raise view.error
            current = view.verdicts.get(pair)
            if pair in view.truncated_pairs and previous is not None:
                current = view.complete_table.get_verdicts(view.get_index).get(pair)
            if current not in (previous, verdict):
                names = shown(tuple(map(self.graph.display, pair)))
                raise StaleVerdictError(
                    f"{names} has meanwhile been set to {current or 'no verdict'}"
                )
            conflict = view.merge.conflicts.get(pair)
            if verdict == current and conflict is None:
                return False
            self._record_table(view.complete_table)
            change = self._create_change(pair, verdict, current)
            self._append([*self._select_unrecorded([conflict] if conflict else []), change])
            self.save()
            return verdict != current

    def save(self) -> None:
        """Write the merged table to the file. If that is unsafe or fails, retry until it works."""
        with self._thread_lock:
            self._cancel_retry()
            self._write_error = ""
            try:
                with self._process_lock, suppress(FileChangedError):
                    if self._write_file():
                        return
            except (InputError, OSError) as error:
                self._write_error = str(error)
            self._retry_timer = Timer(RETRY_INTERVAL, self._retry_save)
            self._retry_timer.daemon = True
            self._retry_timer.start()

    def close(self) -> None:
        """Stop retrying. The journal keeps the verdicts that the file lacks."""
        with self._thread_lock:
            self._cancel_retry()

    def _retry_save(self) -> None:
        with self._thread_lock:
            if self._retry_timer:  # It may have been cancelled while it waited for the lock.
                self.save()

    def _cancel_retry(self) -> None:
        if self._retry_timer:
            self._retry_timer.cancel()
            self._retry_timer = None

    def _write_file(self) -> bool:
        """Write the merged table unless that could lose content, and return whether it did."""
        view = self._view
        view.refresh()
        if not view.monitor.is_own_content:
            view.monitor.wait_until_settled()
            view.refresh()
        if view.error or view.monitor.is_being_saved(is_truncated=bool(view.truncated_pairs)):
            return False
        self._record_table(view.table)
        self._append(self._select_unrecorded(list(view.merge.conflicts.values())))
        table = self._get_merged_table()
        view.monitor.replace(table.encode(self._delimiter))
        view.set_written_table(table)
        self._recorded_table = table
        return True

    def _get_merged_table(self) -> VerdictTable:
        view = self._view
        table = view.merge.table.assign_relation(view.relation)
        return replace(table, revision=view.journal.get_revision())

    def _record_table(self, table: VerdictTable) -> None:
        """Append a snapshot of ``table``, unless the journal can already restore it."""
        view = self._view
        if table is self._recorded_table and view.journal.records:
            return
        if view.is_new and view.journal.records:
            self._append([Reset()])
        if table.header and not self._is_restorable(table):
            self._append([Snapshot(text=table.format_text("\t"))])
        self._recorded_table = table

    def _is_restorable(self, table: VerdictTable) -> bool:
        view = self._view
        try:
            restored_table = view.restore_table()
        except InputError:
            return False
        merge = verdict_merge.merge_journal(table, view.journal.records, view.get_index)
        return self._format_rows(merge.table) == self._format_rows(restored_table)

    def _format_rows(self, table: VerdictTable) -> str:
        """Return text that is equal for two tables if they differ only in their revision."""
        table = table.assign_relation(self._view.relation)
        return replace(table, revision=self._view.journal.get_revision()).format_text(",")

    def _append(self, records: Sequence[Record]) -> None:
        if records:
            self._view.mark_outdated()
            self._view.journal.append(records)

    def _select_unrecorded(self, conflicts: list[Conflict]) -> list[Conflict]:
        revisions = {record.revision for record in self._view.journal.records} if conflicts else ()
        return [conflict for conflict in conflicts if conflict.revision not in revisions]

    def _create_change(
        self, pair: Pair, verdict: Verdict | None, previous: Verdict | None
    ) -> Change:
        view = self._view
        head, tail = (self.graph.entities[index] for index in pair)
        if previous is None:
            keep_row = pair in view.merge.table.get_pairs(view.get_index)
        else:
            changes = (c for c in reversed(view.journal.records) if isinstance(c, Change))
            keep_row = next(
                (c.keep_row for c in changes if (c.head, c.tail) == (head, tail)), False
            )
        names = dict(zip(("head_name", "tail_name"), map(self.graph.display, pair), strict=True))
        return Change(
            head=head,
            relation=view.relation,
            tail=tail,
            verdict=verdict,
            previous=previous,
            names=names if self.graph.names else {},
            keep_row=keep_row,
        )

    def _is_file_lost(self) -> bool:
        """Return whether the file was deleted or emptied, and has rows to be restored."""
        view = self._view
        if view.error or view.monitor.is_own_content or not view.merge.table.rows:
            return False
        file = view.monitor.file
        return file is None or not (file.binary or file.text.strip())

    def _get_notices(self) -> list[str]:
        view = self._view
        journal_name = view.journal.path.name
        if problem := view.error or self._write_error:
            if isinstance(problem, RelationMismatchError):
                return [f"{problem}."]
            return [f"{problem}. Meanwhile, verdicts are saved in {journal_name}."]
        notices = []
        if view.truncated_pairs:
            missing_count = len(view.truncated_pairs)
            notices.append(verdict_merge.describe_truncation(view.table.source, missing_count))
        if self._retry_timer:
            notices.append(
                f"Another program may still be saving {self.path}. Verdicts are saved in "
                f"{journal_name}, and reach the file afterwards."
            )
        elif self._is_file_lost():
            notices.append(
                f"{self.path} was deleted or emptied. The next verdict restores it. "
                "To start over instead, stop the review and delete the file."
            )
        elif view.merge.replays:
            notices.append(
                f"{verdict_merge.describe_replays(view.merge)} The next verdict updates the file."
            )
        elif view.is_new and view.journal.records and view.monitor.file is None:
            notices.append(
                f"{self.path} does not exist, so this review starts over. To restore it from "
                f"{journal_name} instead, create an empty file of that name before any verdict."
            )
        return notices
