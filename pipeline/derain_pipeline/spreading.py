"""`spread`: `dvc repro`, with a chosen number of runs side by side."""

import os
import subprocess
import sys

import torch

from derain_pipeline import params, workers
from derain_pipeline.errors import PipelineError


def spread(jobs: int | None = None) -> None:
    """Bring the workspace in the current folder up to date.

    Args:
        jobs: runs at a time. By default two share each GPU, so that one loads and compiles while the other trains.

    Example:
        >>> import contextlib, tempfile
        >>> from derain_pipeline import init
        >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        ...     init(".", profile="empty")
        ...     spread(jobs=2)
        ...     os.path.isfile("dvc.lock")
        True
    """
    if jobs is not None and jobs < 1:
        raise PipelineError("--jobs must be at least 1")
    if params.load().machine.processes > 1 and jobs != 1:
        raise PipelineError("machine.processes gives each run several GPUs, so runs go one at a time: use `dvc repro`")
    environment = os.environ | {workers.JOBS: str(jobs or 2 * torch.cuda.device_count())}
    if subprocess.run([sys.executable, "-m", "dvc", "repro"], env=environment).returncode:
        raise PipelineError("dvc repro failed")
