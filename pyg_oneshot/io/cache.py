"""The cache folder, and arrays kept there under a hash of everything that they follow from."""

import hashlib
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs
import safetensors.numpy
from numpy import ascontiguousarray, ndarray

from pyg_oneshot.io.atomic import remove_stale_parts, replacing
from pyg_oneshot.io.paths import expand_path

# Of all entries together; the least recently used go first.
MAX_BYTES = 2**31
_SOURCES: tuple[str, ...] = ("io/*.py", "data/*.py", "text/names.py")
_SOURCES += tuple(f"evidence/{name}.py" for name in ("index", "matrices", "roles", "view"))

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """``PYG_ONESHOT_CACHE``, or the platform's cache folder."""
    folder = os.environ.get("PYG_ONESHOT_CACHE") or platformdirs.user_cache_dir("pyg_oneshot")
    return expand_path(folder)


class Entry:
    """A place for the arrays that follow from ``sources`` and from this package's code.

    A file's name or date is never a source, so nothing stale can be found. The cache only saves
    time: if it cannot be read or written, or ``PYG_ONESHOT_NO_CACHE`` is set, work goes on without.
    What is ``piped`` was perhaps never on a disk, and is not put on one.
    """

    def __init__(self, kind: str, *sources: bytes | memoryview, piped: bool = False) -> None:
        self.enabled = not (piped or os.environ.get("PYG_ONESHOT_NO_CACHE"))
        digests = [hashlib.sha256(source).digest() for source in sources if self.enabled]
        name = hashlib.sha256(b"".join([_code(), *digests])).hexdigest()
        self.path = cache_folder() / "graphs" / f"{name}.{kind}"

    def read(self) -> dict[str, ndarray] | None:
        """The arrays, if they were stored and are whole."""
        if not self.enabled:
            return None
        with suppress(OSError):
            remove_stale_parts(self.path.parent)
            content = self.path.read_bytes()
            checksum, data = content[:32], content[32:]
            if hashlib.sha256(data).digest() == checksum:
                with suppress(OSError):
                    os.utime(self.path)
                return safetensors.numpy.load(data)
        return None

    def write(self, arrays: Mapping[str, ndarray]) -> None:
        """Store the arrays, where only this user can read them."""
        if not self.enabled or sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
            return
        data = safetensors.numpy.save({name: ascontiguousarray(a) for name, a in arrays.items()})
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.path.parent.chmod(0o700)
            remove_stale_parts(self.path.parent)
            with replacing(self.path, private=True) as stream:
                stream.writelines([hashlib.sha256(data).digest(), data])
            entries = {path: path.stat() for path in self.path.parent.glob("[0-9a-f]" * 64 + ".*")}
            room = MAX_BYTES
            for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
                if (room := room - entries[path].st_size) < 0:
                    path.unlink(missing_ok=True)
        except OSError as error:
            log.info(f"could not keep a copy in {self.path.parent}: {error.strerror}")


@cache
def _code() -> bytes:
    """Another release may read or index the same file differently."""
    package = Path(__file__).parents[1]
    files = sorted(file for part in _SOURCES for file in package.glob(part))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()
