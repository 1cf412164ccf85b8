"""Score every run on the test sets where its result is missing or stale. Runs that are named are scored again."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from derain_benchmarks import results
from derain_benchmarks.data import shards
from derain_benchmarks.results import Result, Scores, Trial
from derain_common.files import sha256_of
from derain_models import architectures, devices
from derain_models.inference import Derainer
from derain_models.network import Network
from derain_models.origin import Origin
from derain_pipeline import costs, evaluation, hashing, inventory, runs, workers, workspace
from derain_pipeline.errors import PipelineError
from derain_pipeline.inventory import Inventory
from derain_pipeline.params import Params
from derain_pipeline.training import fitting

COSTS = workspace.RESULTS / "costs.json"


def _code(result: Result) -> str:
    """A hash of our code for scoring this result's network."""
    architecture = result.recipe.get("architecture")
    own = [f"derain_models.architectures.{architecture}"] if architecture in architectures.names() else []
    return hashing.of_code(evaluation.__name__, "derain_models.loading", *own)


@dataclass
class Scoring:
    """One run's way to a result of today's inputs."""

    settings: Params
    contents: Inventory
    name: str
    old: Result | None

    def __post_init__(self) -> None:
        self.run, self.test_sets = self.settings.runs[self.name], self.settings.test_sets_of(self.name)
        self.trials = {seed: self._trial(seed) for seed in self.run.seeds}
        self.scores: dict[tuple[int, str], Scores] = {}
        if self.old:
            self._reuse(self.old)
        self.is_new = not self.scores

    def _trial(self, seed: int) -> Trial:
        """What is to be scored. Its record comes from the weights, which must be those of today's parameters."""
        if not self.run.recipe:
            return Trial(seed=seed, inputs=runs.inputs_of(self.run), scores=[])
        path = workspace.weights_file(self.name, seed)
        if not path.exists():
            raise PipelineError(f"{path}: missing; run `dvc repro` to train {self.name}")
        trial = Trial(seed=seed, weights_sha256=sha256_of(path), training=fitting.training_of(path), scores=[])
        if change := next(runs.trial_changes(self.settings, self.contents, self.name, trial), None):
            raise PipelineError(f"{path}: trained under another {change} than {self.name} has now; run `dvc repro`")
        return trial

    def _keeps_outputs(self, seed: int) -> bool:
        return self.run.lpips and seed == self.run.seeds[0]

    def _reuse(self, old: Result) -> None:
        """Take the stored scores of these very weights, on these very images."""
        code = _code(old) if self.settings.track_code else None
        for stored in old.trials:
            trial = self.trials.get(stored.seed)
            if not trial or trial.inputs != stored.inputs or trial.weights_sha256 not in (None, stored.weights_sha256):
                continue
            for scores in (each for each in stored.scores if each.test_set in self.test_sets):
                pictures = (workspace.output_file(self.name, scores.test_set, image) for image in scores.names)
                has_pictures = not self._keeps_outputs(stored.seed) or all(path.exists() for path in pictures)
                if (
                    runs.is_of_todays_set(scores, self.run, self.contents)
                    and code in (None, scores.code)
                    and has_pictures
                ):
                    self.scores[stored.seed, scores.test_set] = scores
                    self.trials[stored.seed] = stored

    def missing(self) -> list[tuple[int, str]]:
        """The seeds and test sets that are still to be scored."""
        return [(seed, name) for name in self.test_sets for seed in self.trials if (seed, name) not in self.scores]

    def _leaked(self, test_set: str) -> int | None:
        """The most that any run of its lineage has seen. What weights from elsewhere have seen is unknown."""
        lineage = self.settings.lineage(self.name)
        if lineage[-1].start_from or lineage[-1].outputs:
            return None
        mixes = [self.contents.mixes[run.train_set] for run in lineage if run.recipe]
        return max((mix.leaked.get(test_set, 0) for mix in mixes), default=0)

    def write(self, result: Result) -> None:
        """Store `result` under today's labels, with the test sets that every seed has been scored on."""
        unfinished = {test_set for _, test_set in self.missing()}
        leaks = {name: {"leaked": self._leaked(name)} for name in self.test_sets if name not in unfinished}
        trials = [
            trial.model_copy(update={"scores": [self.scores[seed, n].model_copy(update=leaks[n]) for n in leaks]})
            for seed, trial in self.trials.items()
        ]
        labels = {"method": self.run.method, "train_set": self.run.train_set or result.train_set}
        update = labels | {"budget": self.run.recipe or "", "trials": trials}
        results.write(result.model_copy(update=update), workspace.result_file(self.name))

    def _describe(self, network: Network | None) -> Result:
        origin, training = network.origin if network else Origin(), self.trials[self.run.seeds[0]].training
        recipe: dict[str, Any] = training.origin.budget() if training and training.origin else {}
        if network:
            recipe = {"architecture": network.architecture, "config": network.config.model_dump(mode="json")} | recipe
        return Result(
            run=self.name,
            method=self.run.method,
            train_set=origin.train_set or (evaluation.UNSTATED if self.run.start_from or self.run.outputs else ""),
            budget="",
            recipe=recipe,
            device=devices.describe(devices.choose(self.settings.machine.device)),
            commit=workspace.commit(),
            trials=[],
            released=origin.released,
            trained_by=origin.trained_by,
        )

    def _method(self, network: Network | None, test_set: str) -> Derainer | Path:
        if network:
            return evaluation.derainer_for(network, self.settings.machine.device)
        folder = Path(str(self.run.outputs))
        return folder / test_set if len(self.test_sets) > 1 or (folder / test_set).is_dir() else folder

    def finish(self) -> None:
        """Take the missing scores. The result is stored after each, so little is lost to a kill."""
        for seed, test_set in self.missing():
            network = runs.network(self.settings, self.name, seed)
            result = self._describe(network)
            if network:
                self.trials[seed] = self.trials[seed].model_copy(update={"weights_sha256": network.origin.sha256})
            if seed == self.run.seeds[0]:
                shutil.rmtree(workspace.OUTPUTS / self.name / test_set, ignore_errors=True)
            scores = evaluation.score_test_set(
                self._method(network, test_set),
                shards.read_split(workspace.TEST_SHARDS / test_set, "test"),
                name=test_set,
                take=self.run.take,
                save_as=partial(workspace.output_file, self.name, test_set) if self._keeps_outputs(seed) else None,
                **self.contents.test_sets[test_set].model_dump(),
            )
            self.scores[seed, test_set] = scores.model_copy(update={"code": _code(result)})
            self.write(result)


def _forget_removed_runs(settings: Params) -> None:
    """Their weights stay, so a run that comes back is only scored again."""
    for folder in (workspace.OUTPUTS, workspace.RESULTS / "runs"):
        folder.mkdir(parents=True, exist_ok=True)
    for path in (workspace.RESULTS / "runs").glob("*.json"):
        if path.stem not in settings.entries and results.read(Result, path).cost is None:  # not from `derain evaluate`
            shutil.rmtree(workspace.OUTPUTS / path.stem, ignore_errors=True)
            path.unlink()


def _measure_costs(settings: Params, scorings: list[Scoring]) -> None:
    """Of the runs that are new or changed: one at a time, after all other work, so that the latencies compare."""
    known = results.read(results.Costs, COSTS).runs if COSTS.exists() else {}
    found = {name: known[name] for name in settings.entries if name in known}
    measured: dict[str, results.Cost] = {}
    for name in (each.name for each in scorings if each.name not in known or each.is_new):
        found.pop(name, None)
        if network := runs.network(settings, name):
            key = f"{network!r} {network.config!r}"
            found[name] = measured[key] = measured.get(key) or costs.cost(network, settings.machine.device)
    results.write(results.Costs(runs=dict(sorted(found.items()))), COSTS)


def run(settings: Params, *names: str, again: bool = True) -> None:
    contents, afresh = inventory.read(settings), again and names
    _forget_removed_runs(settings)
    scorings = [
        Scoring(settings, contents, n, None if afresh else runs.result_of(n)) for n in names or settings.entries
    ]
    for scoring in scorings:
        if scoring.old and not scoring.missing():
            scoring.write(scoring.old)
    workers.run_all({each.name: each.finish for each in scorings if each.missing()}, settings.machine)
    _measure_costs(settings, scorings)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.entries)
