"""`bench`: run groups of benchmarks, and keep the latest figures of each kind of device."""

import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch
from filelock import FileLock

from derain_benchmarks import results
from derain_benchmarks.reports.speed import Speeds
from derain_common.files import StrPath, write_text
from derain_models import devices
from derain_pipeline import workspace
from derain_pipeline.errors import PipelineError
from derain_pipeline.speed import applying, commands, data, evaluating, inference, scoring, training

ANY_DEVICE = (
    training.train_pmg,
    training.train_demo,
    inference.inference,
    inference.demo_timing_table,
    scoring.score,
    scoring.lpips,
    applying.video,
)
CPU_ONLY = (
    evaluating.evaluate,
    applying.photos,
    commands.commands,
    commands.start_up,
    data.sharding,
    data.streaming,
    data.audit,
)


def bench(only: Sequence[str] | None = None, *, device: str = "auto", output: StrPath = "reports/speed") -> Speeds:
    """Measure speed on this machine, each figure beside its baseline.

    Args:
        only: the groups to measure, such as `inference` or `score`. All by default.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        output: a folder for the figures. They replace those groups there, and its other groups stay.

    Returns:
        The figures just measured, as `groups` of rows whose times are in seconds.

    Example:
        >>> from contextlib import chdir
        >>> with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ...     bench(["start_up"], device="cpu").groups["start_up"][0].work
        'derain --help'
    """
    chosen = devices.choose(device)
    groups = {group.__name__: group for group in (*ANY_DEVICE, *(CPU_ONLY if chosen.type == "cpu" else ()))}
    if unknown := set(only or ()) - groups.keys():
        raise PipelineError(f"--only {min(unknown)}: choose from {', '.join(groups)}")
    fresh = Speeds(
        hardware=devices.describe(chosen),
        software=f"Python {platform.python_version()}, torch {torch.__version__}",
        groups={},
        commits={},
    )
    path = Path(output) / f"{chosen.type}.json"
    for name in only or groups:
        print(f"Measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            fresh.groups[name], fresh.commits[name] = list(groups[name](Path(folder), chosen)), workspace.commit()
        with FileLock(Path(tempfile.gettempdir()) / f"derain-bench-{os.getuid()}.lock"):
            old = results.read(Speeds, path) if path.exists() else fresh
            old = old if (old.hardware, old.software) == (fresh.hardware, fresh.software) else fresh
            every = old.groups | fresh.groups
            ordered = {group: every[group] for group in groups if group in every}
            merged = fresh.model_copy(update={"groups": ordered, "commits": old.commits | fresh.commits})
            results.write(merged, path)
            write_text(path.with_suffix(".md"), merged.table().markdown(1))
    return fresh
