"""The training loop of every network."""

import math
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import torch
from torch import distributed
from tqdm import tqdm

from derain_models.architectures.airlight import Airlight
from derain_models.network import Network, Trainable
from derain_pipeline.errors import PipelineError
from derain_pipeline.training import checkpoints, processes
from derain_pipeline.training.checkpoints import Progress
from derain_pipeline.training.recipe import Machine, Recipe
from derain_pipeline.training.sampler import Labels, Sampler
from derain_pipeline.training.step import EAGER_STEPS, Step
from derain_pipeline.training.validation import Validation

CURVE_POINTS = 50
MOST_STEPS_UNCHECKED = 500
COMPILING_PAYS_FROM = 5e8  # pixels seen: about a minute of uncompiled PMG on an H100


def prepare(network: Trainable, recipe: Recipe, machine: Machine, device: torch.device) -> None:
    """Put the network on its device, in the form that trains fastest there."""
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    torch.backends.cudnn.benchmark = True
    pays = device.type == "cuda" and recipe.steps * recipe.batch * recipe.crop**2 >= COMPILING_PAYS_FROM
    if machine.compile is True or (machine.compile == "auto" and pays):
        torch._dynamo.config.recompile_limit = 64
        network.compile_blocks()


def fit(
    network: Trainable,
    mix: Path,
    recipe: Recipe,
    *,
    seed: int,
    machine: Machine,
    device: torch.device,
    checkpoint: Path,
    labels: Labels | None = None,
) -> Progress:
    """Train `network` on the shards in `mix`, continuing from `checkpoint` if that exists. Its folder names the run."""
    name, rng = checkpoint.parent.name, processes.own_random(recipe.batch, device)
    sampler = Sampler(mix, recipe, rng, seed, labels, fixed_pairs=isinstance(network, Airlight))
    prepare(network, recipe, machine, device)
    step = Step(network, sampler, recipe, seed, device)
    progress = checkpoints.resume(checkpoint, network, step.optimisers)
    if progress.step == recipe.steps:
        return progress
    sampler.advance(progress.step)
    validates = isinstance(network, Network) and recipe.validations and processes.leads()
    validation = Validation(mix, device, bfloat16=step.bfloat16) if validates else None
    validate_at = {math.ceil(recipe.steps * (n + 1) / recipe.validations) for n in range(recipe.validations)}
    interval = min(math.ceil(recipe.steps / CURVE_POINTS), MOST_STEPS_UNCHECKED)
    bar = tqdm(
        desc=name,
        total=recipe.steps,
        initial=progress.step,
        mininterval=2,
        disable=not processes.leads(),
    )
    with bar, ExitStack() as held:
        torch.set_flush_denormal(True)  # Tiny gradients would slow a CPU down many times over.
        held.callback(torch.set_flush_denormal, False)
        clock = saved = time.perf_counter()
        used = time.process_time()
        for number in range(progress.step, recipe.steps):
            sampler.advance(number)
            step(number)
            bar.update()
            if step.calls == EAGER_STEPS + 1:
                asked = time.perf_counter()
                held.enter_context(processes.turn())
                clock += time.perf_counter() - asked
            done = number + 1
            if done % interval and done not in validate_at and done < recipe.steps:
                continue
            points = _mean_losses(step, done - progress.step)
            if (
                not all(map(math.isfinite, points.values()))
                or not torch.nn.utils.get_total_norm(step.parameters).isfinite()
            ):
                kept = (
                    f"its last good checkpoint is {checkpoint}" if checkpoint.exists() else "it has no checkpoint yet"
                )
                raise PipelineError(f"{name} diverged by step {done}; {kept}. Lower its learning rate")
            if validation and done in validate_at and isinstance(network, Network):
                points |= {f"validation/{key}": value for key, value in validation(network).items()}
            for key, value in points.items():
                progress.curves.setdefault(key, []).append((done, float(f"{value:.5g}")))
            bar.set_postfix(loss=sum(value for key, value in points.items() if key.startswith("loss/")), refresh=False)
            if "validation/psnr_y" in points:
                bar.write(f"{name}, step {done}: validation psnr_y {points['validation/psnr_y']:.2f} dB", sys.stderr)
            now = time.perf_counter()
            # A CPU run that shares its core is not charged for the time that it waited.
            spent = now - clock if device.type == "cuda" else min(now - clock, time.process_time() - used)
            progress.step, progress.seconds, clock, used = done, progress.seconds + spent, now, time.process_time()
            if processes.leads() and (now - saved >= machine.checkpoint_seconds or done == recipe.steps):
                checkpoints.save(checkpoint, network, step.optimisers, progress)
                saved = now
    return progress


def _mean_losses(step: Step, steps: int) -> dict[str, float]:
    if distributed.is_initialized():
        distributed.all_reduce(step.totals)
    means = (step.totals / (steps * processes.count())).tolist()
    step.totals.zero_()
    return {f"loss/{term}": mean for term, mean in zip(step.terms, means, strict=True)}
