"""The relations on offer, and which of them each pair of entities has."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from pyg_oneshot.data import Corpus, Sentence
from pyg_oneshot.data.convert import dataframe_table
from pyg_oneshot.data.corpus import sentence_of
from pyg_oneshot.errors import InputError, shown, unknown_label
from pyg_oneshot.io.labels import clean_label
from pyg_oneshot.io.sentences import table_entries
from pyg_oneshot.text.check import CHECKED_THRESHOLD, LEAST_CHECKED, Candidate, Check
from pyg_oneshot.text.concepts import Concepts
from pyg_oneshot.text.entailment import Entailment, has_doubt
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.passages import Texts, entries

NONE = "none"

# Of a sentence with more words, only those within this reach of an entity are checked.
# One with a word of doubt is read whole for as long as it fits the models.
_LONG, _LONG_IN_DOUBT, _REACH = 60, 170, 8
# Log odds by which a pair that no user marked is less likely a fact, and one with a common term.
_UNMARKED, _TERM = 1.0, 1.0
_CANDIDATES = 2  # for each direction

type Examples = Mapping[str, Texts] | str | PathLike | pd.DataFrame


class Query(NamedTuple):
    """A pair of entities to decide on."""

    sentence: Sentence
    is_marked: bool = True  # by a user. Otherwise its direction is open, and most pairs are none.
    allowed: frozenset[str] | None = None  # the relations that it may have; by default all
    has_term: bool = False


class Answer(NamedTuple):
    """The likeliest relation, or "none" if that is too unlikely, and its probability."""

    relation: str
    score: float
    is_reversed: bool


class Relations:
    """Examples and descriptions, embedded once.

    Args:
        model: The fast model.
        concepts: Of the entities.
        corpus: The examples.
        entailment: Checks the fast model's answers, if it is given.
        threshold: The lowest score that is not "none", in place of the defaults.
    """

    @torch.no_grad()
    def __init__(
        self,
        model: TextModel,
        concepts: Concepts,
        corpus: Corpus,
        entailment: Entailment | None,
        threshold: float | None = None,
    ) -> None:
        self.model, self.concepts, self.labels = model, concepts, list(corpus.sentences)
        self.threshold = threshold
        self.support = [self._embed(found) for found in corpus.sentences.values()]
        texts = [corpus.descriptions.get(label) for label in self.labels]
        self.described = [model.describe([text])[0] if text else None for text in texts]
        wanted = {label: found for label, found in corpus.sentences.items() if label != NONE}
        self.check = entailment and Check(entailment, wanted)

    def answers(self, queries: Sequence[Query]) -> list[Answer]:
        """One for each."""
        found = self.candidates(queries)
        best = [(own[0], own[0].unchecked if self.check else own[0].log_odds) for own in found]
        default = self.model.calibration.threshold.item()
        floors = [default if self.threshold is None else self.threshold] * len(found)
        if check := self.check:
            rows = [n for n, q in enumerate(queries) if check.applies(found[n][0], not q.is_marked)]
            for row, own in zip(rows, check([found[row] for row in rows]), strict=True):
                best[row] = own[0], own[1] - _UNMARKED * (not queries[row].is_marked)
                floors[row] = CHECKED_THRESHOLD if self.threshold is None else self.threshold
        scores = torch.tensor([log_odds for _, log_odds in best]).sigmoid().tolist()
        return [
            Answer(
                own.relation if score >= floor else NONE,
                score,
                _leads(own.sentence) != _leads(query.sentence),
            )
            for query, (own, _), score, floor in zip(queries, best, scores, floors, strict=True)
        ]

    def candidates(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        """The fast model's few likeliest answers for each, in order."""
        short = [_shortened(query.sentence) for query in queries]
        read = [q.sentence if q.is_marked else own for q, own in zip(queries, short, strict=True)]
        barred = torch.tensor(
            [[q.allowed is not None and r not in q.allowed for r in self.labels] for q in queries]
        )
        offsets = -50.0 * barred - _TERM * torch.tensor([[q.has_term] for q in queries])
        there = self._log_odds(read) + offsets
        is_open = torch.tensor([not query.is_marked for query in queries])
        rows = (is_open | (there.amax(1) >= LEAST_CHECKED) & bool(self.check)).nonzero().flatten()
        back = torch.full_like(there, -50)
        if len(rows):
            back[rows] = self._log_odds([read[n].reversed() for n in rows.tolist()]) + offsets[rows]
        found = []
        for sentence, is_both, forward, backward in zip(short, is_open, there, back, strict=True):
            ways = [(sentence, forward, backward)]
            ways += [(sentence.reversed(), backward, forward)] if is_both else []
            own = [
                Candidate(way, self.labels[best], values[best].item(), others[best].item())
                for way, values, others in ways
                for best in values.argsort(descending=True, stable=True)[:_CANDIDATES].tolist()
            ]
            found.append(sorted(own, key=lambda candidate: -candidate.log_odds))
        return found

    @torch.no_grad()
    def _log_odds(self, sentences: list[Sentence]) -> Tensor:
        logits = self.model(self.support, self._embed(sentences), self.described)
        shots, flags = map(len, self.support), [item is not None for item in self.described]
        return self.model.calibration(logits, list(shots), flags)

    def _embed(self, sentences: list[Sentence]) -> list[Any]:
        return self.model.embed([self.concepts.annotate(sentence) for sentence in sentences])


def corpus_of(examples: Examples, descriptions: Mapping[str, str] | None) -> Corpus:
    """A caller's examples and descriptions."""
    if isinstance(examples, str | PathLike):
        corpus = Corpus.read(Path(examples), "utf-8")
    elif isinstance(examples, pd.DataFrame):
        corpus = Corpus.of(table_entries(dataframe_table(examples), True), "the DataFrame")
    elif isinstance(examples, Mapping) and examples:
        corpus = Corpus({})
        for key, sentences in examples.items():
            given = entries(sentences, what=f"relation {shown(key)}, example")
            if not (found := list(map(sentence_of, given))):
                raise InputError(f"the relation {shown(key)} has no examples: give at least one")
            corpus.sentences.setdefault(clean_label(key, "relation"), []).extend(found)
    else:
        raise InputError("examples must be a file, or map one relation or more to their sentences")
    for key, text in (descriptions or {}).items():
        if (label := clean_label(key, "relation")) not in corpus.sentences:
            raise unknown_label("described relation", label, corpus.sentences)
        corpus.descriptions[label] = clean_label(text, f"description of {shown(label)}")
    return corpus


def _shortened(sentence: Sentence) -> Sentence:
    words = sentence.text.count(" ")
    is_whole = words < _LONG or (words < _LONG_IN_DOUBT and has_doubt(sentence.text))
    return sentence if is_whole else sentence.shortened(_REACH)


def _leads(sentence: Sentence) -> bool:
    return sentence.head_span < sentence.tail_span
