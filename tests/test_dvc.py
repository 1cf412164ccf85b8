"""The real `dvc`, on a tiny workspace. Each call costs seconds, so one test tells the whole story."""

import os
import signal
import subprocess
import sys
import time

from workspaces import ENVIRONMENT, edit, python, repro, tiny

WEIGHTS = "weights/runs/pmg/seed0.safetensors"


def test_repro_survives_a_kill_and_a_typo_and_is_shared_through_a_remote(tmp_path):
    folder = tiny(tmp_path / "first")
    (folder / "pipeline.py").write_text("raise SystemExit('a stray file was imported')")

    def lengthen(settings):
        settings["recipes"]["brief"]["steps"] = 30
        settings["machine"]["checkpoint_seconds"] = 0

    edit(folder, lengthen)
    command = [sys.executable, "-m", "dvc", "repro"]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, start_new_session=True) as dvc:
        while not list(folder.glob("checkpoints/pmg/[!.]*")) and dvc.poll() is None:
            time.sleep(0.02)
        os.killpg(dvc.pid, signal.SIGKILL)
    assert not (folder / WEIGHTS).exists()
    resumed = python(folder, "dvc", "repro")
    assert " 0/30 " not in resumed.stderr and "30/30" in resumed.stderr
    weights = (folder / WEIGHTS).read_bytes()
    assert "psnr_y" in python(folder, "dvc", "metrics", "show").stdout
    assert repro(folder) == set()

    good = (folder / "params.yaml").read_text()
    edit(folder, lambda settings: settings["runs"]["pmg"]["config"].update(chanels=8))
    assert "chanels" in python(folder, "dvc", "repro", check=False).stderr
    assert (folder / WEIGHTS).read_bytes() == weights
    (folder / "params.yaml").write_text(good)

    python(folder, "dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
    python(folder, "dvc", "push")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["add", "."], ["commit", "-qm", "results"], ["clone", "-q", ".", "../second"]):
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True)
    clone = tmp_path / "second"
    python(clone, "derain_pipeline", "init", ".")
    python(clone, "dvc", "pull")
    assert repro(clone) == {"gallery"}  # Its pictures are neither committed nor pushed.
    assert (clone / WEIGHTS).read_bytes() == weights

    python(clone, "derain_pipeline.stages.train", "pmg")  # unbroken, this time
    assert (clone / WEIGHTS).read_bytes() == weights


def test_dependencies_are_narrow():
    from dvc.repo import Repo
    from workspaces import ROOT

    with Repo(str(ROOT)) as repo:
        stages = [stage for stage in repo.index.stages if stage.wdir == str(ROOT)]

    def touched_by(file):
        return {s.name for s in stages for dep in s.deps if (ROOT / file).is_relative_to(dep.fs_path)}

    def reading(key):
        return {s.name for s in stages for dep in s.params for name in dep.params if f"{key}.".startswith(f"{name}.")}

    assert touched_by("benchmarks/derain_benchmarks/reports/plots.py") == {"report", "gallery"}
    assert all(name.startswith("evaluate") for name in touched_by("benchmarks/derain_benchmarks/metrics.py"))
    assert touched_by("derain_models/architectures/ddn.py") == {"train@ddn"}
    assert reading("runs.pmg.config") == {"train@pmg", "evaluate@pmg", "cost", "report"}
    assert reading("runs.pmg.method") == {"evaluate@pmg", "cost", "report"}
    assert reading("recipes.demo.steps") == {"train_airlight@demo"}
