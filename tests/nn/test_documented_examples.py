"""The manual's examples of a sampled batch and of a two-layer encoder run as written."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_example(page):
    (source,) = re.findall(r"```py\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    namespace = {}
    exec(source, namespace)
    return namespace


def test_sampled_batch_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert run_example("docs/model.md")["vectors"].shape == (5, 16)


def test_two_layer_example():
    assert run_example("docs/extending.md")["model"].conv.num_hops == 2
