"""The append-only journal beside a verdict file: one JSON object a line."""

import json
import os
import secrets
import stat
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.text import source_name
from pyg_oneshot.io.verdicts import Verdict


@dataclass(frozen=True, kw_only=True)
class Record:
    """One line of the journal.

    Attributes:
        revision: A random id, so that the revisions of two journals never collide.
        time: When the record was created, in ISO 8601.
    """

    revision: str = field(default_factory=lambda: secrets.token_hex(6))
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


@dataclass(frozen=True, kw_only=True)
class PairRecord(Record):
    """A record about one pair, by the graph's labels."""

    head: str
    relation: str
    tail: str


@dataclass(frozen=True, kw_only=True)
class Change(PairRecord):
    """A verdict that the page gave, changed or removed. None stands for no verdict.

    Attributes:
        previous: The verdict that the page showed before the change.
        names: The cells ``head_name`` and ``tail_name`` for a new row, if the graph has names.
        keep_row: Whether the row is the user's own, and so outlasts its verdict.
    """

    verdict: Verdict | None
    previous: Verdict | None
    names: dict[str, str] = field(default_factory=dict)
    keep_row: bool = False


@dataclass(frozen=True, kw_only=True)
class Conflict(PairRecord):
    """A pair that the page and another program changed in different ways."""

    page_verdict: Verdict | None
    file_verdict: Verdict | None

    def get_effective_verdict(self) -> Verdict | None:
        """Return the file's verdict, which was saved later, or the page's if the file has none."""
        return self.file_verdict or self.page_verdict


@dataclass(frozen=True, kw_only=True)
class Snapshot(Record):
    """The table as another program saved it, as TSV."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Reset(Record):
    """A review started without the verdict file, which the user had deleted."""


_RECORD_TYPES = {cls.__name__.lower(): cls for cls in (Change, Conflict, Snapshot, Reset)}
_VERDICT_FIELDS = ("verdict", "previous", "page_verdict", "file_verdict")


class Journal:
    """The records of a verdict file. Writers must hold a lock; readers need none.

    Attributes:
        path: The name of the verdict file, with ``.journal`` appended.
        records: The records as of the last :meth:`poll`, the oldest first.
    """

    def __init__(self, verdict_path: Path) -> None:
        self._verdict_path = verdict_path.resolve()
        self.path = self._verdict_path.with_name(f"{self._verdict_path.name}.journal")
        self.records: list[Record] = []
        self._offset = 0
        self._last_line = b""

    def get_revision(self) -> str | None:
        """Return the id of the last record."""
        return self.records[-1].revision if self.records else None

    def poll(self) -> bool:
        """Read new records, and return whether ``records`` has changed."""
        previous_revision = self.get_revision()
        try:
            with self.path.open("rb") as stream:
                stream.seek(self._offset - len(self._last_line))
                if stream.read(len(self._last_line)) != self._last_line:  # It was replaced.
                    self._clear()
                    stream.seek(0)
                new_lines = stream.readlines()
        except FileNotFoundError:
            self._clear()
            new_lines = []
        except OSError as error:
            raise InputError(f"cannot read {source_name(self.path)}: {error.strerror}") from error
        # A line without its terminator is still being written, or its writer was killed.
        new_lines = [line for line in new_lines if line.endswith(b"\n")]
        first_number = len(self.records) + 1
        self.records += [self._parse(line, n) for n, line in enumerate(new_lines, first_number)]
        if new_lines:
            self._offset += sum(map(len, new_lines))
            self._last_line = new_lines[-1]
        return self.get_revision() != previous_revision

    def append(self, records: Sequence[Record]) -> None:
        """Write ``records`` durably, and read them back."""
        if not records:
            return
        self.poll()
        content = b"".join(map(_encode_record, records))
        try:
            self._create()
            with self.path.open("ab") as stream:
                stream.truncate(self._offset)  # Drop the partial line of a killed writer.
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise InputError(f"cannot write {source_name(self.path)}: {error.strerror}") from error
        self.poll()

    def _create(self) -> None:
        """Create a missing journal, with the permissions of the file whose content it copies."""
        if self.path.exists():
            return
        try:
            mode = stat.S_IMODE(self._verdict_path.stat().st_mode) & 0o666 | 0o600
        except FileNotFoundError:
            self.path.touch()
        else:
            self.path.touch(mode)
            self.path.chmod(mode)  # The umask must not exclude a group that shares the file.
        if sys.platform != "win32":
            descriptor = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _clear(self) -> None:
        self.records = []
        self._offset = 0
        self._last_line = b""

    def _parse(self, line: bytes, line_number: int) -> Record:
        try:
            fields = json.loads(line)
            record = _RECORD_TYPES[fields.pop("type")](**fields)
            verdicts = {fields.get(name) for name in _VERDICT_FIELDS}
            if "revision" in fields and verdicts <= {*get_args(Verdict), None}:
                return record
        except ValueError, TypeError, KeyError, AttributeError:
            pass
        raise InputError(
            f"{source_name(self.path)}, line {line_number}: not a journal record; delete that "
            "line, or delete the journal to use the verdict file as it is"
        )


def _encode_record(record: Record) -> bytes:
    fields = {"type": type(record).__name__.lower()} | asdict(record)
    return f"{json.dumps(fields, ensure_ascii=False)}\n".encode(errors="backslashreplace")
