"""`check`: the regression gate, on a workspace."""

import json
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from derain_benchmarks import gate, results
from derain_benchmarks.data import sources
from derain_common.files import StrPath, write_text
from derain_pipeline import inventory, params, runs, workspace
from derain_pipeline.errors import PipelineError

BASELINE = "baseline.json"


def _edited_data(settings: params.Params) -> list[str]:
    """The data sets whose files are here, and have changed since they were cut into shards."""
    cut = json.loads(workspace.PREPARED.read_bytes()) if workspace.PREPARED.exists() else {}
    present = {name: source for name, source in settings.datasets.items() if sources.is_here(source)}
    return [name for name, source in present.items() if cut.get(f"source/{name}") not in (None, sources.stamp(source))]


def _results(folder: StrPath) -> tuple[list[results.Result], dict[str, str]]:
    """The results of today's runs, and why each row that is missing or stale is so."""
    with chdir(folder):
        settings = params.load()
        found = [result for name in settings.entries if (result := runs.result_of(name))]
        if edited := _edited_data(settings):
            raise PipelineError(f"the results are stale: the files of {edited[0]} have changed; run `dvc repro`")
        contents = inventory.read(settings)
        faults = {
            f"{name}/{test_set}": reason
            for name in settings.entries
            for test_set, reason in runs.faults(settings, contents, name).items()
        }
    return found, faults


def check(folder: StrPath = ".") -> list[gate.Change]:
    """Hold a workspace's results to its parameters and to its `baseline.json`.

    Args:
        folder: the workspace.

    Returns:
        A verdict for each run, test set and metric. The gate has passed if none of them `fails`.

    Example:
        >>> import tempfile
        >>> from derain_pipeline import run
        >>> text = '''
        ... profile: tiny
        ... folders: {reports: reports, python: python}
        ... synthetic: {wet: {rain: light, bundled: [coffee], longest_side: 64}}
        ... test_sets: {wet: {parts: [{source: wet}]}}
        ... runs: {input: {architecture: identity, lpips: false}}
        ... '''
        >>> with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ...     _ = Path("params.yaml").write_text(text)
        ...     _ = run()
        ...     _ = accept()
        ...     {change.verdict for change in check()}
        {'ok'}
    """
    path = Path(folder) / BASELINE
    if not path.exists():
        raise PipelineError(f"{path}: no baseline yet; make one with `derain check --accept`")
    fresh, faults = _results(folder)
    return gate.compare(fresh, results.read(gate.Baseline, path), faults)


def accept(folder: StrPath = ".", repeats: Sequence[StrPath] = (), *, drop_missing: bool = False) -> Path:
    """Make the results the baseline. A row of the parameters or the old baseline may lack one with `drop_missing`."""
    path, (fresh, faults) = Path(folder) / BASELINE, _results(folder)
    old = results.read(gate.Baseline, path) if path.exists() else gate.Baseline()
    if not drop_missing and (missing := [c.row for c in gate.compare(fresh, old, faults) if c.verdict == "missing"]):
        raise PipelineError(f"{', '.join(missing)}: no result; run `dvc repro`, or pass --drop-missing")
    for change in gate.compare(fresh, gate.Baseline(), faults):
        if change.fails and change.verdict != "missing":
            raise PipelineError(f"{change.row}: {change.verdict}, so it cannot be the baseline; run `dvc repro`")
    if not fresh:
        raise PipelineError(f"{folder}: has no results; run `dvc repro`")
    baseline = gate.accepted(fresh, [_results(repeat)[0] for repeat in repeats], old)
    write_text(path, baseline.model_dump_json(indent=1) + "\n")
    return path
