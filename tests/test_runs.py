"""What is trained and scored again, and what is not."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pictures import refused, tree
from workspaces import ENVIRONMENT, ROOT, edit, every_stage, stage, update

from derain_common.files import sha256_of
from derain_models import weights
from derain_pipeline import hashing, params
from derain_pipeline.errors import PipelineError
from derain_pipeline.training import jobs

PMG = Path("weights/runs/pmg/seed0.safetensors")
NET = """from torch import nn
from blocks.parts import layer

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = layer()

    def forward(self, rainy):
        return rainy - self.layer(rainy)
"""


def result(run):
    return json.loads(Path(f"results/runs/{run}.json").read_text())


def stamps():
    stage("check_params")
    return {path.name: path.read_text() for path in Path("data/stamps").iterdir()}


def test_the_result_copies_the_record_in_the_weights(workspace):
    origin = weights.read_header(PMG)["origin"]
    assert result("pmg")["trials"][0]["training"]["origin"] == origin
    assert (origin["config"]["multi_scale"], origin["recipe"]["steps"], origin["seed"]) == (True, 4, 0)
    assert origin["data"] == json.loads(Path("manifests/data.json").read_text())["mixes"]["small"]["fingerprint"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda settings: settings["runs"]["pmg"]["config"].update(resampling="max_bilinear"), "config"),
        (lambda settings: settings["recipes"]["brief"].update(steps=5), "recipe"),
    ],
)
def test_weights_are_not_scored_under_other_parameters(workspace, change, named):
    before = result("pmg")
    edit(workspace, change)
    with pytest.raises(PipelineError, match=f"another {named}"):
        stage("evaluate", "pmg")
    assert result("pmg") == before
    assert update() == {"pmg"}


def test_labels_and_a_new_test_set_train_nothing_and_score_only_what_is_new(workspace, monkeypatch):
    def change(settings):
        settings["runs"]["pmg"].update(method="PMG, small")
        settings["recipes"]["brief"].update(validations=2)
        settings["synthetic"]["more"] = {"rain": "light", "bundled": ["rocket"], "longest_side": 48}
        settings["test_sets"]["more"] = {"parts": [{"source": "more"}]}

    picture = next(Path("outputs/pmg").rglob("*.png"))
    written = picture.stat().st_mtime_ns
    edit(workspace, change)
    assert update() == set() and picture.stat().st_mtime_ns == written
    assert result("pmg")["method"] == "PMG, small"
    assert {scores["test_set"] for scores in result("pmg")["trials"][0]["scores"]} == {"unseen", "more"}

    edit(workspace, lambda settings: settings["test_sets"].pop("more"))
    every_stage()
    assert set(pd.read_csv("reports/quick/leaderboard.csv").query("source == 'measured'").test_set) == {"unseen"}


def test_a_renamed_run_keeps_its_weights_and_leaves_nothing_under_its_old_name(workspace):
    trained = PMG.read_bytes()
    edit(workspace, lambda s: s["runs"].update(zebra=s["runs"].pop("pmg") | {"method": "first"}) or s.pop("gallery"))
    every_stage()
    assert Path("weights/runs/zebra/seed0.safetensors").read_bytes() == trained
    edit(workspace, lambda settings: settings["runs"].pop("zebra"))
    every_stage()
    files = [path for folder in ("reports", "results", "outputs") for path in Path(folder).rglob("*") if path.is_file()]
    assert not [path for path in files if "zebra" in str(path) or b"zebra" in path.read_bytes()]


def test_published_weights_stand_in_for_training(workspace):
    jobs.copy_weights(PMG, Path("published/any.safetensors"), half=True)
    shutil.rmtree("weights")
    edit(workspace, lambda settings: settings["folders"].update(published=["published"]))
    update()
    assert PMG.read_bytes() == Path("published/any.safetensors").read_bytes()
    assert result("pmg")["trials"][0]["training"]["curves"]


@pytest.mark.parametrize("tracked", [True, False])
def test_an_edit_to_our_code_trains_again_unless_the_profile_says_not_to(workspace, monkeypatch, tracked):
    edit(workspace, lambda settings: settings.update(track_code=tracked))
    monkeypatch.setattr(jobs, "code_of", lambda architecture: "edited")
    assert update() == ({"pmg"} if tracked else set())


@pytest.mark.parametrize(
    ("architecture", "file", "used"),
    [
        ("swift", "derain_models/architectures/swift.py", True),
        ("swift", "derain_models/network.py", True),
        ("swift", "derain_models/scattering.py", True),
        ("pmg", "derain_models/resampling.py", True),
        ("demo", "derain_models/architectures/locator.py", True),
        ("pmg", "pipeline/derain_pipeline/rain/streaks.py", True),
        ("pmg", "derain_models/architectures/swift.py", False),
        ("pmg", "benchmarks/derain_benchmarks/metrics.py", False),
        ("pmg", "benchmarks/derain_benchmarks/reports/leaderboard.py", False),
    ],
)
def test_an_edit_reaches_the_runs_that_use_the_file(workspace, monkeypatch, architecture, file, used):
    before, stamped = jobs.code_of(architecture), stamps()
    monkeypatch.setattr(hashing, "sha256_of", lambda path: "edited" if path == ROOT / file else sha256_of(path))
    assert (jobs.code_of(architecture) != before) == used
    assert not used or stamps()["train"] != stamped["train"]


def test_scoring_depends_on_the_loader_and_the_metrics():
    names = {path.name for path in hashing.code_files("derain_pipeline.evaluation", "derain_models.loading")}
    assert {"metrics.py", "matching.py", "inference.py", "network.py", "checkpoints.py"} <= names


def test_an_edit_to_a_module_that_the_users_network_imports_trains_it_again(workspace):
    Path("net.py").write_text(NET)
    Path("blocks").mkdir()
    Path("blocks/parts.py").write_text("from torch import nn\ndef layer():\n    return nn.Conv2d(3, 3, 1)\n")
    edit(workspace, lambda s: s["runs"].update(mine=s["runs"]["pmg"] | {"architecture": "net.py:Net", "config": {}}))
    edit(workspace, lambda settings: settings.update(track_code=False))
    assert update() == {"mine"} and update() == set()
    before = stamps()
    Path("blocks/parts.py").write_text(Path("blocks/parts.py").read_text() + "# edited\n")
    assert stamps()["train"] != before["train"] and update() == {"mine"}


def test_demo_nets_variants_share_one_locator_and_one_pretrained_airlight(workspace):
    def change(settings):
        config = {"channels": 8, "airlight_network": {"channels": 2}, "locator": {"channels": 4}}
        settings["runs"]["full"] = settings["runs"]["pmg"] | {"architecture": "demo", "config": config}
        for source in ("labelled", "untrained", "frozen"):
            settings["runs"][source] = {"like": "full", "config": {"airlight": source}}

    edit(workspace, change)
    update()
    (pretrained,) = Path("weights/airlight").glob("airlight-*.safetensors")
    assert len(list(Path("weights/airlight").glob("locator-*.safetensors"))) == 1
    frozen = weights.read(Path("weights/runs/frozen/seed0.safetensors"))[1]
    assert all(tensor.equal(frozen[f"airlight.{name}"]) for name, tensor in weights.read(pretrained)[1].items())
    assert not result("untrained")["trials"][0]["training"]["origin"]["builds_on"]


def test_edited_pairs_and_edited_outputs_are_noticed(workspace, derain):
    tree(workspace / "mine", "rain/{}.png", "gt/{}.png", (1, 2))
    shutil.copytree("mine/rain", "theirs")

    def change(settings):
        settings.update(datasets={"mine": {"path": "mine"}})
        settings["test_sets"]["mine"] = {"parts": [{"source": "mine"}]}
        settings["runs"]["theirs"] = {"outputs": "theirs", "train_set": "their data", "test_sets": ["mine"]}

    edit(workspace, change)
    update()
    assert derain("check", "--accept")[0] == 0
    Path("theirs/1.png").rename("theirs/0.png"), Path("theirs/2.png").rename("theirs/1.png")
    Path("theirs/0.png").rename("theirs/2.png")
    assert "stale: other model" in derain("check")[1]
    shutil.copy("mine/gt/1.png", "mine/rain/1.png")
    assert refused(derain("check"), "stale", "mine")


def test_a_bare_copy_runs_in_pieces_and_packs_what_must_come_back(workspace, tmp_path, derain):
    """The copy has no .git, is not installed, and may not import dvc."""
    for package in hashing.PACKAGES.values():
        shutil.copytree(
            package, tmp_path / "code" / package.name, ignore=shutil.ignore_patterns("shipped", "templates")
        )
    (tmp_path / "code/dvc.py").write_text("raise ImportError")
    edit(workspace, lambda settings: settings["recipes"]["brief"].update(steps=6))
    assert derain("run", "--minutes", "0.00001")[1] == "Still to do: input, pmg\n"
    command = [sys.executable, "-m", "derain_pipeline", "run", "--pack", "out"]
    subprocess.run(command, env=ENVIRONMENT | {"PYTHONPATH": str(tmp_path / "code")}, check=True)
    assert result("pmg")["commit"] == sys.modules["derain_pipeline"].__version__
    (tmp_path / "home").mkdir()
    subprocess.run(f"cat out/pack.tar.gz.* | tar xz -C {tmp_path}/home", shell=True, check=True)
    assert jobs.stored_origin(tmp_path / "home/published/pmg.safetensors").recipe["steps"] == 6
    assert (tmp_path / "home/results/runs/pmg.json").read_text() == Path("results/runs/pmg.json").read_text()


def test_make_refuses_an_old_python_and_starts_afresh_with_the_next(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "old").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "old").chmod(0o755)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    shutil.copy(tmp_path / "old", tmp_path / ".venv/bin/python")

    def make(python):
        command = ["make", "environment", f"PYTHON={python}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "Python 3.11" in make("./old").stderr
    assert make(sys.executable).returncode == 0 and (tmp_path / ".venv/pyvenv.cfg").exists()


def test_a_workspace_of_the_last_release_is_upgraded_and_keeps_its_runs(tmp_path, monkeypatch, derain):
    folder = shutil.copytree(ROOT / "tests/stored/v1/workspace", tmp_path / "old")
    for name in ("dvc.yaml", "dvc.lock"):  # Under their own names, DVC would take them for the checkout's.
        (folder / f"{name}.txt").rename(folder / name)
    monkeypatch.chdir(folder)
    with pytest.raises(PipelineError, match=r"derain init \."):
        params.load()
    assert derain("init", ".")[0] == 0
    assert Path("dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text() and Path("dvc.yaml.1.old").exists()
    before = {name: result(name)["trials"][0]["scores"][0]["metrics"]["psnr_y"] for name in params.load().entries}
    assert set(before) == {"input", "swift", "longer", "demo", "mine"}
    assert update() == set()
    for name, scores in before.items():
        assert result(name)["trials"][0]["scores"][0]["metrics"]["psnr_y"] == pytest.approx(scores, abs=0.01)
    assert result("longer")["recipe"]["start_from"]["run"] == "swift"
