"""Lines of prose to paragraphs: which line ends only wrap the text."""

import re
from collections.abc import Iterator
from itertools import pairwise

_STOP = re.compile(r"""[.!?:;\u3002]["'\u2019\u201d)]*(\[\d+])*$""")
_ITEM = re.compile(r"([-*\u2022]|\d{1,2}[.)]|#+)\s")
_PROSE = re.compile(rf"^{_ITEM.pattern}|[a-z\d]{{3}}[.!?] [A-Z]")
_MARKUP = re.compile(r"^(>\s*)+|^[-=~*_^]{3,}$")
# No text is wrapped at a wider margin. A line is full if its next word would pass this share.
_WIDEST, _FULL = 200, 0.75


def paragraphs(block: list[str]) -> Iterator[tuple[int, str]]:
    """The paragraphs in a run of trimmed lines, each with the position of its first line.

    A line that was wrapped is joined to the next by a line end. A heading, an item of a list, and
    lines of which none ends a sentence each stand alone.
    """
    is_prose, start = any(ends_sentence(line) or _PROSE.search(line) for line in block), 0
    # An address cannot be wrapped, and so may pass the margin.
    margin = max(
        (len(line) for line in block if len(line) <= _WIDEST and "://" not in line), default=0
    )
    for end, (line, below) in enumerate(pairwise([*block, ""]), 1):
        goes_on = below[:1].islower() and not ends_sentence(line)
        is_full = _FULL * margin < len(line) + len(below.partition(" ")[0]) and len(line) <= margin
        is_apart = not below or _ITEM.match(below) or line.startswith("#")
        if is_apart or not (is_prose and (goes_on or is_full)):
            yield start, "\n".join(block[start:end])
            start = end


def without_markup(line: str) -> str:
    """Without the marks of a quoted line, and nothing of a rule or a heading's underline."""
    return _MARKUP.sub("", line)


def ends_sentence(line: str) -> bool:
    """Whether a line ends in a stop."""
    return _STOP.search(line[-40:]) is not None


def unwrapped(text: str) -> str:
    """On one line, with a word that was broken at a hyphen made whole."""
    text = re.sub(r"(?<=[a-z])-\n(?=[a-z])|\xad\n?", "", text)
    return " ".join(re.sub(r"(?<=\w)-\n", "-", text).split())
