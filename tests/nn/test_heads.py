import math
from inspect import signature

import pytest
import torch
from rounding import assert_close

from pyg_oneshot import nn
from pyg_oneshot.nn import FixedMetricHead, LearnedMetricHead, PriorMetricHead

# Every head that the package exports, so a new one is tested without a line here.
HEADS = [
    kind
    for kind in vars(nn).values()
    if isinstance(kind, type) and issubclass(kind, nn.Head) and kind not in (nn.Head, nn.MetricHead)
]


def built(kind):
    torch.manual_seed(0)
    sizes, asked = {"in_channels": 6, "ways": 3, "shots": 2}, signature(kind).parameters
    head = kind(**{name: size for name, size in sizes.items() if name in asked})
    if kind is nn.EdgeMatchHead:  # Its weight starts at zero, and its edges are further columns.
        head = kind(4)
        torch.nn.init.constant_(head.weight, 0.01)
    return head.eval()


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("euclidean", [-4.0, -3.0]), ("cosine", [0.6, 0.8]), ("dot", [9.0, 16.0])],
)
def test_fixed_head_by_hand(metric, expected):
    support = torch.tensor([[[2.0, 1.0], [4.0, -1.0]], [[0.0, 4.0], [0.0, 4.0]]])
    logits = FixedMetricHead(metric, scale=2.0)(support, torch.tensor([[3.0, 4.0]]))
    assert_close(logits, 2 * torch.tensor([expected]))


def test_prior_head_by_hand():
    head = PriorMetricHead(2, scale=2.0)
    head.load_state_dict({"lin.weight": torch.tensor([[1.0, 2.0]])})
    logit = head(torch.zeros(1, 1, 2), torch.tensor([[3.0, 4.0]]))
    assert_close(logit.item(), 2.0 * (11 - 5))


def test_edge_match_head_by_hand():
    head = nn.EdgeMatchHead(2)
    head.load_state_dict({"weight": torch.tensor(0.3)})
    support = torch.tensor([[[0.0, 0.0, 1.0, 0.0]], [[3.0, 3.0, 0.0, 0.0]]])
    assert_close(
        head(support, torch.tensor([[3.0, 4.0, 0.6, 0.8]])).tolist(), [[3 * 0.6 - 5, -1.0]]
    )


def test_learned_head_by_hand():
    head = LearnedMetricHead(4, kernels=(1, 1))
    head.load_state_dict(
        {
            "conv1.weight": torch.tensor([[[[1.0, 0.0], [0.0, -1.0]]]]),
            "conv1.bias": torch.zeros(1),
            "conv2.weight": torch.tensor([[[[1.0, 2.0]]]]),
            "conv2.bias": torch.tensor([-3.0]),
            "lin.weight": torch.tensor([[10.0, 1.0]]),
            "lin.bias": torch.tensor([0.5]),
        }
    )
    support, query = torch.tensor([[[3.0, 1.0, 5.0, 7.0]]]), torch.tensor([[9.0, 1.0, 2.0, 1.0]])
    # ReLU(3 - 1, 1 - 2, 5 - 1) = (2, 0, 4); ReLU(2 - 3, 8 - 3) = (0, 5)
    assert head(support, query).item() == pytest.approx(5.5)


def test_learned_head_is_two_convolutions_of_each_image():
    head, support, query = built(LearnedMetricHead), torch.randn(3, 1, 6), torch.randn(2, 6)
    images = torch.stack([torch.stack([c, q]) for q in query for c in support[:, 0]])
    expected = head.lin(head.conv2(head.conv1(images[:, None]).relu()).relu().flatten(1))
    assert_close(head(support, query), expected.view(2, 3))


def test_matching_head_is_an_lstm_cell_of_twice_the_width():
    head, cell = built(nn.MatchingHead), torch.nn.LSTMCell(6, 12)
    first_half = torch.arange(48) % 12 < 6
    with torch.no_grad():
        head.of_query.weight.copy_(cell.weight_ih[first_half])
        head.of_query.bias.copy_((cell.bias_ih + cell.bias_hh)[first_half])
        head.of_state.weight.copy_(cell.weight_hh[first_half])
    support, query = torch.randn(1, 2, 6), torch.randn(1, 6)
    s, q = (head.norm(p + head.residual(p)) for p in (support[0], query))
    s, state = s.mean(0, keepdim=True), None
    for _ in range(2):
        out, memory = cell(q, state)
        h = q + out[:, :6]
        state = (torch.cat([h, s], dim=1), memory)
    assert_close(head(support, query), h @ s.T)


def test_hatt_by_hand():
    head = nn.HATTHead(1, shots=2)
    for name, parameter in head.named_parameters():
        torch.nn.init.constant_(parameter, {"lin.weight": 1.0, "last.bias": 3.0}.get(name, 0.0))
    first = 1 / (1 + math.exp(math.tanh(-2) - math.tanh(1)))
    logit = head(torch.tensor([[[1.0], [-2.0]]]), torch.tensor([[1.0]]))
    assert logit.item() == pytest.approx(-3 * (1 - (first - 2 * (1 - first))) ** 2)


@pytest.mark.parametrize("kind", HEADS)
def test_contract(kind):
    head, support, query = built(kind), torch.randn(3, 2, 6), torch.randn(400, 6)
    logits = head(support, query)
    assert logits.shape == (400, 3)
    assert_close(head(support, query[399:]), logits[399:])
    assert not torch.allclose(head(support + torch.randn(3, 2, 6), query), logits)

    mask = torch.tensor([[True, True], [True, False], [True, True]])
    masked = head(support, query, mask)
    support[1, 1] = torch.nan
    assert_close(head(support, query, mask), masked)
    assert not torch.allclose(masked, logits)
    if head.ways is None:  # the others read a way's number, and all ways at once
        assert_close(head(support.flip(0), query, mask.flip(0)), masked.flip(1))
    if head.ways is None and head.shots is None:
        assert_close(head(support[1:2, :1], query), masked[:, 1:2])
    else:
        with pytest.raises(ValueError, match="was built with"):
            head(support[:2, :1], query)

    with pytest.raises(ValueError, match="ways, shots, d"):
        head(support[0], query)
    head.reset_parameters()
    assert torch.allclose(head(support, query, mask), masked) == (not list(head.parameters()))


@pytest.mark.parametrize("kind", HEADS)
def test_every_head_learns_to_match_new_classes(kind):
    head = built(kind)

    def episode():
        centres = 2 * torch.randn(3, 1, 6)
        points = centres + 0.3 * torch.randn(3, 4, 6)
        return head(points[:, :2], points[:, 2:].flatten(0, 1)), torch.arange(6) // 2

    if parameters := list(head.parameters()):
        optimizer = torch.optim.Adam(parameters, 0.003)
        for _ in range(250):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(*episode()).backward()
            optimizer.step()
    right = [logits.argmax(1) == target for logits, target in (episode() for _ in range(30))]
    assert torch.cat(right).float().mean() > 0.6


def test_a_query_equal_to_its_prototype_has_a_finite_gradient():
    query = torch.ones(1, 3, requires_grad=True)
    FixedMetricHead()(torch.ones(1, 1, 3), query).sum().backward()
    assert query.grad.isfinite().all()
