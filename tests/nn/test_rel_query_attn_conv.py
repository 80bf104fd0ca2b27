import math

import pytest
import torch
from rounding import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.typing import WITH_TORCH_SPARSE, SparseTensor
from torch_geometric.utils import to_torch_coo_tensor, to_torch_csr_tensor

from pyg_oneshot.nn import RelQueryAttnConv


@pytest.fixture
def unit():
    """One channel and every weight 1: the score of an edge is LeakyReLU(r + q)."""
    conv = RelQueryAttnConv(1, 1, edge_dim=1)
    for name, parameter in conv.named_parameters():
        torch.nn.init.constant_(parameter, 0.0 if name == "bias" else 1.0)
    return conv


@pytest.fixture
def case():
    torch.manual_seed(0)
    # Sorted by target, the order of a transposed sparse matrix.
    edge_index = torch.tensor([[1, 2, 3, 0, 2, 1], [0, 0, 0, 1, 1, 3]])
    return (
        RelQueryAttnConv(5, 4, edge_dim=3, heads=2),
        torch.randn(4, 5),
        edge_index,
        torch.randn(6, 3),
    )


def test_by_hand(unit):
    x = torch.tensor([[9.0], [0.5], [0.25]])
    edge_index = torch.tensor([[1, 2], [0, 0]])
    out, (returned, alpha) = unit(
        x, edge_index, torch.tensor([[1.0], [-2.0]]), return_attention_weights=True
    )
    # q = -0.5, so the scores are 0.5 and 0.2 * -2.5.
    first = 1 / (1 + math.exp(-0.5 - 0.5))
    assert_close(alpha, torch.tensor([[first], [1 - first]]))
    expected = math.tanh(first * (1 + 0.5) + (1 - first) * (-2 + 0.25))
    assert_close(out, torch.tensor([[expected], [0.0], [0.0]]))
    assert torch.equal(returned, edge_index)


def test_a_third_neighbour_changes_the_ratio_of_two_others(unit):
    def ratio(third):
        edge_index = torch.tensor([[1, 2, 3], [0, 0, 0]])
        relations = torch.tensor([[1.0], [-1.0], [third]])
        _, (_, alpha) = unit(None, edge_index, relations, return_attention_weights=True)
        return (alpha[0] / alpha[1]).item()

    assert ratio(0.0) == pytest.approx(math.exp(1 + 0.2))
    assert ratio(6.0) == pytest.approx(math.exp(3 - 1))


def test_query_replaces_the_mean_relation(unit):
    edge_index, relations = torch.tensor([[0, 1], [0, 0]]), torch.tensor([[1.0], [-1.0]])
    out = unit((torch.zeros(2, 1), None), edge_index, relations, query=torch.tensor([[-5.0]]))
    first = 1 / (1 + math.exp(0.2 * (-6 + 4)))
    assert_close(out, torch.tensor([[math.tanh(2 * first - 1)]]))


def test_heads_match_a_loop_over_nodes(case):
    conv, x, edge_index, edge_attr = case
    torch.nn.init.normal_(conv.bias)
    out = conv(x, edge_index, edge_attr)
    for node in (0, 1, 3):
        r, neighbours = edge_attr[edge_index[1] == node], x[edge_index[0, edge_index[1] == node]]
        hidden = torch.nn.functional.leaky_relu(conv.lin_key(r) + conv.lin_query(r.mean(0)), 0.2)
        values = conv.lin_edge(r) + conv.lin_src(neighbours)
        for head, part in enumerate((slice(0, 4), slice(4, 8))):
            alpha = (hidden[:, part] @ conv.att[0, head]).softmax(0)
            assert_close(out[node, part], torch.tanh(alpha @ values[:, part] + conv.bias[part]))
    assert_close(out[2], conv.bias.tanh())


def test_every_form_of_input_agrees(case):
    conv, x, edge_index, edge_attr = case
    expected = conv(x, edge_index, edge_attr)
    edge_type = torch.tensor([5, 4, 3, 2, 1, 0])
    assert_close(conv(x, edge_index, edge_attr.flip(0), edge_type=edge_type), expected)
    assert_close(conv(x, EdgeIndex(edge_index, sparse_size=(4, 4)), edge_attr), expected)
    assert_close(conv((x, None), edge_index, edge_attr, size=(4, 6))[:4], expected)
    assert_close(conv((x, torch.zeros(6, 2)), edge_index, edge_attr)[:4], expected)
    transposed = edge_index.flip(0)
    assert_close(conv(x, to_torch_csr_tensor(transposed, size=4), edge_attr), expected)
    assert_close(conv(x, to_torch_coo_tensor(transposed, edge_attr, size=4)), expected)
    backwards = RelQueryAttnConv(5, 4, edge_dim=3, heads=2, flow="target_to_source")
    backwards.load_state_dict(conv.state_dict())
    assert_close(backwards(x, transposed, edge_attr), expected)


@pytest.mark.skipif(not WITH_TORCH_SPARSE, reason="needs the [sparse] extra")
def test_sparse_tensor(case):
    conv, x, edge_index, edge_attr = case
    adj_t = SparseTensor.from_edge_index(edge_index, edge_attr, (4, 4)).t()
    assert_close(conv(x, adj_t), conv(x, edge_index, edge_attr))


def test_attention_follows_the_order_of_the_input(case):
    conv, x, edge_index, edge_attr = case
    order = torch.tensor([4, 0, 5, 2, 1, 3])
    _, (_, alpha) = conv(x, edge_index, edge_attr, return_attention_weights=True)
    _, (_, shuffled) = conv(x, edge_index[:, order], edge_attr[order], None, True)
    assert_close(shuffled, alpha[order])


def test_no_entity_vectors_is_the_same_as_zero_ones(case):
    conv, x, edge_index, edge_attr = case
    assert_close(conv(None, edge_index, edge_attr), conv(0 * x, edge_index, edge_attr))


def test_no_edges(case):
    conv, x, edge_index, edge_attr = case
    assert_close(conv(x, edge_index[:, :0], edge_attr[:0]), torch.zeros(4, 8))


def test_lazy_sizes_and_reset(case):
    _, x, edge_index, edge_attr = case
    conv = RelQueryAttnConv(-1, 4, edge_dim=-1, heads=2, concat=False)
    before = conv(x, edge_index, edge_attr)
    assert conv.lin_src.weight.shape == (8, 5)
    conv.reset_parameters()
    assert before.shape == (4, 4)
    assert not torch.allclose(conv(x, edge_index, edge_attr), before)


def test_compiles_to_one_graph(case):
    conv, x, edge_index, edge_attr = case
    compiled = torch.compile(conv, backend="aot_eager", fullgraph=True)
    assert_close(compiled(x, edge_index, edge_attr), conv(x, edge_index, edge_attr))
    typed = {"edge_type": torch.tensor([0, 0, 1, 2, 2, 0])}
    assert_close(
        compiled(x, edge_index, edge_attr, **typed), conv(x, edge_index, edge_attr, **typed)
    )


def test_explainer_finds_the_edges_of_the_node(case):
    conv, x, edge_index, edge_attr = case
    explainer = Explainer(
        conv,
        GNNExplainer(epochs=2),
        explanation_type="model",
        edge_mask_type="object",
        model_config={"mode": "regression", "task_level": "node", "return_type": "raw"},
    )
    target = torch.ones(4, 8)
    mask = explainer.algorithm(conv, x, edge_index, target=target, index=1, edge_attr=edge_attr)
    assert (mask.edge_mask > 0).tolist() == [False, False, False, True, True, False]


def test_wrong_number_of_relation_vectors(case):
    conv, x, edge_index, edge_attr = case
    with pytest.raises(ValueError, match="edge_attr has 5 rows for 6 edges"):
        conv(x, edge_index, edge_attr[:5])
