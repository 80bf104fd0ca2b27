"""A pretrained encoder that reads tokens with roles."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import Dropout, Linear

from pyg_oneshot.nn.low_rank_linear import LowRankLinear
from pyg_oneshot.text.marking import Role, Tokens
from pyg_oneshot.text.pretrained import by_length, load_pretrained

ROLE_SCALE = 0.3  # word vectors are small, so the roles' vectors move more slowly than the rest


class Words(NamedTuple):
    """A batch of encoded inputs."""

    vectors: Tensor  # [n, length, channels]
    earlier: Tensor  # the same, two thirds of the way through the layers
    roles: Tensor  # [n, length]
    parts: Tensor  # [n, length], which text of its input a token is from; -1 for any other
    mask: Tensor  # [n, length], false for padding

    def mean(self, chosen: Tensor) -> Tensor:
        """``[n, k, channels]`` means of the tokens that are true in ``[n, k, length]``."""
        weights = chosen.to(self.vectors.dtype)
        return (weights / weights.sum(-1, keepdim=True).clamp(min=1)) @ self.vectors


class TextEncoder(torch.nn.Module):
    """Encodes inputs of one text or two, in batches of like length.

    Args:
        name: A Hugging Face name or folder.
        rank: That of the adapter on each linear layer; 0 leaves the whole encoder to be trained.
        strength: Multiplies the adapter once it is trained.
        revision: As in :func:`~.hub.snapshot`.
    """

    def __init__(
        self, name: str, rank: int, strength: float = 1.0, revision: str | None = None
    ) -> None:
        super().__init__()
        self.model, self.tokenizer, self.revision = load_pretrained(name, revision)
        words = self.model.get_input_embeddings().weight
        self.channels: int = self.model.config.hidden_size
        self.roles = torch.nn.Parameter(torch.zeros(len(Role), words.size(1)))
        self.fingerprint = hashlib.sha256(words[-256:].detach().numpy().tobytes()).hexdigest()[:16]
        self._templates = {count: _template(self.tokenizer(*"a" * count)) for count in (1, 2)}
        self._has_segments = getattr(self.model.config, "type_vocab_size", 0) > 1
        if getattr(self.model, "pooler", None) is not None:
            self.model.pooler = None
        if rank:
            self._adapt(rank, strength)

    def window(self, texts: int) -> int:
        """The most tokens of each text, in an input of that many."""
        positions = getattr(self.model.config, "max_position_embeddings", 512)
        # RoBERTa does not use its first two positions, and padding may add three.
        limit = min(self.tokenizer.model_max_length, positions - 2) - 3
        return (limit - sum(part < 0 for _, part, _ in self._templates[texts])) // texts

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each text, in which ``[SEP]`` and its like are ordinary words."""
        # Byte-level tokenizers spell a word differently when no space comes before it.
        spaced = ["".join(f" {word}" for word in text.split()) for text in texts]
        encodable = [text.encode(errors="replace").decode() for text in spaced]
        return self.tokenizer(
            encodable, add_special_tokens=False, split_special_tokens=True, verbose=False
        )["input_ids"]

    def forward(
        self, inputs: Sequence[Sequence[Tokens]], pool: Callable[[Words, list[int]], Tensor]
    ) -> Tensor:
        """A row for each input, which ``pool`` makes of a batch and its places in ``inputs``."""
        rows = [self._framed(texts) for texts in inputs]
        batches = by_length([len(row) for row in rows], self.roles.device)
        pooled = [pool(self._encode([rows[index] for index in batch]), batch) for batch in batches]
        order = torch.tensor([index for batch in batches for index in batch])
        return torch.cat(pooled)[order.argsort()]

    def _framed(self, texts: Sequence[Tokens]) -> list[tuple[int, int, int, int]]:
        """Each token's id, role, part and segment, with the encoder's special tokens."""
        row: list[tuple[int, int, int, int]] = []
        for special, part, segment in self._templates[len(texts)]:
            tokens = [(special, Role.CONTEXT)] if part < 0 else texts[part]
            row += [(token, int(role), part, segment) for token, role in tokens]
        return row

    def _encode(self, rows: list[list[tuple[int, int, int, int]]]) -> Words:
        # Every new shape costs the CPU's matrix library a compilation, so lengths are rounded up.
        length, device = -(-len(rows[0]) // 4) * 4, self.roles.device
        padded = [row + [(0, 0, -1, 0)] * (length - len(row)) for row in rows]
        ids, roles, parts, segments = torch.tensor(padded, device=device).unbind(-1)
        sizes = torch.tensor([len(row) for row in rows], device=device)
        mask = torch.arange(length, device=device) < sizes.unsqueeze(1)
        embedded = self.model.get_input_embeddings()(ids)
        output = self.model(
            inputs_embeds=embedded + ROLE_SCALE * torch.nn.functional.embedding(roles, self.roles),
            attention_mask=mask.long(),
            output_hidden_states=True,
            **({"token_type_ids": segments} if self._has_segments else {}),
        )
        earlier = output.hidden_states[round(2 / 3 * (len(output.hidden_states) - 1))]
        return Words(output.last_hidden_state.float(), earlier.float(), roles, parts, mask)

    def _adapt(self, rank: int, strength: float) -> None:
        self.model.requires_grad_(False)
        for module in list(self.model.modules()):
            if isinstance(module, Dropout):  # slow on a CPU, and a small adapter does without
                module.p = 0.0
            for name, child in list(module.named_children()):
                if isinstance(child, Linear):
                    setattr(module, name, LowRankLinear(child, rank, strength))


def _template(probe: Any) -> list[tuple[int, int, int]]:
    """A tokenizer's frame: (id, -1, segment) is a special token, and (0, n, segment) text n."""
    ids = probe["input_ids"]
    tokens = zip(ids, probe.sequence_ids(), probe.encodings[0].type_ids, strict=True)
    template: list[tuple[int, int, int]] = []
    for part, run in groupby(tokens, key=lambda token: token[1]):
        found = [(token, -1, segment) for token, _, segment in run]
        template += found if part is None else [(0, part, found[0][2])]
    return template
