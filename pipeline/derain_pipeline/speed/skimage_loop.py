"""The six fidelity columns from scikit-image: the baseline of `derain score`, and the tests' reference."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.metrics import peak_signal_noise_ratio, structural_similarity


def _ssim(first: Any, second: Any, channel_axis: int | None = None) -> float:
    return structural_similarity(
        first, second, data_range=255, gaussian_weights=True, use_sample_covariance=False, channel_axis=channel_axis
    )


def columns(output: Any, clean: Any) -> dict[str, float]:
    lumas = [16 + image @ np.array([65_481, 128_553, 24_966]) / 255_000 for image in (clean, output)]
    rounded = [np.floor(luma + 0.5) for luma in lumas]
    factor = max(1, int(min(clean.shape[:2]) / 256 + 0.5))
    reduced = lumas
    if factor > 1:
        reduced = [ndimage.uniform_filter(luma, factor, origin=factor % 2 - 1)[::factor, ::factor] for luma in lumas]
    return {
        "psnr_y": peak_signal_noise_ratio(*rounded, data_range=255),
        "ssim_y": _ssim(rounded[0], rounded[1]),
        "psnr_y_float": peak_signal_noise_ratio(*lumas, data_range=255),
        "ssim_y_downsampled": _ssim(reduced[0], reduced[1]),
        "psnr_rgb": peak_signal_noise_ratio(clean, output, data_range=255),
        "ssim_rgb": _ssim(clean, output, channel_axis=2),
    }


def score(outputs: Path, clean: Path) -> list[dict[str, float]]:
    return [
        columns(np.asarray(Image.open(file)), np.asarray(Image.open(clean / file.name))) for file in outputs.iterdir()
    ]


if __name__ == "__main__":
    print(len(score(Path(sys.argv[1]), Path(sys.argv[2]))))
