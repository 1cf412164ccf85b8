"""`check`: the regression gate, on a workspace."""

import os
from collections.abc import Sequence
from pathlib import Path

from derain_benchmarks import gate, results
from derain_pipeline import params, workspace
from derain_pipeline.errors import PipelineError

BASELINE = "baseline.json"


def _results(folder: Path) -> list[results.Result]:
    """Of the runs in the parameters only, since a removed run leaves its file behind."""
    paths = (folder / workspace.RESULTS / "runs" / f"{name}.json" for name in params.load(folder / params.FILE).entries)
    return [results.read(results.Result, path) for path in paths if path.exists()]


def check(folder: str | os.PathLike[str] = ".") -> list[gate.Change]:
    path = Path(folder) / BASELINE
    if not path.exists():
        raise PipelineError(f"{path}: no baseline yet; make one with `derain check --accept`")
    return gate.compare(_results(Path(folder)), results.read(gate.Baseline, path))


def accept(folder: str | os.PathLike[str] = ".", repeats: Sequence[str | os.PathLike[str]] = ()) -> Path:
    path, fresh = Path(folder) / BASELINE, _results(Path(folder))
    if not fresh or any(change.fails for change in gate.compare(fresh, gate.Baseline())):
        raise PipelineError(f"{folder}: its results are missing or hold a NaN, so they cannot be the baseline")
    old = results.read(gate.Baseline, path) if path.exists() else gate.Baseline()
    baseline = gate.accepted(fresh, [_results(Path(repeat)) for repeat in repeats], old)
    path.write_text(baseline.model_dump_json(indent=1) + "\n")
    return path
