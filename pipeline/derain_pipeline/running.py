"""`run`: the pipeline without DVC, a run at a time, in pieces that a machine with a time limit can finish."""

import io
import signal
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from derain_common.files import StrPath, write_bytes
from derain_pipeline import inventory, params, runs, workspace
from derain_pipeline.errors import PipelineError
from derain_pipeline.stages import check_params, evaluate, lpips, prepare_data, report, train
from derain_pipeline.training import jobs

PART_BYTES = 15 * 2**20


class _TimeIsUp(BaseException):
    """Not an `Exception`, which a user's network or a library might catch."""


@contextmanager
def _limited(minutes: float | None) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _TimeIsUp

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 60 * (minutes or 0))
    try:
        yield
    except _TimeIsUp:
        print("The time is up. The same command continues from the last checkpoint.", file=sys.stderr)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def _is_done(settings: params.Params, name: str) -> bool:
    return not runs.faults(settings, inventory.read(settings), name)


def _pack(settings: params.Params, folder: Path) -> None:
    """All that must leave the machine: results, the leaderboard's weights in float16, and unfinished work."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for name, each in settings.trained.items():
            finished = [path for seed in each.seeds if (path := workspace.weights_file(name, seed)).exists()]
            if finished and each.leaderboard:
                jobs.copy_weights(finished[0], Path(scratch, f"{name}.safetensors"), half=True)
            if finished and name in settings.entries and not _is_done(settings, name):
                tar.add(workspace.WEIGHTS / name)
        tar.add(scratch, "published")
        for path in (workspace.RESULTS, workspace.MANIFESTS, workspace.AIRLIGHT, workspace.CHECKPOINTS):
            if path.exists():
                tar.add(path)
    for old in folder.glob("pack.tar.gz.[0-9][0-9]"):
        old.unlink()
    for number, start in enumerate(range(0, archive.tell(), PART_BYTES)):
        write_bytes(folder / f"pack.tar.gz.{number:02d}", archive.getbuffer()[start : start + PART_BYTES])


def run(
    names: Sequence[str] = (),
    *,
    rescore: bool = False,
    minutes: float | None = None,
    pack: StrPath | None = None,
) -> list[str]:
    """Train and score the runs of the workspace in the current folder, then write its reports.

    Args:
        names: the runs, in the order to do them. All by default, in the order of `params.yaml`.
        rescore: score them even if their results are up to date.
        minutes: stop after so long. The next call continues.
        pack: a folder for an archive of what was made, in parts of 15 MiB.

    Returns:
        The runs that are not finished.

    Example:
        >>> from contextlib import chdir
        >>> text = '''
        ... profile: tiny
        ... folders: {reports: reports, python: python}
        ... synthetic: {wet: {rain: light, bundled: [coffee], longest_side: 64}}
        ... test_sets: {wet: {parts: [{source: wet}]}}
        ... runs: {input: {architecture: identity, lpips: false}}
        ... '''
        >>> with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ...     _ = Path("params.yaml").write_text(text)
        ...     run(), Path("reports/leaderboard.md").is_file()
        ([], True)
    """
    settings = params.load()
    if unknown := [name for name in names if name not in settings.entries]:
        raise PipelineError(f"{unknown[0]} is not one of {', '.join(settings.entries)}")
    if settings.machine.processes > 1 or (minutes is not None and minutes <= 0):
        raise PipelineError("`derain run` needs machine.processes to be 1, and --minutes above 0")
    left = list(names or (name for name in settings.runs if name in settings.entries))
    with _limited(minutes):
        check_params.run(settings)
        prepare_data.run(settings)
        while left:
            if rescore or not _is_done(settings, left[0]):
                if left[0] in settings.trained:
                    train.run(settings, left[0], again=False)
                evaluate.run(settings, left[0], again=rescore)
            left.pop(0)
        if not names:
            lpips.run(settings)
        report.run(settings)
    if pack is not None:
        _pack(settings, Path(pack))
    return left
