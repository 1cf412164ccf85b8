"""Running the shipped model without torch, with the padding and tiling that `inference.Derainer` does."""

import os
import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np

from derain_common import tiling
from derain_models.fast import graphs
from derain_models.fast.engines import Bfloat16, Float32, has_native_bfloat16
from derain_models.media.photos import Pixels

TILE = 1024


def is_available() -> bool:
    """Whether the runtimes are installed, on the kind of machine where they were measured to be faster than torch."""
    is_measured = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    return is_measured and all(map(find_spec, ("ncnn", "openvino"))) and graphs.SHIPPED.is_current()


class FastDerainer:
    """Derains images of any size on the CPU.

    Args:
        bfloat16: run images of integers in bfloat16. The default is to do so where the CPU has it in hardware.
        traced: a network's stored forms and its weights, in place of the shipped model's.
    """

    def __init__(self, *, bfloat16: bool | None = None, traced: graphs.Traced = graphs.SHIPPED) -> None:
        self.bfloat16 = has_native_bfloat16() if bfloat16 is None else bfloat16
        self.traced, self.graph = traced, traced.graph()
        self._engines: dict[tuple[np.dtype[Any], bool, int], Bfloat16 | Float32] = {}

    def _engine(self, dtype: np.dtype[Any], maps: bool) -> Bfloat16 | Float32:
        key = dtype, maps, os.getpid()  # A forked process lacks the threads of its parent's engines.
        if key not in self._engines:
            if self.bfloat16 and dtype.kind != "f":
                self._engines[key] = Bfloat16(self.traced, dtype, maps=maps)
            else:
                self._engines[key] = Float32(self.traced, maps=maps)
        return self._engines[key]

    def fits(self, height: int, width: int) -> int:
        """How many images of this size make up one tile; 0 if one must be tiled."""
        return (TILE + 2 * self.graph["margin"]) ** 2 // (height * width)

    def replaying(self) -> AbstractContextManager[None]:
        return nullcontext()

    def __call__(
        self, images: Pixels, *, maps: bool = False, on_tile: Callable[[float], object] | None = None
    ) -> dict[str, Pixels]:
        """`clean` in the type of `images` (N, H, W, 3): uint8, uint16 or floats in 0..1. With `maps`, 8-bit `rain`."""
        count, height, width = images.shape[:3]
        engine, margin, multiple = self._engine(images.dtype, maps), self.graph["margin"], self.graph["multiple"]
        found = {"clean": np.empty(images.shape, images.dtype)}
        if maps:
            found["rain"] = np.empty(images.shape, np.uint8)
        tile = max(height, width) if self.fits(height, width) else TILE
        spans = (tiling.spans(side, tile, margin, multiple) for side in (height, width))
        # The largest goes first, so that the runtime can use its buffers again for all the others.
        tiles = sorted(product(*spans), key=lambda tile: -images[0, tile[0][0], tile[1][0]].size)
        for index, (down, across) in product(range(count), tiles):
            image = images[index, down[0], across[0]]
            below, beside = (-side % multiple for side in image.shape[:2])
            padded = np.ascontiguousarray(np.pad(image, ((0, below), (0, beside), (0, 0)), "edge"))
            for name, layer in engine(padded).items():
                found[name][index, down[2], across[2]] = layer[: len(image), : image.shape[1]][down[1], across[1]]
            if on_tile:
                on_tile(1 / len(tiles))
        return found
