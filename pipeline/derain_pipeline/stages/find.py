"""Find or download a data set, verify it, and leave a stamp that changes when its files do."""

from derain_benchmarks.data import sources
from derain_pipeline import workspace
from derain_pipeline.params import Params


def run(settings: Params, name: str) -> None:
    source, path = settings.datasets[name], workspace.FOUND / f"{name}.txt"
    stamp = sources.stamp(source)
    if not path.exists() or path.read_text() != stamp:
        sources.verify(source)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(stamp)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.datasets)
