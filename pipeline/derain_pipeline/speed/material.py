"""Pictures for the benchmarks, made from scikit-image's photos so that no data set is needed."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from derain_benchmarks import results
from derain_benchmarks.data import mixes, reading, shards
from derain_benchmarks.data.samples import Pixels
from derain_pipeline.rain.styles import rain_on


@cache
def pair(index: int, width: int = 481, height: int = 321) -> tuple[Pixels, Pixels]:
    photo = (data.astronaut, data.coffee, data.chelsea, data.rocket)[index % 4]()
    return rain_on(np.asarray(Image.fromarray(photo).resize((width, height))), "light", index)[:2]


def pairs(folder: Path, count: int, distinct: int = 16) -> Path:
    """`count` PNG pairs of 481x321. Past the first `distinct`, the files are hard links."""
    folder = folder / f"pairs{count}"
    if not folder.exists():
        for side, role in enumerate(("rainy", "clean")):
            (folder / role).mkdir(parents=True)
            for index in range(count):
                if index < distinct:
                    Image.fromarray(pair(index)[side]).save(folder / role / f"{index}.png")
                else:
                    (folder / role / f"{index}.png").hardlink_to(folder / role / f"{index % distinct}.png")
    return folder


def mix(folder: Path, count: int) -> Path:
    """Those pairs as a training mix."""
    target = folder / f"mix{count}"
    if not target.exists():
        samples = mixes.named("pairs", reading.read(pairs(folder, count)).samples)
        splits = {"train": shards.write(target, "train", samples, lanes=shards.LANES)}
        parts = {"pairs": shards.Part(count=count, share=1, remix=0)}
        results.write(shards.Manifest(splits=splits, parts=parts), target / shards.MANIFEST)
    return target
