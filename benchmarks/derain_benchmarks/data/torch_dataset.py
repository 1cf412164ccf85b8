"""A data set, in any layout, as a torch `Dataset`."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Dataset

from derain_benchmarks.data import reading
from derain_benchmarks.data.samples import Sample
from derain_benchmarks.errors import DataError
from derain_common.files import StrPath


class PairDataset(Dataset[tuple[Tensor, Tensor]]):
    """Pairs of a rainy and a clean image, each float32 RGB (3, H, W) in 0..1. `names` has the name of each.

    Args:
        path: a folder, an archive or parquet files, as it was downloaded.
        split: `train` or `test`. A data set that has both needs it, so that test images are never trained on.
        crop: cut both images to a square of this side, at one random place, so that they can be batched.
        folders: the rainy and the clean folder, where no layout knows them.

    Example:
        >>> import pathlib, tempfile
        >>> from PIL import Image
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     for side in ("rainy", "clean"):
        ...         pathlib.Path(folder, side).mkdir()
        ...         Image.new("RGB", (48, 32)).save(f"{folder}/{side}/1.png")
        ...     rainy, clean = PairDataset(folder, crop=16)[0]
        >>> rainy.shape
        torch.Size([3, 16, 16])
    """

    def __init__(
        self,
        path: StrPath,
        *,
        split: reading.Split | None = None,
        crop: int | None = None,
        folders: tuple[str, str] | None = None,
    ) -> None:
        if crop is not None and crop < 1:
            raise DataError(f"crop must be at least 1, not {crop}")
        self.path, self.split, self.crop, self.folders = Path(path).expanduser().absolute(), split, crop, folders
        self._opened: dict[int, list[Sample]] = {}
        samples = self._samples()
        if samples[0].clean is None:
            raise DataError(f"{path}: holds photos and no pairs")
        if {"train", "test"} <= {reading.split_of(sample.rainy.file) for sample in samples}:
            raise DataError(f'{path}: has a training and a test split; choose with split="train" or split="test"')
        self.names = [sample.name for sample in samples]

    def _samples(self) -> list[Sample]:
        """Each of a loader's worker processes opens the data set for itself, since they cannot share an archive."""
        if os.getpid() not in self._opened:
            self._opened[os.getpid()] = reading.read(self.path, split=self.split, folders=self.folders).samples
        return self._opened[os.getpid()]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_opened": {}}

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        sample = self._samples()[index]
        images, window = sample.pixels(), [slice(None), slice(None)]
        if self.crop:
            height, width = images[0].shape[:2]
            if min(height, width) < self.crop:
                raise DataError(f"{sample.rainy.file} is {width}x{height}, smaller than the crop of {self.crop}")
            starts = (int(torch.randint(side - self.crop + 1, ())) for side in (height, width))
            window = [slice(start, start + self.crop) for start in starts]
        rainy, clean = (torch.tensor(image[*window]).permute(2, 0, 1).contiguous() / 255 for image in images)
        return rainy, clean
