"""The two runtimes. Each maps one image (H, W, 3), padded to the network's multiple, to its layers (H, W, 3)."""

import os
import sys
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derain_models.errors import ModelError
from derain_models.fast import graphs
from derain_models.media.photos import Pixels

FLOAT32_TAG = bytes(4)
FIRST_PROCESS = os.getpid()
# One OpenVINO core for each process, never freed. Each installs a stack for signals and, when freed, puts back the
# one before it, which may be gone by then: the next signal, even Ctrl-C, would crash the process.
_CORES: dict[int, Any] = {}


def _threads(cores: int) -> int:
    if os.getpid() != FIRST_PROCESS:  # After a fork, OpenMP would wait for ever for its parent's threads.
        return 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(asked) if asked.isdecimal() else cores, len(os.sched_getaffinity(0))))


def _checked(status: int) -> None:
    if status:
        raise MemoryError if status == -100 else ModelError(f"ncnn failed with status {status}")


def _packed(traced: graphs.Traced) -> bytes:
    """The contents of ncnn's bin file."""
    tensors, parts = traced.tensors(), []
    for layer in traced.graph()["tensors"]:
        kernel = tensors[f"{layer['name']}.weight"]
        parts += [FLOAT32_TAG, (kernel.swapaxes(0, 1) if layer["transposed"] else kernel).tobytes()]
        if layer["bias"]:
            parts.append(tensors[f"{layer['name']}.bias"].tobytes())
    return b"".join(parts)


def _from_planes(planes: NDArray[np.float32], dtype: np.dtype[Any]) -> Pixels:
    if dtype.kind != "f":
        planes = np.rint(planes.clip(0, 1) * np.iinfo(dtype).max)
    return np.stack(list(planes.astype(dtype, copy=False)), -1)  # faster than one transposed copy


class Float32:
    """ncnn, whose Winograd convolutions give torch's result to about 1e-6."""

    def __init__(self, traced: graphs.Traced, *, maps: bool) -> None:
        import ncnn

        self.maps = maps
        self.ncnn, self.net = ncnn, ncnn.Net()
        options = self.net.opt
        options.num_threads = _threads(ncnn.get_physical_cpu_count())
        options.use_vulkan_compute = options.use_bf16_storage = False
        options.use_fp16_storage = options.use_fp16_arithmetic = False
        options.use_winograd63_convolution = False  # The next smaller form is faster on layers this narrow.
        _checked(self.net.load_param_mem("\n".join(traced.graph()["layers"])))
        self.net.load_model_mem(_packed(traced))

    def __call__(self, image: Pixels) -> dict[str, Pixels]:
        rainy, found = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32), {}
        if image.dtype.kind != "f":
            rainy /= np.iinfo(image.dtype).max
        dtypes = {"clean": image.dtype, "rain": np.dtype(np.uint8)} if self.maps else {"clean": image.dtype}
        with self.net.create_extractor() as extractor:
            extractor.input(graphs.INPUT, self.ncnn.Mat(rainy).clone())  # ncnn must own what it works on in place.
            for name, dtype in dtypes.items():
                status, planes = extractor.extract(name)
                _checked(status)
                found[name] = _from_planes(np.asarray(planes), dtype)
        return found


def _openvino() -> ModuleType:
    """OpenVINO without its model converter, which reports to its makers whenever it is imported."""
    converter = "openvino.tools.ovc"
    sys.modules.setdefault(converter, None)  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if sys.modules[converter] is None:
            del sys.modules[converter]
    return openvino


def has_native_bfloat16() -> bool:
    """Whether the CPU has it, and the user has set no limit on its instructions, under which OpenVINO would fail."""
    with Path("/proc/cpuinfo").open() as file:
        flags = next((line for line in file if line.startswith("flags")), "")
    return "avx512_bf16" in flags and not {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"} & os.environ.keys()


class Bfloat16:
    """OpenVINO, for images of the integer type `dtype`. Their rounding to 8 bits is a larger error than its own."""

    def __init__(self, traced: graphs.Traced, dtype: np.dtype[Any], *, maps: bool) -> None:
        openvino = _openvino()
        ops, core, tensors = openvino.opset13, _CORES.setdefault(os.getpid(), openvino.Core()), traced.tensors()
        network, white = core.read_model(traced.for_openvino), ops.constant(np.float32(np.iinfo(dtype).max))
        image = ops.parameter([1, -1, -1, 3], dtype)
        rainy, *parameters = network.get_parameters()
        rainy.output(0).replace((ops.transpose(ops.convert(image, "f32"), [0, 3, 1, 2]) / white).output(0))
        for parameter in parameters:
            tensor = tensors[parameter.friendly_name.removeprefix("network.")]
            parameter.output(0).replace(ops.constant(tensor).output(0))

        def rounded(levels: Any, dtype: Any) -> Any:
            return ops.convert(ops.round(ops.clamp(levels, 0, np.iinfo(dtype).max), "half_to_even"), dtype)

        # Only the rain passes through bfloat16, so the image keeps all its bits.
        rain = ops.transpose(network.get_result().input_value(0), [0, 2, 3, 1])
        layers = [rounded(ops.convert(image, "f32") - rain * white, dtype)]
        if maps:
            layers.append(rounded(rain * ops.constant(np.float32(255)), np.uint8))
        settings = {"INFERENCE_PRECISION_HINT": "bf16", "INFERENCE_NUM_THREADS": _threads(os.cpu_count() or 1)}
        model = core.compile_model(openvino.Model(layers, [image]), "CPU", settings | {"ENABLE_CPU_PINNING": False})
        self.request, self.lock = model.create_infer_request(), Lock()

    def __call__(self, image: Pixels) -> dict[str, Pixels]:
        with self.lock:  # Several threads may call `apply`.
            layers = self.request.infer(image[None], share_inputs=True).to_tuple()
        return {name: layer[0] for name, layer in zip(graphs.OUTPUTS, layers, strict=False)}
