"""Train a mix's rain locator."""

from derain_pipeline import workspace
from derain_pipeline.params import Params
from derain_pipeline.training import fitting


def run(settings: Params, mix: str) -> None:
    fitting.pretrain(settings, mix, "locator", settings.airlights[mix].locator)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.airlights)
