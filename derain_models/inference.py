"""The one wrapper that runs a network: it owns tiling, precision and clamping."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from derain_common import tiling
from derain_models import devices
from derain_models.errors import ModelError
from derain_models.network import Network, Output
from derain_models.plain import Plain

MOSAIC, PATCH = 4, 192  # A tiled photo gets its global estimate from 4 x 4 patches, at the rain's own scale.

Images = NDArray[Any]
"""(N, H, W, 3): uint8, uint16, or floats in 0..1."""


class Derainer:
    """Derains images of any size.

    Args:
        network: it is copied, not changed.
        device: `auto`, `cpu` or `cuda`.
        half: use float16 on a GPU, for our own architectures. Scores are taken without it.
        tile: the side of a tile, in place of the network's own.
        replay: on a GPU, keep a CUDA graph for the latest input size. It pays from about ten images of one size.
        compile: pass the network to `torch.compile`. It pays on a GPU from some thousands of images of one size.

    Example:
        >>> from derain_models import load
        >>> Derainer(load("swift"), "cpu")(np.zeros((1, 30, 50, 3), np.uint8), maps=True)["rain"].shape
        (1, 30, 50, 3)
    """

    def __init__(
        self,
        network: Network,
        device: str | torch.device = "auto",
        *,
        half: bool = True,
        tile: int | None = None,
        replay: bool = False,
        compile: bool = False,
    ) -> None:
        self.device = devices.choose(device)
        on_gpu = self.device.type == "cuda"
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        self.network.to(self.device)
        for kernel in self.network.parameters():
            if kernel.ndim == 4:
                kernel.data = kernel.data.to(memory_format=torch.channels_last)
        # Other people's code may overflow in float16, or branch on values, which a CUDA graph cannot replay.
        self.eager = network.iterative or isinstance(network, Plain)
        self.half = half and on_gpu and not self.eager
        for layer in self.network.modules():
            if self.half and isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                layer.half()
        if compile:
            self.network.compile_blocks()
        self.tile = tile or network.tile * (2 if on_gpu else 1)
        self.replay = replay
        self._captured: tuple[Tensor, torch.cuda.CUDAGraph, Output] | None = None

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """Turn `replay` on for a run of images of one size, such as a clip's frames."""
        before, self.replay = self.replay, True
        try:
            yield
        finally:
            self.replay, self._captured = before, None

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.float16, enabled=self.half, cache_enabled=False)

    def _run(self, rainy: Tensor, global_estimate: Tensor | None = None) -> Output:
        with self._autocast():
            output = self.network(rainy.contiguous(memory_format=torch.channels_last), global_estimate)
        return output._replace(clean=output.clean.float().clamp(0, 1))

    @torch.inference_mode()
    def whole(self, rainy: Tensor) -> Output:
        """Derain (N, 3, H, W) on this device in one piece. Under `replay`, the next call overwrites the output."""
        if not self.replay or not rainy.is_cuda or self.eager:
            return self._run(rainy)
        if self._captured is None or self._captured[0].shape != rainy.shape:
            self._captured = None
            held, graph = rainy.clone(), torch.cuda.CUDAGraph()
            self._run(held)
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._captured = held, graph, self._run(held)
        held, graph, output = self._captured
        held.copy_(rainy)
        graph.replay()
        return output

    def fits(self, height: int, width: int) -> int:
        """How many images of this size go through the network at once; 0 if one must be tiled."""
        return (self.tile + 2 * self.network.margin) ** 2 // (height * width)

    def _upload(self, images: Images) -> Tensor:
        tensor = torch.from_numpy(np.require(images, requirements=["C", "W"])).to(self.device).permute(0, 3, 1, 2)
        return tensor.float() if images.dtype.kind == "f" else tensor.float() / np.iinfo(images.dtype).max

    def _global_estimate(self, image: Images) -> Tensor | None:
        rows, columns = (
            np.arange(side)
            if side <= MOSAIC * PATCH
            else (np.linspace(0, side - PATCH, MOSAIC, dtype=int)[:, None] + np.arange(PATCH)).ravel()
            for side in image.shape[1:3]
        )
        with self._autocast():
            return self.network.global_estimate(self._upload(image[:, rows[:, None], columns]))

    @torch.inference_mode()
    def __call__(
        self, images: Images, *, maps: bool = False, on_tile: Callable[[float], object] | None = None
    ) -> dict[str, NDArray[Any]]:
        """`clean` in the type of `images`, and `airlight` (N, 3) if the network has one.

        With `maps`, also 8-bit `rain` and, if the network has one, `transmission`.
        """
        count, height, width = images.shape[:3]
        found: dict[str, NDArray[Any]] = {}

        def keep(rainy: Tensor, output: Output, part: tuple[slice, slice], place: tuple[slice, ...]) -> None:
            if output.clean.isnan().any():
                raise ModelError("the network's output is not a number: its weights are damaged, or the input is")
            layers = {"clean": output.clean}
            if maps:
                layers["rain"] = rainy - output.clean if output.rain is None else output.rain
                layers |= {} if output.transmission is None else {"transmission": output.transmission}
            for name, layer in layers.items():
                dtype = images.dtype if name == "clean" else np.dtype(np.uint8)
                if name not in found:
                    found[name] = np.empty((count, height, width, layer.shape[1]), dtype)
                found[name][place] = _download(layer[(..., *part)], dtype)
            if output.airlight is not None:
                airlight = output.airlight.flatten(1).float().cpu().numpy()
                found.setdefault("airlight", np.empty((count, 3), np.float32))[place[0]] = airlight

        if together := self.fits(height, width):
            for start in range(0, count, together):
                rainy = self._upload(images[start : start + together])
                keep(rainy, self.whole(rainy), (slice(None), slice(None)), (slice(start, start + together),))
            return found
        margin, multiple = self.network.margin, self.network.multiple
        tiles = list(product(*(tiling.spans(side, self.tile, margin, multiple) for side in (height, width))))
        for index in range(count):
            one = slice(index, index + 1)
            global_estimate = self._global_estimate(images[one])
            for down, across in tiles:
                rainy = self._upload(images[one, down[0], across[0]])
                keep(rainy, self._run(rainy, global_estimate), (down[1], across[1]), (one, down[2], across[2]))
                if on_tile:
                    on_tile(1 / len(tiles))
        return found


def _download(layer: Tensor, dtype: np.dtype[Any]) -> NDArray[Any]:
    layer = layer.permute(0, 2, 3, 1).float()
    if dtype.kind != "f":
        layer = (layer.clamp(0, 1) * np.iinfo(dtype).max).round().to(torch.uint8 if dtype == np.uint8 else torch.int32)
    return layer.cpu().numpy()
