"""The tests' one tolerance: wide enough for any processor's rounding, too narrow for a fault."""

from functools import partial

import torch

assert_close = partial(torch.testing.assert_close, atol=2e-4, rtol=1e-3)
