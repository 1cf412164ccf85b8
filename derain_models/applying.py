"""`apply`: derain a path, an array, a PIL image or a tensor."""

import io
import json
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from derain_common.files import StrPath
from derain_common.pixels import RangeError, ValueRange, range_of, to_unit
from derain_models.errors import ModelError
from derain_models.fast import running
from derain_models.media import jobs, photos, planning, reading
from derain_models.media.photos import Pixels
from derain_models.media.runner import Runner

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor

    from derain_models.network import Network


GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")  # NVIDIA's, WSL's and AMD's
_latest: dict[tuple[str, str], Runner] = {}  # by recipe and device, so that a loop over images loads its model once


class SomeFailedError(ModelError):
    """Some files could not be derained. All the others were. `faults` has a line for each."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("; ".join(faults))
        self.faults = faults


def _on_torch(network: "Network", device: str) -> Runner:
    from derain_models.inference import Derainer

    derainer = Derainer(network, device)
    return Runner(derainer, on_gpu=derainer.device.type == "cuda")


def _recipe(model: str, weights: str | None, config: Mapping[str, Any] | None) -> str:
    """Text that changes whenever the model does: its name and config, and the state of the files that it names."""
    paths = [Path(name).expanduser() for name in (model, model.rpartition(":")[0], weights) if name]
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]
    return json.dumps([model, weights, config, files], sort_keys=True, default=repr)


def _means_cpu(device: str) -> bool:
    """torch takes long to load, so it is asked only on a machine that has a GPU's driver."""
    if device == "auto" and any(Path(file).exists() for file in GPU_DRIVERS):
        from derain_models import devices

        return devices.choose(device).type == "cpu"
    return device in ("auto", "cpu")


def _loaded(model: str, weights: str | None, config: Mapping[str, Any] | None, device: str) -> Runner:
    if (model, weights) == ("swift", None) and not config and running.is_available() and _means_cpu(device):
        return Runner(running.FastDerainer())
    from derain_models.loading import load

    return _on_torch(load(model, weights, config), device)


def _is_instance(value: object, module: str, name: str) -> bool:
    """Like `isinstance`, but it imports nothing: an object's class is loaded already."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _derained(batch: Pixels, runner: Runner) -> Pixels:
    return photos.with_colours(batch, runner(photos.colours(batch))["clean"])


def _array(pixels: Pixels, runner: Runner, value_range: ValueRange | None) -> Pixels:
    batch = np.atleast_3d(pixels)[None] if pixels.ndim in (2, 3) else pixels
    if batch.ndim != 4 or not 1 <= batch.shape[3] <= 4 or not batch.size:
        raise ModelError(f"shape {pixels.shape} is no image: arrays have 1 to 4 channels last, and tensors first")
    try:
        black, white = range_of(batch, value_range, overshoot=True)
    except RangeError as error:
        raise ModelError(f"the image: {error}") from None
    if batch.dtype in (np.uint8, np.uint16) and white == np.iinfo(batch.dtype).max:
        return _derained(batch, runner).reshape(pixels.shape)
    clean = black + _derained(to_unit(batch, value_range, overshoot=True), runner) * (white - black)
    clean = (clean if batch.dtype.kind == "f" else clean.round()).astype(batch.dtype)
    if batch.shape[3] in (2, 4):
        clean[..., -1] = batch[..., -1]
    return clean.reshape(pixels.shape)


def _pil(image: "Image", runner: Runner, value_range: ValueRange | None) -> "Image":
    from PIL import Image, ImageCms, ImageOps

    image = ImageOps.exif_transpose(image)
    info = {key: value for key, value in image.info.items() if key != "transparency"}
    if image.mode == "CMYK" and (profile := info.pop("icc_profile", None)):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        image = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    if image.mode not in ("I", "F") and not image.mode.startswith("I;16"):
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        image = image.convert(f"{mode}A" if image.has_transparency_data else mode)
    clean = Image.fromarray(_array(np.asarray(image), runner, value_range))
    clean.info.update(info)
    return clean


def _tensor(tensor: "Tensor", runner: Runner, value_range: ValueRange | None) -> "Tensor":
    import torch

    pixels = (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu()
    if tensor.ndim < 3:
        return torch.from_numpy(_array(pixels.numpy(), runner, value_range)).to(tensor)
    return torch.from_numpy(_array(pixels.movedim(-3, -1).numpy(), runner, value_range)).movedim(-1, -3).to(tensor)


def apply(
    rainy: Any,
    output: StrPath | None = None,
    *,
    model: "StrPath | Network" = "swift",
    weights: StrPath | None = None,
    config: Mapping[str, Any] | None = None,
    strength: float = 1,
    value_range: ValueRange | None = None,
    device: str = "auto",
    compare: bool = False,
    maps: bool = False,
    overwrite: bool = False,
    skip_existing: bool = False,
    progress: bool = True,
) -> Any:
    """Remove rain from an image of any size, a folder tree or a video.

    Args:
        rainy: a path, a PIL image, an array (H, W), (H, W, C) or (N, H, W, C), or a tensor (H, W), (C, H, W) or
            (N, C, H, W). C is 1 to 4: grey or RGB, then any alpha. Values are uint8, uint16 or floats in 0..1.
        output: where to write the result of a path: a file, whose suffix chooses the format, or a folder.
        model: anything that `load` takes, or a network that it returned.
        weights: as for `load`.
        config: as for `load`.
        strength: from 0, which gives the input, to 1, which gives the model's full result.
        value_range: the values of black and white, such as `(-1, 1)`, for an image in memory with another range.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        compare: also write the input and the result side by side.
        maps: also write the rain layer and, if the model has them, the transmission and the airlight.
        overwrite: replace files that exist.
        skip_existing: leave files that exist, and do the others.
        progress: show a progress bar on a terminal.

    Returns:
        None with `output`. Otherwise an image of the same kind, size, type and range, or for a path an upright
        array (H, W, C).

    Raises:
        ModelError: for bad input. Its subclass `SomeFailedError` lists the files that could not be done.

    Warns:
        LeftOutWarning: for each file of a folder that is left out, and for whatever an output cannot hold.

    Example:
        >>> rainy = np.full((30, 50, 3), 100, np.uint8)
        >>> apply(rainy).shape
        (30, 50, 3)
        >>> np.array_equal(apply(rainy, strength=0), rainy)
        True
    """
    is_path = isinstance(rainy, str | os.PathLike)
    if not isinstance(strength, Real) or not 0 <= float(strength) <= 1:
        raise ModelError(f"the strength must be from 0 to 1, not {strength!r}")
    if (compare or maps or output is not None) and not (is_path and output is not None):
        raise ModelError("`output`, `compare` and `maps` are for files: give both an input path and an output path")
    if is_path and value_range is not None:
        raise ModelError("`value_range` is for images in memory: a file states its own range")
    if overwrite and skip_existing:
        raise ModelError("choose one of --overwrite and --skip-existing")
    if isinstance(model, str | os.PathLike):
        named = os.fspath(model), None if weights is None else os.fspath(weights), config
        recipe = _recipe(*named)
        runner = _latest.get((recipe, device)) or _loaded(*named, device)
        _latest.clear()
        _latest[recipe, device] = runner
    elif _is_instance(model, "derain_models.network", "Network") and weights is None and config is None:
        recipe, runner = os.urandom(8).hex(), _on_torch(model, device)  # It may have changed since any earlier run.
    else:
        raise ModelError("the model must be a name or a path, or a network from `load` with no weights or config")
    runner = replace(runner, strength=float(strength))

    if output is not None:
        options = planning.Options(compare, maps, overwrite, skip_existing, f"{recipe} {runner.strength}")
        plan = planning.plan(Path(rainy), os.fspath(output), options)
        for note in plan.notes:
            jobs.warn(note)
        if faults := jobs.run(plan, runner, progress=progress):
            raise SomeFailedError(faults)
        return None
    if is_path:
        return _derained(reading.read(Path(rainy)).pixels[None], runner)[0]
    if _is_instance(rainy, "PIL.Image", "Image"):
        return _pil(rainy, runner, value_range)
    if _is_instance(rainy, "torch", "Tensor"):
        return _tensor(rainy, runner, value_range)
    return _array(np.asarray(rainy), runner, value_range)
