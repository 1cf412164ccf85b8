"""Airlight labels: for each pair of a mix, the colour of the brightest pixel that the locator takes for rain."""

import json
from itertools import product
from pathlib import Path

import torch

from derain_benchmarks.data import shards
from derain_benchmarks.data.samples import Pixels
from derain_common import tiling
from derain_common.files import write_text
from derain_common.parallel import in_threads
from derain_models import scattering
from derain_models.architectures.locator import Locator
from derain_pipeline.training.sampler import Labels

TILE = 1024
REACH = 8  # of the locator, in pixels


@torch.inference_mode()
def label(locator: Locator, pixels: Pixels) -> list[float]:
    """The locator sees a large picture in tiles, which bounds its memory."""
    rainy = torch.tensor(pixels, device=next(locator.parameters()).device)[None].permute(0, 3, 1, 2) / 255
    if locator.config.medium == "haze" or rainy[0, 0].numel() <= TILE**2:
        colour = locator.label(rainy)
    else:
        mask = torch.zeros_like(rainy[:, :1], dtype=torch.bool)
        for down, across in product(*(tiling.spans(side, TILE, REACH, 1) for side in rainy.shape[2:])):
            mask[..., down[2], across[2]] = locator(rainy[..., down[0], across[0]])[..., down[1], across[1]] > 0
        colour = scattering.brightest(rainy, mask)
    return [round(value, 4) for value in colour.flatten().tolist()]


def write(locator: Locator, mix: Path, locator_file: Path) -> None:
    """Label the training pairs in `mix`, and store the labels beside the locator's weights."""
    decoded = in_threads(lambda sample: (sample.name, sample.rainy.pixels()), shards.read_split(mix, "train"))
    with torch.backends.cudnn.flags(enabled=True, benchmark=False):  # Each picture may have a size of its own.
        labels = {name: label(locator.eval(), pixels) for name, pixels in decoded}
    write_text(locator_file.with_suffix(".labels.json"), json.dumps({"format": 1, "airlight": labels}))


def read(locator_file: Path) -> Labels:
    """The labels that lie beside a locator's weights, by sample."""
    return json.loads(locator_file.with_suffix(".labels.json").read_bytes())["airlight"]
