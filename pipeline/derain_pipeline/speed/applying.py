"""`derain apply` with the default model, beside the same command with the same network in torch."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from derain_benchmarks.reports.speed import Comparison
from derain_models.loading import shipped
from derain_pipeline.rain.styles import rain_on
from derain_pipeline.speed import material
from derain_pipeline.speed.commands import DERAIN
from derain_pipeline.timing import measure_python


def _compared(work: str, source: Path, device: torch.device, rounds: int = 1) -> Comparison:
    """A model that is named by its file always runs in torch, as any model does on a GPU."""
    output = source.with_name(f"dry-{source.name}")
    command = (*DERAIN, "apply", source, "-o", output, "--overwrite", "--device", device)
    found = Comparison(work=f"derain apply, {work}, with start-up", ours=measure_python(*command, rounds=rounds))
    if device.type == "cuda":
        return found
    baseline = measure_python(*command, "--model", shipped()["swift"], rounds=1)
    return found.model_copy(update={"baseline": baseline, "baseline_name": "torch, float32"})


def photos(folder: Path, device: torch.device) -> Iterator[Comparison]:
    for megapixels, width, height, rounds in ((1, 1224, 816, 3), (12, 4000, 3000, 3), (50, 8660, 5774, 1)):
        path = folder / f"{megapixels}.jpg"
        Image.fromarray(np.tile(material.pair(0)[0], (18, 19, 1))[:height, :width]).save(path, quality=92)
        yield _compared(f"{megapixels} megapixel photo", path, device, rounds)
    yield _compared("40 photos of 481x321", material.pairs(folder, 40) / "rainy", device, 3)


def _flicker(frames: list[np.ndarray]) -> float:
    """The mean over pixels of their standard deviation in time, in grey levels."""
    return float(np.std(frames, axis=0, dtype=np.float32).mean())


def video(folder: Path, device: torch.device) -> Iterator[Comparison]:
    import av  # The other groups also run where only torch is installed.

    from derain_models.applying import apply

    count, width, height = (600, 1920, 1080) if device.type == "cuda" else (30, 1280, 720)
    frames = [av.VideoFrame.from_ndarray(material.pair(4 * index, width, height)[0]) for index in range(2)]
    with av.open(folder / "clip.mp4", "w") as clip:
        stream = clip.add_stream("libx264", 30, width=width, height=height, options={"preset": "ultrafast"})
        for index in range(count):
            clip.mux(stream.encode(frames[index % 2].reformat(format="yuv420p")))
        clip.mux(stream.encode())
    still = [rain_on(material.pair(1)[1], "light", seed)[0] for seed in range(12)]
    before, after = _flicker(still), _flicker([apply(frame, device=str(device)) for frame in still])
    note = f"flicker on a still scene under fresh rain: {before:.1f} grey levels before, {after:.1f} after"
    found = _compared(f"{count} frames of {height}p", folder / "clip.mp4", device)
    yield found.model_copy(update={"items": count, "unit": "frames", "note": note})
