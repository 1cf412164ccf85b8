"""Doing one job: from its start to its weights, their record and their curves."""

from pathlib import Path

import torch

from derain_benchmarks import results
from derain_benchmarks.results import Training
from derain_models import architectures, devices, loading, weights
from derain_models.architectures.demo import Demo
from derain_models.architectures.locator import Locator
from derain_models.network import Trainable
from derain_pipeline.training import jobs, labelling, loop, processes
from derain_pipeline.training.jobs import Job
from derain_pipeline.training.recipe import Machine, Recipe

THEN = ", then "


def _starting_network(job: Job) -> Trainable:
    origin = job.origin
    torch.manual_seed(origin.seed)
    if job.model:
        return jobs.load_start(job.model)
    if origin.architecture in jobs.PRETRAINING:
        return architectures.build(origin.architecture, job.config)
    network = loading.create(origin.architecture, job.config)
    if "start" in job.needs:
        network.load_state_dict(weights.read(job.needs["start"].output)[1])
    elif isinstance(network, Demo):
        for role, parts in network.pretrained_parts().items():
            for part in parts:
                part.load_state_dict(weights.read(job.needs[role].output)[1])
    return network


def training_of(path: Path | None) -> Training | None:
    """How the weights at `path` were made, if their record or the file beside them says."""
    if path is None or (origin := jobs.stored_origin(path)) is None:
        return None
    beside = jobs.curves_file(path)
    if beside.exists() and (training := results.read(Training, beside)).origin == origin:
        return training
    return Training(
        steps=origin.recipe["steps"], train_seconds=0, device="unknown", commit=origin.commit, curves={}, origin=origin
    )


def _hardware(device: torch.device, before: Training | None) -> str:
    """What the run's seconds were spent on. They include those of the run `before` it."""
    own = devices.describe(device) if processes.count() == 1 else f"{processes.count()} x {devices.describe(device)}"
    if before is None or not before.train_seconds:
        return own
    return before.device if before.device.split(THEN)[-1] == own else before.device + THEN + own


def train(job: Job, machine: Machine, checkpoints: Path) -> None:
    """Train, continuing from a checkpoint of this very job under `checkpoints` if there is one."""
    device, network = devices.choose(machine.device), _starting_network(job)
    done = {role: jobs.stored_origin(need.output) for role, need in job.needs.items()}
    start = weights.fingerprint(network.state_dict()) if job.origin.start_from else None
    origin = job.origin.model_copy(update={"builds_on": job.origin.builds_on | done, "start_sha256": start})
    checkpoint = checkpoints / origin.run / f"{jobs.key_of(origin)}.safetensors"
    progress = loop.fit(
        network,
        job.mix,
        Recipe.model_validate(origin.recipe),
        seed=origin.seed,
        machine=machine,
        device=device,
        checkpoint=checkpoint,
        labels=labelling.read(job.needs["locator"].output) if "locator" in job.needs else None,
    )
    if processes.leads():
        if isinstance(network, Locator):
            labelling.write(network, job.mix, job.output)
        before = training_of(job.needs["start"].output if "start" in job.needs else jobs.file_of(origin.start_from))
        training = Training(
            steps=progress.step,
            train_seconds=round(progress.seconds + (before.train_seconds if before else 0), 1),
            device=_hardware(device, before),
            commit=origin.commit,
            curves=progress.curves,
            origin=origin,
        )
        results.write(training, jobs.curves_file(job.output))
        weights.save(network, job.output, architecture=origin.architecture, origin=origin.model_dump(mode="json"))
        checkpoint.unlink()
    processes.wait_for_all()
