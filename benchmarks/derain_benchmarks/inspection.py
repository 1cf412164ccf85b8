"""`inspect`: what a data set holds, and what it really is."""

from collections import Counter
from pathlib import Path
from typing import Any

from derain_benchmarks.data import reading, releases
from derain_benchmarks.data.entries import Folders, split_of
from derain_benchmarks.data.samples import Half, Sample, digest, fingerprint
from derain_benchmarks.metrics import Scorer
from derain_benchmarks.scoring import each_image, means
from derain_common.files import StrPath


def inspect(
    path: StrPath,
    *,
    split: reading.Split | None = None,
    rainy_half: Half | None = None,
    folders: Folders | None = None,
    unpaired: bool = False,
) -> dict[str, Any]:
    """Layout, count, sizes, duplicates, the release if it is a known one, and the rainy input's mean scores.

    Args:
        path: A folder, an archive or parquet files.
        split: `train` or `test`, to look at that split alone.
        rainy_half: `left` or `right`, for side-by-side pairs. By default it is found from the pixels.
        folders: The rainy and the clean folder, where no layout knows them.
        unpaired: Take every file as a photo, though the tree looks paired.

    >>> import tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Image.new("RGB", (32, 24), "gray").save(f"{folder}/rain-1.png")
    ...     Image.new("RGB", (32, 24), "black").save(f"{folder}/norain-1.png")
    ...     found = inspect(folder)
    >>> found["layout"], found["n"], found["sizes"]
    ('rain100', 1, {'32x24': 1})
    """
    data = reading.read(Path(path), split=split, rainy_half=rainy_half, folders=folders, unpaired=unpaired)
    scorer = Scorer()

    def examine(sample: Sample) -> tuple[str, str, dict[str, float]]:
        rainy, clean = sample.pixels()
        scores = scorer(rainy, clean, sample.rainy.file) if sample.clean else {}
        return digest(rainy, clean), f"{rainy.shape[1]}x{rainy.shape[0]}", scores

    digests, sizes, scores = zip(*each_image(examine, data.samples), strict=True)
    files: dict[str, list[str]] = {}
    splits: dict[str, list[int]] = {}
    for index, sample in enumerate(data.samples):
        files.setdefault(digests[index], []).append(sample.rainy.file)
        part = split_of(sample.rainy.file)
        splits.setdefault(part if part in ("train", "test") else "other", []).append(index)

    def summary(indices: list[int]) -> dict[str, Any]:
        mark = fingerprint(digests[index] for index in indices)
        release = releases.recognise(mark, data.layout, Path(path))
        return {"release": release, "fingerprint": mark, "n": len(indices), **means([scores[i] for i in indices])}

    return {
        "layout": data.layout,
        **summary(list(range(len(digests)))),
        "sizes": dict(Counter(sizes).most_common()),
        "duplicates": [group for group in files.values() if len(group) > 1],
        "strays": list(data.strays),
        "splits": {name: summary(indices) for name, indices in splits.items() if len(splits) > 1},
    }
