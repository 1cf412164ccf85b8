"""A profile's results as rows, each a run on a test set, and who may be ranked with whom."""

import csv
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from derain_benchmarks import results
from derain_benchmarks.errors import DataError
from derain_benchmarks.reports.intervals import half_width
from derain_benchmarks.reports.settings import Report
from derain_benchmarks.results import Cost, Result, Scores

POOLED = "psnr_y_pooled"  # from the mean squared error, which stays finite when some images come back untouched


@dataclass(frozen=True, eq=False)
class Row:
    result: Result
    scores: Scores  # of the first seed
    values: dict[str, NDArray[np.float64]]  # by metric: (seeds, images)
    cost: Cost | None
    listed: bool

    @property
    def run(self) -> str:
        return self.result.run

    @property
    def n(self) -> int:
        return len(self.scores.names)

    @property
    def rankable(self) -> bool:
        return self.listed and self.n == self.scores.size and not self.scores.leaked

    @property
    def training(self) -> results.Training | None:
        return self.result.trials[0].training

    @property
    def train_seconds(self) -> float:
        return fmean(trial.training.train_seconds for trial in self.result.trials if trial.training)

    @property
    def budget(self) -> str:
        recipes = (self.result.recipe.get("start_from"), self.result.recipe) if self.training else ()
        return ", then ".join(f"{each['steps']} x {each['batch']} x {each['crop']}px" for each in recipes if each)

    def mean(self, metric: str) -> float | None:
        if metric == POOLED:
            error = float(np.mean(10 ** (-self.values["psnr_y"] / 10)))
            return -10 * math.log10(error) if error else math.inf
        return float(self.values[metric].mean()) if metric in self.values else None

    def interval(self, metric: str) -> float | None:
        return half_width(self.values[metric], self.scores.backgrounds) if metric in self.values else None

    def merit(self, metric: str) -> float:
        """Higher is better."""
        mean = self.mean(metric)
        return -math.inf if mean is None else -mean if metric == "lpips_vgg" else mean


class Board:
    """The runs named, from the result files in `folder`. Those in `unlisted` appear only in studies and the CSV."""

    def __init__(self, folder: Path, runs: Iterable[str], settings: Report, unlisted: Collection[str] = ()) -> None:
        paths = {run: folder / "runs" / f"{run}.json" for run in runs}
        self.missing = [run for run, path in paths.items() if not path.exists()]
        """Runs with no result yet. The reports name them, and leave out the studies that need them."""
        studies = {k: v for k, v in settings.studies.items() if not {row.run for row in v.rows} & {*self.missing}}
        airlight = {k: v for k, v in settings.airlight.items() if not {*v.values()} & {*self.missing}}
        self.settings = settings.model_copy(update={"studies": studies, "airlight": airlight})
        lpips, costs = folder / "lpips.json", folder / "costs.json"
        perceptual = results.read(results.Perceptual, lpips).runs if lpips.exists() else {}
        cost = results.read(results.Costs, costs).runs if costs.exists() else {}
        self.results = [results.read(Result, path) for run, path in paths.items() if run not in self.missing]
        self.rows: list[Row] = []
        for result in self.results:
            for scores, metrics in result.by_test_set():
                values = {metric: np.array(seeds) for metric, seeds in metrics.items()}
                if any(np.isnan(each).any() for each in values.values()):
                    raise DataError(f"{result.run} on {scores.test_set}: its result file holds a NaN")
                if (distances := perceptual.get(result.run, {}).get(scores.test_set)) and distances.describes(scores):
                    values["lpips_vgg"] = np.array([distances.lpips_vgg])
                self.rows.append(Row(result, scores, values, cost.get(result.run), result.run not in unlisted))

    def not_run(self) -> list[str]:
        """A paragraph on the missing runs, if there are any."""
        return [f"Not run yet: {', '.join(self.missing)}.\n"] if self.missing else []

    def headline(self, test_set: str) -> str:
        return self.settings.headline.get(test_set, "psnr_y")

    def row(self, run: str, test_set: str) -> Row:
        found = next((row for row in self.rows if (row.run, row.scores.test_set) == (run, test_set)), None)
        if found is None:
            raise DataError(f"{run} has no result on {test_set}; evaluate it again")
        return found

    @cached_property
    def test_sets(self) -> dict[tuple[str, str], list[Row]]:
        """Listed rows by test set and fingerprint; within each, by training set and from best to worst."""
        found: dict[tuple[str, str], list[Row]] = {}
        for row in self.rows:
            if row.listed:
                found.setdefault((row.scores.test_set, row.scores.fingerprint), []).append(row)
        for (test_set, _), rows in found.items():
            merit = {row: row.merit(self.headline(test_set)) for row in rows}
            best = {row.result.train_set: merit[row] for row in sorted(rows, key=merit.__getitem__)}
            rows.sort(key=lambda row: (-best[row.result.train_set], row.result.train_set, -merit[row]))
        return found

    def peers(self, row: Row) -> Sequence[Row]:
        """The rows that it is ranked among: the same pixels, whole and unseen, and the same training set."""
        rows = self.test_sets.get((row.scores.test_set, row.scores.fingerprint), []) if row.rankable else []
        return [other for other in rows if other.rankable and other.result.train_set == row.result.train_set]

    def rank(self, row: Row, metric: str | None = None) -> int | None:
        metric = metric or self.headline(row.scores.test_set)
        if not row.rankable or row.mean(metric) is None:
            return None
        return 1 + sum(other.merit(metric) > row.merit(metric) for other in self.peers(row))


def published() -> list[dict[str, str]]:
    """Scores from papers and repositories, each with its protocol and source."""
    with Path(__file__).with_name("published.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def shown(value: float | None, metric: str, interval: float | None = None, sign: str = "") -> str:
    if value is None:
        return ""
    digits = 2 if metric.startswith("psnr") else 4
    return "∞" if math.isinf(value) else f"{value:{sign}.{digits}f}" + (f" ± {interval:.{digits}f}" if interval else "")
