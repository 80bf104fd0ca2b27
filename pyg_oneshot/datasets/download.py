"""Finding a dataset's files: in the user's folder, in the cache, or by download."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pooch

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.cache import cache_folder
from pyg_oneshot.io.paths import expand_path

TIMEOUT = 30  # seconds without an answer
RETRIES = 2

log = logging.getLogger(__name__)


def locate(name: str, root: str | Path | None = None) -> Path:
    """The folder of dataset ``name``: ``root``, else under ``PYG_ONESHOT_DATA``, else cached."""
    if root is None:
        root = Path(os.environ.get("PYG_ONESHOT_DATA") or cache_folder()) / name
    return expand_path(root)


def fetch(folder: Path, url: str, checksums: Mapping[str, str]) -> None:
    """Make sure that ``folder`` has each file, downloading the missing ones from ``url``.

    A checksum is a sha256, or ``git:`` and a git hash. A file that is already there is checked
    against it and never overwritten, and a download that fails it is not kept.
    """
    missing = [file for file in checksums if not (folder / file).is_file()]
    for file, checksum in checksums.items():
        if file not in missing and not _matches(folder / file, checksum):
            raise InputError(
                f"{folder / file} is not the published file (its checksum should be {checksum}): "
                "move it away to have it downloaded again"
            )

    def download(address: str, draft: str, store: pooch.Pooch) -> None:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        pooch.HTTPDownloader(progressbar=is_terminal, timeout=TIMEOUT)(address, draft, store)
        if not _matches(Path(draft), checksums[address.rpartition("/")[2]]):
            raise ValueError

    store = pooch.Pooch(folder, f"{url}/", dict.fromkeys(missing), retry_if_failed=RETRIES)
    for position, file in enumerate(missing):
        log.info(f"Downloading {url}/{file} to {folder}")
        try:
            with _silence_pooch():
                store.fetch(file, downloader=download)
        except (OSError, ValueError) as error:
            cause = "wrong checksum" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"could not download {url}/{file} ({cause}): put {', '.join(missing[position:])} "
                f"in {folder}, or set PYG_ONESHOT_DATA to the folder that holds {folder.name}/"
            ) from error


@contextmanager
def _silence_pooch() -> Iterator[None]:
    """Disable pooch's logger, which writes each download and retry directly to stderr."""
    logger = pooch.get_logger()
    was_disabled = logger.disabled
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _matches(path: Path, checksum: str) -> bool:
    is_git = checksum.startswith("git:")
    start = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if is_git else hashlib.sha256()
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == checksum.removeprefix("git:")
