"""`score`: any method's outputs against their targets, or with none."""

import io
import os
from collections.abc import Callable, Iterable, Sequence
from csv import DictWriter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from derain_benchmarks import targets
from derain_benchmarks.data import trees
from derain_benchmarks.data.entries import Folders
from derain_benchmarks.data.samples import Picture, Pixels
from derain_benchmarks.data.side_by_side import spread
from derain_benchmarks.errors import DataError
from derain_benchmarks.images import InMemory, as_images
from derain_benchmarks.metrics import Scorer
from derain_benchmarks.regions import Region
from derain_benchmarks.text import spreadsheet_text
from derain_common import files
from derain_common.files import StrPath
from derain_common.parallel import in_threads
from derain_common.pixels import ValueRange

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Scores = dict[str, float]
Group = Sequence[Picture | InMemory]
"""The outputs of one or more methods for one image, then its target."""


def each_image(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` on each item, in order: one image to a thread, with the matrix library held to that thread."""
    with threadpool_limits(1, "blas"):
        return list(in_threads(work, items))


def means(rows: Sequence[Scores]) -> Scores:
    """The mean of each metric over `rows`, which all have the same metrics."""
    return {metric: fmean(row[metric] for row in rows) for metric in rows[0]}


@dataclass(frozen=True)
class Protocol:
    """How images are read and scored. The fields are the arguments of `score`."""

    region: Region
    value_range: ValueRange | None = None
    lpips: bool = False
    device: str = "cpu"

    def pixels(self, group: Group) -> list[Pixels]:
        """The scored region of each image, in 8 bits. Outputs may overshoot their range, but the target may not."""
        images = [image.pixels(self.value_range, overshoot=i < len(group) - 1) for i, image in enumerate(group)]
        return self.region.cut(images, [image.file for image in group])

    def measure(
        self, groups: Sequence[Group], also: Callable[[int, list[Pixels]], Answer]
    ) -> tuple[list[list[Scores]], list[Answer]]:
        """For each group, the scores of each output, and what `also` makes of the group's index and pixels."""
        scorer = Scorer(self.device)

        def work(index: int) -> tuple[list[Scores], Answer]:
            *outputs, target = pixels = self.pixels(groups[index])
            named = zip(outputs, groups[index], strict=False)
            return [scorer(output, target, image.file) for output, image in named], also(index, pixels)

        found = each_image(work, range(len(groups)))
        if self.lpips:
            from derain_benchmarks.perceptual import Lpips

            distance = Lpips(self.device)
            for (rows, _), group, pixels in zip(found, groups, in_threads(self.pixels, groups), strict=True):
                for row, value in zip(rows, distance(pixels[:-1], pixels[-1], group[0].file), strict=True):
                    row["lpips_vgg"] = value
        return [rows for rows, _ in found], [answer for _, answer in found]


@dataclass(frozen=True)
class Scored:
    """One output's scores."""

    name: str
    scores: Scores
    target: str = ""
    test_set: str = ""


def _is_path(images: Any) -> bool:
    return isinstance(images, str | os.PathLike)


def _without_targets(outputs: Any, protocol: Protocol) -> list[Scored]:
    from derain_benchmarks.niqe import niqe

    def measure(image: Picture | InMemory) -> Scores:
        (pixels,) = protocol.region.cut([image.pixels(protocol.value_range, overshoot=True)], [image.file])
        return {"niqe": niqe(pixels, image.file)}

    images: Group = trees.pictures(Path(outputs)) if _is_path(outputs) else as_images(outputs, "output")
    names = [image.file if _is_path(outputs) else f"image {index}" for index, image in enumerate(images)]
    return [Scored(name, row) for name, row in zip(names, each_image(measure, images), strict=True)]


def _one_set(matches: Sequence[targets.Match], outputs: Path, clean: Path, protocol: Protocol) -> list[Scored]:
    examined = spread(range(len(matches)))
    rows, likeness = protocol.measure(
        [(match.output, match.target) for match in matches],
        lambda index, pixels: targets.likeness(*pixels) if index in examined else None,
    )
    targets.check_scenes(matches, spread(likeness), outputs, clean, protocol.value_range)
    return [Scored(m.output.file, row, m.target.file, m.test_set) for m, (row,) in zip(matches, rows, strict=True)]


def _scored(outputs: Any, clean: Any, protocol: Protocol, folders: Folders | None) -> list[Scored]:
    if _is_path(outputs) and _is_path(clean):
        matches = targets.outputs_and_targets(Path(outputs), Path(clean), folders)
        sets = ([m for m in matches if m.test_set == name] for name in dict.fromkeys(m.test_set for m in matches))
        return [row for one in sets for row in _one_set(one, Path(outputs), Path(clean), protocol)]
    if folders:
        raise DataError("the two folders are those of a data set, so give the outputs and that set as paths")
    if clean is None:
        if protocol.lpips or protocol.region.common_region:
            raise DataError("LPIPS and the common region need targets")
        return _without_targets(outputs, protocol)
    made, wanted = as_images(outputs, "output"), as_images(clean, "target")
    if len(made) != len(wanted):
        raise DataError(f"{len(made)} outputs for {len(wanted)} targets")
    rows, _ = protocol.measure(list(zip(made, wanted, strict=True)), lambda index, pixels: None)
    return [Scored(f"image {index}", row) for index, (row,) in enumerate(rows)]


def _write_csv(path: Path, scored: Sequence[Scored], marks: dict[str, int]) -> None:
    rows = []
    for item in scored:
        words = {"file": item.name, "target": item.target, "test_set": item.test_set}
        rows.append({key: spreadsheet_text(text) for key, text in words.items() if text} | item.scores | marks)
    text = io.StringIO()
    writer = DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    files.write_text(path, text.getvalue())


def score_each(
    outputs: Any,
    clean: Any = None,
    *,
    lpips: bool = False,
    device: str = "cpu",
    value_range: ValueRange | None = None,
    crop_border: int = 0,
    common_region: bool = False,
    folders: Folders | None = None,
) -> dict[str, Scores]:
    """Every metric of every image, by the output's file name or position. The arguments are those of `score`.

    >>> import numpy as np
    >>> batch = np.full((2, 16, 16, 3), 110, np.uint8)
    >>> {name: round(row["psnr_rgb"], 2) for name, row in score_each(batch - 10, batch).items()}
    {'image 0': 28.13, 'image 1': 28.13}
    """
    protocol = Protocol(Region(crop_border, common_region), value_range, lpips, device)
    return {item.name: item.scores for item in _scored(outputs, clean, protocol, folders)}


def score(
    outputs: Any,
    clean: Any = None,
    *,
    lpips: bool = False,
    device: str = "cpu",
    value_range: ValueRange | None = None,
    crop_border: int = 0,
    common_region: bool = False,
    folders: Folders | None = None,
    csv: StrPath | None = None,
) -> dict[str, Any]:
    """`n`, and the mean of each metric.

    Args:
        outputs: A file, a folder or an archive; or arrays, tensors, PIL images, files, or a list of these.
            Arrays are (H, W), (H, W, C) or (N, H, W, C), with C 1 or 3. Tensors have channels first.
        clean: The targets in any of those forms, or a data set. Two paths are matched by name, and anything else
            by position. Without targets, the only metric is `niqe`.
        lpips: Add `lpips_vgg`.
        device: `cpu` or `cuda`.
        value_range: Black and white in floats, such as `(-1, 1)` or `255`. By default they are 0 and 1.
            uint8 and uint16 have their own range. An output's slight overshoot is clamped.
        crop_border: Pixels to cut from each edge before scoring. The result then has this key too.
        common_region: Score outputs that were cut on the region that they share with their targets. The result then
            has this key too.
        folders: The rainy and the clean folder of `clean`, where no layout knows them.
        csv: A file to write, with a row for each image.

    Returns:
        PSNR in dB, SSIM up to 1, and LPIPS and NIQE from 0, where lower is better. If the outputs are of several
        sets, `test_sets` holds `n` and the means of each.

    >>> import numpy as np
    >>> target = np.full((16, 16, 3), 110, np.uint8)
    >>> round(score(target - 10, target)["psnr_y"], 3)
    30.069
    >>> round(score((target - 10) / 127.5 - 1, target, value_range=(-1, 1))["psnr_y"], 3)
    30.069
    """
    if csv is not None and os.fspath(csv).lower().endswith((*trees.IMAGE_SUFFIXES, *trees.TAR_SUFFIXES, ".zip")):
        raise DataError(f"{csv}: is the name of an image or an archive, not of a CSV file")
    protocol = Protocol(Region(crop_border, common_region), value_range, lpips, device)
    scored, marks = _scored(outputs, clean, protocol, folders), protocol.region.marks()
    if csv is not None:
        _write_csv(Path(csv), scored, marks)
    sets: dict[str, list[Scores]] = {}
    for item in scored:
        sets.setdefault(item.test_set, []).append(item.scores)
    summaries = {name: {"n": len(rows), **means(rows)} for name, rows in sets.items()}
    if len(summaries) > 1:
        return {"test_sets": summaries, **marks}
    ((name, summary),) = summaries.items()
    return {**summary, **({"test_set": name} if name else {}), **marks}
