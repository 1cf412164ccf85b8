"""PSNR and SSIM under the three protocols in use, on whole 8-bit images.

The arithmetic is written once, in the operations that NumPy and torch share: scoring on the CPU then needs no
torch import, and a GPU runs the same code.
"""

import math
from typing import Any

import numpy as np

from derain_benchmarks.data.samples import Pixels, require_same_size
from derain_benchmarks.errors import DataError

WINDOW = 11
SIGMA = 1.5
LUMA_WEIGHTS = (65_481, 128_553, 24_966)  # ITU-R BT.601, times 1000
LUMA_DIVISOR = 255_000
C1, C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

Array = Any  # a NumPy array or a torch tensor


class Scorer:
    """Computes the six fidelity columns on one device."""

    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self.xp: Any = np
        self.block = 32  # Outputs for each matrix product: small enough to stay in a CPU's cache.
        if device != "cpu":
            import torch

            if not device.startswith("cuda") or not torch.cuda.is_available():
                raise DataError(f"device {device} is not available; use cpu")
            self.xp, self.block = torch, 512
        taps = np.exp(-((np.arange(WINDOW) - WINDOW // 2) ** 2) / (2 * SIGMA**2))
        band = sum(tap * np.eye(self.block, self.block + WINDOW - 1, shift) for shift, tap in enumerate(taps))
        self.band = self.xp.asarray(band / taps.sum(), dtype=self.xp.float32, device=device)

    def __call__(self, output: Pixels, clean: Pixels, name: str = "the output") -> dict[str, float]:
        require_same_size(name, output, "its target", clean)
        height, width = clean.shape[:2]
        if min(height, width) < WINDOW:
            raise DataError(f"{name} is {width}x{height}, smaller than the {WINDOW}x{WINDOW} window of SSIM")
        first, second = self._planes(output), self._planes(clean)
        errors = self._squared_errors(first, second)
        factor = max(1, math.floor(min(height, width) / 256 + 0.5))
        if factor == 1:
            similarity = self._ssim(first, second)
        else:
            reduced = self._ssim(self._reduce(first[4], factor), self._reduce(second[4], factor))
            similarity = self._ssim(first[:4], second[:4]) + reduced
        return {
            "psnr_y": psnr(errors[3]),
            "ssim_y": similarity[3],
            "psnr_y_float": psnr(errors[4]),
            "ssim_y_downsampled": similarity[4],
            "psnr_rgb": psnr(sum(errors[:3]) / 3),
            "ssim_rgb": sum(similarity[:3]) / 3,
        }

    def _planes(self, image: Pixels) -> Array:
        """(5, H, W): red, green, blue, luma rounded with halves up, and luma as it is."""
        xp = self.xp
        pixels = xp.moveaxis(xp.asarray(np.array(image), device=self.device), 2, 0)
        planes = xp.empty((5, *pixels.shape[1:]), dtype=xp.float32, device=self.device)
        planes[:3] = pixels
        luma = sum(weight * xp.asarray(pixels[index], dtype=xp.int32) for index, weight in enumerate(LUMA_WEIGHTS))
        planes[3] = 16 + (luma + LUMA_DIVISOR // 2) // LUMA_DIVISOR
        planes[4] = 16 + luma / LUMA_DIVISOR
        return planes

    def _squared_errors(self, first: Array, second: Array) -> list[float]:
        difference = first - second
        difference *= difference
        return (difference.sum(2).sum(1, dtype=self.xp.float64) / math.prod(first.shape[1:])).tolist()

    def _reduce(self, plane: Array, factor: int) -> Array:
        """Every `factor`-th mean of a box, with symmetric edges, as Wang's later `ssim.m` takes it."""
        for _ in range(2):
            length = plane.shape[0]
            rows = np.arange(0, length, factor)[:, None] + np.arange(factor) - (factor - 1) // 2
            rows = np.where(rows < 0, -1 - rows, np.where(rows >= length, 2 * length - 1 - rows, rows))
            plane = plane[rows].mean(1).T
        return plane[None]

    def _ssim(self, first: Array, second: Array) -> list[float]:
        """The mean SSIM of each plane (Wang et al. 2004), over the valid region, with population variances.

        In terms of s = x + y and d = x - y it needs four blurred maps in place of five, and float32 suffices:
        4 mx my = ms² - md², 2 (mx² + my²) = ms² + md², and likewise for the covariance and the variances.
        """
        xp, edge = self.xp, WINDOW - 1
        height, width = first.shape[1] - edge, first.shape[2] - edge
        total = 0
        for top in range(0, height, self.block):
            x, y = first[:, top : top + self.block + edge], second[:, top : top + self.block + edge]
            s, d = x + y - 255, x - y
            mean_s, mean_d, square_s, square_d = self._blur(xp.stack([s, d, s * s, d * d]))
            variance_s = square_s - mean_s * mean_s + 2 * C2
            mean_d *= mean_d
            variance_d = square_d - mean_d
            mean_s = (mean_s + 255) ** 2 + 2 * C1
            ssim = (mean_s - mean_d) * (variance_s - variance_d) / ((mean_s + mean_d) * (variance_s + variance_d))
            total += ssim.sum(2).sum(1, dtype=xp.float64)
        return (xp.asarray(total) / (height * width)).tolist()

    def _blur(self, maps: Array) -> Array:
        """The Gaussian window over the last two axes, as products with a banded matrix."""
        edge = WINDOW - 1
        maps = self.band[: maps.shape[-2] - edge, : maps.shape[-2]] @ maps
        rows = maps.reshape(-1, maps.shape[-1])
        blocks = [rows[:, left : left + self.block + edge] for left in range(0, rows.shape[1] - edge, self.block)]
        blurred = [block @ self.band[: block.shape[1] - edge, : block.shape[1]].T for block in blocks]
        return self.xp.concatenate(blurred, 1).reshape(*maps.shape[:-1], -1)


def psnr(squared_error: float) -> float:
    """10 log10(255² / MSE), in dB."""
    return 10 * math.log10(255**2 / squared_error) if squared_error else math.inf
