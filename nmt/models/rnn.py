"""Recurrent layers over padded sequences, and cells that take one step at a time."""

import torch
from torch import Tensor, nn

from nmt.precision import at_least_float32, is_bfloat16_cpu

_LAYERS = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
GATES = {"rnn": 1, "gru": 3, "lstm": 4}


def backwards_order(lengths: Tensor, size: int) -> Tensor:
    """Indices [B, size] that reverse the first `lengths` [B] of each row, and leave the rest."""
    positions = torch.arange(size, device=lengths.device)
    return torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)


class RecurrentLayer(nn.Module):
    """A unidirectional or bidirectional recurrent layer over padded sentences.

    The backward direction reads each sentence reversed in place, so padding comes last in both
    directions. torch's `PackedSequence` is not used, because it needs the lengths on the CPU.
    """

    def __init__(self, cell: str, inputs: int, width: int, bidirectional: bool) -> None:
        super().__init__()
        count = 1 + bidirectional
        self.directions = nn.ModuleList(
            _LAYERS[cell](inputs, width // count, batch_first=True) for _ in range(count)
        )

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs [B, S, D], and those of each direction's last step [B, D]."""
        rows = torch.arange(len(x), device=x.device)
        forwards = _outputs(self.directions[0], x)
        if len(self.directions) == 1:
            return forwards, forwards[rows, lengths - 1]
        order = rows[:, None], backwards_order(lengths, x.size(1))
        backwards = _outputs(self.directions[1], x[order])[order]
        last = torch.cat([forwards[rows, lengths - 1], backwards[:, 0]], dim=-1)
        return torch.cat([forwards, backwards], dim=-1), last


def _outputs(layer: nn.Module, x: Tensor) -> Tensor:
    if is_bfloat16_cpu(x.device) and torch.get_autocast_dtype("cpu") == torch.bfloat16:
        return layer(x)[0]
    # Run in float32. Autocast would run cuDNN's layers in float16, where unscaled gradients vanish.
    # On a CPU, it would ask oneDNN for a half-precision LSTM even if the processor has none.
    with torch.autocast(x.device.type, enabled=False):
        return layer(at_least_float32(x))[0]


def cell_step(
    cell: str, from_input: Tensor, from_state: Tensor, state: Tensor, cell_state: Tensor
) -> tuple[Tensor, Tensor]:
    """The next hidden state and, for an LSTM, the next cell state.

    `from_input` and `from_state` are what the input and the hidden state contribute to the gates.
    Unlike with torch's cells, the input's part can thus be computed for all positions at once.
    """
    if cell == "rnn":
        return (from_input + from_state).tanh(), cell_state
    if cell == "gru":
        width = state.size(-1)
        reset, update = (
            (from_input[..., :-width] + from_state[..., :-width]).sigmoid().chunk(2, dim=-1)
        )
        new = torch.addcmul(from_input[..., -width:], reset, from_state[..., -width:]).tanh()
        return new + update * (state - new), cell_state
    input_gate, forget_gate, candidate, output_gate = (from_input + from_state).chunk(4, dim=-1)
    cell_state = at_least_float32(cell_state)  # rounding errors would add up over the steps
    cell_state = torch.addcmul(
        forget_gate.sigmoid() * cell_state, input_gate.sigmoid(), candidate.tanh()
    )
    return output_gate.sigmoid() * cell_state.tanh(), cell_state
