"""NIQE (Mittal et al. 2013): how far an image's local statistics lie from those of pristine photos."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import gamma

from derain_benchmarks.data.samples import Pixels
from derain_benchmarks.errors import DataError
from derain_benchmarks.metrics import LUMA_DIVISOR, LUMA_WEIGHTS

CAVEAT = "NIQE needs no target, and lower is better. It also rewards smoothing, so look at the pictures too."
BLOCK = 96
NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
HALVING = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256  # the cubic kernel, twice as wide, as MATLAB shrinks
SHAPES = np.arange(200, 10_001) / 1000  # of a generalised Gaussian, as the authors search them
RATIOS = gamma(2 / SHAPES) ** 2 / (gamma(1 / SHAPES) * gamma(3 / SHAPES))  # mean(|x|)² / mean(x²); it rises

Floats = NDArray[np.float64]


@cache
def _pristine() -> tuple[Floats, Floats]:
    model = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return np.array(model["mean"]), np.array(model["covariance"])


def _halved(luma: Floats) -> Floats:
    rows = ndimage.correlate1d(luma, HALVING, 0, mode="reflect")[1::2]
    return ndimage.correlate1d(rows, HALVING, 1, mode="reflect")[:, 1::2]


def _normalised(luma: Floats) -> Floats:
    """Minus the local mean, over the local deviation. In a flat region this is zero, not rounding noise."""
    mean, square = (ndimage.gaussian_filter(x, 7 / 6, radius=3, mode="nearest") for x in (luma, luma * luma))
    detail = luma - mean
    detail[np.abs(detail) < 1e-9] = 0
    return detail / (np.sqrt(np.abs(square - mean * mean)) + 1)


def _fit(blocks: Floats) -> tuple[Floats, Floats, Floats]:
    """The shape, left scale and right scale of an asymmetric generalised Gaussian, for each of (N, H, W) blocks."""
    values = blocks.reshape(len(blocks), -1)
    squares = values * values
    left, right = (np.sqrt((squares * side).sum(1) / side.sum(1)) for side in (values < 0, values > 0))
    skew = left / right
    ratio = np.abs(values).mean(1) ** 2 / squares.mean(1) * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape = SHAPES[np.searchsorted((RATIOS[1:] + RATIOS[:-1]) / 2, np.nan_to_num(ratio))]
    scale = np.sqrt(gamma(1 / shape) / gamma(3 / shape))
    return shape, left * scale, right * scale


def _features(strip: Floats) -> Floats:
    """(N, 18) for one row of N square blocks. A flat block has NaNs."""
    side = len(strip)
    blocks = strip.reshape(side, -1, side).swapaxes(0, 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        shape, left, right = _fit(blocks)
        columns = [shape, (left + right) / 2]
        for shift in NEIGHBOURS:
            shape, left, right = _fit(blocks * np.roll(blocks, shift, (1, 2)))
            columns += [shape, (right - left) * gamma(2 / shape) / gamma(1 / shape), left, right]
    return np.stack(columns, 1)


def niqe(pixels: Pixels, name: str = "the image") -> float:
    """NIQE on rounded luma, in 96x96 blocks at two scales. Lower is better, and smoothing can lower it too.

    Args:
        pixels: uint8 RGB, shaped (H, W, 3), with room for at least two blocks that are not flat.
        name: What a refusal calls the image.

    Example:
        >>> from skimage import data
        >>> niqe(data.chelsea()) < niqe(data.chelsea() // 64 * 64)
        True
    """
    rows, columns = pixels.shape[0] // BLOCK, pixels.shape[1] // BLOCK
    if rows * columns < 2:
        size = f"{pixels.shape[1]}x{pixels.shape[0]}"
        raise DataError(f"{name} is {size}, too small for the two {BLOCK}x{BLOCK} blocks that NIQE needs")
    weighted = pixels[: rows * BLOCK, : columns * BLOCK] @ np.array(LUMA_WEIGHTS, np.int32)
    luma = (16 + (weighted + LUMA_DIVISOR // 2) // LUMA_DIVISOR).astype(np.float64)
    scales = (np.split(_normalised(scale), rows) for scale in (luma, _halved(luma)))
    features = np.hstack([np.vstack([_features(strip) for strip in strips]) for strips in scales])
    textured = features[~np.isnan(features).any(1)]
    if len(textured) < 2:
        raise DataError(f"{name} is too flat for NIQE, which needs detail in two {BLOCK}x{BLOCK} blocks")
    mean, covariance = _pristine()
    gap = mean - np.nanmean(features, 0)
    return float(np.sqrt(gap @ np.linalg.pinv((covariance + np.cov(textured.T)) / 2) @ gap))
