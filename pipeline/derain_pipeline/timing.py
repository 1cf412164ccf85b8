"""Timing with warm-up and synchronisation."""

import statistics
import time
from collections.abc import Callable

import torch

from derain_benchmarks.reports.speed import Timing


def measure(
    work: Callable[[], object], device: torch.device, *, seconds: float = 1, warm_up: int = 1, least: int = 3
) -> Timing:
    """The median time of `work`, over at least `least` rounds and about `seconds` in all.

    On a GPU a round holds enough calls to last 20 ms, so that one synchronisation does not weigh on each.
    """
    on_gpu = device.type == "cuda"

    def round_of(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        if on_gpu:
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
    warm = [round_of(1) for _ in range(warm_up)]
    calls = max(1, int(0.02 / warm[-1])) if on_gpu and warm else 1
    rounds: list[float] = []
    while len(rounds) < least or sum(rounds) * calls < seconds:
        rounds.append(round_of(calls))
    peak = torch.cuda.max_memory_allocated() / 1e9 if on_gpu else None
    return Timing(seconds=statistics.median(rounds), fastest=min(rounds), slowest=max(rounds), peak_gb=peak)
