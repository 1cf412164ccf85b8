"""Train every run whose weights are missing or were made under other inputs. Runs that are named are trained again."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import fmean

from derain_benchmarks.results import Training
from derain_benchmarks.text import as_json
from derain_common.files import copy_file, write_text
from derain_pipeline import inventory, runs, workers, workspace
from derain_pipeline.inventory import Inventory
from derain_pipeline.params import Params
from derain_pipeline.training import fitting, jobs, processes
from derain_pipeline.training.jobs import Job

CURVES = workspace.RESULTS / "curves"
VALIDATION = workspace.RESULTS / "validation.json"
PLOTTED = {"loss": ("loss/", "loss"), "validation": ("validation/psnr_y", "psnr_y")}  # each plot's curves and column


def _outstanding(settings: Params, wanted: list[Job], again: bool) -> dict[Path, Job]:
    """The jobs to do. Weights with the right record are taken from wherever they lie, as after a rename."""
    published = [path for folder in settings.folders.published for path in sorted(Path(folder).glob("*.safetensors"))]
    finished = {path: jobs.stored_origin(path) for path in [*published, *workspace.WEIGHTS.glob("*/seed*.safetensors")]}
    found: dict[Path, Job] = {}

    def visit(job: Job, again: bool = False) -> None:
        if job.output in found:
            return
        if not again:
            for path, origin in [(job.output, jobs.stored_origin(job.output)), *finished.items()]:
                if not any(jobs.differences(origin, job.origin, code=settings.track_code)):
                    if path != job.output and processes.leads():
                        jobs.copy_weights(path, job.output, half=False)
                        finished[job.output] = origin
                    return
        if job.output.exists() and not jobs.stored_origin(job.output) and processes.leads():
            copy_file(job.output, job.output.with_name(f"unrecorded-{job.output.name}"))
        for need in job.needs.values():
            visit(need)
        found[job.output] = job

    for job in wanted:
        visit(job, again)
    return found


def _void_results(settings: Params, contents: Inventory, todo: Mapping[Path, Job]) -> None:
    """After an edit to the code, an old result would still pass the gate if the new training failed."""
    replaced = {path.parent.name for path in todo if path.exists() and path.parent.parent == workspace.WEIGHTS}
    for name in replaced & settings.entries.keys():
        if not runs.faults(settings, contents, name):
            workspace.result_file(name).unlink()


def _curve(training: Training, prefix: str, column: str) -> str:
    """The sum of the curves whose names start with `prefix`, as CSV."""
    curves = [points for name, points in training.curves.items() if name.startswith(prefix)]
    rows = [f"{points[0][0]},{sum(value for _, value in points):.5g}" for points in zip(*curves, strict=True)]
    return "\n".join([f"step,{column}", *rows, ""])


def _summarise(settings: Params) -> None:
    """What `dvc metrics` and `dvc plots` show: validation scores, never test scores.

    A run whose weights are not here, as in a fresh clone, keeps what is stored.
    """
    stored = json.loads(VALIDATION.read_bytes()) if VALIDATION.exists() else {}
    metrics: dict[str, dict[str, float]] = {}
    for name, run in settings.trained.items():
        seeds = [each for seed in run.seeds if (each := fitting.training_of(workspace.weights_file(name, seed)))]
        if not seeds:
            metrics |= {name: stored[name]} if name in stored else {}
            continue
        for metric in ("psnr_y", "psnr_rgb"):
            if last := [each.curves[key][-1][1] for each in seeds if (key := f"validation/{metric}") in each.curves]:
                metrics.setdefault(name, {})[metric] = round(fmean(last), 3)
        for kind, (prefix, column) in PLOTTED.items():
            if any(key.startswith(prefix) for key in seeds[0].curves):
                write_text(CURVES / kind / f"{name}.csv", _curve(seeds[0], prefix, column))
            else:
                (CURVES / kind / f"{name}.csv").unlink(missing_ok=True)
    for kind in PLOTTED:
        workspace.keep_only(CURVES / kind, settings.trained)
    write_text(VALIDATION, as_json(metrics) + "\n")


def run(settings: Params, *names: str, again: bool = True) -> None:
    contents = inventory.read(settings)
    chosen = names or [
        name for name, each in settings.trained.items() if each.test_sets != [] or name in settings.ship.values()
    ]
    with processes.joined(settings.machine, "derain_pipeline.stages.train", names):
        wanted = [runs.job(settings, contents, name, seed) for name in chosen for seed in settings.runs[name].seeds]
        todo = _outstanding(settings, wanted, again=again and bool(names))
        if processes.leads():
            _void_results(settings, contents, todo)
        processes.wait_for_all()
        work = {
            path: partial(fitting.train, job, settings.machine, workspace.CHECKPOINTS) for path, job in todo.items()
        }
        workers.run_all(
            work, settings.machine, {path: [n.output for n in job.needs.values()] for path, job in todo.items()}
        )
        if processes.leads():
            workspace.WEIGHTS.mkdir(parents=True, exist_ok=True)
            for model, name in settings.ship.items():
                if (source := workspace.weights_file(name, settings.runs[name].seeds[0])).exists():
                    jobs.copy_weights(source, workspace.SHIPPED / f"{model}.safetensors", half=True)
            _summarise(settings)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.trained)
