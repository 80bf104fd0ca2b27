"""A sentence to tokens that know their role, within the encoder's window."""

import logging
from collections.abc import Callable, Sequence
from enum import IntEnum

from pyg_oneshot.data import Sentence
from pyg_oneshot.errors import shown

log = logging.getLogger(__name__)


class Role(IntEnum):
    """Each has a learned vector, so brackets in a user's text are never taken for marks."""

    CONTEXT = 0
    BETWEEN = 1
    DESCRIPTION = 2
    HEAD_MARK = 3
    HEAD = 4
    HEAD_CONCEPT = 5
    TAIL_MARK = 6
    TAIL = 7
    TAIL_CONCEPT = 8


HEAD_ROLES = (Role.HEAD_MARK, Role.HEAD, Role.HEAD_CONCEPT)
TAIL_ROLES = (Role.TAIL_MARK, Role.TAIL, Role.TAIL_CONCEPT)

Tokens = list[tuple[int, Role]]  # each token's id and role


class Marker:
    """Writes ``[ head ( concepts ) ] ... { tail ( concepts ) }``.

    Args:
        tokenize: Gives the ids of each text.
        window: The most tokens of a result.
        concepts: The most concepts written of an entity.
    """

    def __init__(
        self, tokenize: Callable[[Sequence[str]], list[list[int]]], window: int, concepts: int
    ) -> None:
        self.tokenize, self.window, self.concepts = tokenize, window, concepts
        self._marks = tokenize("[]{}")
        self._reported = ""

    def sentence(self, sentence: Sentence) -> Tokens:
        """Both entities are always kept. Context that does not fit is left out, with a warning."""
        text = sentence.text
        (a, b), (c, d) = sorted([sentence.head_span, sentence.tail_span])
        before, between, after, head, tail, head_kinds, tail_kinds = self.tokenize(
            [
                text[:a],
                text[b:c],
                text[max(b, d) :],
                sentence.head,
                sentence.tail,
                self._written(sentence.head_concepts),
                self._written(sentence.tail_concepts),
            ]
        )
        entities = [
            self._entity(head, head_kinds, self._marks[:2], HEAD_ROLES),
            self._entity(tail, tail_kinds, self._marks[2:], TAIL_ROLES),
        ]
        first, second = entities if sentence.head_span <= sentence.tail_span else entities[::-1]
        room = self.window - len(first) - len(second)
        too_long = len(before) + len(between) + len(after) > room
        if too_long:
            before, between, after = _nearest(before, between, after, room)
        if too_long or max(len(head), len(tail)) > self.window // 4:
            self._report(text)
        middle = [*first, *_as(Role.BETWEEN, between), *second]
        return [*_as(Role.CONTEXT, before), *middle, *_as(Role.CONTEXT, after)]

    def entities(self, sentence: Sentence, concepts: int) -> Tokens:
        """The head and the tail alone, each followed by that many of its concepts."""
        head, tail = (
            ", ".join(own[:concepts]) for own in (sentence.head_concepts, sentence.tail_concepts)
        )
        ids = self.tokenize([sentence.head, head, sentence.tail, tail])
        first = self._entity(ids[0], ids[1], self._marks[:2], HEAD_ROLES)
        return first + self._entity(ids[2], ids[3], self._marks[2:], TAIL_ROLES)

    def description(self, text: str) -> Tokens:
        """The tokens of a relation's name or description."""
        (ids,) = self.tokenize([text])
        if len(ids) > self.window:
            self._report(text)
        return _as(Role.DESCRIPTION, ids[: self.window])

    def _written(self, concepts: Sequence[str]) -> str:
        chosen = concepts[: self.concepts]
        return f"( {', '.join(chosen)} )" if chosen else ""

    def _entity(
        self, name: list[int], concepts: list[int], marks: list[list[int]], roles: Sequence[Role]
    ) -> Tokens:
        mark, entity, concept = roles
        inside = _as(entity, name[: self.window // 4]) + _as(concept, concepts[: self.window // 8])
        return [*_as(mark, marks[0]), *inside, *_as(mark, marks[1])]

    def _report(self, text: str) -> None:
        if text != self._reported:  # once for all the pairs of a sentence
            log.warning("shortened to the window of %d tokens: %s", self.window, shown(text, 80))
        self._reported = text


def _as(role: Role, ids: list[int]) -> Tokens:
    return [(token, role) for token in ids]


def _nearest(
    before: list[int], between: list[int], after: list[int], room: int
) -> tuple[list[int], list[int], list[int]]:
    """At most ``room`` tokens: those within the greatest reach of an entity that fits."""

    def size(reach: int) -> int:
        return min(len(before), reach) + min(len(between), 2 * reach) + min(len(after), reach)

    reach = max(reach for reach in range(room + 1) if size(reach) <= room)
    if len(between) > 2 * reach:
        between = between[:reach] + between[len(between) - reach :]
    return before[max(0, len(before) - reach) :], between, after[:reach]
