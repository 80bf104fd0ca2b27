"""Vectors of entities' names, for the evidence ranker."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.nn.functional import normalize

from pyg_oneshot.io.cache import Entry
from pyg_oneshot.io.labels import packed, unpacked
from pyg_oneshot.progress import create_progress_bar
from pyg_oneshot.text.hub import revision_of
from pyg_oneshot.text.pretrained import load_pretrained

WIDTH = 128
_TOKENS, _BATCH_TOKENS = 32, 1024


def name_vectors(
    names: Sequence[str], encoder: str, revision: str | None = None, piped: bool = False
) -> ndarray:
    """``[names, d]`` unit vectors, and zeros for an empty name. They are kept in the cache folder,
    unless the names were ``piped``.
    """
    revision = revision or revision_of(encoder)
    entry = Entry("names", revision.encode(), packed(names).data, piped=piped)
    if stored := entry.read():
        return stored["vectors"]
    if not (distinct := sorted(set(names) - {""})):
        return np.zeros((len(names), 0), np.float32)
    vectors = _remembered(distinct, encoder, revision, piped)
    # What all names have in common is taken out, and the main axes of the rest are kept.
    vectors = normalize(vectors - vectors.mean(0), dim=1)
    vectors = normalize(vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WIDTH:])
    row = {name: position for position, name in enumerate(["", *distinct])}
    found = np.pad(vectors.numpy(), ((1, 0), (0, 0)))[[row[name] for name in names]]
    entry.write({"vectors": found})
    return found


def _remembered(names: list[str], encoder: str, revision: str, piped: bool) -> Tensor:
    """The encoder's vectors. The last graph's are kept, so an edit costs only its new names."""
    entry, known = Entry("last-names", revision.encode(), piped=piped), {}
    if stored := entry.read():
        known = dict(zip(unpacked(stored["names"]), stored["vectors"], strict=True))
    if new := [name for name in names if name not in known]:
        known |= zip(new, _encoded(new, encoder, revision).numpy(), strict=True)
    vectors = np.stack([known[name] for name in names])
    entry.write({"names": packed(names), "vectors": vectors})
    return torch.from_numpy(vectors)


@torch.no_grad()
def _encoded(names: list[str], encoder: str, revision: str) -> Tensor:
    model, tokenizer, _ = load_pretrained(encoder, revision)
    tokens = tokenizer(names, truncation=True, max_length=_TOKENS)["input_ids"]
    lengths = torch.tensor([len(ids) for ids in tokens])
    vectors = torch.empty(len(names), model.config.hidden_size)
    with create_progress_bar(
        total=len(names), desc="reading names", unit="name", leave=False, delay=2
    ) as bar:
        # Names of one length need no padding, which would double the work.
        for length in lengths.unique().tolist():
            for rows in (lengths == length).nonzero().flatten().split(_BATCH_TOKENS // length):
                ids = torch.tensor([tokens[row] for row in rows.tolist()])
                vectors[rows] = model(input_ids=ids).last_hidden_state.mean(1)
                bar.update(len(rows))
    return vectors
