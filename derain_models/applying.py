"""`apply`: derain a path, an array, a PIL image or a tensor."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps

from derain_models import weights
from derain_models.errors import ModelError
from derain_models.inference import Derainer
from derain_models.media import jobs, photos

StrPath = str | os.PathLike[str]


class SomeFailedError(ModelError):
    """Some files could not be derained. All the others were."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("; ".join(faults))
        self.faults = faults


@lru_cache(maxsize=2)
def _derainer(model: str, modified: int, device: str) -> Derainer:
    return Derainer(weights.load(model), device)


def _array(pixels: NDArray[Any], derainer: Derainer) -> NDArray[Any]:
    batch = pixels[None, ..., None] if pixels.ndim == 2 else pixels[None] if pixels.ndim == 3 else pixels
    if batch.ndim != 4 or not 1 <= batch.shape[3] <= 4 or not batch.size:
        raise ModelError(f"shape {pixels.shape} is no image: arrays have 1 to 4 channels last, and tensors first")
    unit_floats = batch.dtype.kind == "f" and -0.5 <= batch.min() <= batch.max() <= 1.5
    if not unit_floats and batch.dtype not in (np.uint8, np.uint16):
        raise ModelError(f"pixels must be uint8, uint16 or floats in 0..1, not {batch.dtype} up to {batch.max()}")
    return photos.with_colours(batch, derainer(photos.colours(batch))["clean"]).reshape(pixels.shape)


def _pil(image: Image.Image, derainer: Derainer) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    kept = {
        key: image.info[key] for key in ("icc_profile", "exif", "dpi") if key in image.info and image.mode != "CMYK"
    }
    if image.mode not in ("L", "LA", "RGB", "RGBA", "I;16", "I", "F"):
        image = image.convert("RGBA" if image.has_transparency_data else "L" if image.mode == "1" else "RGB")
    clean = Image.fromarray(_array(np.asarray(image), derainer))
    clean.info.update(kept.items())
    return clean


def _tensor(tensor: torch.Tensor, derainer: Derainer) -> torch.Tensor:
    pixels = (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu()
    if tensor.ndim < 3:
        return torch.from_numpy(_array(pixels.numpy(), derainer)).to(tensor)
    return torch.from_numpy(_array(pixels.movedim(-3, -1).numpy(), derainer)).movedim(-1, -3).to(tensor)


def apply(
    rainy: Any,
    output: StrPath | None = None,
    *,
    model: StrPath = "swift",
    device: str = "auto",
    compare: bool = False,
    maps: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Any:
    """Remove rain.

    An array (channels last), a tensor (channels first) or a PIL image comes back as the same kind, size and type.
    A photo's path gives an array. With `output`, a photo, a folder tree or a video is written there instead.
    """
    derainer = _derainer(os.fspath(model), Path(model).stat().st_mtime_ns if Path(model).is_file() else 0, device)
    if isinstance(rainy, str | os.PathLike) and output is not None:
        planned = jobs.plan(Path(rainy), Path(output), compare=compare, maps=maps)
        if faults := jobs.run(planned, derainer, overwrite=overwrite, progress=progress):
            raise SomeFailedError(faults)
        return None
    if output is not None or compare or maps:
        raise ModelError("`output`, `compare` and `maps` are for files: give both an input path and an output path")
    if isinstance(rainy, str | os.PathLike):
        return _array(photos.read(Path(rainy)).pixels, derainer)
    if isinstance(rainy, Image.Image):
        return _pil(rainy, derainer)
    return _tensor(rainy, derainer) if isinstance(rainy, torch.Tensor) else _array(np.asarray(rainy), derainer)
