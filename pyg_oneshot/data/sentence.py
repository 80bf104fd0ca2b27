"""A sentence with two marked entities."""

import re
from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from itertools import product
from numbers import Integral
from unicodedata import normalize

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.labels import clean_label

Span = tuple[int, int]  # the first character, and the one after the last

# An entity may hold one level of brackets of its own, as in "[benzo[a]pyrene](head)".
_MARK = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*+])*+)] ?\( *(head|tail) *\)", re.IGNORECASE)
_MOST_PLACES = 100


@dataclass(frozen=True)
class Sentence:
    """A text, and where in it the head and the tail of a relation are.

    Args:
        text: The sentence, without marks.
        head_span: The head's first character and the one after its last.
        tail_span: The same for the tail. One entity may lie inside the other.
        head_concepts: What kind of thing the head is, the most telling first.
        tail_concepts: The same for the tail.
    """

    text: str
    head_span: Span
    tail_span: Span
    head_concepts: tuple[str, ...] = ()
    tail_concepts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for role, (start, end) in (("head", self.head_span), ("tail", self.tail_span)):
            if not 0 <= start <= end <= len(self.text):
                raise InputError(
                    f"the {role} at characters {start} to {end} is outside {shown(self.text)}"
                )
            clean_label(self.text[start:end], role)

    @classmethod
    def parse(cls, marked: str) -> Sentence:
        """Read ``[Microsoft](head) was founded by [Bill Gates](tail).``"""
        if not isinstance(marked, str):
            raise InputError(f"a sentence must be text or a Sentence, not {shown(marked)}")
        before, *rest = _MARK.split(marked.strip())
        roles = [role.lower() for role in rest[1::3]]
        if sorted(roles) != ["head", "tail"]:
            raise InputError(
                f"mark one head and one tail, as in '[Paris](head) is in [France](tail)'; found "
                f"{roles.count('head')} and {roles.count('tail')} in {shown(marked)}"
            )
        text, spans = before, {}
        for entity, role, after in zip(rest[::3], roles, rest[2::3], strict=True):
            spans[role] = len(text), len(text) + len(entity)
            text += entity + after
        return cls(text, spans["head"], spans["tail"])

    @classmethod
    def from_names(cls, text: str, head: str, tail: str) -> Sentence:
        """Find the head and the tail as whole words. Of several places, the closest two count."""
        text = normalize("NFC", text.strip())

        def places(role: str, name: str) -> list[Span]:
            words = map(re.escape, clean_label(name, role).split())
            pattern = r"(?<![a-zA-Z\d])" + r"\s+".join(words) + r"(?![a-zA-Z\d])"
            for flags in (0, re.IGNORECASE):
                if found := [match.span() for match in re.finditer(pattern, text, flags)]:
                    return found[:_MOST_PLACES]
            raise InputError(f"the {role} {shown(name)} is not in {shown(text)}")

        def distance(spans: tuple[Span, Span]) -> tuple[bool, int]:
            first, second = sorted(spans)
            return second[0] < first[1], second[0] - first[1]

        return cls(text, *min(product(places("head", head), places("tail", tail)), key=distance))

    @classmethod
    def from_tokens(
        cls, tokens: Sequence[str], head: Sequence[int], tail: Sequence[int]
    ) -> Sentence:
        """Join ``tokens`` by spaces; ``head`` and ``tail`` each list all their token indices."""
        if isinstance(tokens, str) or not all(isinstance(token, str) for token in tokens):
            raise InputError(f"the tokens must be a list of strings, not {shown(tokens)}")

        def span(role: str, indices: Sequence[int]) -> Span:
            whole = isinstance(indices, Sized) and all(isinstance(i, Integral) for i in indices)
            run = range(indices[0], indices[0] + len(indices)) if whole and len(indices) else None
            if not (run and list(run) == list(indices) and 0 <= run[0] <= run[-1] < len(tokens)):
                raise InputError(
                    f"the {role} must list every index of a run of tokens from 0 to "
                    f"{len(tokens) - 1}, as [3, 4, 5], not {shown(indices)}"
                )
            start = sum(map(len, tokens[: indices[0]])) + int(indices[0])
            return start, start + len(" ".join(tokens[indices[0] : indices[-1] + 1]))

        return cls(" ".join(tokens), span("head", head), span("tail", tail))

    @property
    def head(self) -> str:
        """The head as it is written."""
        return clean_label(self.text[slice(*self.head_span)])

    @property
    def tail(self) -> str:
        """The tail as it is written."""
        return clean_label(self.text[slice(*self.tail_span)])

    def reversed(self) -> Sentence:
        """The same text with head and tail exchanged."""
        spans, concepts = (self.tail_span, self.head_span), (self.tail_concepts, self.head_concepts)
        return Sentence(self.text, *spans, *concepts)

    def shortened(self, reach: int) -> Sentence:
        """Only its opening, which may deny it all, and the words in ``reach`` of an entity."""
        (a, b), (c, d) = sorted([self.head_span, self.tail_span])
        before, between, after = self.text[:a], self.text[b:c], self.text[d:]
        if c < b:
            return self

        def cut(text: str, first: int, last: int) -> str:
            if len(words := text.split(" ")) <= first + last + 3:
                return text
            return " ".join(
                [*words[: first + 1], "...", *words[len(words) - last - 1 :][: 2 * last]]
            )

        before, between = cut(before, reach // 2, reach), cut(between, reach, reach)
        first = len(before), len(before) + b - a
        second = first[1] + len(between), first[1] + len(between) + d - c
        text = before + self.text[a:b] + between + self.text[c:d] + cut(after, reach, 0)
        head, tail = (first, second) if self.head_span < self.tail_span else (second, first)
        return replace(self, text=text, head_span=head, tail_span=tail)


def has_marks(text: str) -> bool:
    """Whether ``text`` marks an entity, and so is meant for :meth:`Sentence.parse`."""
    return _MARK.search(text) is not None
