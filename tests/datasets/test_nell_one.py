import hashlib
import json
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from pyg_oneshot import InputError
from pyg_oneshot.datasets import FewRel, NELLOne, download

FILES = {
    "path_graph": "c:city:lima\tin\tc:land:peru\nc:city:quito\tin\tc:land:ecuador\n",
    "train_tasks.json": json.dumps({"capital": [["c:land:peru", "capital", "c:city:lima"]]}),
    "dev_tasks.json": "{}",
    "test_tasks.json": "{}",
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder served on loopback in place of the published files."""
    served = tmp_path / "served"
    served.mkdir()
    for name, text in FILES.items():
        (served / name).write_bytes(text.encode())
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(NELLOne, "url", f"http://127.0.0.1:{server.server_port}")
    checksums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}
    monkeypatch.setattr(NELLOne, "checksums", checksums)
    monkeypatch.setattr("time.sleep", lambda _: None)  # between two tries
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PYG_ONESHOT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("PYG_ONESHOT_DATA", raising=False)
    yield served
    server.shutdown()
    server.server_close()


def test_downloads_once(mirror):
    dataset = NELLOne()
    assert dataset[0].edge_index.tolist() == [[0, 1], [3, 2]]
    assert dataset.split.train[0].candidates.tolist() == [0, 1]
    (mirror / "path_graph").unlink()
    assert NELLOne().split.graph.triples() == dataset.split.graph.triples()


def test_download_writes_nothing_to_a_pipe(mirror, tmp_path):
    program = (
        "from pathlib import Path; from pyg_oneshot.datasets.download import fetch; "
        f"fetch(Path({str(tmp_path)!r}), {NELLOne.url!r}, {NELLOne.checksums!r})"
    )
    result = subprocess.run([sys.executable, "-W", "ignore", "-c", program], capture_output=True)
    assert result.stderr == b""
    assert (tmp_path / "path_graph").read_text() == FILES["path_graph"]


def test_download_shows_a_progress_bar_in_a_terminal(mirror, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    NELLOne()
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("served", [None, "{ }"])
def test_a_failed_download_says_what_to_put_where(mirror, tmp_path, served):
    (mirror / "dev_tasks.json").unlink()
    if served:
        (mirror / "dev_tasks.json").write_text(served)
    with pytest.raises(InputError) as error:
        NELLOne()
    folder = tmp_path / "cache" / "nell-one"
    assert f"put dev_tasks.json, test_tasks.json in {folder}" in str(error.value)
    assert sorted(path.name for path in folder.iterdir()) == ["path_graph", "train_tasks.json"]


def test_a_login_page_is_not_kept_and_a_home_folder_is_not_overwritten(mirror, monkeypatch):
    monkeypatch.setattr(FewRel, "url", NELLOne.url)
    monkeypatch.setenv("HOME", str(mirror.parent))
    (mirror / "train_wiki.json").write_text("<html>Log in</html>")
    with pytest.raises(InputError, match="wrong checksum"):
        assert FewRel("~/mine").train
    assert not list((mirror.parent / "mine").iterdir())

    (own := mirror.parent / "mine" / "train_wiki.json").write_text("mine")
    with pytest.raises(InputError, match="is not the published file"):
        assert FewRel("~/mine").train
    assert own.read_text() == "mine"


def test_a_silent_server_is_tried_three_times(tmp_path, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    monkeypatch.setattr(download, "TIMEOUT", 0.05)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(InputError, match="Timeout"),
    ):
        download.fetch(tmp_path, f"http://127.0.0.1:{server.getsockname()[1]}", {"a": "0"})
    assert len(pauses) == 2


def test_a_folder_of_the_users_is_only_read(mirror, tmp_path, monkeypatch):
    folder = mirror.rename(tmp_path / "nell-one")
    monkeypatch.setenv("PYG_ONESHOT_DATA", str(tmp_path))
    assert NELLOne()[0].num_nodes == 4
    assert sorted(path.name for path in folder.iterdir()) == sorted(FILES)

    (folder / "dev_tasks.json").write_text("mine")
    with pytest.raises(InputError, match=r"dev_tasks\.json is not the published file"):
        NELLOne(folder)
    assert (folder / "dev_tasks.json").read_text() == "mine"


def test_the_real_files(nell_one):
    graph, parts = nell_one.graph, (nell_one.train, nell_one.dev, nell_one.test)
    assert (len(graph.entities), len(graph.relations), len(graph.facts)) == (68544, 291, 181109)
    assert [sum(len(task.pairs) for task in part) for part in parts] == [8526, 1004, 2158]
    published = [123, 5716, 299, 11618, 2160, 786, 2100, 2222, 1084, 10569, 3174]
    assert [len(task.candidates) for task in nell_one.test] == published
