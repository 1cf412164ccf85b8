"""Where each stage's files lie in a workspace, and how a stage starts."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from derain_benchmarks.data import reading
from derain_benchmarks.data.samples import Sample
from derain_benchmarks.data.sources import open_source
from derain_pipeline import params
from derain_pipeline.errors import PipelineError
from derain_pipeline.refusals import one_line_errors

if TYPE_CHECKING:
    from derain_benchmarks.reports.board import Board

FOUND = Path("data/found")
SYNTHETIC = Path("data/synthetic")
TEST_SHARDS = Path("data/shards/test")
TRAIN_SHARDS = Path("data/shards/train")
LABELS = Path("data/shards/labels")
SEEN = Path("data/seen")
MANIFESTS = Path("manifests")
AIRLIGHT = Path("weights/airlight")
WEIGHTS = Path("weights/runs")
SHIPPED = Path("weights/shipped")
CHECKPOINTS = Path("checkpoints")
OUTPUTS = Path("outputs")
RESULTS = Path("results")
AUDIT = RESULTS / "audit.json"


def weights_file(run: str, seed: int) -> Path:
    return WEIGHTS / run / f"seed{seed}.safetensors"


def output_file(run: str, test_set: str, name: str) -> Path:
    return OUTPUTS / run / test_set / f"{name}.png"


def sources(settings: params.Params, names: Iterable[str]) -> dict[str, list[Sample]]:
    """The samples of some data sets, real or synthetic."""
    return {
        name: (
            open_source(settings.datasets[name]) if name in settings.datasets else reading.read(SYNTHETIC / name)
        ).samples
        for name in dict.fromkeys(names)
    }


def board(settings: params.Params, folder: Path = Path()) -> "Board":
    """The results of the runs in the parameters. A removed run leaves its file behind, and is not read."""
    from derain_benchmarks.reports.board import Board

    unlisted = [name for name, entry in settings.entries.items() if not entry.leaderboard]
    return Board(folder / RESULTS, settings.entries, settings.report, unlisted)


def commit() -> str:
    """The commit of the code that is running, or its version if it was installed from a wheel."""
    if given := os.environ.get("DERAIN_COMMIT"):
        return given
    root = Path(__file__).resolve().parents[2]
    if not (root / ".git").exists():
        return version("derain-bench")

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True).stdout.strip()

    edited = git("status", "--porcelain", "--", "derain_models", "benchmarks", "pipeline")
    return git("rev-parse", "--short=12", "HEAD") + ("-edited" if edited else "")


def stage(work: Callable[..., object], keys: Callable[[params.Params], Iterable[str]] | None = None) -> None:
    """Run `work(settings)` or, for a stage with `keys`, `work(settings, key)` with the key on the command line."""
    with one_line_errors():
        settings = params.load()
        if keys is None:
            work(settings)
        elif len(sys.argv) == 2 and sys.argv[1] in keys(settings):
            work(settings, sys.argv[1])
        else:
            raise PipelineError(f"name one of: {', '.join(keys(settings))}")
