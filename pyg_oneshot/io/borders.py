"""The rules and row counts that Markdown and database shells print around a table."""

import re
from collections.abc import Sequence

# The last character of a border that has as many cells as the rows of its table.
BORDER_ENDINGS = frozenset("-=:_).")

_LINE = r"\-=_\u2500-\u257f"
_RULE_CELL = re.compile(rf"[\s:+|]*+[{_LINE}][\s:+|{_LINE}]*+")
_FOOTER_OR_FENCE = re.compile(
    r"\(\d+ (rows?|row\(s\)|records?)( affected)?\)|\[\d+ rows x \d+ columns\]"
    r"|\d+ (rows?|row\(s\)|record\(s\)) (in set|selected|returned|affected)\b.*|```\w*",
    re.IGNORECASE,
)


def is_rule_cell(cell: str) -> bool:
    """Return whether `cell` is part of a horizontal rule, such as `:--`."""
    return bool(_RULE_CELL.fullmatch(cell))


def is_border(cells: Sequence[str]) -> bool:
    """Return whether a row is a horizontal rule, a code fence, or a footer such as `(3 rows)`."""
    parts = [part for cell in cells if (part := cell.strip())]
    if all(map(is_rule_cell, parts)):
        return len("".join(parts)) >= 3
    return bool(_FOOTER_OR_FENCE.fullmatch(" ".join(parts)))
