"""The time of one image through each network, already on its device."""

from collections.abc import Iterator
from pathlib import Path

import torch

from derain_benchmarks.reports.speed import Comparison, Timing
from derain_models.architectures.demo import Demo, DemoConfig
from derain_models.architectures.pmg import Pmg, PmgConfig
from derain_models.architectures.prenet import Prenet, PrenetConfig
from derain_models.architectures.swift import Swift, SwiftConfig
from derain_models.inference import Derainer
from derain_models.network import Network
from derain_pipeline.speed.plain import plainly
from derain_pipeline.timing import measure
from derain_pipeline.training import processes


def _ours(network: Network, rainy: torch.Tensor, *, compiled: bool) -> Timing:
    torch.backends.cudnn.benchmark = True
    derainer = Derainer(network, rainy.device, replay=True, compile=compiled)
    derainer.whole(rainy)
    with processes.turn():
        return measure(lambda: derainer.whole(rainy), rainy.device, seconds=0.3)


@torch.inference_mode()
def _plain(network: Network, rainy: torch.Tensor) -> Timing:
    torch.backends.cudnn.benchmark = False
    network = plainly(network).to(rainy.device).eval()
    with processes.turn():
        return measure(lambda: network(rainy), rainy.device, seconds=0.3)


def inference(folder: Path, device: torch.device) -> Iterator[Comparison]:
    on_gpu, swift = device.type == "cuda", Swift(SwiftConfig())
    rainy = torch.rand(1, 3, 512, 512, device=device)
    for name, network, baseline_name, plain in (
        ("PMG", Pmg(PmgConfig()), "plain", Pmg(PmgConfig(resampling="max_bilinear"))),
        ("DEMO-Net", Demo(DemoConfig()), "plain", Demo(DemoConfig())),
        ("swift", swift, "plain PReNet", Prenet(PrenetConfig())),
    ):
        baseline = _plain(plain, rainy)
        for compiled in (False, True) if on_gpu else (False,):
            yield Comparison(
                work=f"{name} inference, 512x512" + ", compiled" * compiled,
                ours=_ours(network, rainy, compiled=compiled),
                baseline=baseline,
                baseline_name=baseline_name,
            )
    frame = torch.rand(1, 3, 1080, 1920, device=device)
    yield Comparison(work="swift inference, 1080p", ours=_ours(swift, frame, compiled=False), unit="frames")
