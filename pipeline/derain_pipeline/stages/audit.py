"""Search every training source for the backgrounds and rain of every test set."""

from derain_benchmarks import results
from derain_benchmarks.data import mixes
from derain_benchmarks.leaks.audit import audit_all
from derain_benchmarks.leaks.findings import Findings
from derain_pipeline import workspace
from derain_pipeline.params import Params


def run(settings: Params) -> None:
    training = workspace.sources(settings, (source for mix in settings.mixes.values() for source in mix.sources))
    testing = workspace.sources(settings, (part.source for each in settings.test_sets.values() for part in each.parts))
    samples = [sample for source in sorted(training) for sample in mixes.named(source, training[source])]
    test_sets = {name: mixes.draw(recipe, testing) for name, recipe in settings.test_sets.items()}
    results.write(audit_all(samples, test_sets) if samples else Findings(), workspace.AUDIT)


if __name__ == "__main__":
    workspace.stage(run)
