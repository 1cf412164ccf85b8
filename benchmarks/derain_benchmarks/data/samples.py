"""A sample: where its two pictures are, and how to get their pixels."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
"""RGB, shaped (H, W, 3)."""

Half = Literal["left", "right"]


@dataclass(frozen=True)
class Picture:
    """An encoded image, read on demand, or one half of a side-by-side image. Safe to use from several threads."""

    file: str  # relative to its data set, with forward slashes, as messages and reports show it
    read: Callable[[], bytes]
    half: Half | None = None

    def pixels(self) -> Pixels:
        whole = np.asarray(Image.open(io.BytesIO(self.read())).convert("RGB"))
        width = whole.shape[1] // 2
        return whole if self.half is None else whole[:, :width] if self.half == "left" else whole[:, -width:]


@dataclass(frozen=True)
class Sample:
    """A pair. An unpaired photo, rainy or clean, is held as `rainy` with no `clean`."""

    name: str  # unique in its data set; may hold slashes
    rainy: Picture
    clean: Picture | None = None
    airlight: tuple[float, float, float] | None = None  # the true value, known for synthetic scattering data

    def pixels(self) -> tuple[Pixels, Pixels]:
        """Rainy and clean. An unpaired photo is given twice."""
        rainy = self.rainy.pixels()
        return rainy, rainy if self.clean is None else self.clean.pixels()
