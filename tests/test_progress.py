import logging
import sys
import threading
import time
from functools import partial

import pytest
import torch

from pyg_oneshot import progress
from pyg_oneshot.errors import unknown_label
from pyg_oneshot.parallel import threaded


@pytest.mark.parametrize("shown", [True, False])
def test_only_slow_and_outermost_work_is_shown_in_a_terminal(monkeypatch, capsys, caplog, shown):
    caplog.set_level(logging.INFO, "pyg_oneshot")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: shown)
    monkeypatch.setattr(progress, "DELAY", 60)
    with progress.stage("quick"):
        pass
    monkeypatch.setattr(progress, "DELAY", 0.01)
    with progress.stage("slow") as bar, progress.stage("inner"):
        time.sleep(0.3)
        bar.update()
    printed = capsys.readouterr().err
    assert ("slow" in printed) == shown and "quick" not in printed and "inner" not in printed


def test_threads_keep_the_order_and_do_not_nest(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)

    def work(number):
        inner = set(threaded(lambda _: threading.current_thread(), range(4)))
        return number, inner == {threading.current_thread()} != {threading.main_thread()}

    assert list(threaded(work, range(20))) == [(number, True) for number in range(20)]
    assert torch.get_num_threads() == 2


def test_a_slip_is_found_among_many_labels(monkeypatch):
    monkeypatch.setattr("pyg_oneshot.errors._ALL_COMPARED", 0)
    labels = [*(f"ex:Straße_{number}" for number in range(999)), "ex:New_York", "ex:Newark"]
    assert "nearest: 'ex:New_York'" in str(unknown_label("entity", "ex:newy ork", labels))
