"""The stored forms of a traced network. They hold no weights: both runtimes read the network's own file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from derain_common.files import sha256_of

INPUT, OUTPUTS = "b0", ("clean", "rain")

Graph = dict[str, Any]
"""A network for ncnn.

`layers` are the lines of ncnn's param file, and `tensors` name the convolutions' weights in order. `margin` and
`multiple` are the network's own, and `sha256` is that of the weights file which was traced.
"""


@dataclass(frozen=True)
class Traced:
    weights: Path
    for_ncnn: Path  # a `Graph`, as JSON
    for_openvino: Path  # ONNX, from one padded image and the weights, by name, to the rain layer

    def graph(self) -> Graph:
        return json.loads(self.for_ncnn.read_text())

    def is_current(self) -> bool:
        return self.graph()["sha256"] == sha256_of(self.weights)

    def tensors(self) -> dict[str, NDArray[np.float32]]:
        return {name: tensor.astype(np.float32) for name, tensor in load_file(self.weights).items()}


FOLDER = Path(__file__).parent
SHIPPED = Traced(FOLDER.parent / "shipped/swift.safetensors", FOLDER / "swift.json", FOLDER / "swift.onnx")
