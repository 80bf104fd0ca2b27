import pytest
import torch
from rounding import assert_close

from pyg_oneshot.nn import JointEmbedding, PathEncoder, ResidualEncoder
from pyg_oneshot.nn.dropout import Dropout


def run_cell(lstm, inputs):
    """The LSTM equations, written out."""
    hidden = cell = torch.zeros(lstm.hidden_size)
    outputs = []
    for x in inputs:
        gates = lstm.weight_ih_l0 @ x + lstm.weight_hh_l0 @ hidden
        i, f, g, o = (gates + lstm.bias_ih_l0 + lstm.bias_hh_l0).chunk(4)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs)


@pytest.mark.parametrize("aggr", ["attention", "mean", "max", "sum"])
def test_path_encoder_ignores_padding(aggr):
    torch.manual_seed(0)
    encoder, table = PathEncoder(3, 4, aggr), torch.randn(5, 3)
    none = [-1, -1]
    out = encoder(table, torch.tensor([[none, none, none], [[2, -1], [4, 0], none]]))

    states = torch.stack([run_cell(encoder.along, table[path])[-1] for path in ([2], [4, 0])])
    if aggr == "attention":
        outputs = run_cell(encoder.across, states)
        expected = (outputs @ encoder.att.weight[0]).softmax(0) @ outputs
    else:
        expected = {"mean": states.mean(0), "max": states.amax(0), "sum": states.sum(0)}[aggr]
    assert_close(out, torch.stack([torch.zeros(4), expected]))


def test_joint_embedding_by_hand():
    joint = JointEmbedding(1)
    joint.load_state_dict({"lin.weight": torch.tensor([[2.0, -1.0]])})
    head, tail = torch.tensor([[[1.0]], [[2.0]]]), torch.tensor([[[5.0], [7.0]]])
    assert joint(head, tail, torch.tensor([0.5])).squeeze(2).tolist() == [
        [-2.5, -4.5],
        [-0.5, -2.5],
    ]


def test_residual_encoder_by_hand():
    encoder = ResidualEncoder(1, dropout=0.5).eval()
    values = {
        "lin1.weight": [[2.0]],
        "lin1.bias": [-1.0],
        "lin2.weight": [[3.0]],
        "lin2.bias": [1.0],
    }
    encoder.load_state_dict({name: torch.tensor(value) for name, value in values.items()})
    assert_close(
        encoder(torch.tensor([[2.0], [-1.0]])).tolist(), [[2.0 + 3 * 3 + 1], [-1.0 + 0 + 1]]
    )


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    out = Dropout(0.3)(torch.ones(301, 333))
    assert out.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert (out == 0).float().mean(1).sub(0.3).abs().max() < 0.1
    assert out.mean().item() == pytest.approx(1, abs=0.01)
    assert Dropout(0.3).eval()(out) is out
