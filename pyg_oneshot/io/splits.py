"""A split's file: JSON that names its relations, and lists each task's pairs by label."""

from pathlib import Path
from typing import Any

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.json_values import json_values
from pyg_oneshot.io.output import write_object
from pyg_oneshot.io.text import read_text, source_name

FORMAT_VERSION = 1


def write_split(path: str | Path, content: dict[str, Any]) -> None:
    """Replace the file only once it is complete."""
    write_object({"split_format": FORMAT_VERSION, **content}, path)


def read_split(path: str | Path) -> dict[str, Any]:
    """What :func:`write_split` was given."""
    source = source_name(path)
    content = next(json_values(read_text(path), source), (0, None))[1]
    if not isinstance(content, dict) or content.get("split_format") != FORMAT_VERSION:
        raise InputError(f"{source} is not a split that this release of TaskSplit.save wrote")
    return content
