"""`python -m derain_models.fast.refreshing` traces the shipped `swift` again, after its weights or its code change."""

import json
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from derain_common.files import replacing, sha256_of, write_text
from derain_models.exporting import write_onnx
from derain_models.fast import graphs, translating
from derain_models.loading import load
from derain_models.network import Network


class _Rain(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rainy: Tensor) -> Tensor | None:
        return self.network.forward(rainy).rain


def _write_without_weights(network: Network, path: Path) -> None:
    free = {2: network.multiple * Dim("height"), 3: network.multiple * Dim("width")}
    # The optimiser would fold weights into constants.
    write_onnx(_Rain(network), torch.rand(1, 3, 64, 96), path, free, optimize=False, keep_initializers_as_inputs=True)
    model = onnx.load(path)
    del model.graph.initializer[:], model.graph.value_info[:]
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output):
        del part.metadata_props[:]  # They hold the source files' paths.
    onnx.save(model, path)


def trace(traced: graphs.Traced) -> None:
    """Write both forms of the `swift` in `traced.weights`."""
    network = load(traced.weights)
    with replacing(traced.for_openvino) as partial:
        _write_without_weights(network, partial)
    graph = {"sha256": sha256_of(traced.weights), **translating.translate(network)}
    write_text(traced.for_ncnn, json.dumps(graph, indent=1) + "\n")


if __name__ == "__main__":
    trace(graphs.SHIPPED)
