"""`spread`: DVC runs one stage at a time, so this starts one DVC for each run."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import torch

from derain_pipeline import params
from derain_pipeline.errors import PipelineError
from derain_pipeline.training.processes import TURN


def places(jobs: int | None, processes: int, scratch: str) -> list[dict[str, str]]:
    """The environment of each job. Jobs that share GPUs also share a lock, and take turns to train."""
    count = torch.cuda.device_count()
    gpus = (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")[:count]
    teams = [",".join(gpus[at : at + processes]) for at in range(0, count - processes + 1, processes)]
    if not teams:
        jobs = jobs or 1
        return [{"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // jobs))}] * jobs
    shared = [{"CUDA_VISIBLE_DEVICES": team, TURN: f"{scratch}/{at}"} for at, team in enumerate(teams)]
    return [shared[job % len(teams)] for job in range(jobs or 2 * len(teams))]


def _repro(*arguments: str, environment: dict[str, str] | None = None) -> None:
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "repro", *arguments]
    if subprocess.run(command, env=os.environ | (environment or {})).returncode:
        raise PipelineError(f"dvc repro {' '.join(arguments)} failed")


def spread(jobs: int | None = None) -> None:
    """Bring the workspace in the current folder up to date."""
    if jobs is not None and jobs < 1:
        raise PipelineError("--jobs must be at least 1")
    settings = params.load()
    data: dict[str, Sized] = {
        "shard_test": settings.test_sets,
        "shard_train": settings.mixes,
        "pretrain_airlight": settings.airlights,
    }
    _repro(*(stage for stage, entries in data.items() if entries))
    sections: dict[str, Iterable[str]] = {
        "": settings.runs,
        "_airlight": settings.airlight_runs,
        "_own": settings.own_runs,
    }
    first = [f"{suffix}@{name}" for suffix, section in sections.items() for name in section]
    with tempfile.TemporaryDirectory() as scratch:
        free: SimpleQueue[dict[str, str]] = SimpleQueue()
        for place in places(jobs, settings.machine.processes, scratch):
            free.put(place)

        def run(name: str) -> None:
            place = free.get()
            try:
                for stage in ("train", "evaluate"):
                    _repro("--single-item", stage + name, environment=place)
            finally:
                free.put(place)

        with ThreadPoolExecutor(free.qsize()) as pool:
            for runs in (first, [f"_continued@{name}" for name in settings.continued_runs]):
                list(pool.map(run, runs))
    _repro()
