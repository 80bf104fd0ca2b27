"""Every encoder is an ordinary `MessagePassing` layer, and any such layer is an encoder."""

import pytest
import torch
from rounding import assert_close
from torch_geometric import EdgeIndex
from torch_geometric.data import HeteroData
from torch_geometric.explain import AttentionExplainer, Explainer
from torch_geometric.nn import GATv2Conv, HeteroConv, MessagePassing

from pyg_oneshot import InputError, Reasoner
from pyg_oneshot.nn import ENCODERS, ModelSettings, OneShotModel, RelQueryAttnConv

EDGES = torch.tensor([[1, 2, 3, 0, 2, 1], [0, 0, 0, 1, 1, 3]])
TYPES = torch.tensor([0, 0, 1, 2, 1, 0])
HOOKS = ("propagate", "message", "edge_update", "message_and_aggregate")
# The padded GCN counts its edges, with or without their messages.
READERS = [name for name in ENCODERS if name not in ("no-neighbors", "padded-gcn")]


def case(name):
    torch.manual_seed(0)
    conv = ENCODERS[name](3, 3, 3)
    return conv, torch.randn(4, 3), torch.randn(3, 3)


@pytest.mark.parametrize("name", ENCODERS)
def test_hooks_fire_and_sorted_edges_take_the_fused_path(name):
    (conv, x, table), fired = case(name), []
    for hook in HOOKS:
        getattr(conv, f"register_{hook}_forward_hook")(lambda *_, hook=hook: fired.append(hook))
    plain = conv(x, EDGES, table, edge_type=TYPES)
    assert fired == ["edge_update", "message", "propagate"]
    fused = conv(x, EdgeIndex(EDGES, sort_order="col"), table, edge_type=TYPES)
    assert fired[3:] == ["edge_update", "message_and_aggregate", "propagate"]
    assert_close(fused, plain)


@pytest.mark.parametrize("name", READERS)
def test_without_its_messages_a_node_is_one_without_edges(name):
    conv, x, table = case(name)
    whole, alone = (conv(x, EDGES[:, :n], table, edge_type=TYPES[:n]) for n in (6, 0))
    conv.register_message_forward_hook(lambda conv, inputs, message: 0 * message)
    assert_close(conv(x, EDGES, table, edge_type=TYPES), alone)
    assert not torch.allclose(whole, alone, atol=1e-2)


def test_a_subclasss_message_is_never_bypassed():
    class Silent(RelQueryAttnConv):
        def message(self, x_j, alpha):
            return 0 * alpha.unsqueeze(2) * x_j.unsqueeze(1)

    _, x, table = case("attention")
    assert not Silent(3, 3, 3)(x, EdgeIndex(EDGES, sort_order="col"), table[TYPES]).any()


@pytest.mark.parametrize("name", ENCODERS)
def test_second_derivatives(name):
    conv, *inputs = case(name)
    conv, inputs = conv.double(), [t.double().requires_grad_() for t in (*inputs, inputs[0])]
    assert torch.autograd.gradgradcheck(
        lambda x, table, query: conv(x, EDGES, table, edge_type=TYPES, query=query), inputs
    )
    assert torch.autograd.gradgradcheck(lambda x, table: conv(x, EDGES, table[TYPES]), inputs[:2])


def test_the_attention_explainer_gives_the_attention():
    conv, x, table = case("attention")
    config = {"mode": "regression", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(conv, AttentionExplainer(), "model", config, edge_mask_type="object")
    _, (_, alpha) = conv(x, EDGES, table[TYPES], return_attention_weights=True)
    assert_close(explainer(x, EDGES, edge_attr=table[TYPES]).edge_mask, alpha[:, 0])


@pytest.mark.parametrize("form", [torch.clone, lambda edges: EdgeIndex(edges, sort_order="col")])
def test_narrow_indices_do_not_overflow(form):
    torch.manual_seed(0)
    conv, table, size = RelQueryAttnConv(0, 4, 4), torch.randn(2000, 4), (1_200_000,) * 2
    edges, types = torch.tensor([[0, 1, 2], [1_199_999] * 3]), torch.tensor([5, 900, 1999])
    narrow, wide = (
        conv(None, form(edges.to(kind)), table, size, edge_type=types.to(kind))
        for kind in (torch.int32, torch.int64)
    )
    assert wide[-1].any()
    assert_close(narrow, wide)


@pytest.mark.parametrize("concat", [True, False])
def test_the_root_weight_is_added_inside_the_tanh(concat):
    _, x, table = case("attention")
    rooted, plain = (RelQueryAttnConv(3, 2, 3, 2, concat, root_weight=r) for r in (True, False))
    plain.load_state_dict(rooted.state_dict(), strict=False)
    expected = (plain(x, EDGES, table[TYPES]).atanh() + x @ rooted.lin_root.weight.T).tanh()
    assert_close(rooted(x, EDGES, table[TYPES]), expected)
    with pytest.raises(ValueError, match="needs x for the targets"):
        rooted((x, None), EDGES, table[TYPES])


def test_lazy_layers_on_a_heterogeneous_graph():
    data, kind = HeteroData(), ("author", "wrote", "book")
    data["author"].x, data["book"].x = torch.randn(4, 5), torch.randn(6, 2)
    data[kind].edge_index, data[kind].edge_attr = EDGES, torch.randn(6, 3)
    conv = RelQueryAttnConv((-1, -1), 8, root_weight=True)
    out = HeteroConv({kind: conv})(data.x_dict, data.edge_index_dict, data.edge_attr_dict)
    assert out["book"].shape == (6, 8)
    assert_close(out["book"][5], conv.lin_root(data["book"].x[5]).tanh())


class RelationSum(MessagePassing):
    def __init__(self, in_channels, out_channels):
        super().__init__()

    def forward(self, x, edge_index, edge_attr):
        return self.propagate(edge_index, x=x, edge_attr=edge_attr)

    def message(self, x_j, edge_attr):
        return x_j * edge_attr


@pytest.mark.parametrize(
    "encoder", [GATv2Conv, "GATv2Conv", "TransformerConv", "SAGEConv", "RGCNConv", RelationSum]
)
def test_any_layer_encodes_as_on_the_whole_graph_and_saves(encoder, demo, tmp_path):
    torch.manual_seed(0)
    settings = ModelSettings(8, neighbors=999, encoder=encoder, entity_std=1.0, init_std=1.0)
    model, graph = OneShotModel.of(demo, settings).eval(), demo.adjacency
    edges, types = (
        torch.tensor([graph.target.tolist(), graph.source.tolist()]),
        torch.tensor(graph.edge_type),
    )
    further = {"SAGEConv": [], "RGCNConv": [types]}.get(encoder, [model.relations(types)])
    whole, nodes = model.conv(model.entities.weight, edges, *further), torch.arange(0, 300, 7)
    assert_close(model.attend(demo, nodes)[0], whole[nodes], atol=1e-3, rtol=1e-3)

    model.save(tmp_path, demo)
    assert_close(OneShotModel.load(tmp_path, demo).state_dict(), model.state_dict())
    why = Reasoner(demo, tmp_path).relation([("France", "French")]).tails("Peru")["why"][0]
    assert ("attends most to" in why) == (encoder in (GATv2Conv, "GATv2Conv", "TransformerConv"))


@pytest.mark.parametrize("make", [GATv2Conv, lambda a, b, c: GATv2Conv(a, b, edge_dim=c)])
def test_a_registered_name_is_given_the_relations_width(make, monkeypatch):
    monkeypatch.setitem(ENCODERS, "mine", make)
    conv = OneShotModel(2, 1, ModelSettings(8, encoder="mine")).conv
    assert (conv.heads, conv.edge_dim) == (1, 8)


def test_an_unknown_encoder_is_named():
    with pytest.raises(InputError, match=r"unknown encoder 'GATv3Conv'.*'GATv2Conv'"):
        ModelSettings(encoder="GATv3Conv")
