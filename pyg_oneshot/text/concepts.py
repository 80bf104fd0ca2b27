"""What kind of thing each name is."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyg_oneshot.data import KnowledgeGraph, Sentence
from pyg_oneshot.data.corpus import Corpus, located
from pyg_oneshot.errors import InputError, local_name, shown
from pyg_oneshot.io.concepts import read_concepts
from pyg_oneshot.io.text import source_name

# Relations that give a type, with their spaces removed. P31 is Wikidata's "instance of".
TYPE_RELATIONS = frozenset({"type", "hastype", "isa", "instanceof", "p31", "generalizations"})

ConceptSource = str | Path | Mapping[str, Sequence[str]] | KnowledgeGraph


class Concepts:
    """A table of concepts by name, in which case, accents and punctuation make no difference.

    Args:
        source: A JSON file of ``{name: [concept, ...]}``, Concept Graph's file, such a mapping,
            or a graph with types. None gives an empty table.
    """

    def __init__(self, source: ConceptSource | None = None) -> None:
        self.table: dict[str, tuple[str, ...]] = {}
        if isinstance(source, KnowledgeGraph):
            self._add(_types(source))
        elif isinstance(source, Mapping):
            self._add(source.items())
        elif isinstance(source, str | Path):
            rows = list(read_concepts(source))
            with located(source_name(source)):
                self._add(rows)
                if not self.table:
                    raise InputError("it has no concepts")
        elif source is not None:
            raise InputError(f"concepts must be a file, a mapping or a graph, not {shown(source)}")

    def of(self, name: str) -> tuple[str, ...]:
        """The concepts of a name, the most telling first; none if it is unknown."""
        return self.table.get(name_key(name), ())

    def annotate(self, sentence: Sentence) -> Sentence:
        """The sentence with the concepts of its entities. Those that it came with stay."""
        return replace(
            sentence,
            head_concepts=sentence.head_concepts or self.of(sentence.head),
            tail_concepts=sentence.tail_concepts or self.of(sentence.tail),
        )

    def annotate_corpus(self, corpus: Corpus) -> Corpus:
        """The corpus with every sentence annotated."""
        sentences = {r: list(map(self.annotate, found)) for r, found in corpus.sentences.items()}
        return Corpus(sentences, corpus.descriptions)

    def _add(self, rows: Iterable[tuple[str, Any]]) -> None:
        for name, concepts in rows:
            concepts = [concepts] if isinstance(concepts, str) else concepts
            if not isinstance(concepts, list | tuple) or not all(
                isinstance(text, str) for text in (name, *concepts)
            ):
                raise InputError(
                    f"the concepts of {shown(name)} must be a list of texts, not {shown(concepts)}"
                )
            if key := name_key(name):
                merged = (*self.table.get(key, ()), *filter(str.strip, concepts))
                self.table[key] = tuple(dict.fromkeys(merged))


def name_key(name: str) -> str:
    """Lower case without accents: the runs of letters and digits, joined by one space."""
    return " ".join(re.findall(r"[^\W_]+", without_accents(name).lower()))


def without_accents(text: str) -> str:
    """``Bogota`` for ``Bogotá``."""
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def written_name(graph: KnowledgeGraph, label: str) -> str:
    """How a text would write a label: its name, or the label less namespace and underscores."""
    if label in graph.names:
        return graph.names[label]
    if re.fullmatch(r"[A-Za-z][\w+.-]+:\S+", label):  # a URI or a prefixed name, but not "AC/DC"
        label = unquote(local_name(label))
    return label.replace("_", " ")


def _types(graph: KnowledgeGraph) -> Iterator[tuple[str, list[str]]]:
    types = {label: list(kinds) for label, kinds in graph.types.items()}
    for index, label in enumerate(graph.relations):
        spellings = (label, written_name(graph, label), graph.display_relation(index))
        if any(name_key(text).replace(" ", "") in TYPE_RELATIONS for text in spellings):
            for entity, kind in graph.pairs(index).tolist():
                types.setdefault(graph.entities[entity], []).append(graph.entities[kind])
    for label, kinds in types.items():
        # Classes are often spelled as "MusicalArtist", which the encoder would not know.
        names = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", written_name(graph, kind)) for kind in kinds)
        yield written_name(graph, label), list(names)
