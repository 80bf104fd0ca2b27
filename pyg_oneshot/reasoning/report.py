"""Results as one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd

from pyg_oneshot.io.atomic import replacing
from pyg_oneshot.io.output import printable
from pyg_oneshot.reasoning.explanation import Explanation
from pyg_oneshot.reasoning.plot import svg


def write_report(
    path: str | Path, title: str, table: pd.DataFrame, explanations: Sequence[Explanation]
) -> None:
    """The table, then the reasons and the picture of each explanation."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = templates.get_template("report.html").render(
        title=title, table=table, explanations=explanations, picture=_picture
    )
    with replacing(Path(path)) as stream:
        stream.write(page.encode("utf-8", "backslashreplace"))


def _picture(explanation: Explanation) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg(explanation)).decode()}"
