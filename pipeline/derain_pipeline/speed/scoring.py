"""Scoring, beside a loop over scikit-image's metrics and a loop over the lpips package."""

from collections.abc import Iterator
from pathlib import Path

import torch

from derain_benchmarks import scoring
from derain_benchmarks.reports.speed import Comparison
from derain_pipeline.speed import material, skimage_loop
from derain_pipeline.timing import measure, measure_python
from derain_pipeline.training import processes

PEER = "scikit-image loop"


def score(folder: Path, device: torch.device) -> Iterator[Comparison]:
    counts = (200,) if device.type == "cuda" else (1, 20, 200)
    for count in counts:
        sides = [material.pairs(folder, count) / role for role in ("rainy", "clean")]
        if device.type == "cuda":
            baseline = measure(lambda sides=sides: skimage_loop.score(*sides), warm_up=0, least=1)  # type: ignore[misc]
            with processes.turn():
                ours = measure(lambda sides=sides: scoring.score(*sides, device="cuda"), device)  # type: ignore[misc]
            work = f"score in Python, {count} pairs"
        else:
            baseline = measure_python(skimage_loop.__file__, *sides, rounds=3 if count < 100 else 1)
            ours = measure_python("-m", "derain_pipeline", "score", *sides)
            work = f"derain score, {count} {'pair' if count == 1 else 'pairs'}, with start-up"
        yield Comparison(work=work, ours=ours, baseline=baseline, baseline_name=PEER)


def lpips(folder: Path, device: torch.device) -> Iterator[Comparison]:
    from derain_benchmarks.perceptual import Lpips

    distance, methods = Lpips(str(device)), 8
    rainy, clean = material.pair(0)
    first, second = (
        torch.tensor(image, device=device).permute(2, 0, 1)[None].contiguous() / 255 for image in (rainy, clean)
    )

    @torch.inference_mode()
    def each_pair() -> list[float]:
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return [distance.metric(first, second, normalize=True).item() for _ in range(methods)]

    warm_up, least = (1, 3) if device.type == "cuda" else (0, 2)
    with processes.turn():
        yield Comparison(
            work=f"LPIPS of {methods} methods on one 481x321 target",
            ours=measure(lambda: distance([rainy] * methods, clean), device, warm_up=warm_up, least=least),
            baseline=measure(each_pair, device, warm_up=warm_up, least=least),
            baseline_name="lpips, pair by pair",
        )
