"""Detection of a PyG release that cannot construct layers on the running Python version."""

import sys

import torch_geometric
from torch_geometric.nn import SimpleConv

from pyg_oneshot.errors import InputError


class UnsupportedPythonError(InputError):
    """The installed PyG cannot construct a ``MessagePassing`` layer on this Python version."""


def check_message_passing() -> None:
    """Construct a PyG layer that has no parameters and draws no random numbers.

    Raises:
        UnsupportedPythonError: If that fails, as PyG 2.8.1 does on Python 3.15, where it calls
            ``typing._eval_type`` without a required argument.
    """
    try:
        # Not `MessagePassing` itself: constructing a layer replaces its class's `propagate`.
        SimpleConv()
    except (AttributeError, TypeError) as error:
        python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise UnsupportedPythonError(
            f"torch-geometric {torch_geometric.__version__} cannot construct a MessagePassing "
            f"layer on Python {python_version} ({error}): install pyg_oneshot under Python 3.14, "
            f"or upgrade to a torch-geometric release that supports Python {python_version}"
        ) from None
