"""Precision and recall on sentences of which half assert nothing, marked and as plain text.

The sentences in assertions/ were written and labelled by a language model. The ``tuning`` parts
served to design the check and to fit its weights, which --fit prints. ``test`` has other relations.
"""

import argparse
import json
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from hardware import hardware
from report import RESULTS
from scipy.optimize import minimize

from pyg_oneshot.text import Extractor, Sentence
from pyg_oneshot.text.check import LEAST_CHECKED
from pyg_oneshot.text.concepts import name_key
from pyg_oneshot.text.entailment import is_question
from pyg_oneshot.text.passages import entries, passages
from pyg_oneshot.text.relations import Query, Relations, corpus_of

FOLDER = Path(__file__).with_name("assertions")
LENGTHS, TUNING = ("short", "long"), ("tuning1", "tuning2")


def read(part: str, length: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The labelled pairs, and one example of each relation."""
    pairs, examples = (
        pd.read_csv(FOLDER / f"{name}.tsv", sep="\t") for name in (part, f"{part}-examples")
    )
    chosen = examples[examples["length"] == length]
    pairs["parsed"] = list(map(Sentence.parse, pairs["sentence"]))
    pairs["truth"] = pairs["relation"].where(pairs["kind"] == "asserted", "none")
    return pairs, dict(zip(chosen["relation"], chosen["sentence"], strict=True))


def marked(extractor: Extractor, pairs: pd.DataFrame, examples: dict[str, str]) -> dict:
    started = time.perf_counter()
    table = extractor.classify(pairs["parsed"], examples)
    seconds, given = time.perf_counter() - started, table["relation"] != "none"
    right = given & (table["relation"] == pairs["truth"])
    return {
        "precision": right.sum() / given.sum(),
        "recall": right.sum() / (pairs["truth"] != "none").sum(),
        "mean score": table["score"][given].mean(),
        "given": given.groupby(pairs["kind"]).mean().to_dict(),
        "sentences a second": len(pairs) / seconds,
    }


def plain(extractor: Extractor, pairs: pd.DataFrame, examples: dict[str, str]) -> dict:
    """A triple is right only if both its names are, word for word. A spouse goes either way."""

    def key(text: str, head: str, relation: str, tail: str) -> tuple:
        ends = [name_key(end).removeprefix("the ") for end in (head, tail)]
        return text, relation, *(sorted(ends) if relation == "spouse" else ends)

    true = pairs[pairs["truth"] != "none"]
    fields = {
        key(s.text, s.head, relation, s.tail): field
        for s, relation, field in zip(true["parsed"], true["truth"], true["field"], strict=True)
    }
    texts = list(dict.fromkeys(sentence.text for sentence in pairs["parsed"]))
    extractor.tagger.names(texts[:1])
    started = time.perf_counter()
    found = {key(texts[t.line - 1], *t[:3]) for t in extractor.extract(texts, examples)}
    seconds, hits = time.perf_counter() - started, pd.Series([own in found for own in fields])
    return {
        "precision": hits.sum() / len(found),
        "recall": hits.mean(),
        "recall by field": hits.groupby(list(fields.values())).mean().to_dict(),
        "sentences a second": len(texts) / seconds,
    }


def stages(extractor: Extractor, pairs: pd.DataFrame) -> dict[str, float]:
    """Sentences a second, for one pass of each stage."""
    sentences = list(pairs["parsed"])
    texts = [sentence.text for sentence in sentences]
    claims = [f"{sentence.head} is in {sentence.tail}." for sentence in sentences]
    works = {
        "sentence splitter": lambda: list(passages(entries(" ".join(texts)))),
        "tagger": lambda: extractor.tagger.names(texts),
        "fast model": lambda: Extractor(extractor.model, check=False).classify(
            sentences, {"any": sentences[0]}
        ),
        "check": lambda: extractor.entailment(texts, claims),
    }
    found = {}
    for name, work in works.items():
        started = time.perf_counter()
        work()
        found[name] = len(texts) / (time.perf_counter() - started)
    return found


def fitted_weights(extractor: Extractor) -> list[float]:
    """Logistic regression over the candidates that would be checked."""
    rows, holds = [], []
    for part, length in product(TUNING, LENGTHS):
        pairs, examples = read(part, length)
        corpus = corpus_of(examples, None)
        relations = Relations(extractor.model, extractor.concepts, corpus, extractor.entailment)
        found = relations.candidates(list(map(Query, pairs["parsed"])))
        kept = [
            (own, truth)
            for candidates, truth in zip(found, pairs["truth"], strict=True)
            for own in candidates
            if own.log_odds >= LEAST_CHECKED and not is_question(own.sentence)
        ]
        claims = [relations.check.claims[own.relation][0].about(own.sentence) for own, _ in kept]
        entailed = extractor.entailment([own.sentence.text for own, _ in kept], claims).tolist()
        rows += [own.terms(value) for (own, _), value in zip(kept, entailed, strict=True)]
        holds += [own.relation == truth for own, truth in kept]
    table, sign = np.array(rows), 2 * np.array(holds) - 1
    weights = minimize(lambda w: np.logaddexp(0, -sign * (table @ w)).mean(), 0 * table[0]).x
    return weights.round(2).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="print the check's weights")
    parser.add_argument("--part", choices=("test", *TUNING), default="test")
    parser.add_argument("--model", help="default: the shipped adapter")
    args = parser.parse_args()
    extractor = Extractor(args.model)
    if args.fit:
        print(fitted_weights(extractor))
        return
    results = {"hardware": hardware(), "stages": stages(extractor, read(args.part, "short")[0])}
    for length in LENGTHS:
        pairs, examples = read(args.part, length)
        results[length] = {
            "unchecked": marked(Extractor(extractor.model, check=False), pairs, examples),
            "marked": marked(extractor, pairs, examples),
            "plain": plain(extractor, pairs, examples),
        }
    results["pairs"] = pairs["kind"].value_counts().to_dict()
    print(text := json.dumps(results, indent=1))
    if args.part == "test":
        (RESULTS / "assertions.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
