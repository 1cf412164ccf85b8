import json
import shutil

import pandas as pd
import pytest
import torch
from workspaces import edit, every_stage, stage, update

from derain_models import devices, weights
from derain_pipeline.errors import PipelineError
from derain_pipeline.training import fitting


def continuing(mix=None, **changes):
    def change(settings):
        settings["recipes"]["gentle"] = {"steps": 2, "batch": 2, "crop": 16, "learning_rate": 1e-7, "muon_rate": 1e-7}
        settings["mixes"]["other"] = settings["mixes"]["small"] | (mix or {})
        run = settings["runs"]["pmg"] | {"start_from": "pmg", "recipe": "gentle", "train_set": "other"}
        settings["runs"]["longer"] = run | changes

    return change


def test_a_continued_run_starts_from_trained_weights_and_states_both_budgets(workspace):
    edit(workspace, continuing())
    every_stage()
    first, second = (weights.read(workspace / f"weights/runs/{run}/seed0.safetensors")[1] for run in ("pmg", "longer"))
    torch.testing.assert_close(first, second, atol=1e-5, rtol=0)
    assert any(not first[name].equal(second[name]) for name in first)
    recipe = json.loads((workspace / "results/runs/longer.json").read_text())["recipe"]
    assert (recipe["start_from"]["steps"], recipe["steps"]) == (4, 2)
    board = pd.read_csv("reports/quick/leaderboard.csv").set_index("run")
    assert board.start_from["longer"] == "pmg" and board.train_seconds["longer"] >= board.train_seconds["pmg"]


def test_stored_curves_outlive_absent_weights_but_not_their_run(workspace):
    edit(workspace, continuing(start_from=None))
    update()
    summary, curve = workspace / "results/validation.json", workspace / "results/curves/loss/longer.csv"
    before = summary.read_text(), curve.read_text()
    shutil.rmtree(workspace / "weights/runs/longer")
    stage("train", "pmg")
    assert (summary.read_text(), curve.read_text()) == before
    edit(workspace, lambda settings: settings["runs"].pop("longer"))
    stage("train", "pmg")
    assert list(json.loads(summary.read_text())) == ["pmg"] and not curve.exists()


def test_a_run_that_continues_on_other_hardware_names_both(workspace, monkeypatch):
    edit(workspace, continuing())
    monkeypatch.setattr(devices, "describe", lambda device: "a laptop")
    stage("prepare_data")
    stage("train", "pmg")
    stage("train", "longer")
    longer = workspace / "weights/runs/longer/seed0.safetensors"
    assert fitting.training_of(longer).device == "a laptop"
    monkeypatch.setattr(devices, "describe", lambda device: "a server")
    stage("train", "longer")
    assert fitting.training_of(longer).device == "a laptop, then a server"


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"start_from": "longer"}, "leads back to longer"),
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
    edit(workspace, continuing())

    def leak(settings):
        settings["synthetic"]["unseen"]["bundled"] = ["coffee", "astronaut"]
        settings["mixes"]["small"]["keep_leaks"] = ["unseen"]
        settings["mixes"]["other"] = settings["mixes"]["small"] | {"keep_leaks": False}

    edit(workspace, leak)
    update()
    mixes = json.loads((workspace / "manifests/data.json").read_text())["mixes"]
    assert (mixes["small"]["leaked"], mixes["other"]["leaked"]) == ({"unseen": 1}, {"unseen": 0})
    assert json.loads((workspace / "results/runs/longer.json").read_text())["trials"][0]["scores"][0]["leaked"] == 1


def test_a_change_to_the_start_reaches_every_run_after_it(workspace):
    edit(workspace, continuing())
    edit(workspace, lambda settings: settings["runs"].update(third={"like": "longer", "start_from": "longer"}))
    assert update() == {"longer", "third"}
    edit(workspace, lambda settings: settings["recipes"]["brief"].update(steps=3))
    assert update() == {"pmg", "longer", "third"}


def test_a_shipped_model_is_a_start_whose_leaks_are_unknown(workspace):
    edit(workspace, lambda s: s["runs"].update(tuned={"start_from": "swift", "train_set": "small", "recipe": "brief"}))
    assert update() == {"tuned"} and update() == set()
    trial = json.loads((workspace / "results/runs/tuned.json").read_text())["trials"][0]
    shipped = weights.fingerprint(weights.read(weights.SHIPPED / "swift.safetensors")[1])
    assert trial["scores"][0]["leaked"] is None and trial["training"]["origin"]["start_sha256"] == shipped
