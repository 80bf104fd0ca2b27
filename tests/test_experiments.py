"""A researcher's own split, own model and table."""

import json
from dataclasses import replace

import pandas as pd
import pytest
import torch

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.evaluation import Baseline, evaluate_entities
from pyg_oneshot.experiments import compare
from pyg_oneshot.training import RECIPES, Schedule


@pytest.fixture(scope="module")
def graph():
    """Each relation joins the 12 entities to those a fixed number of places on. One is a twin."""
    facts = [(f"é{n}", f"r{r}", f"é{(n + r) % 13}") for r in range(1, 7) for n in range(12)]
    return KnowledgeGraph.from_triples(facts + [(t, "back", h) for h, r, t in facts if r == "r6"])


@pytest.fixture(scope="module")
def split(graph):
    return TaskSplit.of_relations(graph, ["r3", "r4"], "r5", ["r6"])


def described(split):
    label = split.graph.entities.__getitem__
    tasks = [
        {task.name: [list(map(label, pair)) for pair in task.pairs.tolist()] for task in part}
        for part in (split.train, split.dev, split.test)
    ]
    return sorted(split.graph.triples()), tasks


def test_a_split_by_names_takes_their_twins_out_too(split):
    background, parts = described(split)
    assert {relation for _, relation, _ in background} == {"r1", "r2"}
    assert [list(part) for part in parts] == [["r3", "r4"], ["r5"], ["r6"]]
    assert ["é0", "é6"] in parts[2]["r6"]


@pytest.mark.parametrize(
    ("dev", "message"), [("back", "keep them in one part"), ("r6", "one part"), ("r7", "unknown")]
)
def test_a_relation_cannot_be_in_two_parts(graph, dev, message):
    with pytest.raises(InputError, match=message):
        TaskSplit.of_relations(graph, [], [dev], ["r6"])


def test_a_saved_split_opens_on_the_graph_in_any_order(graph, split, tmp_path):
    listed = replace(split, dev=[replace(split.dev[0], candidates=torch.tensor([3, 1]))])
    replace(listed, kinds=torch.arange(len(graph.entities))).save(tmp_path / "split.json")
    turned = KnowledgeGraph.from_triples(list(graph.triples())[::-1])
    loaded = TaskSplit.load(tmp_path / "split.json", turned)
    assert described(loaded) == described(split)
    assert loaded.kinds.tolist() == list(map(graph.entity_index, loaded.graph.entities))
    candidates = [loaded.graph.entities[n] for n in loaded.dev[0].candidates]
    assert candidates == [split.graph.entities[n] for n in (3, 1)]


@pytest.mark.parametrize("change", [{"split_format": 2}, {"dev": 3}, {"background": ["r9"]}])
def test_a_file_that_is_not_this_graphs_split_is_refused(graph, split, tmp_path, change):
    split.save(path := tmp_path / "split.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=r"split\.json.* is not a split"):
        TaskSplit.load(path, graph)


def test_a_split_is_not_saved_into_a_missing_folder(split, tmp_path):
    with pytest.raises(InputError, match=r"cannot write .*split\.json"):
        split.save(tmp_path / "missing" / "split.json")


def test_of_rare_gives_as_many_tasks_as_asked_for_or_says_why_not(demo):
    split = TaskSplit.of_rare(demo, 3, 1, 1, between=(5, 400))
    assert [len(part) for part in (split.train, split.dev, split.test)] == [3, 1, 1]
    with pytest.raises(InputError, match="20, 1 and 2 tasks are asked for"):
        TaskSplit.of_rare(demo, 20, 1, 2)


def test_candidates_are_the_entities_of_the_tails_kinds(split):
    kinds = torch.tensor([0, 1, 2, -1] * 3 + [1])
    task = Task("new", torch.tensor([[0, 1], [0, 3]]))
    assert replace(split, kinds=kinds).candidates_of(task).tolist() == [1, 5, 9, 12]


@pytest.mark.parametrize("part", ["dev", "test"])
def test_the_table_has_the_mean_and_the_spread_over_seeds(split, part):
    scorers, given = [Baseline.constant(split.graph), Baseline.degree(split.graph)], []

    def mine(split, seed, device):
        given.append(split)
        return scorers[seed]

    table = compare(split, {"mine": mine}, part, seeds=2, tasks="entity")
    each = pd.Series([evaluate_entities(scorer, split, part)["mrr"] for scorer in scorers])
    row = table.set_index("protocol").loc["entity, standard"]
    assert (row["experiment"], row["part"], row["seeds"]) == ("mine", part, 2)
    assert each.std() > 0
    assert (row["mrr"], row["seed_std"]) == pytest.approx((each.mean(), each.std()))
    assert [len(seen.test) for seen in given] == [0, 0]


def test_named_experiments_and_recipes_give_just_their_rows(split):
    assert list(compare(split, ["degree", "shipped"], seeds=1)["experiment"].unique()) == [
        "degree",
        "shipped",
    ]
    short = replace(RECIPES["Att-FMetric"].with_settings(encoder="GATv2Conv"), schedule=Schedule(2))
    assert compare(split, {"GAT": short}, seeds=1)["mrr"].between(0, 1).tolist() == [True] * 4
    with pytest.raises(InputError, match=r"unknown experiment 'degre'.*'degree'"):
        compare(split, ["degre"])


@pytest.mark.parametrize(
    "name", ["Additions", "Att-FMetric-joint", "Additions-entity", "GMatching"]
)
def test_a_recipe_learns_from_the_background_of_a_split_without_tasks(demo, name):
    recipe, split = replace(RECIPES[name], keep="last"), TaskSplit.of(demo)
    short, long = (replace(recipe, schedule=Schedule(n)).train(split)[0] for n in (1, 2))
    assert not torch.equal(short.relations.weight, long.relations.weight)
