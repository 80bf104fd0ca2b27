import torch
from torch import Tensor
from torch.nn import Linear


class ConceptGate(torch.nn.Module):
    r"""Concept-sentence attention with its 0/1 gate, section 2.2 of Yang et al. (2021).

    .. math:: g_c = [\mathrm{softmax}_c(\mathbf{P}_c \mathbf{v}_c \cdot \mathbf{P}_s \mathbf{v}_s
        / \sqrt{d}) \ge \alpha]

    The softmax runs over one entity's concepts. The gate is exactly 0 or 1, and passes on the
    softmax's gradient (straight-through), or the projections could not learn.

    Args:
        sentence_channels: The width of a sentence's vector.
        concept_channels: The width of a concept's vector.
        channels: The width :math:`d` of the space that they share.
        threshold: :math:`\alpha`.

    Shapes:
        - **sentence:** ``[..., sentence_channels]``
        - **concepts:** ``[..., concepts, concept_channels]``
        - **mask:** ``[..., concepts]``, true where a concept is present
        - **output:** ``[..., concepts]``
    """

    def __init__(
        self,
        sentence_channels: int,
        concept_channels: int,
        channels: int = 128,
        threshold: float = 0.7,
    ) -> None:
        super().__init__()
        self.sentence = Linear(sentence_channels, channels, bias=False)
        self.concept = Linear(concept_channels, channels, bias=False)
        self.threshold = threshold
        # Small weights would give two concepts 0.5 each, and shut out both. These keep dot
        # products, so that the gate starts by passing the concept that is nearest the sentence.
        for projection in (self.sentence, self.concept):
            torch.nn.init.normal_(projection.weight, std=channels**-0.25)
        if sentence_channels == concept_channels:
            self.concept.load_state_dict(self.sentence.state_dict())

    def forward(self, sentence: Tensor, concepts: Tensor, mask: Tensor) -> Tensor:
        products = self.concept(concepts) * self.sentence(sentence).unsqueeze(-2)
        similarity = products.float().sum(-1) / products.size(-1) ** 0.5
        weight = similarity.masked_fill(~mask, torch.finfo(similarity.dtype).min).softmax(-1)
        return mask * ((weight >= self.threshold) + (weight - weight.detach()))
