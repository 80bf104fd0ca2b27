import torch
from rounding import assert_close

from pyg_oneshot.nn.low_rank_linear import LowRankLinear


def test_it_starts_as_its_base_and_adds_a_product():
    base, x = torch.nn.Linear(4, 3), torch.randn(2, 5, 4)
    layer = LowRankLinear(base, rank=2, strength=0.5)
    assert_close(layer(x), base(x))
    torch.nn.init.normal_(layer.up)
    assert_close(layer(x), x @ (base.weight.T + layer.down.weight.T @ layer.up) + base.bias)
    assert_close(layer.train()(x) + base(x), 2 * layer.eval()(x))
    assert {name for name, p in layer.named_parameters() if p.requires_grad} == {
        "up",
        "down.weight",
    }
