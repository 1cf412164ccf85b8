"""Pretrain a mix's airlight network on its labels."""

import json

from derain_pipeline import workspace
from derain_pipeline.params import Params
from derain_pipeline.training import fitting


def run(settings: Params, mix: str) -> None:
    labels = json.loads((workspace.LABELS / f"{mix}.json").read_bytes())["airlight"]
    fitting.pretrain(settings, mix, "airlight", settings.airlights[mix].network, labels)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.airlights)
