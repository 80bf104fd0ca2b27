"""Atomic file replacement: a kill or a full disk leaves the old file, and no partial copy."""

import errno
import glob
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

_NAME_LENGTH = 40  # characters of the target's name in that of its temporary file
_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """A binary stream whose content becomes ``path`` only if the block succeeds.

    A ``private`` file can be read by its owner alone, from its first byte on.
    """
    descriptor = _descriptor(path)
    if descriptor is not None or (path.exists() and not path.is_file()):
        # A pipe, a device or a file that the shell has opened must not be swapped for another.
        with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as own:
            yield own
        return
    check_writable(path := path.resolve())
    remove_stale_parts(path.parent, name=path.name)
    part_path = path.with_name(f".{path.name[:_NAME_LENGTH]}.{uuid.uuid4().hex}.part")
    mode = 0o600 if private or path.exists() else 0o666
    try:
        unnamed = _open_unnamed(path.parent, mode)
        with unnamed or _open_named(part_path, mode) as stream:
            if path.exists() and not private:
                os.fchmod(stream.fileno(), path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if unnamed:
                os.link(_DESCRIPTORS / str(stream.fileno()), part_path, follow_symlinks=True)
            if sys.platform == "win32":  # An open file cannot be renamed there.
                stream.close()
            part_path.replace(path)
    finally:
        part_path.unlink(missing_ok=True)


def remove_stale_parts(directory: Path, *, name: str | None = None) -> None:
    """Delete the temporary files that killed writers left for ``name``, by default for any name.

    A running writer holds a lock on its file, which the system releases when the process ends.
    """
    prefix = "*" if name is None else glob.escape(name[:_NAME_LENGTH])
    for part_path in directory.glob(f".{prefix}.{'[0-9a-f]' * 32}.part"):
        with suppress(OSError):
            if sys.platform == "win32":  # An open file cannot be deleted there.
                part_path.unlink()
            elif part_path.is_file():
                with part_path.open("rb") as stream:
                    fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    part_path.unlink()


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold an exclusive advisory lock on ``directory``, where the file system has such locks."""
    if sys.platform == "win32":
        yield
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        _lock(descriptor)
        yield
    finally:
        os.close(descriptor)


def check_writable(path: Path) -> None:
    """Renaming would replace a read-only file too, which its owner did not want."""
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only", str(path))


def _open_unnamed(directory: Path, mode: int) -> BinaryIO | None:
    """Open a locked file that disappears with the process, or None without ``O_TMPFILE``."""
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.is_dir():
        with suppress(OSError):
            descriptor = os.open(directory, os.O_TMPFILE | os.O_WRONLY, mode)
            _lock(descriptor)
            return os.fdopen(descriptor, "wb")
    return None


def _open_named(path: Path, mode: int) -> BinaryIO:
    """Create and lock ``path``."""
    while True:
        stream = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        _lock(stream.fileno())
        if path.exists():  # Until it was locked, another writer could remove it as stale.
            return stream
        stream.close()


def _lock(descriptor: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)


def _descriptor(path: Path) -> int | None:
    """The number under which this process has ``path`` open for its caller."""
    numbered = path.parent.name == "fd" and path.name.isdecimal()
    for descriptor in [int(path.name)] if numbered else [1, 2]:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None
