"""A line on standard error for work that turns out to take more than two seconds."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm.auto import tqdm

DELAY = 2.0  # seconds

_busy = threading.Lock()


def is_interactive() -> bool:
    """Return whether progress bars can be drawn: in a terminal or a notebook, not in a log."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


def create_progress_bar(*args: Any, enabled: bool = True, **options: Any) -> tqdm:
    """Return a ``tqdm`` bar that is drawn only if it is ``enabled`` and :func:`is_interactive`."""
    return tqdm(*args, disable=not (enabled and is_interactive()), **options)


@contextmanager
def stage(name: str, total: int | None = None) -> Iterator[tqdm]:
    """Shows the time that has passed, and with a ``total`` how far the bar has been updated.

    It is shown in a terminal or a notebook. Work within other work shows nothing of its own.
    """
    if not (is_interactive() and _busy.acquire(blocking=False)):
        yield tqdm(disable=True)
        return
    layout, done = None if total else "{desc}: {elapsed}", threading.Event()
    try:
        with tqdm(None, name, total, False, bar_format=layout, delay=DELAY, miniters=0) as bar:

            def tick() -> None:
                while not done.wait(DELAY / 2):
                    bar.update(0)

            (clock := threading.Thread(target=tick, daemon=True)).start()
            try:
                yield bar
            finally:
                done.set()
                clock.join()
    finally:
        _busy.release()


def counted[Item](items: Iterable[Item], name: str, total: int | None) -> Iterator[Item]:
    """The items, as a :func:`stage` that counts them."""
    with stage(name, total) as bar:
        for item in items:
            yield item
            bar.update()
