"""A stacked BiLSTM that runs on fused kernels."""

import torch
from allennlp.modules import Seq2SeqEncoder
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.dropout import Dropout


@Seq2SeqEncoder.register("fused_bilstm")
class FusedBiLstm(Seq2SeqEncoder):
    """Two one-way LSTMs a layer, the backward one over sentences reversed in place.

    Packed sequences miss the CPU's fused kernel, and a padded bidirectional LSTM would read the
    padding. With `residual`, each layer after the first adds its input to its output.
    """

    def __init__(
        self,
        input_dim: int,
        hidden_size: int,
        num_layers: int = 1,
        dropout: float = 0.0,
        residual: bool = False,
    ) -> None:
        super().__init__()
        self.input_dim = input_dim
        self.output_dim = 2 * hidden_size
        self.residual = residual
        widths = [input_dim] + [self.output_dim] * (num_layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(width, hidden_size) for width in widths)
        self.backwards = nn.ModuleList(nn.LSTM(width, hidden_size) for width in widths)
        self.dropout = Dropout(dropout)

    @overrides
    def get_input_dim(self) -> int:
        return self.input_dim

    @overrides
    def get_output_dim(self) -> int:
        return self.output_dim

    @overrides
    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """[batch, words, input_dim] and [batch, words] to [batch, words, output_dim]."""
        batch, words = mask.shape
        position = torch.arange(words, device=mask.device)[:, None]
        mirrored = torch.where(mask.T, mask.sum(1) - 1 - position, position)
        mirrored = (mirrored * batch + torch.arange(batch, device=mask.device)).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirrored).view(words, batch, -1)

        states = inputs.transpose(0, 1).contiguous()  # [words, batch, width]
        for layer, (forward, backward) in enumerate(
            zip(self.forwards, self.backwards, strict=True)
        ):
            dropped = self.dropout(states) if layer else states
            output = torch.cat([forward(dropped)[0], reverse(backward(reverse(dropped))[0])], -1)
            states = states + output if layer and self.residual else output
        return states.transpose(0, 1).contiguous()
