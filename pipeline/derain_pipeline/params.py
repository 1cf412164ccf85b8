"""The shape of `params.yaml`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError
from ruamel.yaml import YAML, YAMLError

from derain_benchmarks.data.mixes import Mix, TestSet
from derain_benchmarks.data.sources import Located, Source
from derain_benchmarks.reports.settings import Gallery, Report
from derain_benchmarks.schema import Name, Record
from derain_pipeline.errors import PipelineError
from derain_pipeline.training.recipe import Machine, Recipe

FILE = Path("params.yaml")


class Folders(Record):
    """Where the code that stages depend on lies, and where reports go."""

    models: str
    benchmarks: str
    pipeline: str
    reports: str
    python: str  # the command that runs the stages


class Synthetic(Record):
    """Fixed pairs, made by the synthesiser."""

    rain: Name
    bundled: list[str] = []  # photos that come with scikit-image
    source: Name | None = None  # or a data set's clean pictures
    variations: PositiveInt = 1  # of rain, for each photo
    longest_side: Annotated[int, Field(ge=32)] = 512  # Larger photos are reduced to it.
    seed: int = 0


class Pretraining(Record):
    config: dict[str, Any] = {}
    recipe: Name


class Airlight(Record):
    locator: Pretraining
    network: Pretraining


class Entry(Record):
    """Anything that gets rows in the leaderboard."""

    method: str
    test_sets: list[Name] | None = None  # all by default
    take: PositiveInt | None = None  # Score only this many images of each set, evenly spaced.
    lpips: bool = True  # Keep the first seed's outputs, for LPIPS and the gallery.
    leaderboard: bool = True  # Without it, the run appears only in the CSV and in studies.


class Trained(Entry):
    config: dict[str, Any]
    train_set: Name
    recipe: Name
    seeds: list[NonNegativeInt] = Field(min_length=1)


class Run(Trained):
    architecture: Name


class ContinuedRun(Run):
    start_from: Name  # the run whose trained weights it starts with, seed for seed


class OwnRun(Trained):
    file: str  # a Python file
    network: str  # the name of an nn.Module class in it; `config` holds its keyword arguments


class Baseline(Entry):
    architecture: Name
    config: dict[str, Any] = {}
    released: Located | None = None  # its authors' weights
    train_set: str = ""


class Imported(Entry):
    path: str  # a weights file, or a folder of outputs with a subfolder for each test set
    train_set: str


class Lpips(Record):
    enabled: bool = True


class Params(Record):
    profile: Name
    folders: Folders
    machine: Machine = Machine()
    datasets: dict[Name, Source]
    synthetic: dict[Name, Synthetic]
    test_sets: dict[Name, TestSet] = Field(min_length=1)
    mixes: dict[Name, Mix]
    recipes: dict[Name, Recipe]
    airlights: dict[Name, Airlight]
    runs: dict[Name, Run]
    airlight_runs: dict[Name, Run]
    continued_runs: dict[Name, ContinuedRun] = {}
    own_runs: dict[Name, OwnRun]
    baselines: dict[Name, Baseline]
    imported: dict[Name, Imported]
    ship: dict[Name, Name]
    lpips: Lpips
    report: Report
    gallery: Gallery

    @property
    def trained(self) -> dict[str, Run | OwnRun]:
        return {**self.runs, **self.airlight_runs, **self.continued_runs, **self.own_runs}

    @property
    def entries(self) -> dict[str, Run | OwnRun | Baseline | Imported]:
        return {**self.baselines, **self.trained, **self.imported}

    def test_sets_of(self, run: str) -> list[str]:
        return self.entries[run].test_sets or list(self.test_sets)


def load(path: Path = FILE) -> Params:
    """Read the file as DVC does, under YAML 1.2, where `5e-4` is a number."""
    try:
        return Params.model_validate(YAML(typ="safe", pure=True).load(path))
    except FileNotFoundError:
        raise PipelineError(f"{path}: not here; change to a workspace, or make one with `derain init`") from None
    except YAMLError as error:
        raise PipelineError(f"{path}: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and its spelling is the better clue.
        fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        message = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise PipelineError(f"{path}: {'.'.join(map(str, fault['loc']))}: {message}") from None
