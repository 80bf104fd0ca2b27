"""Files that say what kind of thing a name is, and files of vectors for those kinds."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.json_values import json_values
from pyg_oneshot.io.text import lines, read_text, source_name


def read_concepts(path: str | Path) -> Iterator[tuple[str, Any]]:
    """Each name with its concepts, the most telling first.

    The file is JSON, ``{name: [concept, ...]}``, or Concept Graph's: concept TAB name TAB count.
    """
    source = source_name(path)
    text = read_text(path)
    if not re.match(r'\s*(\{\s*["}]|\[)', text):
        yield from _counted(text, source)
        return
    for line, table in json_values(text, source):
        if not isinstance(table, dict):
            raise InputError(f'{source}, line {line}: expected {{"name": ["concept", ...], ...}}')
        yield from table.items()


def _counted(text: str, source: str) -> Iterator[tuple[str, list[str]]]:
    counts: dict[str, list[tuple[int, str]]] = {}
    shared: dict[str, str] = {}  # the real file has 33 million lines, and far fewer concepts
    for number, line in enumerate(lines(text, source), 1):
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if cells == [""] or (
            not counts and cells[0].casefold() == "concept" and cells[-1].isalpha()
        ):
            continue
        if len(cells) != 3 or not cells[2].isdecimal():
            raise InputError(
                f"{source}, line {number}: expected concept TAB name TAB count, or a JSON "
                f"object of names and their concepts; found {shown(line.strip())}"
            )
        concept, name, count = cells
        counts.setdefault(name, []).append((-int(count), shared.setdefault(concept, concept)))
    for name, found in counts.items():
        yield name, [concept for _, concept in sorted(found)]


def read_word_vectors(path: str | Path) -> tuple[list[str], Tensor]:
    """The words and vectors of a file in word2vec's text format, with its size line or without."""
    source = source_name(path)
    words: list[str] = []
    vectors: list[np.ndarray] = []
    for number, line in enumerate(lines(read_text(path), source), 1):
        line = line.strip(" \t\r\n")  # A word may be, or hold, any other kind of space.
        if not line or (number == 1 and re.fullmatch(r"\d+ \d+", line)):
            continue
        word, _, numbers = line.replace("\t", " ").partition(" ")
        try:
            vector = np.array(numbers.split(), dtype=np.float32)
        except ValueError as error:
            raise InputError(f"{source}, line {number}: expected a word and numbers") from error
        width = len(vectors[0]) if vectors else max(len(vector), 1)
        if len(vector) != width or not np.isfinite(vector).all():
            raise InputError(f"{source}, line {number}: expected a word and {width} finite numbers")
        words.append(word)
        vectors.append(vector)
    if not words:
        raise InputError(f"{source} is empty")
    return words, torch.from_numpy(np.stack(vectors))
