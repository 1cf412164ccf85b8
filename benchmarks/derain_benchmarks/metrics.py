"""PSNR and SSIM under the three protocols in use, on whole 8-bit images.

The arithmetic is written once, in the operations that NumPy and torch share: scoring on the CPU then needs no
torch import, and a GPU runs the same code.
"""

import math
from itertools import product
from typing import Any

import numpy as np

from derain_benchmarks.data.samples import Pixels, require_same_size
from derain_benchmarks.errors import DataError

WINDOW = 11
EDGE = WINDOW - 1
SIGMA = 1.5
LUMA_WEIGHTS = (65_481, 128_553, 24_966)  # ITU-R BT.601, times 1000
LUMA_DIVISOR = 255_000
C1, C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

Array = Any  # a NumPy array or a torch tensor


def _band(count: int) -> Array:
    """The matrix that gives `count` values of the Gaussian window from `count + EDGE` pixels."""
    taps = np.exp(-((np.arange(WINDOW) - WINDOW // 2) ** 2) / (2 * SIGMA**2))
    return sum(tap * np.eye(count, count + EDGE, shift) for shift, tap in enumerate(taps)) / taps.sum()


class Scorer:
    """Computes the six fidelity columns on one device, `cpu` or `cuda`.

    Example:
        >>> clean = np.full((16, 16, 3), 110, np.uint8)
        >>> round(Scorer()(clean - 10, clean)["psnr_rgb"], 2)
        28.13
    """

    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self.xp: Any = np
        self.rows, self.columns = 8, 16  # Outputs of one matrix product. A wider band would hold mostly zeros.
        self.strip = 55_000  # Pixels taken at a time: few enough to stay in a CPU's cache.
        if device != "cpu":
            import torch

            if not device.startswith("cuda") or not torch.cuda.is_available():
                raise DataError(f"device {device} is not available; use cpu")
            self.xp, self.rows, self.columns, self.strip = torch, 64, 64, 4_000_000
        self.down, self.across = (
            self.xp.asarray(np.ascontiguousarray(matrix, np.float32), device=device)
            for matrix in (_band(self.rows), _band(self.columns).T)
        )

    def __call__(self, output: Pixels, clean: Pixels, name: str = "the output") -> dict[str, float]:
        """PSNR in dB and SSIM of two uint8 images, shaped (H, W, 3). `name` is what a refusal calls the output."""
        require_same_size(name, output, "its target", clean)
        height, width = clean.shape[:2]
        if min(height, width) < WINDOW:
            raise DataError(f"{name} is {width}x{height}, smaller than the {WINDOW}x{WINDOW} window of SSIM")
        planes = self._padded(5, height, width)
        for side, image in zip(planes, (output, clean), strict=True):
            self._fill(side[:, :height, :width], image)
        # From here on, the two sides are the centred sum and the difference of the images.
        for first, second in zip(*planes, strict=True):
            difference = first - second
            first += second
            first -= 255
            second[:] = difference
        errors = self.xp.linalg.vecdot(planes[1], planes[1]).sum(1, dtype=self.xp.float64) / (height * width)
        errors = errors.tolist()
        factor = max(1, math.floor(min(height, width) / 256 + 0.5))
        similarity = self._ssim(planes[:, : 5 if factor == 1 else 4], height, width)
        if factor > 1:
            small = [self._reduce(side[4, :height, :width], factor) for side in planes]
            reduced = self._padded(1, *small[0].shape)
            reduced[:, 0, : small[0].shape[0], : small[0].shape[1]] = self.xp.stack(small)
            similarity += self._ssim(reduced, *small[0].shape)
        return {
            "psnr_y": psnr(errors[3]),
            "ssim_y": similarity[3],
            "psnr_y_float": psnr(errors[4]),
            "ssim_y_downsampled": similarity[4],
            "psnr_rgb": psnr(sum(errors[:3]) / 3),
            "ssim_rgb": sum(similarity[:3]) / 3,
        }

    def _padded(self, count: int, height: int, width: int) -> Array:
        """Zeros for `count` planes of two images, with room for a whole number of blocks in the valid region."""
        rows, columns = height + (EDGE - height) % self.rows, width + (EDGE - width) % self.columns
        return self.xp.zeros((2, count, rows, columns), dtype=self.xp.float32, device=self.device)

    def _fill(self, planes: Array, image: Pixels) -> None:
        """(5, H, W): red, green, blue, luma rounded with halves up, and luma as it is."""
        xp = self.xp
        pixels = xp.asarray(np.array(image.transpose(2, 0, 1), order="C"), device=self.device)
        planes[:3] = pixels
        luma = sum(weight * xp.asarray(pixels[index], dtype=xp.int32) for index, weight in enumerate(LUMA_WEIGHTS))
        planes[3] = 16 + (luma + LUMA_DIVISOR // 2) // LUMA_DIVISOR
        planes[4] = luma
        planes[4] /= LUMA_DIVISOR
        planes[4] += 16

    def _reduce(self, plane: Array, factor: int) -> Array:
        """Every `factor`-th mean of a box, with symmetric edges, as Wang's later `ssim.m` takes it."""
        for _ in range(2):
            length = plane.shape[0]
            rows = np.arange(0, length, factor)[:, None] + np.arange(factor) - (factor - 1) // 2
            rows = np.where(rows < 0, -1 - rows, np.where(rows >= length, 2 * length - 1 - rows, rows))
            plane = plane[rows].mean(1).T
        return plane

    def _ssim(self, planes: Array, height: int, width: int) -> list[float]:
        """The mean SSIM of each plane (Wang et al. 2004), over the valid region, with population variances.

        `planes` holds s = x + y - 255 and d = x - y, padded. In those terms SSIM needs four blurred maps in place of
        five, and float32 suffices: with means m, 4 mx my = (ms + 255)² - md², 2 (mx² + my²) = (ms + 255)² + md², and
        likewise for the covariance and the variances. Arrays are changed in place, which keeps them in the cache.
        """
        xp, height, width = self.xp, height - EDGE, width - EDGE
        step = self.rows * max(4, self.strip // (self.rows * planes.shape[3]))
        totals = xp.zeros(planes.shape[1], dtype=xp.float64, device=self.device)
        for index, top in product(range(planes.shape[1]), range(0, height, step)):
            strip = planes[:, index, top : top + step + EDGE]
            maps = xp.empty((4, *strip.shape[1:]), dtype=xp.float32, device=self.device)
            maps[:2] = strip
            xp.square(maps[:2], out=maps[2:])
            blurred = self._blur(maps)
            means, variances = blurred[:2], blurred[2:]
            variances -= means * means
            variances[0] += 2 * C2
            means[0] += 255
            means *= means
            means[0] += 2 * C1
            ssim = means[0] - means[1]
            ssim *= variances[0] - variances[1]
            means[0] += means[1]
            variances[0] += variances[1]
            means[0] *= variances[0]
            ssim /= means[0]
            ssim[-1, :, (width - 1) % self.columns + 1 :] = 0
            ssim[:, height - top :] = 0
            totals[index] += ssim.sum()
        return (totals / (height * width)).tolist()

    def _blur(self, maps: Array) -> Array:
        """The Gaussian window over (N, H, W), as products with a banded matrix.

        The result stays in blocks of columns, shaped (N, blocks, H - EDGE, columns).
        """
        rows = self.down @ self._windows(maps, 1, self.rows).swapaxes(2, 3)
        rows = rows.reshape(len(maps), -1, maps.shape[2])
        return self._windows(rows, 2, self.columns).swapaxes(1, 2) @ self.across

    def _windows(self, maps: Array, axis: int, step: int) -> Array:
        """A view of contiguous `maps`, with the inputs of every `step` outputs along `axis` as a new last axis."""
        if self.xp is not np:
            return maps.unfold(axis, step + EDGE, step)
        shape, strides = [*maps.shape, step + EDGE], [*maps.strides, maps.strides[axis]]
        shape[axis] = (shape[axis] - EDGE) // step
        strides[axis] *= step
        return np.ndarray(shape, maps.dtype, maps, strides=strides)


def psnr(squared_error: float) -> float:
    """10 log10(255² / MSE), in dB."""
    return 10 * math.log10(255**2 / squared_error) if squared_error else math.inf
