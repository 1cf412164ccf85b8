"""An ONNX file as a network. It runs in ONNX Runtime, on the CPU."""

import math
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from derain_common.tiling import windows
from derain_models.errors import ModelError
from derain_models.plain import Plain, summary

TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
MARGIN = 32  # between the windows of a graph of fixed size


class Session(nn.Module):
    """Maps (N, 3, H, W) to the same shape, whatever batch and size the graph is fixed to."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
        try:
            session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"{path}: ONNX Runtime cannot load it: {summary(error)}") from None
        first, *others = session.get_inputs() or [None]
        shape = [side if isinstance(side, int) else None for side in first.shape] if first else []
        self.channels_last = len(shape) == 4 and shape[3] == 3 and shape[1] != 3
        shape = [shape[axis] for axis in (0, 3, 1, 2)] if self.channels_last else shape
        if others or len(shape) != 4 or shape[1] not in (3, None) or first.type not in TYPES:
            inputs = ", ".join(f"{each.type} {each.shape}" for each in session.get_inputs())
            raise ModelError(f"{path}: must take one batch of RGB images as floats, but takes {inputs or 'nothing'}")
        self.batch, self.fixed = shape[0] or 1, shape[2:]
        # A function, because a session cannot be copied with the module.
        self.answers = lambda images: session.run(None, {first.name: images.astype(TYPES[first.type])})

    def _window(self, image: Tensor) -> Tensor:
        given = (image.permute(1, 2, 0) if self.channels_last else image).numpy()
        given = np.stack([given] * self.batch)
        answers = self.answers(given)
        found = [answer for answer in answers if np.shape(answer) == given.shape]
        if len(found) != 1:
            shapes = ", ".join(str(np.shape(answer)) for answer in answers)
            raise ValueError(f"the graph must give one image of shape {given.shape}, but gives {shapes}")
        clean = torch.from_numpy(found[0][0].astype(np.float32))
        return clean.permute(2, 0, 1) if self.channels_last else clean

    def forward(self, rainy: Tensor) -> Tensor:
        height, width = rainy.shape[2:]
        down, across = self.fixed[0] or height, self.fixed[1] or width
        images = nn.functional.pad(rainy, (0, max(0, across - width), 0, max(0, down - height)), "replicate")
        images = images.detach().cpu()
        clean = torch.empty_like(images)
        for index, rows, columns in product(
            range(len(images)), windows(images.shape[2], down, MARGIN), windows(images.shape[3], across, MARGIN)
        ):
            window = self._window(images[index, :, rows[0], columns[0]])
            clean[index, :, rows[2], columns[2]] = window[:, rows[1], columns[1]]
        return clean[..., :height, :width].to(rainy.device)


class Onnx(Plain):
    """A graph of fixed size runs at that size: a smaller image is padded, and a larger one is cut into windows."""

    def __init__(self, path: Path) -> None:
        session = Session(path)
        super().__init__(session, multiple=1 if all(session.fixed) else None, name=path.name)
        self.path, self.fixed, self.channels_last = path, session.fixed, session.channels_last

    def counts(self, side: int) -> tuple[int, int | None]:
        """Parameters, and the MACs of one square image. They are None if the graph's shapes cannot be inferred."""
        import onnx

        model = onnx.load(self.path, load_external_data=False)
        stored: dict[str, Any] = {tensor.name: tensor for tensor in model.graph.initializer}
        parameters = sum(
            math.prod(tensor.dims)
            for tensor in stored.values()
            if tensor.dims and onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).kind == "f"
        )
        height, width = (fixed or side for fixed in self.fixed)
        sides = (height, width, 3) if self.channels_last else (3, height, width)
        batch, *dimensions = next(
            each for each in model.graph.input if each.name not in stored
        ).type.tensor_type.shape.dim
        batch.dim_value = batch.dim_value or 1
        for dimension, value in zip(dimensions, sides, strict=True):
            dimension.dim_value = value
        del model.graph.value_info[:]
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
        macs = _macs(model)
        count = math.prod(len(windows(max(side, window), window, MARGIN)) for window in (height, width))
        return parameters, None if macs is None else macs * count


def _macs(model: Any) -> int | None:
    """Of the convolutions and matrix products in a graph whose input has a fixed shape."""
    import onnx
    import onnxscript.optimizer

    try:
        graph = onnx.shape_inference.infer_shapes(onnxscript.optimizer.optimize(model), data_prop=True).graph
    except Exception:  # Operators that these tools do not know only leave the count unknown.
        return None
    shapes = {each.name: list(each.dims) for each in graph.initializer}
    for each in (*graph.input, *graph.value_info, *graph.output):
        shapes[each.name] = [dimension.dim_value for dimension in each.type.tensor_type.shape.dim]
    total = 0
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose", "MatMul", "Gemm"):
            first, second, result = (shapes.get(name) or [0] for name in (*node.input[:2], node.output[0]))
            if node.op_type.startswith("Conv"):
                count = math.prod(result if node.op_type == "Conv" else first) * math.prod(second[1:])
            else:
                count = math.prod(result) * first[-1]
            if not count:
                return None
            total += count
    return total
