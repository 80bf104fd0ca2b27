import pytest
import torch
from rounding import assert_close
from torch_geometric.nn import ComplEx, DistMult, RotatE, TransE

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner
from pyg_oneshot.data import Task, TaskSplit
from pyg_oneshot.evaluation import Baseline, KGEScorer, ModelScorer, evaluate_entities
from pyg_oneshot.nn import RESCAL, GMatching, MetaR, initialize, vectors_of
from pyg_oneshot.training import EntityPrediction, Schedule, TriplePrediction, train


@pytest.fixture(scope="module")
def clubs():
    """Eight clubs of six. Every relation joins members of a club to its own leader."""
    people = torch.arange(48)
    pairs = torch.stack([people, 48 + people // 6], dim=1)
    facts = [(h, r, t) for r in range(4) for h, t in pairs.tolist()]
    graph = KnowledgeGraph([str(n) for n in range(56)], list("abcd"), torch.tensor(facts))
    task = Task("new", pairs, candidates=torch.arange(48, 56))
    return TaskSplit(graph, [task, task], [task], [task])


def beats_the_floor(scorer, split):
    mrr, floor = (
        evaluate_entities(s, split, draws=0)["mrr"] for s in (scorer, Baseline.degree(split.graph))
    )
    return mrr > floor + 0.3


@pytest.mark.parametrize("kind", [TransE, DistMult, ComplEx, RotatE, RESCAL])
def test_an_embedding_model_takes_a_new_relation_from_one_pair(kind, clubs):
    torch.manual_seed(0)
    model = kind(56, 4, 16, sparse=True)
    train(model, TriplePrediction(clubs, 128), Schedule(100, 0.03, 100), progress=False)
    before = {name: value.clone() for name, value in model.state_dict().items()}
    assert beats_the_floor(KGEScorer(model, clubs.graph), clubs)
    assert_close(model.state_dict(), before)


@pytest.mark.parametrize(("kind", "margin"), [(GMatching, 5), (MetaR, 1)])
def test_an_episodic_baseline_learns(kind, margin, clubs):
    torch.manual_seed(0)
    model = kind(56, 4, 16, **({"dropout": 0.0} if kind is GMatching else {}))
    objective = EntityPrediction(clubs, 2, queries=16, negatives=16, corrupt="query", margin=margin)
    train(model, objective, Schedule(300, 0.02, 300), progress=False)
    assert beats_the_floor(ModelScorer(model, clubs.graph), clubs)


def test_metar_takes_the_gradient_step_that_autograd_does():
    torch.manual_seed(0)
    model = MetaR(1, 1, channels=3, widths=(4, 4), margin=9.0).eval()
    support, query = torch.randn(1, 2, 6), torch.randn(5, 6)
    (head, tail), wrong = support[0].chunk(2, dim=1), model.entities.weight[0]
    relation = model.learner(support[0]).mean(0)
    loss = (9 + (head + relation - tail).norm(dim=1) - (head + relation - wrong).norm(dim=1)).relu()
    relation = relation - 5 * torch.autograd.grad(loss.mean(), relation)[0]
    expected = -(query[:, :3] + relation - query[:, 3:]).norm(dim=1, keepdim=True)
    assert_close(model.head(support, query), expected)


def test_in_training_metars_step_is_shared_among_the_batch():
    model, support = MetaR(1, 1, channels=3, widths=(4, 4), margin=9.0), torch.randn(4, 1, 6)
    model.learner.eval()
    start, in_training = model.learner(support[:, 0]), model.translation(support)
    assert_close(4 * (in_training - start), model.eval().translation(support) - start)


@pytest.mark.parametrize("kind", [GMatching, MetaR])
def test_a_baseline_saves_loads_and_answers(kind, demo, tmp_path):
    model = kind(len(demo.entities), len(demo.relations), 8).eval()
    model.save(tmp_path, demo)
    found = Reasoner(demo, tmp_path).relation([("France", "French")]).tails("Peru", top=1)
    example = torch.tensor([[[demo.entity_index("France"), demo.entity_index("French")]]])
    head, tail = (torch.tensor([demo.entity_index(name)]) for name in ("Peru", found["tail"][0]))
    score = next(iter(ModelScorer(model, demo).tail_scores(example, head, tail)))
    assert_close(found["score"][0].item(), score.item())


def test_rescal_by_hand():
    model = RESCAL(2, 1, 2)
    tables = {
        "node_emb.weight": [[1.0, 2.0], [3.0, 4.0]],
        "rel_emb.weight": [[1.0, 0.0, 5.0, -1.0]],
    }
    model.load_state_dict({name: torch.tensor(rows) for name, rows in tables.items()})
    assert model(*torch.tensor([[0], [0], [1]])).item() == 11 * 3 - 2 * 4


def test_vectors_pass_from_one_model_to_another():
    source, model = TransE(5, 2, 4, p_norm=2), GMatching(5, 2, 4)
    initialize(model, vectors_of(source), source.rel_emb.weight)
    # TransE scores its rows at unit length.
    rows = source.node_emb.weight
    assert_close(model.entities.weight, rows / rows.norm(dim=1, keepdim=True))
    assert_close(model.relations.weight[::2], source.rel_emb.weight)
    with pytest.raises(InputError, match=r"5 entities of width 3, .* shape \[5, 4\]"):
        initialize(MetaR(5, 2, 3), vectors_of(source))
