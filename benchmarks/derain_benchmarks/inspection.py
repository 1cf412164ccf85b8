"""`inspect`: what a data set holds, and what it really is."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from derain_benchmarks.data import reading, releases
from derain_benchmarks.data.samples import Half, Sample, digest, fingerprint
from derain_benchmarks.metrics import Scorer
from derain_benchmarks.scoring import each_image, means


def inspect(
    path: str | os.PathLike[str], *, split: reading.Split | None = None, rainy_half: Half | None = None
) -> dict[str, Any]:
    """Layout, count, sizes, duplicates, the release if it is a known one, and the rainy input's mean scores."""
    data = reading.read(Path(path), split=split, rainy_half=rainy_half)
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
        splits.setdefault(reading.split_of(sample.rainy.file) or "other", []).append(index)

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
