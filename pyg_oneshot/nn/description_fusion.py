import torch
from torch import Tensor
from torch.nn import Linear


class DescriptionFusion(torch.nn.Module):
    r"""TD-Proto's collaborative attention and gate, after the abstract of Yang et al. (2020).

    With :math:`A_{ij} = \mathbf{s}_i^\top \mathbf{W} \mathbf{e}_j / \sqrt{d}` between the words of
    a sentence and those of its entities' descriptions, each side is pooled by the softmax of its
    words' best matches, to :math:`\mathbf{s}` and :math:`\mathbf{e}`.

    .. math:: \mathbf{g} \odot \mathbf{s} + (1 - \mathbf{g}) \odot \mathbf{e}, \qquad
        \mathbf{g} = \sigma(\mathbf{U} [\mathbf{s}; \mathbf{e}] + \mathbf{b})

    Args:
        channels: The width :math:`d` of all words.

    Shapes:
        - **sentence, description:** ``[n, length, channels]``, each with a mask ``[n, length]``
        - **output:** ``[n, channels]``
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.affinity = Linear(channels, channels, bias=False)
        self.gate = Linear(2 * channels, channels)

    def forward(
        self, sentence: Tensor, sentence_mask: Tensor, description: Tensor, description_mask: Tensor
    ) -> Tensor:
        scores = self.affinity(sentence) @ description.mT / sentence.size(2) ** 0.5
        pairs = sentence_mask.unsqueeze(2) & description_mask.unsqueeze(1)
        scores = scores.masked_fill(~pairs, -torch.inf)
        said = (scores.amax(2).softmax(1).unsqueeze(2) * sentence).sum(1)
        known = (scores.amax(1).softmax(1).unsqueeze(2) * description).sum(1)
        gate = self.gate(torch.cat([said, known], dim=1)).sigmoid()
        return gate * said + (1 - gate) * known
