"""Checks that three unnamed columns are head, relation and tail, in that order."""

import re

from pyg_oneshot.errors import shown
from pyg_oneshot.io.header_row import NUMBER
from pyg_oneshot.io.labels import LabelRows

_SAMPLE_SIZE = 2000
_PREDICATE = re.compile(
    r"(?i:.+[ _](in|of|by|to|for|at|with|on|from|through|into|as)|(has|is|was)[ _].+|isa"
    r"|treats|binds|inhibits|activates|regulates|causes|prevents|knows|likes|follows|owns|cites"
    r"|contains|borders|speaks|wrote|founded|directed|uses|requires|imports|eats|plays)"
    r"|(has|is)[A-Z]\w+|[a-z]\w+(In|Of|By|To|For|At|With|On|From)"
)


def find_order_problem(triples: LabelRows) -> str | None:
    """Return why column 1 or 3 is more likely the relation than column 2, or None."""
    heads, middle, tails = (set(column) for column in _sample_columns(triples))
    # One head with many relations is common, unlike one tail with many.
    for number, candidate, other, min_count in ((3, tails, heads, 1), (1, heads, tails, 2)):
        is_rare = len(middle) > 10 and 3 * len(candidate) < min(len(middle), len(other))
        if (is_rare and len(candidate) >= min_count) or _is_relation(
            candidate, middle, other, min_count=min_count
        ):
            return f"column {number} looks more like the relation than column 2 does"
    return None


def find_score_problem(triples: LabelRows) -> str | None:
    """Return why the columns are more likely head, tail and a score, or None."""
    sample = _sample_columns(triples)
    heads = set(sample[0])
    middle = set(sample[1])
    for index in (2, 1):
        values = sample[index]
        numbers = set(filter(NUMBER.fullmatch, values))
        has_fractions = not all(map(str.isdecimal, numbers))
        # Some scores may be missing, and ids may well be whole numbers.
        is_score = sum(value in numbers for value in values) >= 0.9 * len(values) and (
            not all(map(NUMBER.fullmatch, heads))
            or (has_fractions and all(map(str.isdecimal, heads)))
        )
        all_middle = list(triples.column(1, _compute_step(triples)))
        is_varied = len(middle) > 10 or _is_mostly_within(middle, heads)
        is_varied |= has_fractions and 2 * len(set(all_middle)) > len(all_middle) > 1
        if is_score and is_varied and (index == 2 or has_fractions):
            return (
                f"column {index + 1} holds numbers, such as {shown(min(numbers))}, and so may be "
                "a score that leaves no relation"
            )
    return None


def _is_relation(candidate: set[str], middle: set[str], other: set[str], *, min_count: int) -> bool:
    """Return whether `candidate` holds the relations, and `middle` and `other` the entities."""
    if not candidate.isdisjoint(middle | other) or len(candidate) > len(middle):
        return False
    has_fewer = len(candidate) < len(middle)
    if has_fewer and _is_mostly_within(middle, other):
        return True
    predicate_fraction = _compute_predicate_fraction(middle)
    if len(middle) > 1 and _compute_predicate_fraction(candidate) >= 0.5 and not predicate_fraction:
        return True
    if not has_fewer or predicate_fraction >= 0.25:
        return False
    shared_names = [label for label in middle & other if not NUMBER.fullmatch(label)]
    are_names = len(middle) > 2 and all(label[0].isupper() for label in middle | other)
    are_words = len(candidate) >= min_count and all(label[0].islower() for label in candidate)
    return len(shared_names) > 1 or (are_names and are_words and not "".join(middle).isupper())


def _compute_predicate_fraction(labels: set[str]) -> float:
    return sum(bool(_PREDICATE.fullmatch(label)) for label in labels) / len(labels)


def _is_mostly_within(labels: set[str], others: set[str]) -> bool:
    return 2 * len(labels & others) >= len(labels) > 1


def _compute_step(triples: LabelRows) -> int:
    return len(triples) // _SAMPLE_SIZE + 1


def _sample_columns(triples: LabelRows) -> list[list[str]]:
    """Return evenly spaced rows by column, without the first row, which may be a header."""
    columns = (list(triples.column(index, _compute_step(triples))) for index in range(3))
    return [column[1:] or column for column in columns]
