"""A large file's facts, parsed once."""

import json
import logging
from array import array
from collections.abc import Callable
from logging.handlers import BufferingHandler

import numpy as np

from pyg_oneshot.io.cache import Entry
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.labels import LabelRows, packed, unpacked
from pyg_oneshot.io.text import File

# A smaller file is parsed in a fraction of a second.
MIN_BYTES = 4 << 20

log = logging.getLogger("pyg_oneshot.io")


def cached_facts(parse: Callable[[File], Facts], file: File, options: str) -> Facts:
    """What ``parse`` makes of ``file`` with ``options``, and the warnings that it gives."""
    if len(file.data) < MIN_BYTES or file.is_pipe:
        return parse(file)
    entry = Entry("facts", file.data, options.encode())
    if stored := entry.read():
        triples = LabelRows(3)
        triples.labels += unpacked(stored["labels"])
        triples.codes = array("i", stored["codes"].tobytes())
        rest = json.loads(stored["rest"].tobytes())
        for warning in rest.pop("warnings"):
            log.warning("%s", warning)
        return Facts(triples, **rest)

    log.addHandler(heard := BufferingHandler(2**62))
    try:
        facts = parse(file)
    finally:
        log.removeHandler(heard)
    # While a handler listens, Python no longer prints what no other handler takes.
    if not log.hasHandlers() and logging.lastResort:
        for record in heard.buffer:
            logging.lastResort.handle(record)
    if log.isEnabledFor(logging.WARNING):
        rest = vars(facts) | {"warnings": [record.getMessage() for record in heard.buffer]}
        triples = rest.pop("triples")
        codes = np.array(triples.codes, np.int32)
        entry.write(
            {"labels": packed(triples.labels), "codes": codes, "rest": packed([json.dumps(rest)])}
        )
    return facts
