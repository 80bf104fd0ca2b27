import subprocess
import sys

import pytest


@pytest.fixture
def serve(tmp_path):
    """Starts `review` in a process of its own, and gives that and the page's address."""
    started = []

    def serve(*words):
        command = [
            "-m",
            "pyg_oneshot",
            "review",
            *words,
            "--verdicts",
            "verdicts.tsv",
            "--no-browser",
        ]
        process = subprocess.Popen(
            [sys.executable, *map(str, command)], cwd=tmp_path, stdout=subprocess.PIPE, text=True
        )
        started.append(process)
        return process, process.stdout.readline().strip()

    yield serve
    for process in started:
        process.kill()
        process.communicate()
