"""Timing with warm-up, synchronisation, spread and peak memory."""

import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import torch

from derain_benchmarks.reports.speed import Timing
from derain_pipeline.errors import PipelineError

CPU = torch.device("cpu")


@contextmanager
def _watching(process: psutil.Process, peaks: list[float]) -> Iterator[None]:
    """Sample the process's resident memory, in GB, until the block ends."""
    done = threading.Event()

    def watch() -> None:
        with suppress(psutil.Error):
            peaks.append(process.memory_info().rss / 1e9)
            while not done.wait(0.02):
                peaks.append(process.memory_info().rss / 1e9)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _timing(rounds: Sequence[float], peak_gb: float) -> Timing:
    return Timing(
        seconds=statistics.median(rounds), fastest=min(rounds), slowest=max(rounds), peak_gb=round(peak_gb, 3)
    )


def measure(
    work: Callable[[], object], device: torch.device = CPU, *, seconds: float = 0.5, warm_up: int = 1, least: int = 3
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
        torch.cuda.empty_cache()
    warm = [round_of(1) for _ in range(warm_up)]
    calls = max(1, int(0.02 / warm[-1])) if on_gpu and warm else 1
    rounds: list[float] = []
    peaks: list[float] = []
    with _watching(psutil.Process(), peaks):
        while len(rounds) < least or sum(rounds) * calls < seconds:
            rounds.append(round_of(calls))
    # Reserved memory, because a CUDA graph's working space does not count as allocated.
    return _timing(rounds, torch.cuda.memory_reserved() / 1e9 if on_gpu else max(peaks))


def measure_python(*arguments: object, folder: Path | None = None, rounds: int = 3) -> Timing:
    """The time of a whole `python ARGUMENTS` process, start-up included."""
    times: list[float] = []
    peaks = [0.0]
    for _ in range(rounds):
        start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        with _watching(process, peaks):
            complaint = process.communicate()[1]
        if process.returncode:
            raise PipelineError(f"{' '.join(command)} failed: {complaint[-300:]}")
        times.append(time.perf_counter() - start)
    return _timing(times, max(peaks))
