import math

import pytest
import torch
from rounding import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing

from pyg_oneshot.nn import ENCODERS


@pytest.mark.parametrize("name", ENCODERS)
def test_contract(name):
    torch.manual_seed(0)
    conv = ENCODERS[name](5, 4, 5)
    x, table, query = torch.randn(5, 5, requires_grad=True), torch.randn(3, 5), torch.randn(5, 5)
    edge_index = torch.tensor([[1, 2, 3, 0, 2, 1], [0, 0, 0, 1, 1, 3]])
    edge_type = torch.tensor([0, 0, 1, 2, 1, 0])

    def run(x=x, edges=slice(None), **options):
        options = {"edge_type": edge_type[edges], "query": query} | options
        return conv(x, edge_index[:, edges], table, **options)

    out, (_, alpha) = run(return_attention_weights=True)
    assert isinstance(conv, MessagePassing)
    assert (out.shape, alpha.shape) == ((5, 4), (6, 1))
    assert out.isfinite().all()  # two nodes have no neighbour
    if name != "padded-attention":  # Its empty slots take their share.
        assert alpha[:3].sum().item() == pytest.approx(0 if name == "no-neighbors" else 1)

    # The same from a vector for each edge, in any order, as a bipartite graph, and fused.
    assert_close(conv(x, edge_index, table[edge_type], query=query), out)
    assert_close(run(edges=torch.tensor([4, 0, 5, 2, 1, 3])), out)
    assert_close(run((x, x[:4]), query=query[:4]), out[:4])
    (gradient,) = torch.autograd.grad(out.square().sum(), x)
    fused = conv(
        x, EdgeIndex(edge_index, sort_order="col"), table, edge_type=edge_type, query=query
    )
    assert_close(fused, out)
    assert_close(torch.autograd.grad(fused.square().sum(), x)[0], gradient)

    # A node hears its own neighbours, and no other's.
    fewer = run(edges=slice(1, None))
    assert_close(fewer[1:], out[1:])
    assert torch.allclose(fewer[0], out[0]) == (name == "no-neighbors")

    run().square().sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in conv.parameters())
    conv.reset_parameters()
    assert not torch.allclose(run(), out)


def mixed(first, second, values):
    """The softmax of two scores, as weights of two values."""
    share = 1 / (1 + math.exp(second - first))
    return share * values[0] + (1 - share) * values[1]


# Node 0 has x = 0.1. Its neighbours have x = 0.5 and -0.25, by the relations 1 and -0.5.
BY_HAND = {
    "gcn": math.tanh(0.25 + 0.125),
    "gnn": 0.1 + 0.125 + 0.25,
    "fsrl": math.tanh(mixed(math.tanh(1.5), math.tanh(-0.75), (0.5, -0.25))),
    "no-relation-key": math.tanh(mixed(0.5 + 0.25, -0.25 + 0.25, (1.5, -0.75))),
    "no-average-relation": math.tanh(mixed(1 + 0.1, 0.2 * (-0.5 + 0.1), (1.5, -0.75))),
    "no-relation-values": math.tanh(mixed(1 + 0.25, 0.2 * (-0.5 + 0.25), (0.5, -0.25))),
    "no-neighbors": 0.1,
    "faan": 0.1 + mixed(2 * 1, 2 * -0.5, (0.5, -0.25)) + 0.1,  # before its layer norm
}


@pytest.mark.parametrize("name", BY_HAND)
def test_by_hand(name):
    conv = ENCODERS[name](1, 1, 1)
    conv.norm = torch.nn.Identity()
    for key, parameter in conv.named_parameters():
        torch.nn.init.constant_(parameter, 0.0 if "bias" in key else 1.0)
    x, relations = torch.tensor([[0.1], [0.5], [-0.25]]), torch.tensor([[1.0], [-0.5]])
    query = torch.full((3, 1), 2.0) if name == "faan" else None
    out = conv(x, torch.tensor([[1, 2], [0, 0]]), relations, query=query)
    assert out[0].item() == pytest.approx(BY_HAND[name])


def test_padded_attention_is_attention_on_a_table_with_rows_of_zeros():
    padded, plain = ENCODERS["padded-attention"](3, 3, 3, slots=5), ENCODERS["attention"](3, 3, 3)
    plain.load_state_dict(padded.state_dict())
    x, relations = torch.cat([torch.randn(3, 3), torch.zeros(1, 3)]), torch.randn(2, 3)
    out = padded(x, torch.tensor([[1, 2], [0, 0]]), relations)
    table = torch.tensor([[1, 2, 3, 3, 3], [0] * 5]), torch.cat([relations, torch.zeros(3, 3)])
    assert_close(out[0], plain(x, *table, query=relations.mean(0).expand(4, 3))[0])


def test_the_padded_gcn_sums_its_bias_over_all_slots_and_divides_by_the_degree():
    conv = ENCODERS["padded-gcn"](1, 1, 1, slots=5)
    conv.load_state_dict({key: torch.full_like(w, 0.1) for key, w in conv.state_dict().items()})
    x, relations = torch.tensor([[9.0], [0.5], [-0.25]]), torch.tensor([[1.0], [-0.5]])
    out = conv(x, torch.tensor([[1, 2], [0, 0]]), relations)
    assert out[0].item() == pytest.approx(math.tanh((0.1 * 0.75 + 5 * 0.1) / 2))


def test_a_missing_root_is_named():
    with pytest.raises(ValueError, match="CogKRConv needs x for the sources and targets"):
        ENCODERS["gnn"](1, 1, 1)(
            (torch.ones(1, 1), None), torch.zeros(2, 1).long(), torch.ones(1, 1)
        )
