"""Telling from the pixels whether files hold two pictures side by side, and which half is the rainy one."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from derain_benchmarks.data.samples import Half, Picture
from derain_benchmarks.errors import DataError
from derain_common.parallel import in_threads

EXAMINED = 15
ALIKE, UNLIKE = 0.6, 0.3  # the product of the outlines of one scene is above the first, and of two, below the second

Item = TypeVar("Item")


def spread(items: Sequence[Item]) -> Sequence[Item]:
    """At most `EXAMINED` items, evenly spaced."""
    return items[:: -(-len(items) // EXAMINED)]


def outline(image: Image.Image) -> NDArray[np.float64]:
    """A unit vector of a picture's coarse shapes, which rain hardly changes. For a flat picture it is zero."""
    # Differences along rows only: a horizon makes any two landscapes alike down the columns.
    steps = np.diff(np.asarray(image.convert("L").resize((12, 24), Image.Resampling.BOX), float)).ravel()
    return steps / (np.linalg.norm(steps) + 1e-9)


def _compare_halves(picture: Picture) -> tuple[float, float]:
    """How alike the halves' outlines are, and how much rainier the right one is."""
    grey = Image.fromarray(picture.whole()).convert("L")
    width = grey.width // 2
    if min(width, grey.height) < 8:
        return 0.0, 0.0
    halves = grey.crop((0, 0, width, grey.height)), grey.crop((grey.width - width, 0, grey.width, grey.height))
    likeness = outline(halves[0]) @ outline(halves[1])
    # Streaks, bright or dark, add more edges across the picture than down it.
    rain = [
        np.log((np.abs(np.diff(pixels, axis=1)).mean() + 0.01) / (np.abs(np.diff(pixels, axis=0)).mean() + 0.01))
        + pixels.mean() / 255
        for pixels in (np.asarray(half, np.int16) for half in halves)
    ]
    return float(likeness), float(rain[1] - rain[0])


def rainy_half(pictures: Sequence[Picture], where: object) -> Half | None:
    """The rainy half of side-by-side files, or None for ordinary photos. Folders that clearly differ are refused."""
    examined = spread(pictures)
    found = np.array(list(in_threads(_compare_halves, examined)))
    likeness, rainier = np.median(found, axis=0)
    folders = np.array([picture.file.rpartition("/")[0] for picture in examined])
    kinds = {}
    for folder in dict.fromkeys(folders.tolist()):
        alike, right = found[folders == folder].T
        if len(alike) < 3:
            continue
        if (alike < UNLIKE).all():
            kinds["photos"] = folder
        elif (alike >= ALIKE).all() and abs(np.sign(right).sum()) == len(right):
            kinds[f"side-by-side pairs with rain on the {'right' if right[0] > 0 else 'left'}"] = folder
    if len(kinds) > 1:
        told = " and ".join(f"{folder or '.'}/ holds {kind}" for kind, folder in kinds.items())
        raise DataError(f"{where}: {told}; give one of these folders")
    if likeness < ALIKE or rainier == 0:
        return None
    return "right" if rainier > 0 else "left"
