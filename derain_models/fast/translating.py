"""Translating a torch network into ncnn's list of layers, by tracing it. The weights stay in their own file."""

import operator
from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from derain_models.architectures import swift
from derain_models.errors import ModelError
from derain_models.fast import graphs
from derain_models.network import Network

# The numbers below are ncnn's, from its docs/developer-guide/operators.md.
BINARY = {operator.add: 0, "add_": 0, operator.sub: 1, operator.mul: 2, operator.truediv: 3}
MAXIMUM, MINIMUM = 4, 5
FUSED_RELU, LARGEST = "9=1", 1e30
SOFTPLUS_IS_LINEAR_FROM = 20  # as in torch


@dataclass
class Layer:
    kind: str
    inputs: list[str]
    outputs: list[str]
    settings: list[str] = field(default_factory=list)


class _CleanAndRain(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rainy: Tensor) -> tuple[Tensor, Tensor | None]:
        output = self.network.forward(rainy)  # Calling the network would pad, which cannot be traced.
        return output.clean.clamp(0, 1), output.rain


class _Translator(fx.Interpreter):
    """Runs the traced graph with the names of ncnn's blobs in place of tensors, and records a layer for each step."""

    def __init__(self, module: fx.GraphModule) -> None:
        super().__init__(module)
        self.extra_traceback = False
        self.layers: list[Layer] = []
        self.tensors: list[dict[str, Any]] = []

    def add(self, kind: str, inputs: list[str], *settings: str) -> str:
        self.layers.append(Layer(kind, inputs, [f"b{len(self.layers)}"], list(settings)))
        return self.layers[-1].outputs[0]

    def binary(self, operation: int, first: str, second: str | float) -> str:
        if isinstance(second, str):
            return self.add("BinaryOp", [first, second], f"0={operation}")
        return self.add("BinaryOp", [first], f"0={operation}", "1=1", f"2={second:e}")

    def clamp(self, blob: str, min: float = -LARGEST, max: float = LARGEST) -> str:
        return self.add("Clip", [blob], f"0={min:e}", f"1={max:e}")

    def placeholder(self, target: Any, args: Any, kwargs: Any) -> str:
        return self.add("Input", [])

    def call_module(self, target: Any, args: Any, kwargs: Any) -> str:
        layer = self.fetch_attr(target)
        is_transposed = isinstance(layer, nn.ConvTranspose2d)
        if not (is_transposed or isinstance(layer, nn.Conv2d)) or layer.groups != 1 or layer.padding_mode != "zeros":
            raise ModelError(f"{target}: {layer} has no translation for ncnn")
        name, has_bias = target.removeprefix("network."), layer.bias is not None
        self.tensors.append({"name": name, "transposed": is_transposed, "bias": has_bias})
        settings = [f"0={layer.out_channels}", f"5={has_bias:d}", f"6={layer.weight.numel()}"]
        for key, (down, across) in enumerate((layer.kernel_size, layer.dilation, layer.stride, layer.padding), 1):
            settings += [f"{key}={across}", f"{key + 10}={down}"]
        return self.add("Deconvolution" if is_transposed else "Convolution", list(args), *settings)

    def call_function(self, target: Any, args: Any, kwargs: Any) -> str:
        blob = args[0]
        if target in BINARY and isinstance(blob, str):
            return self.binary(BINARY[target], *args)
        if target == "float":
            return blob
        if target == "clamp":
            return self.clamp(*args, **kwargs)
        if target is torch.relu_ and self.layers[-1].outputs == [blob] and self.layers[-1].kind == "Convolution":
            self.layers[-1].settings.append(FUSED_RELU)
            return blob
        if target is functional.softplus:
            # ncnn's own overflows on large values, where the function equals its input.
            scaled = self.clamp(self.binary(BINARY[operator.mul], blob, kwargs["beta"]), max=SOFTPLUS_IS_LINEAR_FROM)
            soft = self.binary(BINARY[operator.truediv], self.add("Softplus", [scaled]), kwargs["beta"])
            return self.binary(MAXIMUM, soft, blob)
        if target == "amin" and args[1:] == (1,) and kwargs == {"keepdim": True}:
            return self.add("Reduction", [blob], f"0={MINIMUM}", "1=0", "-23303=1,0", "4=1", "5=1")
        if target is torch.cat and args[1:] == (1,):
            return self.add("Concat", list(blob), "0=0")
        if target is operator.getitem and len(args[1]) == 2 and args[1][0] == slice(None):
            start, stop = args[1][1].start or 0, args[1][1].stop or 2**31 - 1
            return self.add("Crop", [blob], f"-23309=1,{start}", f"-23310=1,{stop}", "-23311=1,0")
        if target in ("fold", "unfold") and len(args) == 1:
            return self.add("Reorg" if target == "fold" else "PixelShuffle", [blob], "0=2", "1=1")
        raise ModelError(f"{target} has no translation for ncnn")

    call_method = call_function


def _with_splits(layers: list[Layer], results: tuple[str, ...]) -> list[Layer]:
    """In ncnn a blob has one reader, so one with more passes through a Split."""
    ends = [Layer("Noop", [blob], [name]) for blob, name in zip(results, graphs.OUTPUTS, strict=True)]
    readers, found = Counter(blob for layer in layers + ends for blob in layer.inputs), []
    copies: dict[str, list[str]] = {}
    for layer in layers + ends:
        layer.inputs = [copies[blob].pop() if blob in copies else blob for blob in layer.inputs]
        found.append(layer)
        if readers[blob := layer.outputs[0]] > 1:
            copies[blob] = [f"{blob}_{at}" for at in range(readers[blob])]
            found.append(Layer("Split", [blob], list(copies[blob])))
    return found


def translate(network: Network) -> graphs.Graph:
    """The graph of `network`, from RGB (3, H, W) in 0..1 to its clamped result and its rain layer."""
    module = _CleanAndRain(network)
    # Each of these is one layer in ncnn, so the trace must not look inside them.
    with patch.multiple(swift, _fold=lambda image: image.fold(), _unfold=lambda features: features.unfold()):
        translator = _Translator(fx.symbolic_trace(module))
    results = translator.run()
    layers = _with_splits(translator.layers, results)
    lines = ["7767517", f"{len(layers)} {sum(len(layer.outputs) for layer in layers)}"]
    for at, layer in enumerate(layers):
        counts = f"{len(layer.inputs)} {len(layer.outputs)}"
        lines.append(" ".join([layer.kind, f"l{at}", counts, *layer.inputs, *layer.outputs, *layer.settings]))
    return {
        "margin": network.margin,
        "multiple": network.multiple,
        "tensors": translator.tensors,
        "layers": lines,
    }
