import pytest

from pyg_oneshot.data import TaskSplit
from pyg_oneshot.data.hiding import Twins, hide


def stems(names):
    return {name.removesuffix(" back") for name in names}


def present(graph):
    return stems(relation for _, relation, _ in graph.triples())


@pytest.mark.parametrize("seed", range(18))
def test_twins_stay_together(doubled, seed):
    split = TaskSplit.of(doubled, seed)
    dev, test = (stems(task.name for task in part) for part in (split.dev, split.test))
    assert (len(dev), len(test), len(present(split.graph))) == (4, 4, 12)
    assert len(dev | test | present(split.graph)) == 20


def test_no_relation_is_in_two_parts_of_a_benchmark(split, relations_of):
    parts = [{task.name for task in part} for part in (split.train, split.dev, split.test)]
    assert [len(part) for part in (*parts, present(split.graph))] == [4, 4, 4, 8]
    assert len(present(split.graph).union(*parts)) == 20
    for task in (*split.train, *split.dev, *split.test):
        assert set(relations_of(task.pairs)) == {task.name}


def test_absorbing_adds_the_training_tasks_and_no_others(split):
    assert present(split.absorbed().graph) - present(split.graph) == {t.name for t in split.train}


def test_what_was_learned_is_all_but_the_test(split, plain):
    assert set(plain.relations) - set(split.learned()) == {task.name for task in split.test}


@pytest.mark.parametrize(("copied", "is_twin"), [(36, True), (35, False)])
@pytest.mark.parametrize("turn", [1, -1])
def test_a_twin_shares_nine_pairs_in_ten(plain, copied, is_twin, turn):
    facts = [(h, "copy", t)[::turn] for h, r, t in plain.triples() if r == "r0"][:copied]
    graph = plain.add(facts)
    first, copy = map(graph.relation_index, ("r0", "copy"))
    assert Twins(graph).of([first, -1]) == [first, copy][: 1 + is_twin]
    assert ("copy" in present(hide(graph, [first]))) != is_twin


def test_nell_one_has_no_relation_in_two_parts(nell_one):
    names = [task.name for task in (*nell_one.train, *nell_one.dev, *nell_one.test)]
    assert (len(nell_one.dev), len(nell_one.test)) == (5, 11)
    assert len({*names, *nell_one.graph.relations}) == 51 + 5 + 11 + 291
