"""`evaluate`: any model on any data sets, with no workspace."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from statistics import fmean
from typing import Any

from torch import nn

from derain_benchmarks import results
from derain_benchmarks.data import reading
from derain_benchmarks.data.releases import RELEASES, recognise
from derain_benchmarks.reports.names import known_leak
from derain_common.files import StrPath
from derain_models import devices, loading
from derain_models.errors import ModelError
from derain_models.loading import Settings
from derain_models.network import Network
from derain_models.plain import Plain
from derain_pipeline import costs, evaluation, workspace
from derain_pipeline.errors import PipelineError


def _network(model: StrPath | nn.Module, weights: StrPath | None, config: Settings | None) -> Network:
    if not isinstance(model, nn.Module):
        return loading.load(model, weights, config)
    if weights is not None or config:
        raise ModelError("`weights` and `config` go with the name of a model, not with a module")
    return model if isinstance(model, Network) else Plain(model)


def _test_sets(paths: Sequence[Path], folders: Sequence[str] | None) -> dict[str, reading.DataSet]:
    """By the name of their folders. Namesakes, such as `a/test` and `b/test`, also get their parents' names."""
    found = [
        (path, name, data)
        for path in {path.resolve(): path for path in paths}.values()
        for name, data in reading.read_test_sets(path, folders=(folders[0], folders[1]) if folders else None).items()
    ]
    names, sets = [name for _, name, _ in found], {}
    for path, name, data in found:
        if names.count(name) > 1:
            parent = path.resolve().parent if name == reading.name_of(path) else path.resolve()
            name = f"{parent.name}-{name}"
        if name in sets:
            raise PipelineError(f"{path}: another data set is called {name} too; evaluate them one at a time")
        sets[name] = data
    return sets


def _require_free(place: Path, *, folder: bool, datasets: Sequence[Path], overwrite: bool) -> None:
    """Refuse before the work starts, and not after it."""
    for path in datasets:
        if path.resolve().is_relative_to(place.resolve()) or (
            folder and place.resolve().is_relative_to(path.resolve())
        ):
            raise PipelineError(
                f"{place}: would be written among the files of the data set {path}; choose another place"
            )
    if place.exists() and place.is_dir() != folder:
        raise PipelineError(f"{place}: is {'not ' if folder else ''}a folder")
    if not overwrite and (any(place.glob("*")) if folder else place.exists()):
        raise PipelineError(f"{place}: already exists; pass --overwrite to replace it")
    nearest = next(parent for parent in place.resolve().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise PipelineError(f"{place}: cannot be written, because {nearest} is not a folder that you may write in")


def _saving_in(folder: Path, data: reading.DataSet) -> Callable[[str], Path]:
    """Each output has its rainy file's name, without the folders that all of those share."""
    shared = len(os.path.commonprefix([PurePosixPath(sample.name).parent.parts for sample in data.samples]))  # noqa: RUF071
    return lambda name: folder.joinpath(*PurePosixPath(f"{name}.png").parts[shared:])


def _recognised(scores: results.Scores, layout: str, taken: Sequence[str]) -> results.Scores:
    """A known release is called by its id, whatever its folder is called."""
    known = next((key for key, release in RELEASES.items() if release.fingerprint == scores.fingerprint), None)
    if known and known not in taken:
        return scores.model_copy(update={"test_set": known})
    if not known and (namesake := RELEASES.get(scores.test_set.lower())) and namesake.fingerprint:
        really = recognise(scores.fingerprint, layout, Path(scores.test_set)) or "no known release"
        print(f"derain: by its pixels, {scores.test_set} is not {namesake.title}, but {really}", file=sys.stderr)
    return scores


def _cost(network: Network, device: str) -> results.Cost | None:
    """A network that cannot take 512x512 still gets its scores."""
    try:
        return costs.cost(network, device)
    except ModelError as error:
        print(f"derain: MACs and latency are unknown: {error}", file=sys.stderr)
        return None


def evaluate(
    model: StrPath | nn.Module,
    *datasets: StrPath | Sequence[StrPath],
    weights: StrPath | None = None,
    config: Settings | None = None,
    save: StrPath | None = None,
    output: StrPath | None = None,
    name: str | None = None,
    train_set: str | None = None,
    folders: Sequence[str] | None = None,
    take: int | None = None,
    tile: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Run a model on test sets in float32, round its outputs to 8 bits, and score them under every protocol.

    Args:
        model: anything that `derain_models.load` takes, or a module that maps RGB (N, 3, H, W) in 0..1 to the same.
        datasets: folders or archives of pairs, in any layout. Of one with splits, the test split counts.
        weights: the checkpoint of a class or an architecture.
        config: the class's keyword arguments, or the architecture's settings.
        save: a folder for the outputs, which gets a subfolder for each data set.
        output: a result file to write, which `derain table` takes.
        name: what tables call the method.
        train_set: what it was trained on, for tables.
        folders: the rainy and the clean folder, where no layout knows them.
        take: score only so many images of each set, evenly spaced.
        tile: the side of a tile, for images that are too large to run whole.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        overwrite: replace a result file or outputs that exist.
        progress: show a bar on standard error.

    Returns:
        `method`, `parameters`, `macs` and `latency_ms` at 512x512, `device`, and `test_sets`. That holds, by name, the
        number of images scored as `n`, the number in the set as `size`, and the mean of each metric.

    Example:
        >>> import pathlib, tempfile
        >>> from PIL import Image
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pairs = pathlib.Path(folder, "pairs")
        ...     for side, grey in (("rainy", 110), ("clean", 100)):
        ...         (pairs / side).mkdir(parents=True)
        ...         Image.new("L", (16, 16), grey).save(pairs / side / "1.png")
        ...     round(evaluate("identity", pairs)["test_sets"]["pairs"]["psnr_rgb"], 2)
        28.13
    """
    given = [each for item in datasets for each in ([item] if isinstance(item, str | os.PathLike) else item)]
    paths = [Path(each).expanduser() for each in given]
    if not paths:
        raise PipelineError("give at least one data set")
    for option, value in (("take", take), ("tile", tile)):
        if value is not None and value < 1:
            raise PipelineError(f"--{option} must be at least 1, not {value}")
    sets = _test_sets(paths, folders)
    if output is not None:
        _require_free(Path(output), folder=False, datasets=paths, overwrite=overwrite)
    if save is not None:
        for key in sets:
            _require_free(Path(save, key), folder=True, datasets=paths, overwrite=overwrite)
    network = _network(model, weights, config)
    derainer, origin = evaluation.derainer_for(network, device, tile), network.origin
    has_weights = loading.learns(network) or origin.sha256 is not None
    scored: list[results.Scores] = []
    for key, data in sets.items():
        scores = evaluation.score_test_set(
            derainer,
            data.samples,
            name=key,
            size=len(data.samples),
            leaked=None if has_weights or train_set else 0,
            take=take,
            save_as=None if save is None else _saving_in(Path(save, key), data),
            progress=progress,
        )
        others = [each.test_set for each in scored] + [other for other in sets if other != key]
        scored.append(_recognised(scores, data.layout, others))
        if leak := known_leak(train_set or origin.train_set, [scored[-1].test_set]):
            print(f"derain: a known leak touches {scored[-1].test_set}: {leak}", file=sys.stderr)
    method, cost = name or origin.method or type(network).__name__, _cost(network, device)
    result = results.Result(
        run=origin.released or (method if output is None else Path(output).stem),
        method=method,
        train_set=train_set or origin.train_set or (evaluation.UNSTATED if has_weights else ""),
        budget="",
        recipe={"architecture": network.architecture, "config": network.config.model_dump(mode="json")},
        device=cost.device if cost else devices.describe(derainer.device),
        commit=workspace.commit(),
        trials=[results.Trial(seed=0, weights_sha256=origin.sha256, scores=scored)],
        released=origin.released,
        trained_by=origin.trained_by,
        cost=cost,
    )
    if output is not None:
        results.write(result, Path(output))
    return {
        "method": name or origin.released or method,
        "parameters": cost.parameters if cost else sum(parameter.numel() for parameter in network.parameters()),
        "macs": cost.macs if cost else None,
        "latency_ms": cost.latency_ms if cost else None,
        "device": result.device,
        "test_sets": {
            each.test_set: {"n": len(each.names), "size": each.size}
            | {metric: fmean(values) for metric, values in each.metrics.items()}
            for each in scored
        },
    }
