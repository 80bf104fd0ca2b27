"""Checkpoints that were saved with fewer features. They give the scores that they gave."""

from dataclasses import replace

import torch
from torch import Tensor

from pyg_oneshot.errors import InputError
from pyg_oneshot.evidence.network import SymmetricNetwork
from pyg_oneshot.io.checkpoint import Checkpoint

# Release 0.1 kept its weights for types and names apart, as terms, at a third of their size.
_TERM_SCALE = 3.0
_LIKE = ["tail.types", "tail.vectors"]
_WITHIN = ["shared_types", "shared_vectors", "same_vectors"]
_BETWEEN = ["types", "vectors"]


def migrated_settings(saved: Checkpoint) -> dict:
    """Terms were fitted to labels as they stand, with no namespace for a type."""
    return saved.settings | ({"reading": "verbatim"} if "terms.like" in saved.tensors else {})


def migrated(saved: Checkpoint, networks: dict[str, SymmetricNetwork]) -> Checkpoint:
    """The checkpoint with the columns of ``networks``. Those that it lacks get no weight."""
    tensors = dict(saved.tensors)
    for part, network in networks.items():
        # Release 0.1 stored the same features under another name.
        names = [name.replace("kindred", "cooccurring") for name in saved.labels[part]]
        if not set(names) <= set(network.names):
            raise InputError("the model was trained on other features than this release has")
        own = torch.tensor([network.names.index(name) for name in names])
        width = len(network.names)
        gains = torch.cat([own, width + torch.arange(network.first.out_features)])
        for key, empty in network.state_dict().items():
            empty = torch.zeros_like(empty)
            stored = tensors.get(f"{part}.{key}", empty[:0])
            if key == "direct":
                if len(stored):
                    places = _places(
                        network, [name for name in names if name in network.linear_names]
                    )
                    rows = torch.cat([places, torch.tensor([-1])])[-len(stored) :]
                    empty[rows[:, None], places] = stored
                tensors[f"{part}.{key}"] = empty
            elif key in ("first.weight", "context.1.weight"):
                tensors[f"{part}.{key}"] = empty.index_copy(1, own, stored)
            elif key in ("context.3.weight", "context.3.bias"):
                tensors[f"{part}.{key}"] = empty.index_copy(0, gains, stored)
    if "terms.like" in tensors:
        _move_terms(tensors, networks)
    return replace(saved, tensors=tensors)


def _move_terms(tensors: dict[str, Tensor], networks: dict[str, SymmetricNetwork]) -> None:
    like, within, between = (
        _TERM_SCALE * tensors.pop(f"terms.{name}") for name in ("like", "within", "between")
    )
    # A network takes the mean of a column and its mirror image, where the terms took the sum.
    direct, shared = tensors["pairs.direct"], _places(networks["pairs"], _WITHIN)
    direct[-1, _places(networks["pairs"], _LIKE)], direct[-1, shared] = 2 * like, within[0]
    direct[shared[:, None], shared] = within[1:]
    tensors["relations.direct"][-1, _places(networks["relations"], _BETWEEN)] = 2 * between


def _places(network: SymmetricNetwork, names: list[str]) -> Tensor:
    return torch.tensor([network.linear_names.index(name) for name in names])
