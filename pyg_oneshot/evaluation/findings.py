"""What a model gives as a reason for a score, in indices."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from pyg_oneshot.data.adjacency import inverse, is_backward, relation_of


class Group(StrEnum):
    """The kinds of evidence."""

    PATHS = "same path"
    EDGE = "direct edge"
    CLOSENESS = "closeness"
    ANALOGY = "analogy"
    FACTS = "shared facts"
    ROLES = "shared relations"
    NEAR = "near the example"
    POPULARITY = "popularity"
    TYPE = "type"
    NAME = "similar name"
    NAMESAKE = "shared name"
    SYMMETRIC = "symmetric"
    ONE_WAY = "one way"
    ONE_TAIL = "one tail a head"
    ONE_HEAD = "one head a tail"
    VERDICTS = "verdicts"
    RIVAL = "likelier tail"
    FURTHER_TAIL = "further tail"
    NO_REVERSE = "no reverse"
    LONE_TAIL = "unusual tail"
    LOW = "low score"
    WRONG = "correction"
    ATTENTION = "attention"


# The groups whose edges lead from the head to the tail.
LINKS = (Group.PATHS, Group.EDGE, Group.CLOSENESS)
# Evidence that moves a score by less than this is not given as a reason.
MIN_WEIGHT = 0.25


class Edge(NamedTuple):
    """One step through the graph, along a fact or against it."""

    source: int
    edge_type: int
    target: int

    def fact(self) -> tuple[int, int, int]:
        """The (head, relation, tail) that this edge follows, forwards or backwards."""
        head, _, tail = self.reversed() if is_backward(self.edge_type) else self
        return head, relation_of(self.edge_type), tail

    def reversed(self) -> Edge:
        """The step back."""
        return Edge(self.target, inverse(self.edge_type), self.source)


class Likeness(NamedTuple):
    """What an answer's type or name has in common with another entity's."""

    by: Literal["type", "word", "spelling", "meaning"]
    other: int
    shared: str = ""  #: The type or the word.


@dataclass(frozen=True)
class Finding:
    """What one kind of evidence added to a score, and the edges that show it."""

    group: Group
    weight: float
    edges: tuple[Edge, ...] = ()
    example: tuple[int, int] | None = None  #: The one that the pair is compared with.
    mirror: tuple[Edge, ...] = ()  #: That example's counterparts of ``edges``.
    more: int = 0  #: Further paths of the pair by the same relations.
    likeness: Likeness | None = None
    known: tuple[int, int] | None = None  #: The other pair that a constraint or a verdict is about.

    def reversed(self) -> Finding:
        """The same finding, for the inverse relation."""
        turned = replace(self, example=self.example and (self.example[1], self.example[0]))
        if self.group in LINKS:
            return replace(turned, edges=_backwards(self.edges), mirror=_backwards(self.mirror))
        return turned


def _backwards(path: tuple[Edge, ...]) -> tuple[Edge, ...]:
    return tuple(edge.reversed() for edge in path[::-1])
