"""Whether a sentence asserts a claim."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from pyg_oneshot.data import Sentence
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.text.hub import ENTAILMENT
from pyg_oneshot.text.pretrained import batches, load_pretrained

_WINDOW = 256  # tokens

# A quotation may hold several sentences, so only the first stop counts.
_STOP = re.compile(r"\?|(?<![A-Z.])[.!] [A-Z]")
_DOUBT = re.compile(
    r"\b(not|never|no(?! ?\.)|neither|nor|cannot|den(y|ie[sd])|fail(s|ed)?|refus\w+|myth|falsely"
    r"|false|untrue|wrongly|mistaken\w*|misconception|rather than|instead of"
    r"|(may|might)(?! ?,? ?\d)|could|would|will|should|if|whether|perhaps|possibl[ey]|probabl[ey]"
    r"|alleged\w*|rumou?r\w*|reportedly|supposedly|suspect\w*|speculat\w+|doubt\w*|unclear"
    r"|unconfirmed|(plan\w*|hop\w+|intend\w*|expected|want\w*) to|propos\w+|consider(s|ing))\b"
    r"|n['\u2019]t\b"
)


class Entailment:
    """A small model for natural language inference, on a ``device``."""

    def __init__(self, device: str | torch.device = "cpu") -> None:
        model, self.tokenizer, _ = load_pretrained(ENTAILMENT, head="SequenceClassification")
        labels = [label for _, label in sorted(model.config.id2label.items())]
        if len(labels) != 2 or "entailment" not in labels:
            raise InputError(
                f"the model {shown(ENTAILMENT)} has the labels {shown(labels)}, but needs "
                "'entailment' and one other label"
            )
        self._entailment_index = labels.index("entailment")
        self.model = model.to(device)

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str], claims: Sequence[str]) -> Tensor:
        """The log odds that each sentence entails the claim beside it."""
        found = torch.empty(len(sentences))
        entailed = self._entailment_index
        if not sentences:
            return found
        texts = (
            [text.encode(errors="replace").decode() for text in t] for t in (sentences, claims)
        )
        encoded = self.tokenizer(
            *texts, truncation=True, max_length=_WINDOW, split_special_tokens=True
        )
        for rows, inputs in batches(encoded, self.model.device):
            logits = self.model(**inputs).logits.float().cpu()
            found[rows] = logits[:, entailed] - logits[:, 1 - entailed]
        return found


def is_question(sentence: Sentence) -> bool:
    """Whether the next stop after its two entities is a question mark."""
    stop = _STOP.search(sentence.text, max(sentence.head_span[1], sentence.tail_span[1]))
    return stop is not None and stop[0] == "?"


def has_doubt(text: str) -> bool:
    """Whether a text has a word of negation, doubt or intent."""
    return _DOUBT.search(text) is not None


def is_doubted(sentence: Sentence) -> bool:
    """Whether the clause of its two entities has such a word."""
    (a, b), (c, d) = sorted([sentence.head_span, sentence.tail_span])
    text = sentence.text
    before, after = re.split("[,;]", text[:a])[-1], re.split("[,;]", text[d:])[0].split()[:3]
    between = re.sub(r"^\s*,.*,", "", text[b:c])
    return has_doubt(" | ".join([before[:1].lower() + before[1:], between, *after]))
