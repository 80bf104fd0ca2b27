import torch
from torch import Tensor
from torch.nn.functional import pad


class ConceptFusion(torch.nn.Module):
    r"""Word-level fusion, equation 1 of Yang et al. (2021), with a residual connection.

    The words and concepts of one input attend to each other, and never to another input's.

    .. math:: \mathbf{v}'_i = \mathbf{v}_i + \sum_j \mathrm{sim}(\mathbf{q}_i, \mathbf{k}_j)
        \mathbf{v}_j

    Args:
        channels: The width of words and concepts.
        heads: The number of attention heads.

    Shapes:
        - **words:** ``[n, words, channels]``
        - **concepts:** ``[n, concepts, channels]``
        - **mask:** ``[n, words]``, true where a word is present
        - **output:** ``[n, words, channels]``
    """

    def __init__(self, channels: int, heads: int = 1) -> None:
        super().__init__()
        self.attention = torch.nn.MultiheadAttention(channels, heads, batch_first=True)

    def forward(self, words: Tensor, concepts: Tensor, mask: Tensor) -> Tensor:
        both = torch.cat([words, concepts], dim=1)
        absent = pad(~mask, (0, concepts.size(1)))
        return words + self.attention(words, both, both, key_padding_mask=absent)[0]
