"""Training throughput, data included."""

import gc
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, RandomSampler

from derain_benchmarks.data import reading
from derain_benchmarks.reports.speed import Comparison, Timing
from derain_models.architectures.demo import Demo, DemoConfig
from derain_models.architectures.pmg import Pmg, PmgConfig
from derain_models.network import Batch, Network
from derain_pipeline.speed import material
from derain_pipeline.speed.plain import plainly
from derain_pipeline.timing import measure
from derain_pipeline.training import loop, processes
from derain_pipeline.training.recipe import Machine, Recipe
from derain_pipeline.training.sampler import Sampler
from derain_pipeline.training.step import EAGER_STEPS, Step

PAIRS = 200


class DecodedCrops(Dataset[Tensor]):
    """The usual data set class: it decodes two files for every crop."""

    def __init__(self, folder: Path, crop: int) -> None:
        self.samples, self.crop = reading.read(folder).samples, crop

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Tensor:
        pair = torch.cat([torch.tensor(pixels) for pixels in self.samples[index].pixels()], 2).permute(2, 0, 1)
        top, left = (int(torch.randint(side - self.crop + 1, ())) for side in pair.shape[1:])
        return pair[:, top : top + self.crop, left : left + self.crop] / 255


def _plain(network: Network, recipe: Recipe, folder: Path, device: torch.device) -> Timing:
    network = plainly(network).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 1e-4)
    crops = DecodedCrops(material.pairs(folder, PAIRS), recipe.crop)
    workers = min(8, os.cpu_count() or 1) if device.type == "cuda" else 0
    sampler = RandomSampler(crops, replacement=True, num_samples=10**6)
    batches = iter(DataLoader(crops, recipe.batch, sampler=sampler, num_workers=workers))

    def step() -> None:
        optimiser.zero_grad()
        torch.stack(list(network.loss(Batch(*next(batches).to(device).chunk(2, 1))).values())).sum().backward()
        optimiser.step()

    torch.backends.cudnn.benchmark = False
    with processes.turn():
        return measure(step, device, warm_up=2 if device.type == "cuda" else 1)


def _ours(network: Network, recipe: Recipe, folder: Path, device: torch.device) -> tuple[Timing, float]:
    """The step's time, and the share of it that drawing the batch takes."""
    sampler = Sampler(material.mix(folder, PAIRS), recipe, processes.own_random(recipe.batch, device), 0)
    sampler.advance(0)
    loop.prepare(network, recipe, Machine(), device)
    step, numbers = Step(network, sampler, recipe, 0, device), itertools.count()
    for _ in range(EAGER_STEPS + 1 if device.type == "cuda" else 0):
        step(next(numbers))
    with processes.turn():
        timing = measure(lambda: step(next(numbers)), device)
        return timing, measure(sampler, device, seconds=0.1).seconds / timing.seconds


def _compare(
    works: dict[str, Network], plain: Network, batch: int, crop: int, folder: Path, device: torch.device
) -> Iterator[Comparison]:
    recipe = Recipe(steps=10**5, batch=batch, crop=crop)
    baseline = _plain(plain, recipe, folder, device)
    for work, network in works.items():
        gc.collect()
        torch.cuda.empty_cache()
        ours, sampling = _ours(network, recipe, folder, device)
        yield Comparison(
            work=f"{work}, {batch} x {crop}x{crop}",
            ours=ours,
            baseline=baseline,
            baseline_name="plain",
            items=batch,
            unit="patches",
            note=f"drawing the batch takes {sampling:.1%} of the step",
        )


def train_pmg(folder: Path, device: torch.device) -> Iterator[Comparison]:
    authors = Pmg(PmgConfig(resampling="max_bilinear"))
    works: dict[str, Network] = {"PMG training": Pmg(PmgConfig()), "PMG training, authors' resampling": authors}
    return _compare(works, authors, 64 if device.type == "cuda" else 2, 160, folder, device)


def train_demo(folder: Path, device: torch.device) -> Iterator[Comparison]:
    network = Demo(DemoConfig())
    return _compare({"DEMO-Net training": network}, network, 32 if device.type == "cuda" else 8, 128, folder, device)
