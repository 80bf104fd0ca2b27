"""The error for a PyG release that cannot construct layers, as 2.8.1 on Python 3.15."""

import subprocess
import sys
import textwrap
from functools import partial
from pathlib import Path

import pytest
import torch_geometric.inspector
from torch_geometric.nn import MessagePassing

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.cli.main import main
from pyg_oneshot.nn import ENCODERS, GMatching, MetaR, ModelSettings, OneShotModel, RelQueryAttnConv

MESSAGE = "cannot construct a MessagePassing layer .*'type_params'.* under Python 3.14"
CONSTRUCTORS = {name: partial(make, 4, 4, 4) for name, make in ENCODERS.items()} | {
    "one-shot-model": partial(OneShotModel, 3, 2),
    "pyg-encoder": partial(OneShotModel, 3, 2, ModelSettings(encoder="GATv2Conv")),
    "gmatching": partial(GMatching, 3, 2),
    "metar": partial(MetaR, 3, 2),
}


@pytest.fixture
def incompatible_pyg(monkeypatch):
    def eval_type(*_):
        raise TypeError("_eval_type() missing 1 required positional argument: 'type_params'")

    monkeypatch.setattr(torch_geometric.inspector, "eval_type", eval_type)


@pytest.mark.parametrize("name", CONSTRUCTORS)
@pytest.mark.usefixtures("incompatible_pyg")
def test_constructor_names_the_fix(name):
    with pytest.raises(InputError, match=MESSAGE):
        CONSTRUCTORS[name]()


@pytest.mark.usefixtures("incompatible_pyg")
def test_checkpoint_is_not_reported_as_damaged():
    graph = KnowledgeGraph.from_triples([("a", "r", "b")])
    with pytest.raises(InputError, match=f"^torch-geometric .*{MESSAGE}"):
        Reasoner(graph, Path(__file__).parents[1] / "released" / "paper-attention")


@pytest.mark.usefixtures("incompatible_pyg")
def test_train_command_prints_one_line(demo_file, tmp_path, capsys):
    arguments = ["train", str(demo_file), "--architecture", "paper", "--out", str(tmp_path / "out")]
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "under Python 3.14" in line


def test_python_version_alone_is_not_rejected(monkeypatch):
    class Version(tuple):
        major = 3
        minor = 15

    monkeypatch.setattr(sys, "version_info", Version((3, 15, 0, "final", 0)))
    assert RelQueryAttnConv(4, 2, 4).out_channels == 2


def test_check_leaves_the_base_class_unmodified():
    RelQueryAttnConv(4, 2, 4)
    assert MessagePassing.propagate.__module__ == MessagePassing.__module__


def test_invalid_argument_keeps_its_own_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'head'"):
        RelQueryAttnConv(4, 4, head=2)


def test_imports_and_default_model_construct_no_layer(demo_file):
    program = """
        import sys
        import torch_geometric.nn

        def fail(*args, **kwargs):
            raise TypeError("a layer was constructed")

        torch_geometric.nn.MessagePassing.__init__ = fail
        import pyg_oneshot.nn, pyg_oneshot.text, pyg_oneshot.training
        from pyg_oneshot import KnowledgeGraph, Reasoner

        reasoner = Reasoner(KnowledgeGraph.read(sys.argv[1]))
        print(reasoner.relation([("France", "French")]).tails("Peru")["tail"][0])
    """
    command = [sys.executable, "-c", textwrap.dedent(program), str(demo_file)]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "Spanish\n"
