"""Learn a new relation from one example."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pyg_oneshot.errors import InputError

if TYPE_CHECKING:
    from pyg_oneshot.data import KnowledgeGraph
    from pyg_oneshot.reasoning import Reasoner

__all__ = ["InputError", "KnowledgeGraph", "Reasoner"]

# PyG 2.8.1 triggers this warning whenever it is imported, and users cannot act on it.
warnings.filterwarnings("ignore", r"`torch\.jit\.script` is not supported in Python", FutureWarning)

# Imported on first use, so that `--help` does not wait for torch.
_LAZY = {"KnowledgeGraph": "pyg_oneshot.data", "Reasoner": "pyg_oneshot.reasoning"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
