"""Parameters, MACs and latency of every method at 512x512, all on one device."""

from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from derain_benchmarks import results
from derain_models import devices, weights
from derain_models.inference import Derainer
from derain_models.network import Network
from derain_pipeline import networks, workspace
from derain_pipeline.params import Imported, Params
from derain_pipeline.timing import measure
from derain_pipeline.training import processes

SIDE = 512


def _cost(network: Network, device: torch.device) -> results.Cost:
    rainy = torch.rand(1, 3, SIDE, SIDE, device=device).contiguous(memory_format=torch.channels_last)
    macs = None
    if not network.iterative:
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            network.to(device).eval()(rainy)
        macs = counter.get_total_flops() // 2
    derainer = Derainer(network, device, replay=True)
    warm_up, least = (0, 1) if network.iterative else (2, 3) if device.type == "cuda" else (1, 2)
    timing = measure(lambda: derainer.whole(rainy), device, seconds=0.1, warm_up=warm_up, least=least)
    return results.Cost(
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        macs=macs,
        latency_ms=float(f"{timing.seconds * 1000:.3g}"),
        device=devices.describe(device),
    )


def run(settings: Params) -> None:
    device, costs, measured = devices.choose(settings.machine.device), {}, {}
    with processes.turn():
        for name, entry in settings.entries.items():
            scored = (workspace.RESULTS / "runs" / f"{name}.json").exists()
            if not scored or (isinstance(entry, Imported) and Path(entry.path).is_dir()):
                continue
            network = weights.load(Path(entry.path).resolve()) if isinstance(entry, Imported) else networks.fresh(entry)
            key = repr(network), repr(network.config)
            if key not in measured:
                measured[key] = _cost(network, device)
            costs[name] = measured[key]
    results.write(results.Costs(runs=costs), workspace.RESULTS / "costs.json")


if __name__ == "__main__":
    workspace.stage(run)
