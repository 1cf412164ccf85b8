"""Validate all of `params.yaml` first, so that a typo is refused before DVC deletes any stage's outputs."""

from collections import Counter
from collections.abc import Collection, Iterator

from derain_benchmarks.data.mixes import Mix, TestSet
from derain_benchmarks.data.releases import RELEASES
from derain_benchmarks.reports.board import POOLED
from derain_benchmarks.results import METRICS
from derain_models import devices
from derain_models.architectures import build
from derain_models.architectures.demo import DemoConfig
from derain_models.errors import ModelError
from derain_pipeline import networks, params, workspace
from derain_pipeline.errors import PipelineError
from derain_pipeline.params import Params
from derain_pipeline.rain.styles import STYLES

Reference = tuple[str, object, Collection[object]]
SECTIONS = ("runs", "airlight_runs", "continued_runs", "own_runs", "baselines", "imported")


def _references(settings: Params) -> Iterator[Reference]:
    """Each key that names something, its value, and the values that it may have."""
    sources, entries = [*settings.datasets, *settings.synthetic], settings.entries
    for name, source in settings.datasets.items():
        yield f"datasets.{name}.release", source.release, RELEASES
    for name, made in settings.synthetic.items():
        yield f"synthetic.{name}.rain", made.rain, STYLES
        yield f"synthetic.{name}.source", made.source, settings.datasets
    for name, test_set in settings.test_sets.items():
        yield from ((f"test_sets.{name}.parts", part.source, sources) for part in test_set.parts)
    for name, mix in settings.mixes.items():
        yield from ((f"mixes.{name}", source, sources) for source in mix.sources)
        yield from ((f"mixes.{name}.synthetic", style, STYLES) for style in mix.synthetic)
    for name, airlight in settings.airlights.items():
        yield "airlights", name, settings.mixes
        yield f"airlights.{name}.locator.recipe", airlight.locator.recipe, settings.recipes
        yield f"airlights.{name}.network.recipe", airlight.network.recipe, settings.recipes
    for section in SECTIONS:
        for name, entry in getattr(settings, section).items():
            yield from ((f"{section}.{name}.test_sets", each, settings.test_sets) for each in entry.test_sets or ())
            if name in settings.trained:
                yield f"{section}.{name}.recipe", entry.recipe, settings.recipes
                mixes = settings.airlights if section == "airlight_runs" else settings.mixes
                yield f"{section}.{name}.train_set", entry.train_set, mixes
    yield from (
        (f"airlight_runs.{n}.architecture", run.architecture, ["demo"]) for n, run in settings.airlight_runs.items()
    )
    first = [*settings.runs, *settings.airlight_runs]
    yield from ((f"continued_runs.{n}.start_from", run.start_from, first) for n, run in settings.continued_runs.items())
    yield from ((f"ship.{name}", run, [*first, *settings.continued_runs]) for name, run in settings.ship.items())
    for name, metric in settings.report.headline.items():
        yield "report.headline", name, settings.test_sets
        yield f"report.headline.{name}", metric, (*METRICS, POOLED)
    for name, study in settings.report.studies.items():
        key, labels = f"report.studies.{name}", [row.label for row in study.rows]
        yield f"{key}.metric", study.metric, METRICS
        yield from ((f"{key}.rows", row.run, entries) for row in study.rows)
        yield from ((f"{key}.test_set", study.test_set, settings.test_sets_of(row.run)) for row in study.rows)
        yield from ((f"{key}.claims", label, labels) for claim in study.claims for label in claim)
    for name, shown in settings.report.airlight.items():
        yield from ((f"report.airlight.{name}", run, entries) for run in shown.values())
        yield from (("report.airlight", name, settings.test_sets_of(run)) for run in shown.values())
    yield from (("gallery.runs", run, [n for n in entries if entries[n].lpips]) for run in settings.gallery.runs)
    yield from (("gallery.maps", run, entries) for run in settings.gallery.maps)
    yield "gallery.photo_source", settings.gallery.photo_source, sources


def _faults(settings: Params) -> Iterator[str]:
    for key, value, choices in _references(settings):
        if value is not None and value not in choices:
            yield f"{key}: {value} is not one of {', '.join(map(str, choices))}"
    runs = Counter(name for section in SECTIONS for name in getattr(settings, section))
    yield from (f"{name}: two runs have this name" for name, count in runs.items() if count > 1)
    yield from (f"{name}: two sources have this name" for name in settings.datasets if name in settings.synthetic)
    for name, made in settings.synthetic.items():
        if bool(made.bundled) == bool(made.source):
            yield f"synthetic.{name}: give either `bundled` or `source`"
    recipes: list[tuple[str, TestSet | Mix]] = [*settings.test_sets.items(), *settings.mixes.items()]
    for name, recipe in recipes:
        if len({part.source for part in recipe.parts}) < len(recipe.parts):
            yield f"{name}.parts: a source is listed twice"
    for name, mix in settings.mixes.items():
        if (mix.synthetic or any(part.remix for part in mix.parts)) and not mix.photos:
            yield f"mixes.{name}.photos: remixed and synthetic rain need photos to fall on"
        if sum(mix.synthetic.values()) > 1 + 1e-9:
            yield f"mixes.{name}.synthetic: the shares add up to more than 1"
        if len({part.weight is None for part in mix.parts}) > 1:
            yield f"mixes.{name}.parts: give a weight to every part or to none"
    yield from _network_faults(settings)
    yield from _continuation_faults(settings)


def _continuation_faults(settings: Params) -> Iterator[str]:
    """A continued run is ranked under its own training set, so that set must hold all that its start was shown."""
    for name, entry in settings.continued_runs.items():
        key, first = f"continued_runs.{name}", settings.trained[entry.start_from]
        old, new = ({k: v.shape for k, v in networks.fresh(run).state_dict().items()} for run in (first, entry))
        if old != new:
            yield f"{key}: its architecture and config must give the layers of {entry.start_from}"
        if not set(entry.seeds) <= set(first.seeds):
            yield f"{key}.seeds: {entry.start_from} has only {first.seeds}"
        if not settings.mixes[entry.train_set].holds(settings.mixes[first.train_set]):
            yield f"{key}.train_set: must hold all the data of {first.train_set}, which {entry.start_from} trained on"


def _network_faults(settings: Params) -> Iterator[str]:
    for name, entry in {**settings.baselines, **settings.trained}.items():
        try:
            network = networks.fresh(entry)
        except ModelError as error:
            yield f"{name}: {error}"
            continue
        learns = any(True for _ in network.parameters())
        if name in settings.trained and not learns:
            yield f"{name}: has nothing to learn, so it belongs under `baselines`"
        if name in settings.baselines and learns and not settings.baselines[name].released:
            yield f"baselines.{name}: must be trained, so it belongs under `runs`"
        if isinstance(config := network.config, DemoConfig) and name not in settings.continued_runs:
            if name not in settings.airlight_runs and (config.airlight != "untrained" or config.anchor):
                yield f"{name}: starts from airlight labels, so it belongs under `airlight_runs`"
            elif name in settings.airlight_runs:
                given = settings.airlights[settings.airlight_runs[name].train_set]
                if (
                    config.airlight != "labelled"
                    and build("airlight", given.network.config).config != config.airlight_network
                ):
                    yield f"airlight_runs.{name}.config.airlight_network: differs from its pretrained network's config"
                if config.airlight == "labelled" and build("locator", given.locator.config).config != config.locator:
                    yield f"airlight_runs.{name}.config.locator: differs from its trained locator's config"


def run(settings: Params) -> None:
    if fault := next(_faults(settings), None):
        raise PipelineError(f"{params.FILE}: {fault}")
    for airlight in settings.airlights.values():
        build("locator", airlight.locator.config)
        build("airlight", airlight.network.config)
    devices.choose(settings.machine.device)
    for folder in (workspace.FOUND, workspace.SYNTHETIC):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "params.ok").write_text("valid\n")


if __name__ == "__main__":
    workspace.stage(run)
