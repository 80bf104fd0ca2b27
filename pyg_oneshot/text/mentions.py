"""The pairs of entities in a plain sentence, with the labels that they have in a graph."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product
from typing import Literal, NamedTuple, get_args

from pyg_oneshot.data import KnowledgeGraph, Sentence
from pyg_oneshot.data.sentence import Span
from pyg_oneshot.io.labels import MAX_LABEL
from pyg_oneshot.text.concepts import without_accents, written_name

# Following mentions that each is paired with, unless a sentence is crowded with more than so many.
NEIGHBOURS, _CROWDED = 5, 20
# The most pairs between two lists, beyond which they are taken in step.
_MOST_CROSSED = 100
# The models lose track of a member in a list of so many, and it counts as one mention.
_LONG_LIST = 4
_SHORTEST_UNCASED = 5

_WORD = re.compile(r"[^\W_]+|[^\w\s]")
_IN_A_LIST = re.compile(r"\s*([,;]|[,;]?\s*(and|or|&))\s+(the\s+)?", re.IGNORECASE)
_MODIFIES = re.compile(r"-[a-z]+ ([a-z]+ )?")
# What may stand between two terms: an aside, or other members of a list.
_BESIDE = re.compile(
    r"\s*,.*,[^,]{,40}|\s*\(.*\)[^,]{,40}|[^,]*,? (and|or)( the)? |,? (and|or) [^,]*"
)


#: What a mention is. A pair has the last of these that either of its mentions is.
Sort = Literal["name", "term", "number"]


class Pair(NamedTuple):
    """Two mentions in one sentence, with the labels that they have in the graph."""

    sentence: Sentence
    head: str
    tail: str
    sort: Sort = "name"

    def reversed(self) -> Pair:
        return Pair(self.sentence.reversed(), self.tail, self.head, self.sort)


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    sort: Sort = "name"
    #: The list that it is taken out of, to be read in that list's place.
    among: Span | None = None


class MentionFinder:
    """Links a graph's names: whole words, the longest first, whatever the accents and spacing.

    A name with a capital needs one in the text, so that "US" is not found in "us", unless it is
    long and the text has none. A name that several entities share is left as it is written, since
    nothing says which of them is meant.
    """

    def __init__(self, graph: KnowledgeGraph | None = None) -> None:
        self._entities: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        self._longest: dict[str, int] = {}  # the most words of a name, by its first word
        named = ((written_name(graph, label), label) for label in graph.entities) if graph else ()
        for name, label in named:
            if words := _words(name):
                self._entities.setdefault(words, []).append((name, label))
                self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))

    def mentions(self, text: str, names: list[Span]) -> list[Mention]:
        """The graph's entities, and those of a tagger's ``names`` that it lacks.

        A part of a longer name is no match, as Paris is none in "Paris Hilton".
        """
        linked = [own for own in self._linked(text) if not any(_is_part(own, n) for n in names)]
        others = [span for span in names if not any(_overlap(own, span) for own in linked)]
        found = [Mention(*span, self._named(text, span)) for span in others]
        for own in linked:  # The "engineer" of "the engineer Anna Berg" is born nowhere.
            is_common = text[own.start : own.end].islower() and not text.islower()
            is_tagged = any(_overlap(own, span) for span in names)
            found.append(own._replace(sort="term") if is_common and not is_tagged else own)
        return sorted(found)

    def labelled(self, sentence: Sentence) -> Pair:
        """A sentence whose entities are marked already. One that the graph lacks keeps its text."""
        head, tail = (
            self._label(_words(name), name) or name for name in (sentence.head, sentence.tail)
        )
        return Pair(sentence, head, tail)

    def _named(self, text: str, span: Span) -> str:
        written = text[slice(*span)]
        # In a text without capitals, only the tagger can tell that "paris" is a name.
        return self._label(_words(written), written, text.islower()) or written

    def _linked(self, text: str) -> Iterator[Mention]:
        found = list(_WORD.finditer(text)) if self._entities else []
        words = [_folded(match[0]) for match in found]
        is_lower, free = text.islower(), 0  # the first word that no mention has taken
        for first, word in enumerate(words):
            if first < free:
                continue
            for last in range(min(first + self._longest.get(word, 0), len(words)), first, -1):
                start, end = found[first].start(), found[last - 1].end()
                is_name = is_lower and end - start >= _SHORTEST_UNCASED
                if label := self._label(tuple(words[first:last]), text[start:end], is_name):
                    yield Mention(start, end, label)
                    free = last
                    break

    def _label(self, words: tuple[str, ...], written: str, is_name: bool = False) -> str | None:
        named = self._entities.get(words, [])
        labels = [label for name, label in named if name == written] or [
            label for name, label in named if is_name or name.islower() or not written.islower()
        ]
        return written if len(labels) > 1 else next(iter(labels), None)


def pairs(
    text: str, mentions: list[Mention], terms: Sequence[Span] = (), numbers: Sequence[Span] = ()
) -> Iterator[tuple[Pair, Sentence]]:
    """Two different entities that stand near each other, and the sentence that a model is to read.

    The earlier is the head. One of the ``terms`` may hold a mention, as "Lyme disease" does, and
    then both are tried.
    """
    dates = [Mention(*span, text[slice(*span)], "number") for span in numbers]
    dates = [own for own in dates if not any(_overlap(other, own[:2]) for other in mentions)]
    reach = NEIGHBOURS if len(mentions) <= _CROWDED else 2
    # In "Oslo-based Norda", Oslo has to do with Norda alone.
    bound = {
        a[:2]: b[:2] for a, b in pairwise(mentions) if _MODIFIES.fullmatch(text, a.end, b.start)
    }
    found = [
        (first, second)
        for first, second in _near(text, mentions, reach)
        if second[:2] not in bound and bound.get(first[:2], second[:2]) == second[:2]
    ]
    for first, second in _near(text, sorted(mentions + dates), reach) if dates else ():
        if (first.sort == "number") != (second.sort == "number"):
            found.append((first, second))
    # Terms are many and mostly beside the point, so each is paired only with what comes next.
    every = [own for own in mentions if not any(_overlap(own, span) for span in terms)]
    every = sorted(every + [Mention(*span, text[slice(*span)], "term") for span in terms])
    for first, second in _near(text, every, 3) if terms else ():
        between = text[first.end : second.start]
        is_next = not any(first.end <= own.start < second.start for own in every)
        is_near = is_next or _BESIDE.fullmatch(between)
        if {first[:2], second[:2]} & {*terms} and is_near and not _IN_A_LIST.fullmatch(between):
            found.append((first, second))
    for first, second in found:
        if first.label != second.label and max(len(first.label), len(second.label)) <= MAX_LABEL:
            sort = max(first.sort, second.sort, key=get_args(Sort).index)
            pair = Pair(Sentence(text, first[:2], second[:2]), first.label, second.label, sort)
            yield pair, _alone(text, first, second)


def rivals(first: Pair, second: Pair) -> bool:
    """Whether two pairs of one sentence are of the same entities, in full or in part."""

    def is_same(end: str) -> bool:
        (a, b), (c, d) = (getattr(pair.sentence, f"{end}_span") for pair in (first, second))
        return getattr(first, end) == getattr(second, end) or (a < d and c < b)

    return is_same("head") and is_same("tail")


def _near(text: str, mentions: list[Mention], reach: int) -> Iterator[tuple[Mention, Mention]]:
    lists = [mentions[:1]]
    for last, mention in pairwise(mentions):
        if not _IN_A_LIST.fullmatch(text, last.end, mention.start):
            lists.append([])
        lists[-1].append(mention)
    for position, members in enumerate(lists):
        # "A and B married" says something of A and B, and a long list nothing of its members.
        if len(members) <= 3:
            yield from pairwise(members)
        passed = 0
        for others in lists[position + 1 : position + 1 + reach]:
            if passed >= reach:
                break
            passed += len(others) if len(others) < _LONG_LIST else 1
            if len(members) == len(others) and "respectively" in text[others[-1].end :][:20]:
                yield from zip(_taken(members, 2), _taken(others, 2), strict=True)
                continue
            is_few = len(members) * len(others) <= max(_MOST_CROSSED, len(members), len(others))
            both = _taken(members, _LONG_LIST), _taken(others, _LONG_LIST)
            yield from product(*both) if is_few else zip(*both, strict=False)


def _taken(members: list[Mention], fewest: int) -> list[Mention]:
    """The members, each taken out of their list if it has so many."""
    whole = (members[0].start, members[-1].end) if len(members) >= fewest else None
    return [member._replace(among=whole) for member in members]


def _alone(text: str, first: Mention, second: Mention) -> Sentence:
    """The sentence with each of the two in the place of the list that it is taken out of."""
    (a, b), (c, d) = first.among or first[:2], second.among or second[:2]
    parts = [text[:a], text[first.start : first.end], text[b:c], text[second.start : second.end]]
    ends = list(accumulate(map(len, parts)))
    return Sentence("".join(parts) + text[d:], (ends[0], ends[1]), (ends[2], ends[3]))


def _overlap(mention: Mention, span: Span) -> bool:
    return mention.start < span[1] and span[0] < mention.end


def _is_part(mention: Mention, span: Span) -> bool:
    return span[0] <= mention.start and mention.end <= span[1] and mention[:2] != span


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(_folded, _WORD.findall(name)))


def _folded(word: str) -> str:
    return {"\u2019": "'", "\u2013": "-"}.get(word) or without_accents(word).casefold()
