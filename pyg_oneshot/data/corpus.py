"""The entries of a sentence file as sentences, and sentences grouped by relation."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyg_oneshot.data.sentence import Sentence, has_marks
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.labels import clean_label
from pyg_oneshot.io.sentences import Entry, SentenceFile

_FORMS = (
    "FewRel's 'tokens' with 'h' and 't' as [name, id, [[indices]]], or OpenNRE's 'token' or "
    "'text' with 'h' and 't' as {'pos': [start, end]}"
)

log = logging.getLogger(__name__)


@dataclass
class Corpus:
    """Sentences by the label of their relation.

    Args:
        sentences: Those of each relation.
        descriptions: A name or description, for some or all of the relations.
    """

    sentences: dict[str, list[Sentence]]
    descriptions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: str | Path, encoding: str | None = None) -> Corpus:
        """Read a table of relation, sentence and description, or the format of FewRel, OpenNRE,
        TACRED, SemEval or DocRED. ``encoding`` is that of a file without a byte order mark;
        by default UTF-8.
        """
        file = SentenceFile(path, True, encoding)
        return cls.of(file, file.source)

    @classmethod
    def of(cls, entries: Iterable[Entry], source: str) -> Corpus:
        """From labelled entries."""
        corpus, unrelated = cls({}), 0
        for entry in entries:
            if entry.is_none:
                unrelated += 1
                continue
            sentence = sentence_of(entry)
            with located(entry.where):
                if entry.relation is None:
                    raise InputError("the relation is missing: give one with each sentence")
                corpus._add(sentence, clean_label(entry.relation, "relation"), entry.description)
        if unrelated:
            log.warning(f"{source}: left out the sentences of no relation ({unrelated:,})")
        if not corpus.sentences:
            raise InputError(f"{source} has no sentences")
        return corpus

    def subset(self, relations: list[str]) -> Corpus:
        """Only these relations, in this order."""
        described = {r: self.descriptions[r] for r in relations if r in self.descriptions}
        return Corpus({relation: self.sentences[relation] for relation in relations}, described)

    def _add(self, sentence: Sentence, relation: str, description: object) -> None:
        self.sentences.setdefault(relation, []).append(sentence)
        if description:
            text = clean_label(description, "description")
            if self.descriptions.setdefault(relation, text) != text:
                raise InputError(f"{shown(relation)} has two different descriptions: keep one")


def sentence_of(entry: Entry) -> Sentence:
    """The sentence of an entry that has marks, positions, or the names of its entities."""
    with located(entry.where):
        if isinstance(entry.content, Sentence):
            return entry.content
        if isinstance(entry.content, tuple | list) and len(entry.content) == 3:
            text, *names = entry.content
            is_marked = not isinstance(text, str) or has_marks(text)
            return Sentence.parse(text) if is_marked else Sentence.from_names(text, *names)
        if not isinstance(entry.content, dict):
            return Sentence.parse(entry.content)
        try:
            return _as_named(_from_object(entry.content), entry.content)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"expected {_FORMS}; found {shown(entry.content, 60)}") from error


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put the place of a mistake before its message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _as_named(sentence: Sentence, item: dict[str, Any]) -> Sentence:
    """Refuse a position that misses a name which the text has: it counts in another way."""

    def key(text: str) -> str:
        return re.sub(r"\W", "", text.casefold())

    for role in ("head", "tail"):
        name = item[role[0]].get("name") if isinstance(item[role[0]], dict) else None
        if not isinstance(name, str):
            continue
        found, wanted = getattr(sentence, role), key(name)
        if wanted not in key(found) and wanted in key(sentence.text):
            raise InputError(
                f"the {role} is named {shown(name)}, but its position gives {shown(found)}; 'pos' "
                "is [first, one past the last], in characters of 'text' or in items of 'token'"
            )
    return sentence


def _from_object(item: dict[str, Any]) -> Sentence:
    tokens = item.get("tokens", item.get("token"))
    if tokens is None:  # positions then count characters
        (a, b), (c, d) = item["h"]["pos"], item["t"]["pos"]
        return Sentence(item["text"], (a, b), (c, d))

    def indices(entity: Any) -> Any:
        # Of an entity's several mentions FewRel's protocol takes the first.
        if not isinstance(entity, dict):
            return entity[2][0]
        start, end = entity["pos"]
        if not 0 <= start < end <= len(tokens):
            raise InputError(f"the position {[start, end]} is no run of the {len(tokens)} tokens")
        return range(start, end)

    return Sentence.from_tokens(tokens, indices(item["h"]), indices(item["t"]))
