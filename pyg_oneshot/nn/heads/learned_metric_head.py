import torch
from torch import Tensor
from torch_geometric.nn import Linear

from pyg_oneshot.nn.heads.metric_head import MetricHead

# Numbers in the images that are compared at once: few enough to stay in the processor's cache.
_CHUNK = 1 << 18


class LearnedMetricHead(MetricHead):
    r"""The convolutional head, equation 16 of Sun, Zhou and Zong (2021).

    Prototype and query are the two rows of an image, which passes a 2 x 2 and a 1 x 2
    convolution, each with a ReLU, and a linear layer.

    .. math:: \mathrm{logit}(\mathbf{q}, \mathbf{c}) = f_\theta(f_c([\mathbf{c}; \mathbf{q}]))

    Args:
        in_channels: The vectors' width, at least 3, or -1 to take it from the first input.
        kernels: The number of kernels in each convolution.
    """

    def __init__(self, in_channels: int = -1, kernels: tuple[int, int] = (16, 32)) -> None:
        super().__init__()
        if 0 <= in_channels < 3:
            raise ValueError(f"in_channels must be at least 3, not {in_channels}")
        self.conv1 = torch.nn.Conv2d(1, kernels[0], (2, 2))
        self.conv2 = torch.nn.Conv2d(kernels[0], kernels[1], (1, 2))
        self.lin = Linear(kernels[1] * (in_channels - 2) if in_channels > 0 else -1, 1)

    def compare(self, prototype: Tensor, query: Tensor) -> Tensor:
        if torch.nn.parameter.is_lazy(self.lin.weight):
            self.lin(query.new_zeros(0, self.conv2.out_channels * (query.size(1) - 2)))
        # The first convolution is linear, so each row passes it once and not once a comparison.
        top, bottom = (
            rows.unfold(1, 2, 1) @ self.conv1.weight[:, 0, row].T
            for row, rows in enumerate((prototype, query))
        )
        top = top + self.conv1.get_parameter("bias")
        # With the kernels last in memory, the second one runs fastest.
        weight = self.lin.weight.view(self.conv2.out_channels, -1).T.flatten()
        logits = []
        for part in bottom.split(max(_CHUNK // top[0].numel() // len(top), 1)):
            image = (part.unsqueeze(1) + top).relu_().flatten(0, 1).unsqueeze(1).permute(0, 3, 1, 2)
            features = self.conv2(image).relu_().permute(0, 2, 3, 1)
            logits.append((features.flatten(1) @ weight).view(len(part), len(top)))
        return torch.cat(logits) + self.lin.bias
