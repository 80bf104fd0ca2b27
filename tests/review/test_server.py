from threading import Event

import pytest

from pyg_oneshot.review.server import application, listen
from pyg_oneshot.review.session import Session
from pyg_oneshot.review.store import Store

VERDICT = {"head": "Peru", "tail": "Spanish", "verdict": "accept"}


@pytest.fixture
def session(demo, tmp_path):
    """A session whose search does not end while the test runs."""
    done = Event()
    given = {(demo.entity_index("France"), demo.entity_index("French")): "accept"}
    session = Session(Store(tmp_path / "v.tsv", demo), lambda _: done.wait() and None, None, given)
    yield session
    done.set()
    session.close()


@pytest.fixture
def client(session):
    return application(session, "secret").test_client()


def test_a_verdict_is_on_disk_and_does_not_wait_for_the_search(client, tmp_path):
    state = client.post("/secret/verdict", json=VERDICT).json
    assert state["busy"] and state["counts"] == {"accept": 1}
    assert "\nPeru\tSpanish\taccept\t(unnamed)" in (tmp_path / "v.tsv").read_text()
    facts = client.get("/secret/download?format=tsv&name=speaks").text
    assert facts == "head\trelation\ttail\nPeru\tspeaks\tSpanish\n"


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("/verdict", {"json": VERDICT}, 404),
        ("/guess/verdict", {"json": VERDICT}, 404),
        ("/secret/verdict", {"json": VERDICT, "headers": {"Origin": "http://other.test"}}, 403),
        ("/secret/verdict", {"json": VERDICT, "headers": {"Host": "other.test"}}, 400),
        ("/secret/verdict", {"data": VERDICT}, 415),
        ("/secret/verdict", {"json": [VERDICT]}, 400),
        ("/secret/verdict", {"json": VERDICT | {"verdict": "yes"}}, 400),
        ("/secret/verdict", {"json": VERDICT | {"head": None}}, 400),
        (
            "/secret/verdict",
            {"json": {"head": "France", "tail": "French", "verdict": "reject"}},
            400,
        ),
    ],
)
def test_what_is_refused_leaves_no_verdict(client, tmp_path, path, options, status):
    assert client.post(path, **options).status_code == status
    assert not list(tmp_path.glob("v.tsv*"))


def test_download_merges_journal_and_refuses_another_relation(client, tmp_path):
    path = tmp_path / "v.tsv"
    path.write_text(older := "head\ttail\tverdict\trelation\nJapan\tJapanese\taccept\tspeaks\n")
    assert client.post("/secret/verdict", json=VERDICT).json["name"] == "speaks"
    path.write_text(older)
    assert "Peru\tSpanish\taccept" in client.get("/secret/download?format=verdicts").text
    assert "Peru\tspeaks\tSpanish" in client.get("/secret/download?format=tsv").text
    response = client.get("/secret/download?format=tsv&name=likes")
    assert response.status_code == 400 and "about 'speaks', not 'likes'" in response.json["error"]
    assert client.get("/secret/state").json["can_save"] and path.read_text() == older
    assert not client.post("/secret/save", json={}).json["notice"]
    assert "Peru\tSpanish\taccept" in path.read_text()


def test_unreadable_file_is_a_notice(client, tmp_path):
    client.post("/secret/verdict", json=VERDICT)
    (tmp_path / "v.tsv").write_text("head\ttail\tverdict\nPeru\tSpan")
    state = client.get("/secret/state").json
    assert "line 2" in state["notice"] and state["counts"] == {"accept": 1}


def test_it_listens_on_loopback_at_a_new_address_each_time(session):
    servers, addresses = zip(*(listen(session) for _ in range(2)), strict=True)
    assert {server.socket.getsockname()[0] for server in servers} == {"127.0.0.1"}
    assert len({address.split("/")[3] for address in addresses}) == 2
    for server in servers:
        server.close()


@pytest.mark.parametrize(
    ("typed", "first"),
    [("garcia marq", "Gabriel García Márquez"), ("JAPAN", "Japan"), ("Brazl", "Brazil")],
)
def test_search(client, typed, first):
    assert client.get("/secret/entities", query_string={"name": typed}).json[0]["name"] == first
