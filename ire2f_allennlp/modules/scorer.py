"""The base parser's scorer, which makes the first draft."""

from allennlp.common import FromParams
from torch import nn

from ire2f_allennlp.modules.biaffine import EdgeBiaffine, LabelBiaffine
from ire2f_allennlp.modules.draft import Context, Draft, remembering
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear


class BiaffineScorer(nn.Module, FromParams):
    """Projects each node to its roles as head and as dependent, and scores their pairs."""

    def __init__(
        self,
        input_dim: int,
        labels: int,
        edge_dim: int = 500,
        label_dim: int = 100,
        diagonal_labels: bool = False,
        max_distance: int = 0,
        dropout: float = 0.33,
        linear: bool = False,
    ) -> None:
        super().__init__()
        self.edge_dim = edge_dim
        self.widths = [edge_dim, edge_dim, label_dim, label_dim]
        activation = nn.Identity() if linear else nn.LeakyReLU(0.1)
        self.roles = nn.Sequential(
            Linear(input_dim, sum(self.widths)), activation, Dropout(dropout)
        )
        self.edges = EdgeBiaffine(edge_dim, max_distance)
        self.labels = LabelBiaffine(label_dim, labels, diagonal_labels)

    def forward(self, context: Context) -> Draft:
        roles = self.roles(context.encoded).split(self.widths, -1)
        heads, dependents, label_heads, label_dependents = (role.contiguous() for role in roles)
        scores = context.forbid(self.edges(heads, dependents))
        score_labels = remembering(self.labels(label_heads, label_dependents))
        return Draft(heads, dependents, scores, score_labels)
