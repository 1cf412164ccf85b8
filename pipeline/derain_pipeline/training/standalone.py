"""`train`: a network from a folder of pairs, with no workspace. It plans and does the same jobs as the pipeline."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from derain_benchmarks.data import mixes, reading, shards
from derain_benchmarks.leaks.audit import audit_all
from derain_common.files import StrPath
from derain_models import devices, loading
from derain_pipeline import workers
from derain_pipeline.errors import PipelineError
from derain_pipeline.params import Run
from derain_pipeline.training import fitting, jobs
from derain_pipeline.training.recipe import Machine, Recipe

RATES = {  # (AdamW's, Muon's), as validated in the `public` profile; other networks get the recipe's defaults
    "swift": (1e-3, 7e-3),
    "demo": (5e-3, 1e-2),
    "pmg": (8e-4, 4e-3),
}
TRIAL_STEPS = 500
CHECKPOINT_SECONDS = 10
FINE_TUNING = 0.2  # a factor on both rates
STEPS_FOR_EACH_VALIDATION_PAIR = 20  # so that a short run does not spend its time on validation


def _recipe(architecture: str, fine_tuning: bool, on_gpu: bool, steps: int, **given: float | None) -> Recipe:
    rates = RATES.get(architecture, (1e-3, 5e-3))
    learning_rate, muon_rate = (rate * (FINE_TUNING if fine_tuning else 1) for rate in rates)
    batch, crop = (4, 48) if architecture == "pmg" else (8, 64)
    if on_gpu:
        batch, crop = 16, 128
    settings = {
        "steps": steps,
        "batch": batch,
        "crop": crop,
        "learning_rate": learning_rate,
        "muon_rate": muon_rate,
        "weight_decay": 0.02,
        "warm_up": min(30, max(0, steps) // 4),
        "validations": min(8, 1 + max(0, steps) // 200),
    }
    try:
        return Recipe.model_validate(settings | {key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise PipelineError(f"{fault['loc'][0]}: {fault['msg']}") from None


def _shard(pairs: Path, folders: Sequence[str] | None, recipe: Recipe, folder: Path) -> jobs.Data:
    """Cut validation by background. A trial reads only one pair for each step."""
    samples = reading.read(pairs, split="train", folders=(folders[0], folders[1]) if folders else None).samples
    if samples[0].clean is None:
        raise PipelineError(f"{pairs}: holds photos and no pairs; name its two folders with --folders RAINY CLEAN")
    take = min(len(samples), max(16, recipe.steps)) if recipe.steps < TRIAL_STEPS else len(samples)
    samples = mixes.take(mixes.Draw(source="pairs", take=take), samples, 0)
    share = min(0.05, max(1, recipe.steps / STEPS_FOR_EACH_VALIDATION_PAIR) / take)
    mix = mixes.Mix(parts=[mixes.TrainingDraw(source="pairs")], validation=share)
    findings = audit_all(mixes.named("pairs", samples), {}, rain=False)
    if len({findings.background_of(sample.name) for sample in mixes.named("pairs", samples)}) < 2:
        raise PipelineError(f"{pairs}: all its pairs show one scene; training needs a second one for validation")
    cut = mixes.cut(mix, {"pairs": samples}, findings)
    print(f"{len(cut.splits['train'])} training pairs, {len(cut.splits['validation'])} for validation", file=sys.stderr)
    shards.write_mix(folder, cut.splits, cut.parts, {})
    return jobs.Data(pairs.resolve().name, folder, str(shards.manifest(folder).fingerprint))


def train(
    pairs: StrPath,
    output: StrPath,
    *,
    architecture: str | None = None,
    start_from: StrPath | None = None,
    config: Mapping[str, Any] | None = None,
    steps: int = 10_000,
    batch: int | None = None,
    crop: int | None = None,
    seed: int = 0,
    folders: Sequence[str] | None = None,
    device: str = "auto",
    threads: int | None = None,
    overwrite: bool = False,
) -> dict[str, float]:
    """Train a network on pairs of rainy and clean images. Called again after a kill, it continues.

    Args:
        pairs: a data set in any known layout. Of one with `train` and `test` parts, only the first is read.
        output: the weights file to write. Its curves go beside it, with the suffix `.training.json`.
        architecture: one of ours, or a class as `model.py:MyNet`. It is `swift` unless `start_from` decides.
        start_from: any model that `derain_models.load` takes, or the weights of `architecture`, to fine-tune.
        config: the architecture's settings, or the class's keyword arguments.
        steps: optimiser steps. They also bound the pairs that are read, validation and DEMO-Net's pretraining.
        batch: crops in a step; 8 on a CPU and 16 on a GPU by default.
        crop: their side, a multiple of 16; 64 on a CPU and 128 on a GPU by default.
        seed: of the initial weights and the order of the crops.
        folders: the rainy and the clean folder, in a layout that is not known.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        threads: on a CPU; half of the cores by default.
        overwrite: replace `output` if it exists.

    Returns:
        The last validation scores in dB: `psnr_y` and `psnr_rgb`.

    Example:
        >>> import tempfile
        >>> from PIL import Image
        >>> from skimage import data
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     for side, added in (("rainy", 20), ("clean", 0)):
        ...         Path(folder, side).mkdir()
        ...         for photo in (data.coffee, data.rocket):
        ...             Image.fromarray(photo()[::8, ::8] // 2 + added).save(f"{folder}/{side}/{photo.__name__}.png")
        ...     sorted(train(folder, f"{folder}/mine.safetensors", steps=2, crop=32))
        ['psnr_rgb', 'psnr_y']
    """
    output, start = Path(output), None if start_from is None else os.fspath(start_from)
    if output.is_dir():
        raise PipelineError(f"{output}: name the weights file to write, such as mine.safetensors")
    if output.exists() and not overwrite:
        raise PipelineError(f"{output}: already exists; pass --overwrite to replace it")
    if seed < 0 or (threads is not None and threads < 1):
        raise PipelineError("the seed must be at least 0, and the threads at least 1")
    run = Run(
        method="",
        architecture=architecture or (None if start else "swift"),
        start_from=start,
        config=dict(config or {}),
    )
    network = jobs.load_start(run) if start else loading.create(str(run.architecture), run.config)
    jobs.require_parameters(network)
    on_gpu = devices.choose(device).type == "cuda"
    recipe = _recipe(network.architecture, bool(start), on_gpu, steps, batch=batch, crop=crop)
    scratch = output.with_name(f".{output.name}.training")
    machine = Machine(device=device, jobs=1, threads=threads, checkpoint_seconds=CHECKPOINT_SECONDS)
    try:
        data = _shard(Path(pairs), folders, recipe, scratch / "shards")
        job = jobs.plan(network.origin.method or "network", run, seed, {"run": recipe}, data, output, scratch, None)
        todo = [each for each in jobs.with_needs(job) if each is job or not each.output.exists()]
        workers.run_all({each.output: partial(fitting.train, each, machine, scratch) for each in todo}, machine)
        shutil.rmtree(scratch)
    finally:  # Only checkpoints and DEMO-Net's helper networks are worth keeping for another try.
        shutil.rmtree(scratch / "shards", ignore_errors=True)
        if scratch.exists() and not any(scratch.rglob("*.safetensors")):
            shutil.rmtree(scratch)
    training = fitting.training_of(output)
    assert training
    return {metric: training.curves[f"validation/{metric}"][-1][1] for metric in ("psnr_y", "psnr_rgb")}
