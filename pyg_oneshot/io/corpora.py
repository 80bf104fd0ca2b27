"""The formats of TACRED, SemEval-2010 and DocRED, as OpenNRE's objects."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, product
from typing import Any

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_NUMBERED = re.compile(r'\s*\d+\s+"?([^\t\r\n]*<e[12]>[^\t\r\n]*?)"?\s*?(?![^\r\n])\s*')
_LABEL = re.compile(r"\s*(?!Comment\b)(\S.*?)(\(e1, ?e2\)|(\(e2, ?e1\)))?\s*")


def as_opennre(item: dict[str, Any]) -> list[dict[str, Any]]:
    """The sentences of one object. The key ``none`` marks one that has no relation."""
    if "vertexSet" in item:
        if "labels" not in item:
            raise ValueError("the document has no labels")
        return [_passage(item, label) for label in item["labels"]]
    if "subj_start" not in item:
        return [item]
    head, tail = ([item[f"{end}_start"], item[f"{end}_end"] + 1] for end in ("subj", "obj"))
    tokens = [_BRACKETS.get(token, token) for token in item.get("token") or item["tokens"]]
    relation = {"none": True} if item.get("relation") == "no_relation" else item
    return [{**relation, "tokens": tokens, "h": {"pos": head}, "t": {"pos": tail}}]


def is_semeval(text: str) -> bool:
    """Whether it opens with a number and a sentence that has ``<e1>`` in it."""
    return bool(_NUMBERED.match(text, 0, 2**16))


def semeval(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each sentence with its line. The next line has its relation, and says which end leads."""
    for number, (line, below) in enumerate(pairwise(chain(lines, [""])), 1):
        if sentence := _NUMBERED.fullmatch(line):
            label = None if _NUMBERED.fullmatch(below) else _LABEL.fullmatch(below)
            roles = ("tail", "head") if label and label[3] else ("head", "tail")
            text = sentence[1]
            for end, role in enumerate(roles, 1):
                text = text.replace(f"<e{end}>", "[").replace(f"</e{end}>", f"]({role})")
            name = label and label[1]
            yield (
                number,
                {"text": text, **({"none": True} if name == "Other" else {"relation": name})},
            )


def _passage(document: dict[str, Any], label: dict[str, Any]) -> dict[str, Any]:
    """The fewest sentences that mention both ends, of the label's evidence if any will do."""
    mentions = product(*(document["vertexSet"][label[end]] for end in "ht"))

    def cost(ends: tuple[Any, ...]) -> tuple[int, int]:
        first, second = (end["sent_id"] for end in ends)
        return sum(i not in label.get("evidence", ()) for i in (first, second)), abs(first - second)

    ends = min(mentions, key=cost)
    first, last = sorted(end["sent_id"] for end in ends)
    sentences = document["sents"][first : last + 1]
    item = {"relation": label["r"], "tokens": [token for own in sentences for token in own]}
    for key, end in zip("ht", ends, strict=True):
        before = sum(map(len, sentences[: end["sent_id"] - first]))
        item[key] = {"pos": [before + position for position in end["pos"]]}
    return item
