"""Whole commands, as users run them."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from derain_benchmarks.reports.speed import Comparison
from derain_pipeline.model_evaluation import evaluate
from derain_pipeline.speed import material, skimage_loop
from derain_pipeline.timing import measure_python

DERAIN = ("-m", "derain_pipeline")


def start_up(folder: Path, device: torch.device) -> Iterator[Comparison]:
    yield Comparison(work="derain --help", ours=measure_python(*DERAIN, "--help", rounds=5))
    status = subprocess.run([sys.executable, "-m", "dvc", "status", "--json", "dvc.yaml"], capture_output=True)
    if status.returncode or json.loads(status.stdout).keys() - {"check_params"}:  # That stage runs every time.
        print("`dvc repro` is timed only in a workspace that is up to date", file=sys.stderr)
    else:
        yield Comparison(work="dvc repro with nothing to do", ours=measure_python("-m", "dvc", "repro"))


def commands(folder: Path, device: torch.device) -> Iterator[Comparison]:
    """The commands that no other group times, each on a small and a large input."""

    def timed(work: str, *arguments: object) -> Comparison:
        timing = measure_python(*DERAIN, *arguments, folder=folder, rounds=1)
        return Comparison(work=f"derain {work}, with start-up", ours=timing)

    for count, steps in ((4, 30), (100, 300)):
        pairs, result = material.pairs(folder, count), folder / f"{count}.json"
        rainy, clean = pairs / "rainy", pairs / "clean"
        loop = {"baseline": measure_python(skimage_loop.__file__, rainy, clean, rounds=1)}
        found = timed(f"compare, two methods on {count} images", "compare", rainy, rainy, clean)
        yield found.model_copy(update=loop | {"baseline_name": "scikit-image loop, for one method alone"})
        yield timed(f"compare --figure, {count} images", "compare", rainy, rainy, pairs, "--figure", "a.pdf")
        yield timed(f"score without targets, {count} images", "score", rainy)
        yield timed(
            f"train, {steps} steps on {count} pairs", "train", pairs, "--steps", steps, "-o", f"{count}.safetensors"
        )
        evaluate("identity", pairs, output=result, train_set="none", progress=False)
    yield timed("table", "table")
    copies = [shutil.copy(result, folder / f"copy{index}.json") for index in range(100)]
    yield timed("table with 100 result files", "table", *copies)
