"""A small network that scores each edge from what its two ends hear along their other edges."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ire2f_allennlp.modules.biaffine import offset_buckets
from ire2f_allennlp.modules.draft import Draft, Edges, ScoreLabels, remembering
from ire2f_allennlp.modules.linear import Linear


class EdgeReview(nn.Module):
    """A word's sum of messages includes the edge in question. Less that edge's own message, it
    says whether a role is already taken, which no product of two words' vectors can."""

    def __init__(self, width: int, labels: int, max_distance: int, norm: nn.Module) -> None:
        super().__init__()
        self.max_distance = max_distance
        self.norm = norm
        self.head, self.dependent = Linear(2 * width, width), Linear(2 * width, width)
        self.edge = Linear(3 * width + labels, width)
        self.offsets = nn.Parameter(0.1 * torch.randn(2 * max_distance + 2, width))
        self.output = Linear(width, 1 + labels).zeroed()

    def forward(
        self,
        draft: Draft,
        kept: Edges,
        messages: Sequence[Tensor],  # two [kept edges, width]: to heads, and to dependents
        sums: Sequence[Tensor],  # two [batch, nodes, width]: of those
        heard: Sequence[Tensor],  # the sums, normalised
    ) -> tuple[Tensor, ScoreLabels]:
        """What to add to the scores of the kept edges, and of any edge's labels."""
        heads, dependents = draft.heads, draft.dependents
        as_head = self.head(torch.cat([heads, heard[1]], -1))
        as_dependent = self.dependent(torch.cat([dependents, heard[0]], -1))

        def review(edges: Edges, up: Tensor | int = 0, down: Tensor | int = 0) -> Tensor:
            parts = (
                self.norm(edges.at_heads(sums[0]) - up),
                self.norm(edges.at_dependents(sums[1]) - down),
                edges.at_heads(heads) * edges.at_dependents(dependents),
                draft.score_labels(edges).softmax(-1),
            )
            positions = edges.head_positions, edges.dependents % edges.nodes
            offsets = self.offsets.index_select(0, offset_buckets(*positions, self.max_distance))
            hidden = self.edge(torch.cat([part.to(heads.dtype) for part in parts], -1))
            hidden = hidden + edges.at_heads(as_head) + edges.at_dependents(as_dependent)
            return self.output(functional.relu(hidden + offsets.to(hidden.dtype)))

        of_kept = review(kept, *messages)
        # Other edges sent no message. With the kept ones asked about first, only others come later.
        labels = remembering(lambda edges: (of_kept if edges is kept else review(edges))[:, 1:])
        labels(kept)
        return of_kept[:, 0], labels
