import json
import shutil
from pathlib import Path

import pytest
from pictures import refused
from workspaces import edit, stage

from derain_benchmarks import metrics
from derain_models import weights
from derain_pipeline import check

RESULT = Path("results/runs/pmg.json")


@pytest.fixture
def failures(workspace, derain):
    assert refused(derain("check"), "--accept")
    assert derain("check", "--accept")[0] == derain("check")[0] == 0

    def find():
        status, table, _ = derain("check")
        found = {(change.row, change.verdict) for change in check() if change.fails}
        assert bool(status) == bool(found) == ("FAIL" in table)
        return found

    return find


def rewrite(path, change):
    stored = json.loads(path.read_text())
    change(stored["trials"][0]["scores"][0]["metrics"])
    path.write_text(json.dumps(stored))


def test_it_fails_for_a_damaged_model(failures):
    path = Path("weights/runs/pmg/seed0.safetensors")
    network = weights.load(path)
    network.guide.exit.colour.bias.data += 0.2
    weights.save(network, path, architecture="pmg")
    stage("evaluate", "pmg")
    assert failures() == {("pmg/unseen", "dropped")}


def test_it_fails_for_a_wrong_luma_formula(failures, monkeypatch):
    monkeypatch.setattr(metrics, "LUMA_WEIGHTS", (24_966, 128_553, 65_481))  # blue and red swapped
    stage("evaluate", "input")
    assert {row for row, _ in failures()} == {"input/unseen"}


def test_it_fails_for_a_nan_a_missing_row_and_a_changed_test_set(failures, workspace):
    rewrite(RESULT, lambda found: found.update(ssim_y=["NaN", 0.5]))
    assert failures() == {("pmg/unseen", "not a number")}
    RESULT.unlink()
    assert failures() == {("pmg/unseen", "missing")}
    edit(workspace, lambda settings: settings["synthetic"]["unseen"].update(seed=1))
    stage("synthesise", "unseen"), stage("shard_test", "unseen"), stage("evaluate", "input")
    assert ("input/unseen", "test set changed") in failures()


def test_tolerances_come_from_the_spread_and_carry_over(workspace, derain, tmp_path):
    repeat = shutil.copytree(workspace, tmp_path / "repeat", symlinks=True)
    rewrite(repeat / RESULT, lambda found: found.update(psnr_y=[value + 1 for value in found["psnr_y"]]))
    for extra in (["--repeats", repeat], []):
        derain("check", "--accept", *extra)
        tolerances = json.loads(Path("baseline.json").read_text())["rows"]["pmg/unseen"]["tolerances"]
        assert tolerances["psnr_y"] == pytest.approx(5 / 2**0.5, abs=1e-3) and tolerances["psnr_rgb"] == 0.3
