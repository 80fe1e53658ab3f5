"""A stacked BiLSTM that runs on fused kernels."""

from typing import Any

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

    `recurrent_dropout` drops the same units of the state at each step of a sentence. No fused
    kernel does that, so it slows training.
    """

    def __init__(
        self,
        input_dim: int,
        hidden_size: int,
        num_layers: int = 1,
        dropout: float = 0.0,
        residual: bool = False,
        recurrent_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.input_dim = input_dim
        self.output_dim = 2 * hidden_size
        self.residual = residual
        widths = [input_dim] + [self.output_dim] * (num_layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(width, hidden_size) for width in widths)
        self.backwards = nn.ModuleList(nn.LSTM(width, hidden_size) for width in widths)
        self.dropout = Dropout(dropout)
        self.recurrent_dropout = Dropout(recurrent_dropout)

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
            halves = self._run(forward, dropped), reverse(self._run(backward, reverse(dropped)))
            output = torch.cat(halves, -1)
            states = states + output if layer and self.residual else output
        return states.transpose(0, 1).contiguous()

    def _run(self, lstm: Any, inputs: Tensor) -> Tensor:
        """[words, batch, width] to [words, batch, hidden_size]."""
        if not (self.training and self.recurrent_dropout.threshold):
            if inputs.is_cpu:
                # torch picks a kernel before autocast casts, and not every CPU has it in bf16.
                return lstm(inputs.bfloat16() if torch.is_autocast_enabled("cpu") else inputs)[0]
            # Autocast may give cuDNN's kernel fp16, whose gradients would need scaling.
            with torch.autocast(inputs.device.type, enabled=False):
                return lstm(inputs.float())[0]
        steps = nn.functional.linear(inputs, lstm.weight_ih_l0, lstm.bias_ih_l0 + lstm.bias_hh_l0)
        weights = lstm.weight_hh_l0.to(steps.dtype).T
        state = steps.new_zeros(inputs.size(1), lstm.hidden_size)
        cell, kept = state.float(), self.recurrent_dropout(torch.ones_like(state))
        states = []
        for step in steps:
            write, keep, new, read = step.addmm(state * kept, weights).chunk(4, -1)
            cell = keep.sigmoid() * cell + write.sigmoid() * new.tanh()
            state = read.sigmoid() * cell.tanh().to(steps.dtype)
            states.append(state)
        return torch.stack(states)
