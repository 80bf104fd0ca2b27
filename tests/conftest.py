import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYG_ONESHOT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("PYG_ONESHOT_NO_CACHE", raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of benchmark datasets; tests never download them."""
    folder = os.environ.get("PYG_ONESHOT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real datasets: set PYG_ONESHOT_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def nell_one(real_data):
    from pyg_oneshot.datasets import NELLOne

    return NELLOne(real_data / "nell-one").split


@pytest.fixture(scope="session")
def demo_file():
    from pyg_oneshot.cli.demo import GRAPH

    return GRAPH


@pytest.fixture(scope="session")
def demo(demo_file):
    from pyg_oneshot import KnowledgeGraph

    return KnowledgeGraph.read(demo_file)


@pytest.fixture(autouse=True)
def _seeded():
    """No test's random numbers depend on which tests ran before it."""
    torch.manual_seed(0)
