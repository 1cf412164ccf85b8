"""The styles of rain that `params.yaml` can name."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from derain_benchmarks.data.samples import Pixels
from derain_models.scattering import scatter
from derain_pipeline.rain import camera, lookalikes
from derain_pipeline.rain.randomness import BatchRandom
from derain_pipeline.rain.streaks import Streaks, sheets, smooth_field

LIGHT = Streaks(2, length=(12, 45), width=(0.5, 1.0), coverage=(0.04, 0.15), brightness=(0.35, 0.7), spread=0.05)
HEAVY = Streaks(4, length=(20, 60), width=(0.6, 1.4), coverage=(0.15, 0.4), brightness=(0.4, 0.8), spread=0.5)
WIDE = Streaks(2, length=(30, 80), width=(1.3, 3.0), coverage=(0.15, 0.5), brightness=(0.4, 0.9), spread=0.1)
FINE = Streaks(2, length=(5, 60), width=(0.35, 1.0), coverage=(0.05, 12), brightness=(0.12, 0.9), spread=0.15)
BOLD = Streaks(2, length=(10, 120), width=(0.45, 3.0), coverage=(0.015, 1), brightness=(0.12, 1.1), spread=0.25)
GLINTS = Streaks(1, length=(8, 70), width=(0.3, 0.7), coverage=(0.002, 0.05), brightness=(0.5, 2), spread=0.15)
SPARSE = Streaks(1, length=(12, 100), width=(0.5, 2.2), coverage=(0.006, 0.1), brightness=(0.12, 0.7), spread=0.15)
SPECKS = Streaks(1, length=(4, 12), width=(0.4, 1.2), coverage=(0.02, 1), brightness=(0.15, 0.9), spread=0.3)
NOISE = Streaks(1, length=(6, 60), width=(0.35, 1.6), coverage=(4, 20), brightness=(1, 1), spread=0)
FAR = Streaks(1, length=(4, 45), width=(0.35, 0.9), coverage=(0.4, 6), brightness=(0.12, 0.7), spread=0.15)
MIDDLE = Streaks(2, length=(5, 45), width=(0.35, 0.9), coverage=(0.02, 0.4), brightness=(0.08, 0.7), spread=0.3)
NEAR = Streaks(1, length=(15, 120), width=(0.9, 4), coverage=(0.02, 0.3), brightness=(0.05, 0.4), spread=0.15)


class Rained(NamedTuple):
    rainy: Tensor
    clean: Tensor
    airlight: Tensor | None = None  # where the picture follows the scattering model


Style = Callable[[Tensor, Tensor, BatchRandom], Rained]
"""Takes clean pictures, real rain layers (N, 1, H, W; zero where there is none) and the random numbers."""


def _size(image: Tensor) -> tuple[int, int]:
    return image.shape[2], image.shape[3]


def _layer(streaks: Streaks, clean: Tensor, rng: BatchRandom) -> Tensor:
    return sheets(streaks, rng.uniform(-0.5, 0.5), _size(clean), rng).sum(1, keepdim=True)


def light(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    return Rained(clean + _layer(LIGHT, clean, rng), clean)


def heavy(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    return Rained(clean + _layer(HEAVY, clean, rng), clean)


def _scattered(clean: Tensor, transmission: Tensor, rng: BatchRandom) -> Rained:
    airlight = rng.uniform(0.75, 0.97) + rng.uniform(-0.03, 0.03, (3, 1, 1))
    return Rained(scatter(clean, transmission, airlight), clean, airlight)


def wide(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """Wide, blurred streaks and a veil, after the scattering model. With white airlight it is a screen blend."""
    veil = rng.uniform(0.05, 0.25) * (0.5 + smooth_field(_size(clean), rng))
    return _scattered(clean, torch.exp(-veil - _layer(WIDE, clean, rng)), rng)


def haze(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    depth = 0.5 + smooth_field(_size(clean), rng)
    return _scattered(clean, torch.exp(-rng.uniform(0.3, 0.9) * depth), rng)


def varied(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """Every slant, length, width, blur, brightness and density, under three blends, through a camera."""
    clean, size = camera.vary_scene(lookalikes.scattered_over(clean, rng, 0.15), rng), _size(clean)
    slant = rng.uniform(-1, 1)
    slant = 0.45 * slant + 0.75 * slant**5  # up to 69 degrees, and mostly under 25
    made = torch.cat([sheets(kind, slant, size, rng) for kind in (FINE, BOLD, GLINTS, SPARSE, SPECKS)], 1)
    present = rng.uniform(shape=(made.shape[1], 1, 1))
    made = made * ((present < 0.22) | (present == present.amin(1, keepdim=True)))
    # Image editors make rain by raising the black point of blurred noise, which breaks it into uneven dashes.
    made = (
        made - made.mean((2, 3), keepdim=True) * rng.chance(0.5, (made.shape[1], 1, 1)) * rng.uniform(0, 1.3)
    ).clamp(min=0)
    real = camera.warp(layer, rng.log_uniform(0.7, 2), rng.uniform(-0.5, 0.5)).clamp(min=0) * rng.uniform(0.25, 1)
    use_real = rng.chance(0.2) & (layer.amax((2, 3), keepdim=True) > 0)
    rain = torch.where(use_real, real, made.sum(1, keepdim=True))
    rain = rain * (1 - rng.chance(0.35) * smooth_field(size, rng))
    rain = rain + rng.chance(0.15) * rng.uniform(0, 1) * rain.mean((2, 3), keepdim=True)  # a veil, as thick as it
    tint = 1 + rng.chance(0.3) * rng.uniform(-0.08, 0.08, (3, 1, 1))
    airlight = torch.where(rng.chance(0.7), 1, rng.uniform(0.7, 1)) * tint
    rainy = torch.where(rng.chance(0.3), clean + rain * tint, scatter(clean, 1 - rain.clamp(max=0.95), airlight))
    return Rained(*camera.photograph(rainy.clamp(0, 1), clean, rng))


def edited(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """Rain as most published sets made it in an image editor: noise, motion blur, a black point, a screen blend."""
    clean = torch.where(rng.chance(0.8), clean, camera.vary_scene(clean, rng))
    noise = sheets(NOISE, rng.uniform(-0.6, 0.6), _size(clean), rng)
    noise = (noise - noise.mean((2, 3), keepdim=True)) / (noise.std((2, 3), keepdim=True) + 1e-6)
    black_point = rng.uniform(-2, 1.6)
    rain = (noise - black_point).clamp(min=0) * rng.log_uniform(0.025, 0.2) * (1 + black_point.clamp(min=0))
    rainy = torch.where(rng.chance(0.2), clean + rain, clean + (1 - clean) * rain.clamp(max=0.95))
    return Rained(*camera.photograph(rainy.clamp(0, 1), clean, rng))


def shower(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """Faint rain at three depths at once, as a camera sees it: dense drizzle far away, and a few soft streaks near."""
    clean, size = camera.vary_scene(clean, rng), _size(clean)
    slant = rng.uniform(-1, 1)
    far, middle, near = (sheets(kind, 0.3 * slant + 0.4 * slant**5, size, rng) for kind in (FAR, MIDDLE, NEAR))
    far = (far - 0.5 * far.mean((2, 3), keepdim=True)).clamp(min=0)  # The even part is mist, which stays.
    far = far * rng.chance(0.8) * (1 - rng.chance(0.5) * smooth_field(size, rng))
    rain = (far + middle.sum(1, keepdim=True) + near * rng.chance(0.6)) * rng.log_uniform(0.25, 1.3)
    airlight = rng.uniform(0.7, 1.2) + rng.uniform(-0.04, 0.04, (3, 1, 1))
    rainy = scatter(clean, 1 - rain.clamp(max=0.95), airlight).maximum(clean)
    return Rained(*camera.photograph(rainy.clamp(0, 1), clean, rng))


def dry(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """No rain: the network must leave the photo alone."""
    clean = torch.where(rng.chance(0.7), clean, camera.vary_scene(clean, rng))
    return Rained(clean, clean)


def lookalike(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """No rain, but stars, lights, windows, fences, text or hair, through a camera."""
    clean = lookalikes.scattered_over(clean, rng, 1)
    clean = camera.photograph(clean, clean, rng)[1]
    return Rained(clean, clean)


def none(clean: Tensor, layer: Tensor, rng: BatchRandom) -> Rained:
    """The photos exactly as they are."""
    return Rained(clean, clean)


STYLES: dict[str, Style] = {
    style.__name__: style for style in (light, heavy, wide, haze, varied, edited, shower, dry, lookalike, none)
}


def to_eight_bits(image: Tensor) -> Tensor:
    """Clamp, and round to the values that a file can hold."""
    return (image.clamp(0, 1) * 255).round() / 255


def rain_on(photo: Pixels, style: str, seed: int) -> tuple[Pixels, Pixels, list[float] | None]:
    """Rainy, clean and the true airlight. In float64, rounding does not depend on the CPU."""
    clean = torch.tensor(photo, dtype=torch.float64).permute(2, 0, 1)[None] / 255
    torch.manual_seed(seed)
    made = STYLES[style](clean, torch.zeros_like(clean[:, :1]), BatchRandom(1, slice(None), clean.device, clean.dtype))
    rainy, target = (
        (image[0].permute(1, 2, 0).clamp(0, 1) * 255).round().byte().numpy() for image in made[:2] if image is not None
    )
    return rainy, target, None if made.airlight is None else made.airlight.flatten().round(decimals=4).tolist()
