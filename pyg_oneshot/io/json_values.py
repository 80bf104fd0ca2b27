"""JSON and JSON lines, with the line of every mistake."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.parser_limits import MAX_DEPTH, build_depth_error, is_json_too_deep

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def json_values(
    text: str, source: str, fraction: Callable[[str], Any] = float
) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line on which it starts. ``fraction`` reads ``1.50``."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=fraction)
    line, counted, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{source}, line {error.lineno}: not JSON: {error.msg}") from error
        except ValueError as error:
            raise InputError(f"{source}, line {line}: {error}") from error
        except RecursionError:
            is_too_deep = True
        else:
            is_too_deep = end - found.start() > 2 * MAX_DEPTH and is_json_too_deep(value)
        if is_too_deep:
            raise build_depth_error(source, line, kind="JSON values", max_depth=MAX_DEPTH)
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):  # the last would silently replace the others
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {shown(key)} occurs more than once in one object")
    return members
