"""Episodes of sentences, for the one training loop."""

import hashlib
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pyg_oneshot.data import Corpus, EpisodeSampler, Sentence
from pyg_oneshot.text.evaluation import Evaluator
from pyg_oneshot.text.model import TextModel
from pyg_oneshot.text.prototype_model import PrototypeModel
from pyg_oneshot.text.settings import Recipe

DEV_WAYS = 5
WORD_DROPOUT = 0.1  # in descriptions, which are few enough to be learned by heart


class TextObjective:
    """The cross-entropy of episodes on ``train``, and the accuracy of episodes on ``dev``."""

    def __init__(self, train: Corpus, dev: Corpus, recipe: Recipe) -> None:
        self.train, self.dev, self.recipe = train, dev, recipe
        self.relations = list(train.sentences)
        self.sentences = [sentence for found in train.sentences.values() for sentence in found]
        sizes = [len(found) for found in train.sentences.values()]
        ways = max(2, min(recipe.ways, sum(size > recipe.shots for size in sizes)))
        self.sampler = EpisodeSampler(sizes, ways, recipe.shots, recipe.queries)

    def loss(self, model: TextModel) -> Tensor:
        """The loss of one episode."""
        episode = self.sampler.sample()
        groups = [
            [self._shown(i) for i in torch.cat([support, episode.query[episode.target == way]])]
            for way, support in enumerate(episode.support)
        ]
        texts = [self.train.descriptions.get(self.relations[r]) for r in episode.relations]
        with fast_arithmetic(model):
            embedded = iter(model.embed([sentence for group in groups for sentence in group]))
            items = [[next(embedded) for _ in group] for group in groups]
            # Where comparing costs nothing, each sentence takes its turn as an example.
            turns = max(map(len, items)) if isinstance(model, PrototypeModel) else 1
            losses = [self._turn(model, items, turn) for turn in range(turns)]
            loss = torch.stack(losses).mean()
            ways = [way for way, text in enumerate(texts) if text and model.reads_descriptions]
            if len(ways) > 1:
                described = model.describe([_varied(texts[way] or "") for way in ways])
                loss = loss + _loss(model, [[] for _ in ways], [items[w] for w in ways], described)
        return loss

    def validate(self, model: TextModel) -> float:
        """One-shot accuracy; with and without the descriptions, if there are any."""
        with fast_arithmetic(model):
            evaluator = Evaluator(model, self.dev)
            ways = max(2, min(DEV_WAYS, evaluator.usable(1)))
            figures = [
                evaluator.run(ways, 1, self.recipe.dev_episodes, descriptions=flag).accuracy().value
                for flag in {False, evaluator.has_descriptions}
            ]
        return sum(figures) / len(figures)

    def identity(self) -> str:
        """A digest of the sentences and the recipe."""
        return hashlib.sha256(ascii((self.train, self.dev, self.recipe)).encode()).hexdigest()

    def _shown(self, position: Tensor) -> Sentence:
        sentence = self.sentences[int(position)]
        if torch.rand(()) < self.recipe.concept_dropout:
            return replace(sentence, head_concepts=(), tail_concepts=())
        return sentence

    def _turn(self, model: TextModel, items: list[list[Any]], turn: int) -> Tensor:
        rolled = [way[turn % len(way) :] + way[: turn % len(way)] for way in items]
        shots = self.recipe.shots
        return _loss(model, [way[:shots] for way in rolled], [way[shots:] for way in rolled], [])


def fast_arithmetic(model: TextModel) -> torch.autocast:
    """bfloat16 on hardware that has it. Where it would be emulated, it is slower than float32."""
    device = model.encoder.roles.device.type
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.autocast(device, torch.bfloat16, enabled=native)


def _loss(
    model: TextModel, support: list[list[Any]], queries: list[list[Any]], described: list[Any]
) -> Tensor:
    experts = model.experts(support, [item for way in queries for item in way], described)
    target = torch.repeat_interleave(torch.tensor([len(way) for way in queries]))
    return torch.stack([cross_entropy(own, target.to(own.device)) for own in experts]).sum()


def _varied(description: str) -> str:
    """A user may give a name, a description or "name: description", so training shows each."""
    name, _, rest = description.partition(": ")
    words = [description, description, name, rest or name][int(torch.randint(4, ()))].split()
    kept = (torch.rand(len(words)) >= WORD_DROPOUT).tolist()
    return " ".join([word for word, keep in zip(words, kept, strict=True) if keep] or words)
