import torch
from torch import Tensor


class Dropout(torch.nn.Dropout):
    """Dropout that cuts each random number in four. On a CPU, drawing them is most of its cost."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p in (0, 1):
            return super().forward(input)
        words = torch.empty((input.numel() + 3) // 4, dtype=torch.int64, device=input.device)
        parts = words.random_(-(2**63), None).view(torch.int16)[: input.numel()]
        kept = parts.view(input.shape) >= int(self.p * 2**16) - 2**15
        return input * kept.to(input.dtype).div_(1 - self.p)
