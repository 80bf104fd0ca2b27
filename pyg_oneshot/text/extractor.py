"""Relations out of sentences, from a few examples of each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import torch

from pyg_oneshot.data import Corpus, KnowledgeGraph, Sentence
from pyg_oneshot.data.corpus import sentence_of
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.progress import stage
from pyg_oneshot.text.concepts import Concepts, ConceptSource
from pyg_oneshot.text.entailment import Entailment
from pyg_oneshot.text.hub import TAGGER
from pyg_oneshot.text.loading import load_model
from pyg_oneshot.text.mentions import MentionFinder, Pair, Sort, pairs, rivals
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.passages import Passage, Texts, entries, passages
from pyg_oneshot.text.relations import NONE, Examples, Query, Relations, corpus_of
from pyg_oneshot.text.tagger import Tagger, numbers, sorts, terms
from pyg_oneshot.text.triple import Triple, merged

# Sentences that are read at once, and pairs that are scored at once.
_SENTENCES, _PAIRS = 128, 512


class Extractor:
    """Says which of some relations a sentence asserts between two entities.

    Args:
        model: A model or its folder; by default the shipped adapter.
        concepts: What kind of thing each name is: a file, a mapping, or a graph with types.
        device: Where the models run.
        check: Whether an entailment model checks each answer against its sentence. Without it,
            a sentence that denies a fact gives that fact.
        tagger: The Hugging Face name or folder of the model that finds names in plain text.
    """

    def __init__(
        self,
        model: TextModel | str | Path | None = None,
        concepts: Concepts | ConceptSource | None = None,
        device: str | torch.device = "cpu",
        check: bool = True,
        tagger: str = TAGGER,
    ) -> None:
        self.concepts = concepts if isinstance(concepts, Concepts) else Concepts(concepts)
        self.model = (
            (model if isinstance(model, TextModel) else load_model(model)).to(device).eval()
        )
        self.device, self.check, self._tagger_name = device, check, tagger

    @cached_property
    def entailment(self) -> Entailment:
        """The model of the check, loaded when it is first needed."""
        return Entailment(self.device)

    @cached_property
    def tagger(self) -> Tagger:
        """The model that finds names, likewise."""
        return Tagger(self._tagger_name, self.device)

    def classify(
        self,
        sentences: Texts,
        examples: Examples,
        descriptions: Mapping[str, str] | None = None,
        allow_none: bool = True,
        threshold: float | None = None,
    ) -> pd.DataFrame:
        """One row for each sentence, in order: ``head``, ``tail``, ``relation`` and ``score``.

        Args:
            sentences: Each marked text, a ``Sentence``, or ``(sentence, head, tail)``; or a
                ``Path`` or a DataFrame of them.
            examples: Such sentences by relation, or a file or a DataFrame of them. The keys are
                only labels, and examples under ``"none"`` show what is not wanted.
            descriptions: For some or all of the labels, a name or description for the model.
            allow_none: Whether the relation is ``"none"`` when the score is below the threshold.
                If not, every sentence is taken to assert one of the relations, and is not checked.
            threshold: From 0 to 1; by default 0.5 for a checked answer, and else the model's own.

        The score is the probability of the likeliest relation, also in a row of ``"none"``.
        """
        corpus, rows = corpus_of(examples, descriptions), []
        asked = [Query(sentence_of(entry)) for entry in entries(sentences)]
        relations = self._relations(corpus, allow_none, threshold)
        with stage("classifying", len(asked)) as bar:
            for chunk in _chunks(asked, _PAIRS):
                for query, answer in zip(chunk, relations.answers(chunk), strict=True):
                    rows.append((query.sentence.head, query.sentence.tail, *answer[:2]))
                bar.update(len(chunk))
        return pd.DataFrame(rows, columns=["head", "tail", "relation", "score"])

    def extract(
        self,
        sentences: Texts,
        examples: Examples,
        descriptions: Mapping[str, str] | None = None,
        allow_none: bool = True,
        threshold: float | None = None,
        graph: KnowledgeGraph | None = None,
        merge: bool = False,
        encoding: str | None = None,
        total: int | None = None,
    ) -> Iterator[Triple]:
        """The triples that a corpus of any size asserts, as they are found.

        Args:
            sentences: As in :meth:`classify`, or plain text. A ``Path`` may be a folder.
            examples: As there.
            descriptions: As there.
            allow_none: As there.
            threshold: As there.
            graph: Its entities are found by their names too, and given by their labels.
            merge: Whether to give each fact once, with its best sentence, when all are read.
            encoding: That of the files of ``sentences`` without a byte order mark; UTF-8 if None.
            total: The number of sentences, if it is known, for the progress bar.
        """
        if not isinstance(graph, KnowledgeGraph | None):
            raise InputError(f"graph must be a KnowledgeGraph, not {shown(graph)}")
        corpus = corpus_of(examples, descriptions)
        relations, finder = self._relations(corpus, allow_none, threshold), MentionFinder(graph)
        allowed = cache(partial(self._allowed, corpus))

        def triples() -> Iterator[Triple]:
            with stage("extracting", total) as bar:
                for chunk in _chunks(passages(entries(sentences, encoding)), _SENTENCES):
                    yield from self._triples(chunk, relations, finder, allowed)
                    bar.update(len(chunk))

        return merged(triples()) if merge else triples()

    def _triples(
        self,
        chunk: list[Passage],
        relations: Relations,
        finder: MentionFinder,
        allowed: Callable[[], dict[Sort, frozenset[str]]],
    ) -> Iterator[Triple]:
        plain = [passage.content for passage in chunk if isinstance(passage.content, str)]
        names = iter(self.tagger.names(plain) if plain else ())

        def pairs_of(content: Sentence | str) -> Iterable[tuple[Pair, Query]]:
            if isinstance(content, Sentence):
                return [(finder.labelled(content), Query(content))]
            mentions = finder.mentions(content, [name[:2] for name in next(names)])
            common = terms(content, [own[:2] for own in mentions]) if allowed()["term"] else []
            dates = numbers(content) if allowed()["number"] else []
            return (
                (pair, Query(read, False, allowed()[pair.sort], pair.sort == "term"))
                for pair, read in pairs(content, mentions, common, dates)
                if allowed()[pair.sort]
            )

        found: list[list[tuple[float, str, Pair]]] = [[] for _ in chunk]
        every = ((n, *own) for n, passage in enumerate(chunk) for own in pairs_of(passage.content))
        for some in _chunks(every, _PAIRS):
            answers = relations.answers([query for _, _, query in some])
            for (row, pair, _), (relation, score, is_reversed) in zip(some, answers, strict=True):
                if relation != NONE:
                    found[row].append((score, relation, pair.reversed() if is_reversed else pair))
        for passage, own in zip(chunk, found, strict=True):
            for score, relation, pair in _without_rivals(own):
                triple = Triple(pair.head, relation, pair.tail, score, pair.sentence.text)
                yield triple.at(passage.file, passage.line)

    def _allowed(self, corpus: Corpus) -> dict[Sort, frozenset[str]]:
        """The relations that each sort of pair in a plain text may have, by their examples."""
        examples = [(r, own) for r, found in corpus.sentences.items() for own in found[:5]]
        names = self.tagger.names([sentence.text for _, sentence in examples])
        found = [(r, sorts(own, spans)) for (r, own), spans in zip(examples, names, strict=True)]
        return {sort: frozenset(r for r, own in found if sort in own) for sort in get_args(Sort)}

    def _relations(self, corpus: Corpus, allow_none: bool, threshold: float | None) -> Relations:
        if threshold is not None and not allow_none:
            raise InputError("a threshold has no effect when 'none' is not allowed: leave one out")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"the threshold must be from 0 to 1, not {threshold}")
        entailment = self.entailment if self.check and allow_none else None
        return Relations(
            self.model, self.concepts, corpus, entailment, threshold if allow_none else 0
        )


def _without_rivals(found: list[tuple[float, str, Pair]]) -> list[tuple[float, str, Pair]]:
    """One sentence's facts, each once. Of those that differ only in a few words, the widest."""
    kept: list[tuple[float, str, Pair]] = []
    for own in sorted(found, key=lambda own: (-len(own[2].head + own[2].tail), -own[0])):
        if not any(own[1] == relation and rivals(own[2], pair) for _, relation, pair in kept):
            kept.append(own)
    return [own for own in found if own in kept]


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk
