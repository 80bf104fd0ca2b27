"""Where work runs: on which device, and in which of the processes that ``torchrun`` starts."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import torch
import torch.distributed as dist

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.progress import create_progress_bar

# A program's own process group is left alone: its ranks need not all make the same calls.
_rank, _count = 0, 1
_WORKER = "pyg_oneshot"


def usable_device(name: str | torch.device) -> torch.device:
    """The device of that name, or the error that says that there is none."""
    try:
        probe = torch.zeros(1, device=name)
        probe.cpu()  # The meta device creates tensors, and holds no data.
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device {shown(name)} is not available here") from error
    return probe.device


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Draw from ``seed`` on the CPU and on ``device``, and leave the program's own draws alone.

    No other GPU is touched, since that would start it and take its memory.
    """
    gpus = [device.index] if device is not None and device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield


@contextmanager
def processes() -> Iterator[None]:
    """Join the other processes of a ``torchrun``. Inside, all must make the same calls."""
    global _rank, _count
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "TORCHELASTIC_RUN_ID" not in os.environ:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    dist.init_process_group("gloo")  # NCCL cannot add up the entity table's sparse gradients
    _rank, _count = dist.get_rank(), dist.get_world_size()
    try:
        yield
    finally:
        _rank, _count = 0, 1
        dist.destroy_process_group()


def rank() -> int:
    """This process's number. Only the first writes files and messages."""
    return _rank


def count() -> int:
    return _count


def wait() -> None:
    """Until every process has come this far."""
    if _count > 1:
        dist.barrier()


def threaded[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """``work`` on every item, in order, in as many threads as torch uses.

    That pays for work in NumPy, SciPy and Arrow, which let other threads run. Work within such
    work stays in its thread.
    """
    items, threads = iter(items), _threads()
    first = list(islice(items, 2 * threads))
    if min(len(first), threads) < 2:
        yield from map(work, chain(first, items))
        return
    # The cores are all taken, so within a worker torch must not start threads of its own.
    with ThreadPoolExecutor(threads, _WORKER, torch.set_num_threads, (1,)) as pool:
        # Only a few are begun at a time, so results do not pile up and an interrupt is quick.
        begun = deque(pool.submit(work, item) for item in first)
        try:
            while begun:
                yield begun.popleft().result()
                begun.extend(pool.submit(work, item) for item in islice(items, 1))
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)  # A worker also set the default of new threads.


def together(first: Callable[[], Any], *others: Callable[[], Any]) -> list[Any]:
    """The result of each. The first is worked out in this thread, so an interrupt can stop it."""
    if (threads := _threads()) < 2:
        return [work() for work in (first, *others)]
    with ThreadPoolExecutor(threads - 1, _WORKER) as pool:
        begun = [pool.submit(work) for work in others]
        return [first(), *(own.result() for own in begun)]


def _threads() -> int:
    return 1 if threading.current_thread().name.startswith(_WORKER) else torch.get_num_threads()


def shared[Item, Result](
    work: Callable[[Item], Result],
    items: Sequence[Item],
    threads: bool = False,
    bar: str | None = None,
) -> list[Result]:
    """``work`` on every item, in order. Each process does a share, and all get every result.

    Args:
        work: Must not depend on which items came before.
        items: The same in every process.
        threads: Whether to work as :func:`threaded` does.
        bar: The title of a progress bar.
    """
    own = items[_rank::_count]
    found = threaded(work, own) if threads else map(work, own)
    results = list(create_progress_bar(found, bar, len(own), enabled=bool(bar) and _rank == 0))
    if _count == 1:
        return results
    shares: list[Any] = [None] * _count
    dist.all_gather_object(shares, results)
    return [shares[position % _count][position // _count] for position in range(len(items))]
