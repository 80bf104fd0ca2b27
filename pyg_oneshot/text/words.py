"""A text's words with their parts of speech, as a string of letters that patterns can search."""

import re
from functools import cache
from typing import Any, NamedTuple

from pyg_oneshot.data.sentence import Span
from pyg_oneshot.text.hub import imported

_WORD = re.compile(r"['\u2019]s\b|[^\W_]+(?:(?:[-&/]|['\u2019](?!s\b)|[.,](?=\d))[^\W_]+)*|\S")
# Penn Treebank tags, by their first two letters.
_KINDS = {"NN": "N", "FW": "N", "JJ": "J", "VB": "V", "MD": "A", "RB": "R", "DT": "D", "PD": "D"}
_KINDS |= {"IN": "I", "RP": "I", "TO": "T", "CC": "C", "WD": "W", "WP": "W", "WR": "W", "CD": "9"}
_CLOSED = {
    "A": "am is are was were be been being has have had do does did not never",
    "S": "'s \u2019s his her its their our my your",
    "I": "up out off over down",
    "O": "of",
    "W": "that whereas while although though because but whether if",
    ",": ", ; : \u2013 \u2014 -",
    "(": "( [",
    ")": ") ]",
}
_OF_WORD = {word: kind for kind, words in _CLOSED.items() for word in words.split()}
# The tagger gives a word its commonest tag, so its neighbours must tell a verb from a noun. What
# follows a pattern's group gets the kind beside it, and `s` is what looks like a plural.
_BY_CONTEXT = (
    ("([DS][JP]*)s(?=N*E)", "N"),  # "the Swiss drugs group E"
    ("([ENPRW])s(?=[ENPJD])", "V"),  # A noun is seldom plural before another.
    ("(,)s(?=[ED])", "V"),
    (
        "(^D?[JNP]*[ENP](?:,[^E]*,)?)s(?=[ITR][^VAE]*(?:E|$)[^VAI]*(?:[I,W]|$))",
        "V",
    ),  # "E flows to E"
    ("()s", "N"),
    (r"(^E)N(?=D?J*E(?:I|\.?$))", "V"),
    ("([DS]R?)V(?=[NJ])", "J"),
    ("([DS])V", "N"),
    ("([DS]J)V(?=[OI])", "N"),
)


class Words(NamedTuple):
    """Where each word is, and its kind:

    ``E`` entity, ``N`` noun, ``P`` proper noun, ``9`` number, ``J`` adjective, ``V`` verb,
    ``A`` auxiliary, ``R`` adverb, ``D`` determiner, ``S`` possessive, ``I`` preposition, ``O`` of,
    ``T`` to, ``C`` conjunction, ``W`` a word that opens a clause, ``X`` any other word, ``,`` and
    brackets for themselves, and ``.`` any other sign.
    """

    spans: list[Span]
    kinds: str

    @classmethod
    def of(cls, text: str, entities: list[Span]) -> Words:
        """Each of ``entities``, which are in order and apart, counts as one word."""
        spans, start = [], 0
        for entity in [*entities, (len(text), len(text))]:
            spans += [*(match.span() for match in _WORD.finditer(text, start, entity[0])), entity]
            start = entity[1]
        spans, marked = spans[:-1], set(entities)
        words = ["It" if span in marked else text[slice(*span)] for span in spans]
        tags = [tag for _, tag in _tagger().find_tags(words)]
        kinds = [
            "E" if span in marked else _kind(word, tag, not position)
            for position, (span, word, tag) in enumerate(zip(spans, words, tags, strict=True))
        ]
        found = "".join(
            "s" if (kind, tag) == ("N", "NNS") else kind
            for kind, tag in zip(kinds, tags, strict=True)
        )
        for pattern, kind in _BY_CONTEXT:
            found = re.sub(pattern, rf"\g<1>{kind}", found)
        return cls(spans, found)


def with_capitals(text: str) -> str:
    """A text in one case, with capitals for the words that a dictionary knows only with them or
    not at all, and for a noun that ends such a name, as in "larry page".
    """
    lexicon, found = _tagger().lexicon, list(re.finditer(r"[^\W\d_]+|[^\w\s]", text))
    tags = [*(lexicon.get(match[0].lower(), "NNP") for match in found), ".", "."]
    cased = list(text)
    for position, match in enumerate(found):
        before, own, after = tags[position - 1], tags[position], tags[position + 1]
        is_surname = before.startswith("NNP") and own[:2] == "NN" and after[0] in "VC.,"
        is_name = (own.startswith("NNP") and len(match[0]) > 1) or is_surname
        if len(word := match[0].capitalize() if is_name else match[0].lower()) == len(match[0]):
            cased[slice(*match.span())] = word
    return "".join(cased)


def _kind(word: str, tag: str, is_first: bool) -> str:
    if kind := _OF_WORD.get(word.lower() if is_first else word):
        return kind
    if not word[0].isalnum():
        return "."
    if not any(map(str.isalpha, word.removesuffix("s").removesuffix("th"))) and word[0].isdigit():
        return "9"
    is_proper = tag.startswith("NNP") or (word[0].isupper() and not is_first)
    return "P" if is_proper else _KINDS.get(tag[:2], "X")


@cache
def _tagger() -> Any:
    return imported("textblob.en").parser
