"""The page's server. It listens on loopback, and answers only at an address that holds a secret."""

import io
import secrets
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, get_args

import waitress
from flask import Blueprint, Flask, Response, abort, request, send_file

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.output import write_rows
from pyg_oneshot.io.verdicts import Pair, Verdict, get_delimiter
from pyg_oneshot.reasoning import accepted_facts
from pyg_oneshot.reasoning.plot import svg
from pyg_oneshot.review.search import Search
from pyg_oneshot.review.session import Session
from pyg_oneshot.review.store import StaleVerdictError

HOST = "127.0.0.1"
_DOWNLOADS = ("tsv", "csv", "ttl", "nt")
_HEADERS = {
    # The pictures' own styles are inline.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def listen(session: Session, port: int = 0) -> tuple[Any, str]:
    """A server whose ``run`` answers until it is interrupted, and the page's address."""
    secret = secrets.token_urlsafe(24)
    try:
        server = waitress.create_server(application(session, secret), host=HOST, port=port)
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from error
    return server, f"http://{HOST}:{server.effective_port}/{secret}/"


def application(session: Session, secret: str) -> Flask:
    """The page and its calls, all under ``/secret/``."""
    app = Flask(__name__, static_folder=None)
    # Another site's name may be made to point here, and its requests then carry that name.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=2**20)
    app.register_blueprint(_routes(session), url_prefix=f"/{secret}")

    @app.before_request
    def from_this_page() -> None:
        origin = request.host_url.rstrip("/")
        if request.headers.get("Origin", origin) != origin:
            abort(403)

    @app.after_request
    def protected(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def refused(error: Exception) -> tuple[dict, int]:
        return {"error": str(error)}, 409 if isinstance(error, StaleVerdictError) else 400

    return app


def _routes(session: Session) -> Blueprint:
    routes, graph = Blueprint("review", __name__, static_folder="static"), session.graph
    search, drawing = cache(lambda: Search(graph)), Lock()

    def pair_of(given: Any) -> Pair:
        return graph.entity_index(given.get("head")), graph.entity_index(given.get("tail"))

    @routes.get("/")
    def page() -> Response:
        return routes.send_static_file("page.html")

    @routes.get("/state")
    def state() -> dict:
        return session.state()

    @routes.post("/verdict")
    def verdict() -> dict:
        given, words = request.get_json(), (*get_args(Verdict), None)
        if not isinstance(given, dict) or given.get("verdict", "") not in words:
            raise InputError("a verdict is accept, reject or skip, or null to remove one")
        is_changed = session.judge(pair_of(given), given["verdict"], given.get("previous"))
        return session.state() | {"changed": is_changed}

    @routes.post("/save")
    def save_file() -> dict:
        session.store.save()
        return session.state()

    @routes.get("/pair")
    def pair() -> dict:
        return session.card(pair_of(request.args))

    @routes.get("/picture")
    def picture() -> Response:
        explanation = session.explanation(pair_of(request.args))
        with drawing:  # matplotlib's settings are the whole process's.
            return Response(svg(explanation, "stacked" in request.args), mimetype="image/svg+xml")

    @routes.get("/entities")
    def entities() -> list:
        found = search()(request.args.get("name", ""))
        return [session.entity(index) | {"details": graph.details(index)} for index in found]

    @routes.get("/download")
    def download() -> Response:
        format = request.args.get("format")
        table = session.store.get_table()
        if format == "verdicts":
            content = table.encode(get_delimiter(session.store.path))
            return send_file(
                io.BytesIO(content), as_attachment=True, download_name=session.store.path.name
            )
        if format not in _DOWNLOADS:
            raise InputError(f"unknown format {shown(format)}")
        facts = accepted_facts(graph, table, request.args.get("name") or None)
        with TemporaryDirectory() as folder:
            path = Path(folder, f"facts.{format}")
            write_rows(list(facts.columns), facts.itertuples(index=False), format, path)
            return send_file(io.BytesIO(path.read_bytes()), None, True, path.name)

    return routes
