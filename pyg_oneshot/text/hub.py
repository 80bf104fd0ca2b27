"""A pretrained model's files, at one revision. Only a model that is not here needs a network."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.paths import expand_path

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_12 = "sentence-transformers/all-MiniLM-L12-v2"
BERT = "google-bert/bert-base-uncased"
ENTAILMENT = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
TAGGER = "dslim/bert-base-NER"

REVISIONS = {
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MINILM_12: "a50ef00143b4d5391434df20ae11632588ac25be",
    BERT: "86b5e0934494bd15c9632b12f734a8a67f723594",
    ENTAILMENT: "262ae02f29173eec1c250f90804dc7edc677dcff",
    TAGGER: "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
}

_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_OTHERS = re.compile(
    r"(config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json"
    r"|model\.safetensors\.index\.json|(vocab|merges)\.txt|[\w.]+\.model"
)
_VOCABULARY = re.compile(r"tokenizer\.json|vocab\.(json|txt)|.*\.model")
_TIMEOUT = 20  # seconds


class Snapshot(NamedTuple):
    """A model's folder, and its commit on the hub or else the hash of its weights."""

    folder: Path
    revision: str


def snapshot(name: str, revision: str | None = None) -> Snapshot:
    """The files of a folder, or of a name on the Hugging Face hub.

    Without ``revision``, a name has the one in ``REVISIONS``, or else the one that is here
    already, or else the latest.
    """
    if (folder := expand_path(name)).is_dir():
        found = _digest(folder)
        _check_vocabulary_file(name, [path.name for path in folder.iterdir()])
        if revision not in (None, found):
            raise InputError(f"{shown(name)} has other weights than the model was trained on")
        return Snapshot(folder, found)
    revision = revision or REVISIONS.get(name)
    try:
        with _silence_hub():
            folder = _cached(name, revision) or _downloaded(name, revision)
    except InputError:
        raise
    except Exception as error:  # The hub's client and its HTTP library each have their own.
        cause = " ".join(str(error).split())[:150] or type(error).__name__
        raise InputError(
            f"cannot download the model {shown(name)} from the Hugging Face hub, and it is not a "
            f"folder here: {cause}"
        ) from error
    return Snapshot(folder, folder.name)


def revision_of(name: str) -> str:
    """That of :func:`snapshot`, with no download if it is pinned."""
    return REVISIONS[name] if name in REVISIONS and not Path(name).is_dir() else snapshot(name)[1]


def imported(module: str) -> Any:
    """A module of the ``[text]`` extra, or the error that says how to get it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"text needs the package {module.partition('.')[0]}: pip install 'pyg_oneshot[text]'"
        ) from None


def _cached(name: str, revision: str | None) -> Path | None:
    config = imported("huggingface_hub").try_to_load_from_cache(name, "config.json", None, revision)
    if not isinstance(config, str):
        return None
    files = [path.name for path in Path(config).parent.iterdir()]
    has_vocabulary = any(map(_VOCABULARY.fullmatch, files))
    shards = [file for file in files if _WEIGHTS.fullmatch(file)]
    is_whole = "model.safetensors" in shards or any(f"of-{len(shards):05}" in s for s in shards)
    return Path(config).parent if has_vocabulary and is_whole else None


def _downloaded(name: str, revision: str | None) -> Path:
    hub = imported("huggingface_hub")
    # Unlike a download, this is not tried again and again, so a lack of network shows at once.
    listed = hub.model_info(name, revision=revision or "main", timeout=_TIMEOUT).siblings
    files = [file.rfilename for file in listed]
    if not (weights := [*filter(_WEIGHTS.fullmatch, files)]):
        raise _no_safetensors(name)
    _check_vocabulary_file(name, files)
    # The weights come last, so that a folder that has them is whole.
    for file in [*filter(_OTHERS.fullmatch, files), *weights]:
        path = Path(hub.hf_hub_download(name, file, revision=revision))
        revision = path.parent.name
    return path.parent


def _digest(folder: Path) -> str:
    digests = []
    for path in sorted(path for path in folder.iterdir() if _WEIGHTS.fullmatch(path.name)):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    if not digests:
        raise _no_safetensors(str(folder))
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _no_safetensors(name: str) -> InputError:
    return InputError(f"{shown(name)} has no model.safetensors, and no other weights are loaded")


def _check_vocabulary_file(name: str, file_names: list[str]) -> None:
    """Without one, transformers builds an empty tokenizer that reads every word as unknown."""
    if not any(map(_VOCABULARY.fullmatch, file_names)):
        raise InputError(
            f"{shown(name)} has no tokenizer files, such as tokenizer.json or vocab.txt: "
            "add them with tokenizer.save_pretrained(directory)"
        )


@contextmanager
def _silence_hub() -> Iterator[None]:
    """Suppress the client's warnings. It shows its progress bars only in a terminal."""
    imported("huggingface_hub.utils.logging")  # It resets the logger's level when first imported.
    log = logging.getLogger("huggingface_hub")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
