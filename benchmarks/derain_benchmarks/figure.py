"""The qualitative figure: the input, each method and the target, with a marked box, its enlarged crop and scores."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy import ndimage

from derain_benchmarks import targets
from derain_benchmarks.data.entries import parts, spelt
from derain_benchmarks.data.samples import Picture, Pixels
from derain_benchmarks.errors import DataError
from derain_benchmarks.metrics import Scorer
from derain_benchmarks.reports import style
from derain_benchmarks.scoring import Protocol, Scores
from derain_benchmarks.text import plot_text
from derain_common.files import StrPath

ZOOM = 4  # The default box is this many times narrower than its image.
MARK = "#FF2D2D"
GAP, LINE = 0.03, 0.14  # inches: between pictures, and of a line of text
LETTER = 0.062  # inches, on average, of a heading
MOST_ROWS = 8
LEAST_DPI, MOST_DPI = 300, 600


class Box(NamedTuple):
    """In pixels."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Row:
    """One image: a picture and a caption for each column."""

    pictures: list[Pixels]
    captions: list[str]
    box: Box


def differ_most(outputs: Sequence[Pixels]) -> tuple[Box, float]:
    """The box in which the (H, W, 3) outputs vary most among themselves, and their mean variance there.

    The target has no say, so the choice favours no method.
    """
    height, width = outputs[0].shape[:2]
    across = max(width // ZOOM, 1)
    down = max(min(height // ZOOM, across), 1)
    variance = np.var(np.array(outputs, np.float32), axis=0).mean(2)
    means = ndimage.uniform_filter(variance, (down, across))
    inside = means[down // 2 : height - (down - 1) // 2, across // 2 : width - (across - 1) // 2]
    top, left = np.unravel_index(inside.argmax(), inside.shape)
    return Box(int(left), int(top), across, down), float(inside.max())


class Plan:
    """What the user asked to have drawn. It is checked when it is made, before anything is scored.

    `paths` are those given to `compare`, and `matches` are each method's. The others are arguments of `compare`.
    """

    def __init__(
        self,
        file: Path,
        paths: Sequence[Path],
        matches: Sequence[Sequence[targets.Match]],
        images: Sequence[str],
        crop: Sequence[int] | None,
        rainy: StrPath | None,
    ) -> None:
        if file.suffix.lower() not in (".png", ".pdf"):
            raise DataError(f"{file}: a figure's name must end in .png or .pdf")
        for path in [*paths, *([Path(rainy)] if rainy else [])]:
            if file.suffix.lower() == ".png" and file.resolve().is_relative_to(path.resolve()):
                raise DataError(f"{file}: would lie among the images of {path}; write the figure somewhere else")
        if crop is not None and (len(crop) != 4 or min(crop[:2]) < 0 or min(crop[2:]) < 1):
            raise DataError(f"the crop must be its left, top, width and height in pixels, not {list(crop)}")
        self.file, self.matches, self.box = file, matches, Box(*map(int, crop)) if crop else None
        self.inputs = [match.rainy for match in matches[0]] if rainy is None else self._inputs(Path(rainy), paths[-1])
        self.chosen = [self._index(name) for name in ([images] if isinstance(images, str) else images)]
        if len(self.chosen) > MOST_ROWS:
            raise DataError(f"a figure has room for {MOST_ROWS} images, not {len(self.chosen)}")

    def _inputs(self, rainy: Path, clean: Path) -> list[Picture | None]:
        if self.matches[0][0].rainy:
            raise DataError(f"{clean}: has rainy files of its own, so {rainy} is not needed")
        found = targets.outputs_and_targets(rainy, clean)
        if [match.target.file for match in found] != [match.target.file for match in self.matches[0]]:
            raise DataError(f"{rainy}: does not hold one input for each output")
        return [match.output for match in found]

    def _index(self, name: str) -> int:
        """The image that `name` means, with or without its suffix and folders."""
        found = []
        for index, match in enumerate(self.matches[0]):
            files = [p.file for p in (match.output, self.inputs[index], match.target) if p]
            paths = [path for file in files for path in (spelt(file), parts(file))]
            if any(path[-len(spelt(name)) :] == spelt(name) for path in paths):
                found.append(index)
        if len(found) != 1:
            example = self.matches[0][found[0] if found else 0].output.file
            raise DataError(f"{name} names {len(found) or 'none'} of the images; give a name such as {example}")
        return found[0]

    def interest(self, outputs: Sequence[Pixels]) -> float:
        """How much the methods differ on an image. It matters only if the user chose no image."""
        return 0 if self.chosen else differ_most(outputs)[1]

    def draw(
        self, names: Sequence[str], scores: Sequence[Sequence[Scores]], interest: Sequence[float], protocol: Protocol
    ) -> list[dict[str, Any]]:
        """Write the figure, and list its images and boxes. `scores` and `interest` are by image."""
        chosen = self.chosen or [int(np.argmax(interest))]
        rows = [self._row(index, scores[index], protocol) for index in chosen]
        marks = [f"{protocol.region.crop_border}-pixel border cut"] if protocol.region.crop_border else []
        marks += ["common region only"] if protocol.region.common_region else []
        headings = [*(["Input"] if self.inputs[0] else []), *names, "Target"]
        with style.look():
            figure, dpi = _figure(rows, headings, ", ".join(marks))
            style.save(figure, self.file, dpi)
        files = (self.matches[0][index].output.file for index in chosen)
        return [{"file": file, "crop": list(row.box)} for file, row in zip(files, rows, strict=True)]

    def _row(self, index: int, scores: Sequence[Scores], protocol: Protocol) -> Row:
        rainy, target = self.inputs[index], self.matches[0][index].target
        pictures = protocol.pixels([*([rainy] if rainy else []), *(own[index].output for own in self.matches), target])
        height, width = pictures[0].shape[:2]
        box = self.box or differ_most(pictures[-1 - len(scores) : -1])[0]
        if box.left + box.width > width or box.top + box.height > height:
            raise DataError(f"the crop {list(box)} does not lie inside {target.file}, which is {width}x{height}")
        if rainy:
            scores = [Scorer()(pictures[0], pictures[-1], rainy.file), *scores]
        captions = [f"{row['psnr_y']:.2f} / {row['ssim_y']:.4f}".replace("inf", "∞") for row in scores]
        return Row(pictures, [*captions, "PSNR / SSIM (Y)"], box)


def _figure(rows: Sequence[Row], headings: Sequence[str], note: str) -> tuple[Figure, float]:
    """A figure as wide as a page, and the pixels to the inch that keep its pictures sharp."""
    width = (style.PAGE_WIDTH - GAP) / len(headings) - GAP
    shrink = min(1, width / 0.95)  # The type is smaller where a column is too narrow for its scores.
    wrapped = [textwrap.wrap(heading, max(int(width / LETTER / shrink), 4)) for heading in headings]
    top = LINE * max(len(lines) for lines in wrapped) + 2 * GAP
    # A very tall picture is drawn narrower than its column.
    heights = [
        [width * min(down / across, 2) for down, across in (row.pictures[0].shape[:2], (row.box.height, row.box.width))]
        for row in rows
    ]
    total = top + sum(sum(pair) + LINE + 3 * GAP for pair in heights) + (LINE if note else 0)
    figure = Figure((style.PAGE_WIDTH, total))

    def write(x: float, y: float, text: str, size: float, align: str) -> None:
        figure.text(x / style.PAGE_WIDTH, 1 - y / total, plot_text(text), size=size, ha="center", va=align)

    def show(x: float, y: float, height: float, pixels: Pixels, interpolation: str) -> Axes:
        axes = figure.add_axes(
            (x / style.PAGE_WIDTH, 1 - (y + height) / total, width / style.PAGE_WIDTH, height / total)
        )
        axes.imshow(pixels, interpolation=interpolation)
        axes.set_axis_off()
        return axes

    for column, lines in enumerate(wrapped):
        x, y = GAP + column * (width + GAP), top
        write(x + width / 2, y - GAP, "\n".join(lines), 8 * shrink, "bottom")
        for row, (whole, enlarged) in zip(rows, heights, strict=True):
            left, upper, across, down = row.box
            picture = row.pictures[column]
            _mark(show(x, y, whole, picture, "antialiased"), row.box)
            crop = picture[upper : upper + down, left : left + across]
            _mark(show(x, y + whole + GAP, enlarged, crop, "nearest"), Box(0, 0, across, down))
            y += whole + enlarged + 2 * GAP
            write(x + width / 2, y + GAP / 2, row.captions[column], 7.5 * shrink, "top")
            y += LINE + GAP
    if note:
        write(style.PAGE_WIDTH / 2, total - LINE, note.capitalize(), 7, "top")
    sharp = math.ceil(max(row.pictures[0].shape[1] for row in rows) / width)
    return figure, min(max(sharp, LEAST_DPI), MOST_DPI)


def _mark(axes: Axes, box: Box) -> None:
    corner = box.left - 0.5, box.top - 0.5
    axes.add_patch(Rectangle(corner, box.width, box.height, fill=False, color=MARK, linewidth=0.9, clip_on=False))
