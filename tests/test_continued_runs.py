import pandas as pd
import pytest
import torch
from workspaces import edit, every_stage, stage

from derain_models import weights
from derain_pipeline.errors import PipelineError


def continuing(mix=None, **changes):
    def change(settings):
        settings["recipes"]["gentle"] = {"steps": 2, "batch": 2, "crop": 16, "learning_rate": 1e-7, "muon_rate": 1e-7}
        settings["mixes"]["other"] = settings["mixes"]["small"] | (mix or {})
        run = settings["runs"]["pmg"] | {"start_from": "pmg", "recipe": "gentle", "train_set": "other"}
        settings["continued_runs"] = {"longer": run | changes}

    return change


def test_a_continued_run_starts_from_trained_weights_and_states_both_budgets(workspace):
    edit(workspace, continuing())
    every_stage()
    first, second = (weights.read(workspace / f"weights/runs/{run}/seed0.safetensors")[1] for run in ("pmg", "longer"))
    torch.testing.assert_close(first, second, atol=1e-5, rtol=0)
    assert any(not first[name].equal(second[name]) for name in first)
    assert "4 x 4 x 32px, then 2 x 2 x 16px" in (workspace / "reports/quick/leaderboard.md").read_text()
    board = pd.read_csv("reports/quick/leaderboard.csv").set_index("run")
    assert board.start_from["longer"] == "pmg" and board.train_seconds["longer"] >= board.train_seconds["pmg"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"start_from": "longer"}, "start_from: longer is not one of pmg"),
        ({"config": {"channels": 16}}, "the layers of pmg"),
        ({"seeds": [1]}, "seeds: pmg has only"),
        ({"mix": {"synthetic": {}}}, "all the data of small"),
        ({"mix": {"parts": [{"source": "training", "take": 20}]}}, "all the data of small"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(workspace, changes, named):
    edit(workspace, continuing(**changes))
    with pytest.raises(PipelineError, match=named):
        stage("check_params")


def test_leaks_cannot_be_laundered_through_a_clean_mix(workspace):
    edit(workspace, continuing({"keep_leaks": False}))
    edit(workspace, lambda settings: settings["mixes"]["small"].update(keep_leaks=True))
    with pytest.raises(PipelineError, match="all the data of small"):
        stage("check_params")
