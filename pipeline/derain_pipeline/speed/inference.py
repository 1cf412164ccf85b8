"""The time of one image through each network, already on its device."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import torch

from derain_benchmarks.reports.speed import Comparison, Timing
from derain_models import load
from derain_models.architectures import build
from derain_models.architectures.demo import Demo, DemoConfig
from derain_models.architectures.pmg import Pmg, PmgConfig
from derain_models.architectures.prenet import Prenet, PrenetConfig
from derain_models.inference import Derainer
from derain_models.network import Network
from derain_pipeline.speed.plain import plainly
from derain_pipeline.timing import measure
from derain_pipeline.training import processes

# Wang et al. 2019, Table 2: seconds for 512x512
PUBLISHED = {"ddn": "4.06 s on a CPU", "jorder": "1.39 s", "rescan": "0.47 s", "did_mdn": "0.06 s"}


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
    on_gpu, shipped = device.type == "cuda", load("swift")
    rainy = torch.rand(1, 3, 512, 512, device=device)
    comparisons: list[tuple[dict[str, Network], str, Network]] = [
        ({"PMG": Pmg(PmgConfig())}, "plain", Pmg(PmgConfig(resampling="max_bilinear"))),
        ({"DEMO-Net": Demo(DemoConfig())}, "plain", Demo(DemoConfig())),
        ({"Shipped swift": shipped}, "plain PReNet", Prenet(PrenetConfig())),
    ]
    for networks, baseline_name, plain in comparisons:
        baseline = _plain(plain, rainy)
        for (name, network), compiled in product(networks.items(), (False, True) if on_gpu else (False,)):
            yield Comparison(
                work=f"{name} inference, 512x512" + (", compiled" if compiled else ""),
                ours=_ours(network, rainy, compiled=compiled),
                baseline=baseline,
                baseline_name=baseline_name,
            )
    frame = torch.rand(1, 3, 1080, 1920, device=device)
    yield Comparison(work="Shipped swift inference, 1080p", ours=_ours(shipped, frame, compiled=False), unit="frames")


def demo_timing_table(folder: Path, device: torch.device) -> Iterator[Comparison]:
    """DEMO-Net's Table 2: it and its four rivals at full width, all through the same wrapper."""
    rainy = torch.rand(1, 3, 512, 512, device=device)
    ours = _ours(Demo(DemoConfig()), rainy, compiled=False)
    for name, published in PUBLISHED.items():
        rival = build(name, {})
        assert isinstance(rival, Network)
        yield Comparison(
            work="DEMO-Net beside a rival, 512x512",
            ours=ours,
            baseline=_ours(rival, rainy, compiled=False),
            baseline_name=name,
            note=f"published: 0.03 s against {published}",
        )
