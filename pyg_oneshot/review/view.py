"""The read side of a review: the verdict file merged with its journal. Nothing here writes."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import InputError
from pyg_oneshot.io import verdict_merge
from pyg_oneshot.io.text import source_name
from pyg_oneshot.io.verdict_journal import Journal, Record
from pyg_oneshot.io.verdicts import Pair, Verdict, VerdictTable, format_placeholder, is_name
from pyg_oneshot.reasoning.verdict_loading import check_relation
from pyg_oneshot.review.file_monitor import FileMonitor

log = logging.getLogger(__name__)


class MergedView:
    """The current verdicts. While the file is missing, empty or invalid, the last valid ones.

    The arguments are those of :class:`~pyg_oneshot.review.store.Store`.

    Attributes:
        table: The last valid version of the file.
        complete_table: The last valid version that did not look truncated.
        truncated_pairs: The pairs that ``table`` lacks, if it looks truncated.
        merge: ``table`` with the changes from the journal that it lacks.
        verdicts: The verdicts of ``merge``, the oldest first.
        relation: The value of the relation column for new verdicts.
        error: The reason why the file's current content is invalid.
        is_new: Whether the file has been missing, or unrelated to the journal, since the start.
    """

    def __init__(
        self,
        path: Path,
        graph: KnowledgeGraph,
        *,
        encoding: str | None,
        names: Sequence[str],
        examples: Sequence[Pair],
    ) -> None:
        self._graph = graph
        self._names = names
        self._examples = examples
        self._source = source_name(path)
        self._checked_relation: str | None = None
        self._is_outdated = False
        self.get_index = cache(graph.saved_entity_index)
        self.monitor = FileMonitor(path, encoding=encoding)
        self.journal = Journal(path)
        self.truncated_pairs: list[Pair] = []
        self.error: InputError | None = None

        self.monitor.poll()
        self.journal.poll()
        self.is_new = True
        self._start_revision = self.journal.get_revision()
        self.complete_table = VerdictTable(source=self._source)
        self._load(self._parse_file())

    def refresh(self) -> None:
        """Read the file and the journal, and merge them again if either has changed."""
        # In this order, the journal has every record that the file's revision can name.
        self._is_outdated |= self.monitor.poll()
        self._is_outdated |= self.journal.poll()
        if not self._is_outdated:
            return
        self._is_outdated = False
        try:
            self._load(self.table if self.monitor.is_own_content else self._parse_file())
            self.error = None
        except InputError as error:
            if str(error) != str(self.error):
                log.warning(error)
            self.error = error
            with suppress(InputError):
                self._load(self.complete_table)

    def mark_outdated(self) -> None:
        """Make the next :meth:`refresh` merge again, after an append to ``journal``."""
        self._is_outdated = True

    def set_written_table(self, table: VerdictTable) -> None:
        """Adopt the table that was just written, without parsing the file again."""
        self.is_new = False
        self.complete_table = table
        self._load(table)

    def restore_table(self) -> VerdictTable:
        """Return the table as the journal alone gives it, or raise ``InputError``."""
        return verdict_merge.restore_table(self.journal.records, self._source, self.get_index)

    def _parse_file(self) -> VerdictTable:
        """Return the file's table, or the last complete one if the file is missing or empty."""
        if self.monitor.error:
            raise self.monitor.error
        if self.monitor.file is None:
            return self.complete_table
        table = VerdictTable.from_file(self.monitor.file)
        if table.has_title:
            raise InputError(f"{self._source}: remove the lines above the header, to write to it")
        records = self.journal.records
        if self.is_new and not verdict_merge.is_unrelated(table, records, self.get_index):
            try:
                self.complete_table = self.restore_table()
            except InputError:  # The journal may have labels that the user has corrected since.
                if not table.header:
                    raise
            self.is_new = False
        return table if table.header else self.complete_table

    def _load(self, table: VerdictTable) -> None:
        """Merge ``table``. If it is invalid, raise ``InputError`` and change no attribute."""
        records: Sequence[Record] = self.journal.records
        if self.is_new:  # Deleting or replacing the file between reviews starts over.
            records = verdict_merge.get_later_records(records, self._start_revision)
        merge = verdict_merge.merge_journal(table, records, self.get_index)
        verdicts = merge.table.get_verdicts(self.get_index)
        relation = merge.table.get_relation()
        # An undo may remove the pair that identified an unnamed relation, so check each once.
        if relation != self._checked_relation:
            check_relation(self._graph, merge.table, names=self._names, examples=self._examples)
            self._checked_relation = relation
        self.truncated_pairs = []
        if table is not self.complete_table:
            self.truncated_pairs = verdict_merge.find_truncated_pairs(
                table, self.complete_table, merge, self.get_index
            )
        if not self.truncated_pairs:
            self.complete_table = table
        self.table = table
        self.merge: verdict_merge.MergeResult = merge
        self.verdicts: dict[Pair, Verdict] = verdicts
        self.relation: str = self._choose_relation(merge.table, relation)

    def _choose_relation(self, table: VerdictTable, judged_relation: str | None) -> str:
        """Return the file's own spelling of the relation, else its name, else a placeholder."""
        if judged_relation and is_name(judged_relation):
            return judged_relation
        candidates = {row.relation for row in table.rows if row.relation and is_name(row.relation)}
        if self._names:
            get_label = self._graph.relation_label
            spellings = sorted(name for name in candidates if get_label(name) in self._names)
            return [*spellings, *self._names][0]
        if judged_relation:
            return judged_relation
        if len(candidates) == 1:
            return candidates.pop()
        if not self._examples:
            return format_placeholder(None)
        head, tail = self._examples[0]
        return format_placeholder((self._graph.entities[head], self._graph.entities[tail]))
