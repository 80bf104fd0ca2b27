"""The models of Yang et al. (2021) over a pretrained encoder, all on the same episodes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fewrel import shuffled
from methods import Setup

from pyg_oneshot import InputError
from pyg_oneshot.datasets import FewRel
from pyg_oneshot.text import Concepts, Corpus, Evaluator, Recipe, build_model, fit
from pyg_oneshot.text.evaluation import Outcomes
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.objective import fast_arithmetic

CONTROL_EPISODES = 400


@dataclass(frozen=True)
class TextSystem:
    """A ``--text-model``, trained on FewRel and tested at each (ways, shots, episodes).

    Only a model that reads the relations' descriptions is given them.
    """

    architecture: str
    steps: int
    tests: tuple[tuple[int, int, int], ...] = ((5, 1, 3000),)
    concept_match: bool = True
    seed: int = 0

    reads = ("concepts",)

    def run(self, setup: Setup) -> dict[str, Any]:
        if not (setup.concepts or setup.quick or self.architecture == "bert-pair"):
            raise InputError(f"{self.architecture} needs --concepts")
        data, concepts = FewRel(), Concepts(setup.concepts)
        train, dev, test = (
            _cut(part, setup) for part in (data.train, data.dev, getattr(data, setup.part))
        )
        recipe = Recipe.preset("default", self.architecture)
        recipe = replace(
            recipe,
            settings=replace(recipe.settings, concept_match=self.concept_match),
            schedule=setup.schedule(
                replace(recipe.schedule, steps=self.steps, check_every=self.steps, seed=self.seed)
            ),
            **({"ways": 2, "dev_episodes": 2} if setup.quick else {}),
        )
        parts = map(concepts.annotate_corpus, (train, dev))
        model = fit(*parts, recipe, device=setup.device, progress=False)
        tests = [(2, 1, 2)] if setup.quick else self.tests
        figures = {
            "dev_checks": model.card["dev_accuracy"],
            "training_seconds": model.card["seconds"],
        }
        corpus = concepts.annotate_corpus(test)
        runs = _outcomes(model, corpus, tests)
        figures["accuracy"] = {
            f"{ways}w{shots}s": run.accuracy()
            for (ways, shots, _), run in zip(tests, runs, strict=True)
        }
        if self.architecture == "conceptfere" and not self.seed:
            ways, shots, few = *tests[0][:2], min(tests[0][2], CONTROL_EPISODES)
            (control,) = _outcomes(
                model, shuffled(concepts).annotate_corpus(test), [(ways, shots, few)]
            )
            own = runs[0]._replace(logits=runs[0].logits[:few])
            figures["control"] = {"own": own.accuracy(), "shuffled": control.accuracy()}
            start = build_model(recipe.settings, recipe.schedule.seed).to(setup.device)
            figures["gate"] = {
                "start": _picks(start, corpus, few // 3 + 2),
                "trained": _picks(model, corpus, few // 3 + 2),
            }
        return figures


def _cut(corpus: Corpus, setup: Setup) -> Corpus:
    few = {relation: found[:3] for relation, found in list(corpus.sentences.items())[:3]}
    return Corpus(few) if setup.quick else corpus


def _outcomes(
    model: TextModel, corpus: Corpus, tests: Sequence[tuple[int, int, int]]
) -> list[Outcomes]:
    with fast_arithmetic(model):
        evaluator = Evaluator(model, corpus)
        return [evaluator.run(*shape, descriptions=True) for shape in tests]


def _picks(model: TextModel, corpus: Corpus, episodes: int) -> dict[str, float]:
    """Of the entities with two concepts, the share for which the gate lets each one through."""
    counts = Counter[str]()

    def count(gate: Any, inputs: Any, passed: Any) -> None:
        first, second = (passed[inputs[2].all(-1)] > 0.5).sum(0).tolist()
        counts.update(first=first, second=second, all=int(inputs[2].all(-1).sum()))

    with model.gate.register_forward_hook(count):
        _outcomes(model, corpus, [(2, 1, episodes)])
    shares = {key: counts[key] / max(counts["all"], 1) for key in ("first", "second")}
    return shares | {"neither": 1 - sum(shares.values())}
