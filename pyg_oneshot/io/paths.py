"""Paths as users type them."""

import os
from pathlib import Path


def expand_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ``~`` or ``~user`` as a shell does: an unknown user stays literal text."""
    # Path.expanduser raises RuntimeError for file names such as ~graph.tsv.
    return Path(os.path.expanduser(path))  # noqa: PTH111
