import torch
from torch import Tensor
from torch.nn import Conv1d, Embedding


class CNNEncoder(torch.nn.Module):
    """The sentence encoder of FewRel's baselines (Zeng et al. 2014; Han et al. 2018).

    Each word's vector is joined by one for its distance to the head and one for that to the tail.
    A convolution over three words and a ReLU follow. :meth:`pool` takes the maximum over words.

    Args:
        vectors: ``[words, d]`` pretrained word vectors. Word 0 is padding.
        channels: Width of the output.
        max_length: The most words of a sentence.
        position_channels: Width of a distance's vector.
        freeze: Whether the word vectors stay as they are.

    Shapes:
        - **words:** ``[..., length]`` word numbers, padded at the end by 0
        - **entities:** ``[..., 2]``, the positions of the head's and the tail's first word
        - **output:** ``[..., length, channels]``, with zeros at the padding
    """

    def __init__(
        self,
        vectors: Tensor,
        channels: int = 230,
        max_length: int = 128,
        position_channels: int = 5,
        freeze: bool = False,
    ) -> None:
        super().__init__()
        self.max_length = max_length
        self.words = Embedding.from_pretrained(vectors.clone(), freeze, padding_idx=0)
        self.to_head, self.to_tail = (Embedding(2 * max_length, position_channels) for _ in "ht")
        self.conv = Conv1d(vectors.size(1) + 2 * position_channels, channels, 3, padding=1)

    def forward(self, words: Tensor, entities: Tensor) -> Tensor:
        places = torch.arange(words.size(-1), device=words.device) + self.max_length
        head, tail = (places - entities.unsqueeze(-1)).unbind(-2)
        x = torch.cat([self.words(words), self.to_head(head), self.to_tail(tail)], dim=-1)
        present = (words > 0).unsqueeze(-1)
        out = self.conv((x * present).flatten(0, -3).transpose(1, 2)).transpose(1, 2)
        return out.relu().reshape(*words.shape, -1) * present

    def pool(self, words: Tensor, entities: Tensor) -> Tensor:
        """``[..., channels]``: a vector for each sentence."""
        return self(words, entities).amax(-2)
