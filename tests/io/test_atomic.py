import os
import signal
import subprocess
import sys

import pytest

from pyg_oneshot.io.atomic import remove_stale_parts, replacing

KILLED_WRITER = """
import os, signal, sys
from pathlib import Path
from pyg_oneshot.io.atomic import replacing

if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
with replacing(Path(sys.argv[1])) as stream:
    stream.write(b"partial")
    stream.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""


def run_killed_writer(path, kind):
    result = subprocess.run([sys.executable, "-c", KILLED_WRITER, path, kind], check=False)
    assert result.returncode == -signal.SIGKILL


@pytest.fixture(params=["unnamed", "named"])
def temporary_file_kind(request, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


def test_kill_leaves_no_file_with_o_tmpfile(saved, tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except AttributeError, OSError:
        pytest.skip("needs O_TMPFILE")
    run_killed_writer(saved("old"), "unnamed")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_next_write_removes_the_part_file_of_its_target_only(saved, tmp_path):
    path = saved("old", "out[1].tsv")
    run_killed_writer(path, "named")
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["old", "partial"]
    others = [saved("", ".out[1].tsv.part"), saved("", f".other.{'0' * 32}.part")]
    with replacing(path) as stream:
        stream.write(b"new")
    assert set(tmp_path.iterdir()) == {path, *others}
    assert path.read_text() == "new"


def test_running_writer_is_not_disturbed(tmp_path, temporary_file_kind):
    path = tmp_path / "out.tsv"
    with replacing(path) as first:
        first.write(b"first")
        with replacing(path) as second:
            second.write(b"second")
        remove_stale_parts(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]


def test_permissions(tmp_path, temporary_file_kind):
    def write_and_get_mode(**options):
        with replacing(path, **options) as stream:
            stream.write(b"content")
        return path.stat().st_mode & 0o777

    (reference := tmp_path / "reference").touch()
    path = tmp_path / "out.tsv"
    assert write_and_get_mode() == reference.stat().st_mode & 0o777
    path.chmod(0o640)
    assert write_and_get_mode() == 0o640
    assert write_and_get_mode(private=True) == 0o600
