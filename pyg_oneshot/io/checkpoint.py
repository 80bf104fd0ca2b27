"""A checkpoint: a folder with ``checkpoint.json`` and the safetensors file that it names."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.atomic import lock_directory, remove_stale_parts, replacing
from pyg_oneshot.io.paths import expand_path

FORMAT_VERSION = 1
MANIFEST = "checkpoint.json"

_SCRATCH = ".unfinished-weights-"


@dataclass
class Checkpoint:
    """What is stored of a model.

    Args:
        kind: Which class reads it back.
        settings: What that class needs to rebuild the model.
        tensors: The weights.
        labels: For each table of vectors, the label of every row.
        card: How the weights came about: data, seed, budget.
    """

    kind: str
    settings: dict[str, Any]
    tensors: dict[str, Tensor]
    labels: dict[str, list[str]] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: str | Path) -> None:
        """Write to ``folder``. A reader finds the old checkpoint or the new one, never a mix."""
        try:
            directory = prepare_folder(folder)
            with lock_directory(directory):
                _remove_leftovers(directory)
                try:
                    self._save(directory)
                finally:
                    _remove_leftovers(directory)
        except (OSError, SafetensorError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot save a model in {folder}: {cause}") from error

    def _save(self, directory: Path) -> None:
        # The weights are named by their content, so replacing the manifest is the one commit.
        # They pass through a file, because in memory a large table would be there twice.
        scratch = Path(mkdtemp(prefix=_SCRATCH, dir=directory))
        tensors = {name: t.detach().cpu().contiguous() for name, t in self.tensors.items()}
        safetensors.torch.save_file(tensors, draft := scratch / "weights")
        weights = _weights_file(directory, digest := _digest(draft))
        # Mark the old and the new weights: `_remove_leftovers` deletes those that end up unused.
        for path in filter(None, (_current_weights(directory), weights)):
            (scratch / path.name).touch()
        with replacing(weights) as stream, draft.open("rb") as source:
            shutil.copyfileobj(source, stream)
        manifest = {"format_version": FORMAT_VERSION, "kind": self.kind, "weights_sha256": digest}
        parts = {"settings": self.settings, "card": self.card, "labels": self.labels}
        with replacing(directory / MANIFEST) as stream:
            stream.write(json.dumps(manifest | parts, indent=1).encode() + b"\n")

    def holding(self, name: str, part: Checkpoint) -> Checkpoint:
        """This checkpoint with another inside it."""
        return replace(
            self,
            settings=self.settings | {name: {"kind": part.kind, "settings": part.settings}},
            tensors=self.tensors | {f"{name}/{key}": value for key, value in part.tensors.items()},
            labels=self.labels | {f"{name}/{key}": value for key, value in part.labels.items()},
        )

    def parted(self, name: str) -> tuple[Checkpoint, Checkpoint | None]:
        """The reverse of :meth:`holding`: the checkpoint without that part, and the part."""
        if name not in self.settings:
            return self, None
        settings, prefix = dict(self.settings), f"{name}/"
        outer, part = Checkpoint(self.kind, settings, {}, {}, self.card), settings.pop(name)
        inner = Checkpoint(**part, tensors={})
        for kind in ("tensors", "labels"):
            for key, value in getattr(self, kind).items():
                owner = inner if key.startswith(prefix) else outer
                getattr(owner, kind)[key.removeprefix(prefix)] = value
        return outer, inner

    @classmethod
    def load(cls, folder: str | Path, kind: str | None = None) -> Checkpoint:
        """Read ``folder``, which must hold that ``kind`` of checkpoint if one is given."""
        folder = expand_path(folder)
        with reading(folder):
            manifest = _manifest(folder)
            if kind not in (None, found := manifest["kind"]):
                raise InputError(f"{folder} holds a model of kind {found!r}, not {kind!r}")
            weights = _weights_file(folder, manifest["weights_sha256"])
            if _digest(weights) != manifest["weights_sha256"]:
                raise ValueError(f"{weights.name} fails its checksum")
            tensors = {name: t.clone() for name, t in safetensors.torch.load_file(weights).items()}
            return cls(found, manifest["settings"], tensors, manifest["labels"], manifest["card"])

    @staticmethod
    def kind_of(folder: str | Path) -> str:
        """The kind of model in ``folder``, without reading its weights."""
        with reading(folder):
            return _manifest(expand_path(folder))["kind"]


def prepare_folder(folder: str | Path) -> Path:
    """Make ``folder`` and check that a checkpoint may be saved there, ahead of long work."""
    folder = expand_path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _current_weights(folder)
    return folder


def remove_checkpoints(folder: Path, kind: str) -> None:
    """Delete those of that kind in ``folder`` and just below it, and then what is left empty.

    Any other file is the user's, and stays.
    """
    for own in [*(path for path in folder.glob("*") if not path.is_symlink()), folder]:
        with suppress(InputError):
            if Checkpoint.kind_of(own) == kind and (weights := _current_weights(own)):
                (own / MANIFEST).unlink()
                weights.unlink(missing_ok=True)
                _remove_leftovers(own)
                with suppress(OSError):
                    own.rmdir()
                    folder.rmdir()


@contextmanager
def reading(folder: str | Path) -> Iterator[None]:
    """Report a failure to read or rebuild a checkpoint as one line about that folder."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"the checkpoint in {folder} is damaged: {cause}") from error


def _remove_leftovers(directory: Path) -> None:
    """Delete the temporary files and unused weights of finished, failed or killed saves."""
    current_weights = _current_weights(directory)
    for scratch in directory.glob(f"{_SCRATCH}*"):
        for marker in scratch.glob("weights-*.safetensors"):
            if directory / marker.name != current_weights:
                (directory / marker.name).unlink(missing_ok=True)
        shutil.rmtree(scratch, ignore_errors=True)
    remove_stale_parts(directory)


def _manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a model folder: it has no {MANIFEST}")
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"{folder} has checkpoint format {manifest['format_version']!r} and this "
            f"release reads format {FORMAT_VERSION}: upgrade pyg_oneshot"
        )
    if not all(isinstance(manifest[part], dict) for part in ("settings", "labels", "card")):
        raise ValueError("its settings, labels and card must be JSON objects")
    return manifest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _weights_file(folder: Path, digest: str) -> Path:
    return folder / f"weights-{int(digest[:12], 16):012x}.safetensors"


def _current_weights(folder: Path) -> Path | None:
    if not (folder / MANIFEST).exists():
        return None
    try:
        return _weights_file(folder, json.loads((folder / MANIFEST).read_bytes())["weights_sha256"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder / MANIFEST} is not a pyg_oneshot checkpoint, and is left as it is: "
            "choose another folder"
        ) from error
