"""Layers that multiply in 8 bits, each exported to ONNX Runtime from a trained model's own.

Weights have a scale for each output. Inputs get theirs at each call, from their range.
"""

from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from ire2f_allennlp.inference.packed import FrozenLinear

_ONNX_GATES = [0, 3, 1, 2]  # input, output, forget and cell, as places in torch's order
_DOMAIN = "com.microsoft"


class Int8Linear(FrozenLinear):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer)
        offsets = None if layer.bias is None else _array(layer.bias)
        self.kernel = _Kernel("DynamicQuantizeMatMul", [*_quantize(_array(layer.weight)), offsets])

    def product(self, rows: Tensor) -> Tensor:
        return self.kernel(rows)


class Int8Lstm(nn.Module):
    """Stands in for one layer and one direction of a FusedBiLstm."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        from_input, from_state, *biases = (
            _array(torch.cat([weights.chunk(4)[gate] for gate in _ONNX_GATES]))[None]
            for weights in lstm.parameters()
        )
        matrices = [_quantize(from_input), _quantize(from_state)]
        unused = [None] * 4  # lengths, first states and peepholes
        constants = [matrices[0][0], matrices[1][0], np.hstack(biases), *unused]
        constants += [*matrices[0][1:], *matrices[1][1:]]
        self.kernel = _Kernel("DynamicQuantizeLSTM", constants, hidden_size=lstm.hidden_size)

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        """[words, batch, inputs] to [words, batch, width]."""
        return (self.kernel(inputs).squeeze(1),)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().to("cpu", torch.float32).contiguous().numpy()


def _quantize(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[..., outputs, inputs] to bytes [..., inputs, outputs], and each output's scale and zero."""
    scales = np.maximum(np.abs(weights).max(-1) / 127, np.finfo(np.float32).tiny)
    levels = np.rint(weights / scales[..., None]).astype(np.int8).swapaxes(-1, -2)
    return levels, scales, np.zeros_like(scales, np.int8)


class _Kernel:
    """One operator, run in the caller's thread. Its inputs after the first are `constants`."""

    def __init__(self, operator: str, constants: list[np.ndarray | None], **settings: Any) -> None:
        make = onnx.helper
        names = ["" if value is None else str(place) for place, value in enumerate(constants)]
        graph = make.make_graph(
            [make.make_node(operator, ["in", *names], ["out"], None, None, _DOMAIN, **settings)],
            operator,
            [make.make_tensor_value_info("in", onnx.TensorProto.FLOAT, None)],
            [make.make_tensor_value_info("out", onnx.TensorProto.FLOAT, None)],
            [
                onnx.numpy_helper.from_array(value, name)
                for name, value in zip(names, constants, strict=True)
                if value is not None
            ],
        )
        versions = [make.make_opsetid("", 17), make.make_opsetid(_DOMAIN, 1)]
        model = make.make_model(graph, ir_version=10, opset_imports=versions)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # each layer would hoard its own
        options.enable_mem_pattern = False  # it would keep a plan for each shape
        features = torch.cpu.get_capabilities()
        if not (features.get("avx512_vnni") or features.get("avx_vnni")):
            # There the fastest instruction's sums overflow. This asks for an exact one.
            options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.from_numpy(self.session.run(None, {"in": _array(inputs)})[0])
