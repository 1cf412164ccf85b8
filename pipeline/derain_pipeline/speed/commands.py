"""Whole commands, as users run them."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image

from derain_benchmarks.reports.speed import Comparison
from derain_models.applying import apply
from derain_pipeline.rain.styles import rain_on
from derain_pipeline.speed import material
from derain_pipeline.timing import measure, measure_python

DERAIN = ("-m", "derain_pipeline")


def start_up(folder: Path, device: torch.device) -> Iterator[Comparison]:
    yield Comparison(work="derain --help", ours=measure_python(*DERAIN, "--help", rounds=5))
    if subprocess.run([sys.executable, "-m", "dvc", "status", "--quiet", "dvc.yaml"], capture_output=True).returncode:
        print("`dvc repro` is timed only in a workspace that is up to date", file=sys.stderr)
    else:
        yield Comparison(work="dvc repro with nothing to do", ours=measure_python("-m", "dvc", "repro"))


def photos(folder: Path, device: torch.device) -> Iterator[Comparison]:
    options = ("-o", folder / "derained", "--overwrite", "--device", device)
    for megapixels, width, height, rounds in ((1, 1224, 816, 3), (10, 3872, 2592, 1), (50, 8660, 5774, 1)):
        path = folder / f"{megapixels}.jpg"
        Image.fromarray(np.tile(material.pair(0)[0], (18, 19, 1))[:height, :width]).save(path, quality=92)
        timing = measure_python(*DERAIN, "apply", path, *options, rounds=rounds)
        yield Comparison(work=f"derain apply, {megapixels} megapixel photo, with start-up", ours=timing)
    timing = measure_python(*DERAIN, "apply", material.pairs(folder, 40) / "rainy", *options, rounds=1)
    yield Comparison(work="derain apply, 40 photos of 481x321, with start-up", ours=timing, items=40, unit="photos")


def _flicker(frames: list[np.ndarray]) -> float:
    """The mean over pixels of their standard deviation in time, in grey levels."""
    return float(np.std(frames, axis=0, dtype=np.float32).mean())


def video(folder: Path, device: torch.device) -> Iterator[Comparison]:
    count, path = 120 if device.type == "cuda" else 4, folder / "clip.mp4"
    frames = [av.VideoFrame.from_ndarray(material.pair(4 * index, 1920, 1080)[0]) for index in range(2)]
    with av.open(path, "w") as clip:
        stream = clip.add_stream("libx264", 30, width=1920, height=1080, options={"preset": "ultrafast"})
        for index in range(count):
            clip.mux(stream.encode(frames[index % 2].reformat(format="yuv420p")))
        clip.mux(stream.encode())

    def derain() -> None:
        apply(path, folder / "derained.mp4", device=str(device), overwrite=True, progress=False)

    still = [rain_on(material.pair(1)[1], "light", seed)[0] for seed in range(12)]
    before, after = _flicker(still), _flicker([apply(frame, device=str(device)) for frame in still])
    yield Comparison(
        work="1080p video, decoding and encoding included",
        ours=measure(derain, device, warm_up=0, least=1),
        items=count,
        unit="frames",
        note=f"flicker on a still scene under fresh rain: {before:.1f} grey levels before, {after:.1f} after",
    )
