"""What the three training stages share: the loop, fed from a workspace."""

import shutil
from pathlib import Path

import torch

from derain_benchmarks import results
from derain_models import architectures, devices, weights
from derain_models.network import Trainable
from derain_pipeline import workspace
from derain_pipeline.params import Params, Pretraining
from derain_pipeline.training import loop, processes
from derain_pipeline.training.feed import Labels


def train(
    settings: Params,
    network: Trainable,
    output: Path,
    *,
    name: str,
    architecture: str,
    mix: str,
    recipe: str,
    seed: int,
    device: torch.device,
    labels: Labels | None = None,
) -> None:
    """Write the trained weights to `output`, and how they were made beside them."""
    commit = workspace.commit()
    progress = loop.fit(
        network,
        workspace.TRAIN_SHARDS / mix,
        settings.recipes[recipe],
        seed=seed,
        machine=settings.machine,
        device=device,
        checkpoint_folder=workspace.CHECKPOINTS / name,
        labels=labels,
    )
    if processes.leads():
        weights.save(network, output, architecture=architecture)
        hardware = devices.describe(device)
        training = results.Training(
            steps=progress.step,
            train_seconds=round(progress.seconds, 1),
            device=hardware if processes.count() == 1 else f"{processes.count()} x {hardware}",
            commit=commit,
            curves=progress.curves,
        )
        results.write(training, output.with_suffix(".json"))


def forget_checkpoints(name: str) -> None:
    if processes.leads():
        shutil.rmtree(workspace.CHECKPOINTS / name, ignore_errors=True)


def pretrain(settings: Params, mix: str, architecture: str, plan: Pretraining, labels: Labels | None = None) -> None:
    """Train the locator or the airlight network of a mix, in one process."""
    torch.manual_seed(0)
    name = f"{architecture}-{mix}"
    train(
        settings,
        architectures.build(architecture, plan.config),
        workspace.AIRLIGHT / mix / f"{architecture}.safetensors",
        name=name,
        architecture=architecture,
        mix=mix,
        recipe=plan.recipe,
        seed=0,
        device=devices.choose(settings.machine.device),
        labels=labels,
    )
    forget_checkpoints(name)
