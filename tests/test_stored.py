"""What version 1 of each format stored must open in every later release. Never regenerate `stored/`."""

import json
import shutil
from pathlib import Path

import pytest
from workspaces import stage

from derain_benchmarks import gate, results, score
from derain_benchmarks.data import shards
from derain_benchmarks.data.samples import digest, fingerprint
from derain_benchmarks.leaks.findings import Findings
from derain_benchmarks.reports.board import Board
from derain_benchmarks.reports.settings import Report
from derain_benchmarks.reports.speed import Speeds
from derain_models import apply

STORED = Path(__file__).parent / "stored/v1"


def test_shards_and_weights_still_give_the_stored_scores():
    pairs = [sample.pixels() for sample in shards.read_split(STORED / "shards", "test")]
    row = Board(STORED / "results", ["tiny"], Report()).row("tiny", "unseen")
    assert fingerprint(digest(*pair) for pair in pairs) == shards.manifest(STORED / "shards").fingerprint
    outputs = [apply(rainy, model=STORED / "tiny.safetensors", device="cpu") for rainy, _ in pairs]
    assert score(outputs, [clean for _, clean in pairs])["psnr_y"] == pytest.approx(row.mean("psnr_y"), abs=0.01)
    assert row.cost.parameters > 0 < row.mean("lpips_vgg")


def test_the_baseline_the_audit_and_the_speeds_open():
    result = results.read(results.Result, STORED / "results/runs/tiny.json")
    assert {
        change.verdict for change in gate.compare([result], results.read(gate.Baseline, STORED / "baseline.json"))
    } == {"ok"}
    assert results.read(Findings, STORED / "results/audit.json").sizes == {"unseen": 2}
    assert results.read(Speeds, STORED / "speed.json").table().rows


def test_labels_still_pretrain(workspace):
    from workspaces import edit

    Path("data/shards/labels").mkdir()
    shutil.copy(STORED / "labels.json", "data/shards/labels/small.json")
    plan = {"locator": {"recipe": "brief"}, "network": {"recipe": "brief", "config": {"channels": 2}}}
    edit(workspace, lambda settings: settings.update(airlights={"small": plan}))
    stage("pretrain_airlight", "small")
    assert json.loads(Path("weights/airlight/small/airlight.json").read_text())["steps"] == 4
