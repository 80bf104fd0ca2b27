import torch
from torch import Tensor
from torch.nn import LSTM, Dropout, Linear, ReLU, Sequential


class MLMAN(torch.nn.Module):
    r"""From "Multi-Level Matching and Aggregation Network for Few-Shot Relation Classification"
    (Ye and Ling 2019). It compares words, where a head compares whole sentences.

    The words of a query and those of all a relation's examples attend to each other. Each word
    :math:`\mathbf{x}`, with what it found :math:`\tilde{\mathbf{x}}`, becomes

    .. math:: \mathrm{ReLU} \big( \mathbf{W} [\mathbf{x}; \tilde{\mathbf{x}};
        |\mathbf{x} - \tilde{\mathbf{x}}|; \mathbf{x} \odot \tilde{\mathbf{x}}] \big)

    A sentence is the maximum and the mean of a bidirectional LSTM over those. One perceptron
    weighs the examples for the query, and then scores their weighted sum against it.

    Args:
        in_channels: Width of the words' vectors.
        channels: Width of the fused words, of the LSTM and of the perceptron.
        dropout: Share dropped before the LSTM and the perceptron.

    Shapes:
        - **support:** ``[ways, shots, length, in_channels]``, and its mask without the last axis
        - **query:** ``[queries, length, in_channels]``, and its mask; padding comes last
        - **output:** ``[queries, ways]`` logits, and the mean squared distance of the examples
          from their prototypes, which training adds to the loss
    """

    def __init__(self, in_channels: int, channels: int = 100, dropout: float = 0.2) -> None:
        super().__init__()
        self.fuse = Sequential(Linear(4 * in_channels, channels), ReLU(), Dropout(dropout))
        self.ahead, self.back = (LSTM(channels, channels, batch_first=True) for _ in range(2))
        self.match = Sequential(
            Dropout(dropout), Linear(8 * channels, channels), ReLU(), Linear(channels, 1)
        )

    def forward(
        self, support: Tensor, support_mask: Tensor, query: Tensor, query_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        words, present = support.flatten(1, 2), support_mask.flatten(1)
        scores = torch.einsum("qid,wjd->qwij", query, words)
        pairs = query_mask[:, None, :, None] & present[:, None]
        scores = scores.masked_fill(~pairs, torch.finfo(scores.dtype).min)
        for_query = torch.einsum("qwij,wjd->qwid", scores.softmax(3), words)
        for_support = torch.einsum("qwij,qid->qwjd", scores.softmax(2), query)

        asked = self._sentences(query.unsqueeze(1), for_query, query_mask.unsqueeze(1))
        given = self._sentences(
            support, for_support.unflatten(2, (support.size(1), -1)), support_mask
        )
        weights = self._match(given, asked.unsqueeze(2)).softmax(2)
        prototypes = (weights.unsqueeze(3) * given).sum(2)
        spread = (given - prototypes.unsqueeze(2)).square().sum(3).mean()
        return self._match(prototypes, asked), spread

    def _sentences(self, own: Tensor, found: Tensor, mask: Tensor) -> Tensor:
        own, mask = own.expand_as(found), mask.expand(found.shape[:-1]).flatten(0, -2).unsqueeze(2)
        fused = self.fuse(torch.cat([own, found, (own - found).abs(), own * found], dim=-1))
        fused, lengths = fused.flatten(0, -3).float(), mask.sum(1, keepdim=True)
        # Each sentence is reversed within its own length, so no state ever follows from padding.
        places = lengths - 1 - torch.arange(mask.size(1), device=mask.device).unsqueeze(1)
        backwards = fused.gather(1, places.clamp(min=0).expand_as(fused))
        # Many processors have no LSTM in half precision.
        with torch.autocast(fused.device.type, enabled=False):
            states = torch.cat([self.ahead(fused.float())[0], self.back(backwards.float())[0]], 2)
        pooled = states.masked_fill(~mask, -1).amax(1), (states * mask).sum(1) / lengths[:, 0]
        return torch.cat(pooled, dim=1).unflatten(0, found.shape[:-2])

    def _match(self, given: Tensor, asked: Tensor) -> Tensor:
        return self.match(torch.cat([given, asked.expand_as(given)], dim=-1)).squeeze(-1)
