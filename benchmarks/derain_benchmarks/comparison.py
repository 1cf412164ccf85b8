"""`compare`: is one method's gain over another real, and where does it show?"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from derain_benchmarks import targets
from derain_benchmarks.data import layouts
from derain_benchmarks.data.entries import Folders, parts
from derain_benchmarks.data.samples import Pixels
from derain_benchmarks.data.side_by_side import spread
from derain_benchmarks.errors import DataError
from derain_benchmarks.leaks import backgrounds
from derain_benchmarks.regions import Region
from derain_benchmarks.reports import names as proper
from derain_benchmarks.scoring import Protocol
from derain_common.files import StrPath
from derain_common.pixels import ValueRange

LISTED = 3  # images with the largest gain, and with the largest loss


def _aligned(methods: Sequence[Path], clean: Path, folders: Folders | None) -> list[list[targets.Match]]:
    """Each method's matches, of the same images in the same order."""
    found = [targets.outputs_and_targets(method, clean, folders) for method in methods]
    images = [[(match.rainy or match.target).file for match in matches] for matches in found]
    for method, matches, own in zip(methods, found, images, strict=True):
        if len(sets := dict.fromkeys(match.test_set for match in matches)) > 1:
            raise DataError(f"{method}: holds outputs of several sets ({layouts.listed(list(sets))}); give one set")
        if own != images[0]:
            raise DataError(
                f"{methods[0]} and {method} are not outputs of the same images ({len(images[0])} and {len(own)} files)"
            )
        if len(set(own)) < len(own):  # Outputs share targets, so only their own names tell which belong together.
            for first, match in zip(found[0], matches, strict=True):
                if parts(first.output.file)[-1] != parts(match.output.file)[-1]:
                    raise DataError(
                        f"{methods[0] / first.output.file} and {method / match.output.file} may not be of the same "
                        "input; give the data set with its rainy files, not its targets alone"
                    )
    return found


def _short_names(methods: Sequence[Path]) -> list[str]:
    """The paths without the folders that all of them start or end with."""
    paths = [Path(os.path.normpath(method.absolute())).parts for method in methods]
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while all(len(path) > 1 and path[end] == paths[0][end] for path in paths):
            paths = [path[rest] for path in paths]
    return ["/".join(path) if len(set(paths)) > 1 else method.name for path, method in zip(paths, methods, strict=True)]


def t_test(differences: np.ndarray, groups: np.ndarray) -> tuple[list[float] | None, float | None]:
    """The 95% interval and two-sided p-value of a paired t-test on the mean difference of each group.

    Args:
        differences: One for each image.
        groups: Each image's background, numbered from 0.

    Returns:
        None for both if there is only one group, or a difference is infinite.
    """
    if groups.max() < 1 or not np.isfinite(differences).all():
        return None, None
    values = np.bincount(groups, differences) / np.bincount(groups)
    mean, error = float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))
    half = float(stdtrit(len(values) - 1, 0.975)) * error
    p = 2 * float(stdtr(len(values) - 1, -abs(mean) / error)) if error else float(mean == 0)
    return [mean - half, mean + half], p


def _difference(
    metric: str, first: Sequence[float], second: Sequence[float], files: Sequence[str], groups: np.ndarray
) -> dict[str, Any]:
    differences = [0.0 if a == b else a - b for a, b in zip(first, second, strict=True)]  # Two perfect images tie.
    gains = -np.array(differences) if proper.metric(metric).lower_is_better else np.array(differences)
    interval, p = t_test(np.array(differences), groups)

    def largest(values: np.ndarray) -> list[dict[str, Any]]:
        order = np.argsort(-values, kind="stable")[:LISTED]
        return [{"file": files[i], "difference": differences[i]} for i in order if values[i] > 0]

    return {
        "a": fmean(first),
        "b": fmean(second),
        "difference": None if {math.inf, -math.inf} <= set(differences) else fmean(differences),
        "interval": interval,
        "p": p,
        "wins": int((gains > 0).sum()),
        "losses": int((gains < 0).sum()),
        "largest_gains": largest(gains),
        "largest_losses": largest(-gains),
    }


def compare(
    *paths: StrPath,
    names: Sequence[str] | None = None,
    figure: StrPath | None = None,
    images: Sequence[str] = (),
    crop: Sequence[int] | None = None,
    rainy: StrPath | None = None,
    lpips: bool = False,
    device: str = "cpu",
    value_range: ValueRange | None = None,
    crop_border: int = 0,
    common_region: bool = False,
    folders: Folders | None = None,
) -> dict[str, Any]:
    """Compare the outputs of method A with those of method B, image by image.

    Args:
        paths: A, B, any more methods, and last the targets or the data set. Each is a path as in `score`.
        names: What to call the methods. By default, their folders' names.
        figure: A PNG or PDF file to draw: the input, each method and the target, with an enlarged crop and scores.
        images: The figure's rows, each by the name of its input, target or output. By default, the one image on which
            the methods differ most.
        crop: The enlarged box as left, top, width and height, in pixels. By default, where the methods differ most.
        rainy: The folder of inputs for the figure, if the targets come without them.
        lpips, device, value_range, crop_border, common_region, folders: As in `score`.

    Returns:
        `n`, the number of distinct `backgrounds`, the names `a` and `b`, and under each metric's name: the means `a`
        and `b`, their `difference` (A minus B), the 95% `interval` and the `p` of a paired t-test over backgrounds,
        the images on which A `wins`, its `losses`, and its `largest_gains` and `largest_losses`. `others` holds the
        same for A against each further method, and `figure` lists the images and boxes that were drawn.

    >>> import tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     files = [f"{folder}/{name}.png" for name in ("mine", "theirs", "target")]
    ...     for file, grey in zip(files, (109, 100, 110)):
    ...         Image.new("L", (32, 24), grey).save(file)
    ...     found = compare(*files)["psnr_rgb"]
    >>> round(found["difference"], 1), found["wins"]
    (20.0, 1)
    """
    if len(paths) < 3:
        raise DataError("give at least two methods' outputs, and then the targets")
    *methods, clean = map(Path, paths)
    headings = names or [proper.method(name).name for name in _short_names(methods)]
    names = list(names or _short_names(methods))
    if len(names) != len(methods) or len(set(names[2:])) < len(names[2:]):
        raise DataError(f"give each of the {len(methods)} methods a name of its own, not {layouts.listed(names)}")
    if figure is None and (images or crop or rainy):
        raise DataError("the images, the crop and the rainy folder are for a figure, so name its file too")
    protocol = Protocol(Region(crop_border, common_region), value_range, lpips, device)
    matches = _aligned(methods, clean, folders)
    plan = None
    if figure is not None:
        from derain_benchmarks.figure import Plan

        plan = Plan(Path(figure), [*methods, clean], matches, images, crop, rainy)
    examined = spread(range(len(matches[0])))

    def describe(index: int, pixels: list[Pixels]) -> tuple[backgrounds.Thumbnail, list[float | None], float]:
        likeness = [targets.likeness(output, pixels[-1]) for output in pixels[:-1] if index in examined]
        return backgrounds.thumbnail(pixels[-1]), likeness, plan.interest(pixels[:-1]) if plan else 0

    groups = [[*(match.output for match in row), row[0].target] for row in zip(*matches, strict=True)]
    scores, described = protocol.measure(groups, describe)
    thumbnails, likeness, interest = zip(*described, strict=True)
    for index, method in enumerate(methods):
        targets.check_scenes(matches[index], [row[index] for row in spread(likeness)], method, clean, value_range)
    numbers, files = backgrounds.groups(thumbnails), [match.output.file for match in matches[0]]

    def against(other: int) -> dict[str, Any]:
        return {
            metric: _difference(
                metric, [s[0][metric] for s in scores], [s[other][metric] for s in scores], files, numbers
            )
            for metric in scores[0][0]
        }

    found = {"n": len(files), "backgrounds": int(numbers.max()) + 1, "a": names[0], "b": names[1], **against(1)}
    if len(methods) > 2:
        found["others"] = {names[other]: against(other) for other in range(2, len(methods))}
    if plan:
        found["figure"] = plan.draw(headings, scores, interest, protocol)
    return found | protocol.region.marks()
