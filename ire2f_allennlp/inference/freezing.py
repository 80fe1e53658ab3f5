"""A model's copy for prediction: the same code, around the device's fastest layers."""

import copy
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from ire2f_allennlp.inference.packed import PackedLinear, PackedLstm, can_pack
from ire2f_allennlp.models.biaf import Biaf
from ire2f_allennlp.modules.bilstm import FusedBiLstm
from ire2f_allennlp.modules.linear import Linear

_MIN_INT8_WEIGHTS = 50_000  # a smaller layer gains no speed for its loss of accuracy


def freeze(model: Biaf, device: torch.device, dtype: torch.dtype) -> Biaf:
    """`model` keeps its own precision, device and mode."""
    # The copy's weights stay in fp32 on a GPU, whose autocast does all the casting.
    stored = torch.bfloat16 if dtype == torch.bfloat16 and device.type == "cpu" else torch.float32
    copies: dict[int, Any] = {id(model.vocab): model.vocab}
    with torch.no_grad():
        for layer in _products(model) if device.type == "cpu" else ():
            if frozen := _in_int8(layer) if dtype == torch.int8 else _packed(layer, dtype):
                copies[id(layer)] = frozen
                copies |= {id(weights): weights for weights in layer.parameters()}
        for values in model.state_dict(keep_vars=True).values():
            cast = stored if values.is_floating_point() else values.dtype
            if id(values) not in copies:
                moved = values.to(device, cast, copy=True)
                is_weight = isinstance(values, nn.Parameter)
                copies[id(values)] = (
                    nn.Parameter(moved, requires_grad=False) if is_weight else moved
                )
    return copy.deepcopy(model, copies).to(device).eval()


def _products(model: nn.Module) -> Iterator[nn.Module]:
    for module in model.modules():
        if type(module) in (nn.Linear, Linear):
            yield module
        elif isinstance(module, FusedBiLstm):
            yield from (*module.forwards, *module.backwards)


def _packed(layer: Any, dtype: torch.dtype) -> nn.Module | None:
    if not (can_pack(dtype) and next(layer.parameters()).is_cpu):
        return None
    return PackedLstm(layer, dtype) if isinstance(layer, nn.LSTM) else PackedLinear(layer, dtype)


def _in_int8(layer: Any) -> nn.Module | None:
    from ire2f_allennlp.inference.int8 import Int8Linear, Int8Lstm  # others start without ONNX

    if isinstance(layer, nn.LSTM):
        return Int8Lstm(layer)
    if layer.weight.numel() >= _MIN_INT8_WEIGHTS:
        return Int8Linear(layer)
    return _packed(layer, torch.float32)
