"""No answer may reach a model. These tests watch what the callers of the hiding code pass on."""

import inspect
import itertools
import random
from dataclasses import replace

import pytest

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.data import TaskSplit


@pytest.fixture(scope="session")
def plain():
    """Twenty relations of 40 facts among 80 entities. No two facts join the same entities."""
    pairs = random.Random(0).sample(list(itertools.combinations(range(80), 2)), 800)
    return KnowledgeGraph.from_triples((h, f"r{n % 20}", t) for n, (h, t) in enumerate(pairs))


@pytest.fixture(scope="session")
def doubled(plain):
    """The same, and an inverse of each relation. Every index of `plain` stays."""
    return plain.add((tail, f"{name} back", head) for head, name, tail in plain.triples())


@pytest.fixture(scope="session")
def relations_of(plain):
    """Gives the relation of each pair, whichever way round it is."""
    table = {frozenset((h, t)): plain.relations[r] for h, r, t in plain.facts.tolist()}
    return lambda pairs: [table.get(frozenset(pair)) for pair in pairs.reshape(-1, 2).tolist()]


@pytest.fixture(scope="session")
def split(plain):
    """Four relations each for training, dev and test, and eight in the background."""
    return TaskSplit.of_rare(plain, 4, 4, 4, between=(5, 100))


@pytest.fixture(scope="session")
def twin_split(split):
    """The same, with an inverse of each relation of the background."""
    graph = split.graph
    return replace(split, graph=graph.add((t, f"{r} back", h) for h, r, t in graph.triples()))


@pytest.fixture
def spy(monkeypatch):
    """Records the arguments of every call of `owner.name` by name, and its result."""

    def spy(owner, name):
        calls, real = [], getattr(owner, name)

        def recording(*args, **kwargs):
            bound = inspect.signature(real).bind(*args, **kwargs)
            bound.apply_defaults()
            result = real(*args, **kwargs)
            calls.append({**bound.arguments, "result": result})
            return result

        monkeypatch.setattr(owner, name, recording)
        return calls

    return spy
