"""Watch a file that other programs save in place, and replace it only between their saves."""

import os
import sys
import time
from pathlib import Path

import psutil

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.atomic import replacing
from pyg_oneshot.io.text import File, source_name

#: Seconds for which another program's content must be unchanged before it is replaced.
SETTLE_TIME = 0.25
#: The same, if the content looks truncated or a process has the file open for writing.
INCOMPLETE_SAVE_TIMEOUT = 30.0


class FileChangedError(Exception):
    """Another program wrote the file after it was last read."""


class FileMonitor:
    """The content of a file, compared byte for byte because timestamps can be too coarse.

    Attributes:
        file: The content as of the last :meth:`poll`; None if it is missing or unreadable.
        error: The reason why the file is unreadable.
        is_own_content: Whether the content is that of the last :meth:`replace`.
    """

    def __init__(self, path: Path, *, encoding: str | None = None) -> None:
        self._path = path
        self._encoding = encoding
        self._content: bytes | None = None
        self._change_time = time.monotonic()
        self.file: File | None = None
        self.error: InputError | None = None
        self.is_own_content = False

    def poll(self) -> bool:
        """Read the file, and return whether another program has changed it."""
        previous_state = self._content, str(self.error)
        try:
            self.file = self._read()
            self.error = None
        except InputError as error:
            self.file = None
            self.error = error
        self._content = self.file.data if self.file else None
        if (self._content, str(self.error)) == previous_state:
            return False
        self._change_time = time.monotonic()
        self.is_own_content = False
        return True

    def wait_until_settled(self) -> None:
        """Sleep until ``SETTLE_TIME`` has passed since another program's change was seen."""
        if not self.is_own_content:
            time.sleep(max(0, self._change_time + SETTLE_TIME - time.monotonic()))

    def is_being_saved(self, *, is_truncated: bool) -> bool:
        """Return whether another program may be halfway through writing the file.

        Replacing the file then would send the rest of that program's rows to an unlinked file.
        """
        if self.is_own_content:
            return False
        idle_time = time.monotonic() - self._change_time
        if idle_time < SETTLE_TIME:
            return True
        has_writer = is_open_for_writing(self._path)
        if idle_time < INCOMPLETE_SAVE_TIMEOUT:
            return has_writer or is_truncated
        # Some spreadsheets keep the file open while it is loaded, and users do delete last rows.
        return has_writer and (is_truncated or not self._content)

    def replace(self, content: bytes) -> None:
        """Replace the file atomically.

        Raises:
            FileChangedError: If its content is no longer that of the last :meth:`poll`.
            InputError: If it cannot be written.
        """
        try:
            with replacing(self._path) as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())  # The slow step must precede the comparison.
                file = self._read()
                if (file.data if file else None) != self._content:
                    raise FileChangedError
        except OSError as error:
            raise InputError(f"cannot write {source_name(self._path)}: {error.strerror}") from error
        self._content = content
        self.is_own_content = True

    def _read(self) -> File | None:
        try:
            self._path.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {source_name(self._path)}: {error.strerror}") from error
        return File(self._path, self._encoding)


def is_open_for_writing(path: Path) -> bool:
    """Return whether a process that this user can inspect has ``path`` open for writing."""
    if sys.platform == "win32":  # Replacing an open file fails there.
        return False
    real_path = str(path.resolve())
    return any(
        # psutil reports the mode on Linux only.
        file.path == real_path and getattr(file, "mode", "w") != "r"
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
    )
