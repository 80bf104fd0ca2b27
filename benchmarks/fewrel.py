"""The default text model on FewRel's test relations and on val_pubmed, and its speed.

python benchmarks/fewrel.py CONCEPTS WORDNET_CONCEPTS > benchmarks/results/fewrel.json
"""

import argparse
import json
import logging
import platform
import random
import time
from typing import Any

import torch

from pyg_oneshot.datasets import FewRel
from pyg_oneshot.text import (
    Concepts,
    Corpus,
    Evaluator,
    Extractor,
    Sentence,
    TextSettings,
    build_model,
    load_model,
)
from pyg_oneshot.text.evaluation import Estimate
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.objective import fast_arithmetic

SETTINGS = [(5, 1), (5, 5), (10, 1), (10, 5)]
EPISODES, CLASSIFIED = 5000, 600


def percent(estimate: Estimate) -> list[float]:
    """The value, and half its 95% interval."""
    return [round(100 * number, 2) for number in estimate]


def machine(model: TextModel) -> dict[str, Any]:
    """What the figures were measured on."""
    return {
        "cpu": f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}",
        "threads": torch.get_num_threads(),
        "torch": torch.__version__,
        "encoder": model.settings.encoder,
    }


def figures(model: TextModel, corpus: Corpus) -> dict[str, Any]:
    """All four settings, and 5-way precision and recall with half of the queries "none"."""
    evaluator = Evaluator(model, corpus, progress=True)
    found: dict[str, Any] = {}
    for name, descriptions in [("examples", False), ("examples and descriptions", True)]:
        row = found[name] = {}
        for ways, shots in SETTINGS:
            none = ways == 5
            outcomes = evaluator.run(ways, shots, EPISODES, descriptions=descriptions, none=none)
            row[f"{ways}w{shots}s"] = percent(outcomes.accuracy())
            if none:
                precision, recall = map(percent, outcomes.precision_and_recall(model))
                row |= {f"5w{shots}s precision": precision, f"5w{shots}s recall": recall}
    return found


def remembering(model: TextModel) -> TextModel:
    """The model, now embedding each sentence once however many episodes have it."""
    embed, known = model.embed, {}

    def remembered(sentences: list[Sentence]) -> list[Any]:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]
        known.update(zip(new, embed(new), strict=True))
        return [known[sentence] for sentence in sentences]

    model.embed = remembered
    return model


def classified(extractor: Extractor, corpus: Corpus, described: bool, episodes: int) -> list[float]:
    """Precision, recall and F1 of ``classify`` at 5-way 1-shot, with half of the queries "none"."""
    draw, right, given = random.Random(0), 0, 0
    for _ in range(episodes):
        relations = draw.sample(list(corpus.sentences), 10)
        examples, queries = zip(
            *(draw.sample(corpus.sentences[relation], 2) for relation in relations), strict=True
        )
        offered = dict(zip(relations[:5], examples, strict=False))
        descriptions = {
            relation: corpus.descriptions[relation] for relation in offered if described
        }
        answers = extractor.classify(queries, offered, descriptions)["relation"]
        right, given = right + (answers == relations).sum(), given + (answers != "none").sum()
    shares = right / given, right / (5 * episodes), 2 * right / (given + 5 * episodes)
    return [round(100 * share, 2) for share in shares]


def shuffled(concepts: Concepts) -> Concepts:
    """The same names have concepts, but each has another name's."""
    values = list(concepts.table.values())
    random.Random(0).shuffle(values)
    return Concepts(dict(zip(concepts.table, values, strict=True)))


def coverage(corpus: Corpus) -> float:
    """The percentage of mentions that have a concept."""
    sentences = [sentence for found in corpus.sentences.values() for sentence in found]
    known = sum(bool(s.head_concepts) + bool(s.tail_concepts) for s in sentences)
    return round(50 * known / len(sentences), 1)


def queries_a_second(model: TextModel, data: FewRel, queries: int, check: bool) -> float:
    """At 10-way 5-shot with nine queries in ten "none", with the time that the examples take."""
    draw, found = random.Random(0), list(data.test.sentences.items())
    own, others = ([s for _, some in part for s in some[5:]] for part in (found[:10], found[10:]))
    sentences = draw.sample(own, queries // 10) + draw.sample(others, queries - queries // 10)
    extractor, examples = Extractor(model, check=check), {r: some[:5] for r, some in found[:10]}
    extractor.classify(sentences[:1], {"any": sentences[0]})
    started = time.perf_counter()
    extractor.classify(sentences, examples)
    return round(queries / (time.perf_counter() - started), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("concepts")
    parser.add_argument("wordnet")
    parser.add_argument("--model", help="default: the shipped adapter")
    args = parser.parse_args()
    data, model = FewRel(), load_model(args.model)
    merged, wordnet = Concepts(args.concepts), Concepts(args.wordnet)
    corpora = {
        "val_wiki": data.test,
        "val_wiki, concepts": merged.annotate_corpus(data.test),
        "val_wiki, shuffled concepts": shuffled(merged).annotate_corpus(data.test),
        "val_wiki, WordNet concepts": wordnet.annotate_corpus(data.test),
        "val_pubmed": data.pubmed,
        "val_pubmed, WordNet concepts": wordnet.annotate_corpus(data.pubmed),
    }
    results = {
        "protocol": f"{EPISODES} episodes of seed 0, one query a way; [percent, half 95% interval]",
        "machine": machine(model),
        "training": {key: model.card[key] for key in ("recipe", "kept_step", "seconds")},
        "threshold": round(model.calibration.threshold.item(), 3),
        "queries a second, float32": {
            "default": queries_a_second(model, data, 1000, check=True),
            "unchecked": queries_a_second(model, data, 500, check=False),
            # Speed does not depend on the weights. Without an adapter, BERT-PAIR is at its fastest.
            "bert-pair": queries_a_second(
                build_model(TextSettings("bert-pair", rank=0)), data, 20, check=False
            ),
        },
    }
    remembering(model)
    with fast_arithmetic(model):
        results["bfloat16"] = torch.is_autocast_enabled("cpu")
        for name, corpus in corpora.items():
            results[name] = {"coverage": coverage(corpus), **figures(model, corpus)}
    logging.getLogger("pyg_oneshot").setLevel(logging.ERROR)  # Few examples here are plain.
    results["classified"] = {
        f"{name}, {way}": classified(extractor, data.test, name == "descriptions", CLASSIFIED)
        for way in ("checked", "unchecked")
        for extractor in [Extractor(model, check=way == "checked")]
        for name in ("examples", "descriptions")
    }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
