"""What a graph's source holds, before labels become indices."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.labels import LabelRows

Triple = tuple[str, str, str]

# Joins an id to its type or id space until all files are read. Unicode keeps it out of text.
IN = "\ufdd0"

log = logging.getLogger(__name__)


@dataclass
class Facts:
    """Clean labels from one source, or from several.

    Args:
        triples: Head, relation and tail in the source's order, repeats included.
        names: A readable name for some labels.
        types: The types of some entities.
        entities: Entities that the source lists, whether or not a triple has them.
        skipped_literals: How many RDF statements were left out for having a literal value.
        relation_names: A readable name for some relations, whose ids may be entities' too.
        files: The ``file``, ``layout`` and ``columns`` of each file, and whether it is a ``pipe``.
        has_spaces: Whether any label is an id, ``IN`` and an id space.
    """

    triples: LabelRows = field(default_factory=lambda: LabelRows(3))
    names: dict[str, str] = field(default_factory=dict)
    types: dict[str, list[str]] = field(default_factory=dict)
    entities: list[str] = field(default_factory=list)
    skipped_literals: int = 0
    relation_names: dict[str, str] = field(default_factory=dict)
    files: list[dict[str, Any]] = field(default_factory=list)
    has_spaces: bool = False

    def note(self, source: str, layout: str, columns: Iterable[str] = ()) -> Facts:
        """Record how a file was read."""
        self.files.append({"file": source, "layout": layout, "columns": [*columns], "pipe": False})
        return self

    def rename(self, renamed: Callable[[str], str]) -> None:
        """Give each label a new one."""
        self.triples.rename(renamed)
        self.names = {renamed(label): name for label, name in self.names.items()}
        self.types = {renamed(label): kinds for label, kinds in self.types.items()}
        self.entities = [*map(renamed, self.entities)]

    def add(self, other: Facts) -> None:
        """Take in other facts. Their names replace those here."""
        self.triples.extend(other.triples)
        self.names |= other.names
        for label, kinds in other.types.items():
            self.types[label] = sorted({*self.types.get(label, ()), *kinds})
        self.entities += other.entities
        self.skipped_literals += other.skipped_literals
        self.relation_names |= other.relation_names
        self.files += other.files
        self.has_spaces |= other.has_spaces


def final_labels(facts: Facts, listed: Iterable[str]) -> Callable[[str], str]:
    """Gives an id its space, as in ``Book:1``, where another space has the same id.

    Whole numbers then all get theirs, so that a label does not depend on which ones clash.
    """
    spaces: dict[str, set[str]] = defaultdict(set)
    for label in (*facts.triples.labels, *facts.entities, *listed):
        id, joined, space = label.partition(IN)
        if joined:
            spaces[id].add(space)
    clashing = {id for id, own in spaces.items() if len(own) > 1}
    numbers_clash = any(map(str.isdecimal, clashing))
    relations = set(facts.triples.column(1))
    if unclear := clashing.intersection(facts.triples.labels) - relations:
        raise InputError(
            f"{facts.files[0]['file']}: the id {shown(min(unclear))} could be in any of "
            f"{shown(sorted(spaces[min(unclear)]))}; add the columns head_type and tail_type"
        )

    def final(label: str) -> str:
        id, joined, space = label.partition(IN)
        if not joined and len(spaces.get(id, ())) == 1 and id not in relations:
            (space,) = spaces[id]
        is_needed = id in clashing or (numbers_clash and id.isdecimal())
        return f"{space}:{id}" if space and is_needed else id

    if clashing:
        apart = sorted(final(f"{min(clashing)}{IN}{space}") for space in spaces[min(clashing)])
        log.warning("Equal ids of different types are kept apart, as in %s", shown(apart))
    return final
