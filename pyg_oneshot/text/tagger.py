"""The names in a sentence, by a pretrained tagger, and its common terms and numbers."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch

from pyg_oneshot.data.sentence import Sentence, Span
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.text.hub import TAGGER
from pyg_oneshot.text.mentions import Sort
from pyg_oneshot.text.pretrained import batches, load_pretrained
from pyg_oneshot.text.words import Words, with_capitals

_WINDOW = 256  # tokens
# Over the kinds of `Words`: "lung cancer", "type 2 diabetes", "E kinase", "E's disease".
# A noun before "of", as in "the cause of", names a relation and not a thing.
_TERM = re.compile(r"(?>(?:[JNPE]|(?<=N)9(?=N)|(?<=[EP])S(?=N))*(?:[NP]|E(?![JNP])))(O?)")
_GENERAL = re.compile(
    r"(people|person|human|patient|adult|child(ren)?|wom[ae]n|m[ae]n|doctor|researcher|scientist"
    r"|expert|stud(y|ie)|trial|case|evidence|drug|medicine|disease|infection|virus|condition|body"
    r"|symptom|sign|treatment|risk|dose|rise|year|month|week|day|hour|night|time|world)s?",
    re.IGNORECASE,
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? "
_NUMBER = re.compile(
    rf"(?<![\w-])(?:\d\d? {_MONTH}|{_MONTH}(?:\d\d?, )?|[$\u20ac\xa3])?\d+(?:[-.,/]\d+)*"
    r"(?: (?:thousand|[mb]illion))?(?![\w-])"
)


class Name(NamedTuple):
    start: int
    end: int
    kind: str  # as the tagger has it, such as PER


class Tagger:
    """Finds names with a Hugging Face model for token classification.

    Args:
        name: The model's name or folder. Its labels are ``O``, ``B-kind`` and ``I-kind``.
        device: Where it runs.
    """

    def __init__(self, name: str = TAGGER, device: str | torch.device = "cpu") -> None:
        model, self.tokenizer, _ = load_pretrained(name, head="TokenClassification")
        _check_labels(name, list(model.config.id2label.values()))
        self.model = model.to(device)

    @torch.inference_mode()
    def names(self, sentences: Sequence[str]) -> list[list[Name]]:
        """Where each sentence has a name."""
        found: list[list[Name]] = [[] for _ in sentences]
        if not sentences:
            return found
        texts = [
            with_capitals(text) if text.islower() or text.isupper() else text for text in sentences
        ]
        window = min(_WINDOW, self.tokenizer.model_max_length)
        encoded = self.tokenizer(
            texts, truncation=True, max_length=window, return_overflowing_tokens=True
        )
        for rows, inputs in batches(encoded, self.model.device):
            for row, own in zip(rows, self.model(**inputs).logits.argmax(2).tolist(), strict=True):
                labels = [self.model.config.id2label[label] for label in own]
                sentence = encoded["overflow_to_sample_mapping"][row]
                found[sentence] += _names(texts[sentence], encoded.encodings[row], labels)
        return [
            sorted(own for own in spans if sum(map(str.isalnum, text[own.start : own.end])) > 1)
            for spans, text in zip(found, sentences, strict=True)
        ]


def terms(sentence: str, names: list[Span]) -> list[Span]:
    """The noun phrases without their articles, such as "lung cancer", that do not end in a name."""
    spans, kinds = Words.of(sentence, names)
    phrases = (match for match in _TERM.finditer(kinds) if match[0][-1] not in "EO")
    found = ((spans[match.start()][0], spans[match.end() - 1][1]) for match in phrases)
    return [span for span in found if not _GENERAL.fullmatch(sentence, *span)]


def numbers(sentence: str) -> list[Span]:
    """The dates and other numbers."""
    return [match.span() for match in _NUMBER.finditer(sentence)]


def sorts(example: Sentence, names: list[Name]) -> set[Sort]:
    """The sorts of pair that an example's relation may hold for, given where it has ``names``."""
    if _NUMBER.fullmatch(example.head) or _NUMBER.fullmatch(example.tail):
        return {"number"}
    return {"name", "term"} if _has_term(example, names) else {"name"}


def _check_labels(name: str, labels: list[str]) -> None:
    """Every label except ``O`` marks a name, so placeholder labels would make names of any word."""
    if "O" not in labels or any(re.fullmatch(r"LABEL_\d+", label) for label in labels):
        raise InputError(
            f"the tagger {shown(name)} has the labels {shown(labels)}, but needs 'O' and labels "
            "such as 'B-PER' and 'I-PER': set 'id2label' in its config.json, or use another model"
        )


def _has_term(example: Sentence, names: list[Name]) -> bool:
    def kind(span: Span) -> str | None:
        if example.text[slice(*span)].split()[-1].islower() and not example.text.islower():
            return None
        return next((own.kind for own in names if own.start < span[1] and span[0] < own.end), None)

    kinds = {kind(example.head_span), kind(example.tail_span)}
    return None in kinds or ("MISC" in kinds and not kinds & {"PER", "LOC"})


def _names(text: str, encoding: Any, labels: list[str]) -> list[Name]:
    """A word has the label of its first token."""
    names: list[Name] = []
    last, tokens = "O", zip(encoding.word_ids, encoding.offsets, labels, strict=False)
    for word, run in groupby(tokens, key=lambda token: token[0]):
        _, offsets, (label, *_) = zip(*run, strict=True)
        label, name = "O" if word is None else label, Name(offsets[0][0], offsets[-1][1], label[2:])
        if label != "O":
            # The parts of "Coca-Cola" or "BCR-ABL" are words to a tokenizer.
            gap = text[names[-1].end : name.start] if names else " "
            is_joined = not gap or (gap == "-" and text[name.start : name.end].isupper())
            if is_joined or (name.kind == last[2:] and not label.startswith("B-")):
                name = names.pop()._replace(end=name.end)
            names.append(name)
        last = label
    # The stop that ends a sentence is no part of its last name, unless that is abbreviated.
    if names and re.search(r"(?<!\.)\b\w{4,}\.$", text[names[-1].start : names[-1].end]):
        names[-1] = names[-1]._replace(end=names[-1].end - 1)
    return names
