"""The runs of a workspace: the jobs that they stand for, their networks, and whether their results still hold."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from derain_benchmarks import results
from derain_benchmarks.data import trees
from derain_benchmarks.results import Result, Scores, Trial
from derain_common.files import sha256_of
from derain_models import loading
from derain_models.network import Network
from derain_pipeline import hashing, workspace
from derain_pipeline.inventory import Inventory
from derain_pipeline.params import Params, Run
from derain_pipeline.training import jobs
from derain_pipeline.training.jobs import Job


def job(settings: Params, inventory: Inventory, name: str, seed: int) -> Job:
    """One seed of a trained run, as today's parameters, data and code would make it."""
    run = settings.runs[name]
    named = {"run": run.recipe, **run.pretraining.model_dump()}
    recipes = {role: settings.recipes[recipe] for role, recipe in named.items() if recipe}
    data = jobs.Data(run.train_set, workspace.TRAIN_SHARDS / run.train_set, inventory.mixes[run.train_set].fingerprint)
    start = job(settings, inventory, str(run.start_from), seed) if run.start_from in settings.trained else None
    return jobs.plan(name, run, seed, recipes, data, workspace.weights_file(name, seed), workspace.AIRLIGHT, start)


def network(settings: Params, name: str, seed: int | None = None) -> Network | None:
    """A run's finished network, of its first seed by default. None for a folder of outputs."""
    run = settings.runs[name]
    if run.outputs:
        return None
    if not run.recipe:
        return jobs.load_start(run)
    path = workspace.weights_file(name, run.seeds[0] if seed is None else seed)
    named = next((each.architecture for each in settings.lineage(name) if each.architecture), None)
    return loading.load(named, path) if named else loading.load(path)


def result_of(name: str) -> Result | None:
    """A run's stored result, if it has one."""
    path = workspace.result_file(name)
    return results.read(Result, path) if path.exists() else None


def inputs_of(run: Run) -> str:
    """A hash of all that names a method which is not trained here, with the contents of its files."""
    if run.outputs:
        return hashing.of(
            [(each.file, hashlib.sha256(each.read()).hexdigest()) for each in trees.pictures(Path(run.outputs))]
        )
    file = jobs.file_of(run.start_from)
    source = hashing.of_files([file]) if file else run.start_from
    return hashing.of(run.architecture, run.config, source, hashing.of_own_code(run.architecture))


def trial_changes(settings: Params, inventory: Inventory, name: str, trial: Trial) -> Iterator[str]:
    """What has changed since a seed was scored, its test sets apart. Our code is not counted."""
    run = settings.runs[name]
    if not run.recipe:
        if trial.inputs != inputs_of(run):
            yield "model"
        return
    planned = job(settings, inventory, name, trial.seed)
    yield from jobs.differences(trial.training.origin if trial.training else None, planned.origin, code=False)
    if planned.output.is_file() and sha256_of(planned.output) != trial.weights_sha256:
        yield "weights"


def is_of_todays_set(scores: Scores, run: Run, inventory: Inventory) -> bool:
    """Whether the scores are of the images that the run would be scored on now."""
    wanted = inventory.test_sets[scores.test_set]
    return (scores.fingerprint, len(scores.names)) == (wanted.fingerprint, min(run.take or wanted.size, wanted.size))


def faults(settings: Params, inventory: Inventory, name: str) -> dict[str, str]:
    """For each test set on which the run's result is missing or stale, which of the two, and why."""
    run, result, found = settings.runs[name], result_of(name), {}
    scored = {scores.test_set: scores for scores in result.trials[0].scores} if result else {}
    changes = (
        [what for trial in result.trials for what in trial_changes(settings, inventory, name, trial)] if result else []
    )
    if result and [trial.seed for trial in result.trials] != run.seeds:
        changes.append("seeds")
    for test_set in settings.test_sets_of(name):
        if test_set not in scored:
            found[test_set] = "missing"
        elif not is_of_todays_set(scored[test_set], run, inventory):
            found[test_set] = "test set changed"
        elif changes:
            found[test_set] = f"stale: other {', '.join(dict.fromkeys(changes))}"
    return found
