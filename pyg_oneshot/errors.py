"""The one error that means "fix your input", and the wording of an unknown label."""

import re
from collections.abc import Iterable
from heapq import nsmallest
from itertools import islice

SUGGESTIONS = 3
_ALL_COMPARED, _FOR_EACH_PART = 100_000, 20_000


class InputError(ValueError):
    """A mistake in a user's file, label or setting. The message is one line naming the cause."""


def shown(value: object, limit: int = 100) -> str:
    """A user's value for a message: quoted, on one line and never very long."""
    text = " ".join(repr(value).splitlines())
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def unknown_label(kind: str, label: str, known: Iterable[str]) -> InputError:
    """The error for a label that is not among ``known``, with its nearest matches."""
    nearest = ", ".join(shown(other, 200) for other in _nearest(label, list(known)))
    return InputError(f"unknown {kind} {shown(label)}{f'; nearest: {nearest}' if nearest else ''}")


def local_name(label: str) -> str:
    """A label without its namespace: ``tokyo`` for ``concept:city:tokyo``."""
    return label.rpartition("/")[2].rpartition("#")[2].rpartition(":")[2] or label


def short_address(text: str) -> str:
    """A web address by its last part, as reasons give it. Any other text stays whole."""
    return local_name(text) if text.startswith(("http://", "https://")) else text


def _nearest(label: str, known: list[str]) -> list[str]:
    from rapidfuzz import fuzz, process

    def key(text: str) -> str:  # a shared namespace would make all labels look alike
        return local_name(text).casefold().replace("_", " ")

    wanted = key(label)
    known = _sharing_a_part(wanted, known) if len(known) > _ALL_COMPARED else known
    keys = [key(other) for other in known]
    found = process.extract(wanted, keys, scorer=fuzz.ratio, limit=50, score_cutoff=60)
    scores = {i: score for _, score, i in found}
    if len(wanted) > 2:  # a part, such as a surname, counts for as much as a slip of the keys
        holders = (i for i, other in enumerate(keys) if wanted in other)
        for i in nsmallest(50, holders, key=lambda i: len(keys[i])):
            scores[i] = max(scores.get(i, 0), 85)
    ranked = sorted(scores, key=lambda i: (-scores[i], -fuzz.ratio(label, known[i]), known[i]))
    return list(dict.fromkeys(known[i] for i in ranked))[:SUGGESTIONS]


def _sharing_a_part(wanted: str, known: list[str]) -> list[str]:
    """The labels that hold all of ``wanted``, a half or a third. Two slips leave a third whole."""
    text, size = "\0".join(known).casefold().replace("_", " "), len(wanted)
    parts = {wanted[size * i // n : size * (i + 1) // n] for n in (1, 2, 3) for i in range(n)}
    hits = (islice(re.finditer(re.escape(part), text), _FOR_EACH_PART) for part in parts if part)
    found, row, passed = [], 0, 0
    for start in sorted(hit.start() for own in hits for hit in own):
        row, passed = row + text.count("\0", passed, start), start
        found.append(known[row])
    return list(dict.fromkeys(found))
