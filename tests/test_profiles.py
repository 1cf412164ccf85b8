import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pictures import refused, tree
from ruamel.yaml import YAML
from workspaces import ROOT, edit, every_stage, stage

from derain_pipeline import init, params
from derain_pipeline.errors import PipelineError
from derain_pipeline.refusals import one_line_errors


@pytest.mark.parametrize("folder", [".", "profiles/public", "profiles/gpu", "profiles/paper", "profiles/shipped"])
def test_every_profile_is_valid(folder, tmp_path, monkeypatch):
    shutil.copy(ROOT / folder / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    stage("check_params")
    assert Path("data/stamps/train").exists()


def test_windows_line_ends_a_byte_order_mark_and_5e_4_just_work(tmp_path):
    text = (ROOT / "params.yaml").read_text().replace("5e-3", "5e-4")
    (tmp_path / "plain.yaml").write_text(text)
    (tmp_path / "windows.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    assert params.load(tmp_path / "windows.yaml") == params.load(tmp_path / "plain.yaml")
    assert params.load(tmp_path / "plain.yaml").recipes["demo"].learning_rate == 0.0005


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("{steps: 40,", "{stesp: 40,", "recipes.ablation.stesp"),
        ("config: {blocks: 3}", "config: {bloks: 3}", "config.bloks"),
        ("recipe: small", "recipe: smal", "runs.swift.recipe"),
        ("architecture: ddn", "architecture: dnn", "dnn"),
        ("  ddn:", "  my-run; rm:", "my-run; rm"),
        ("  ddn:", "  swift:", "duplicate key"),
        ("rain: wide", "rain: wid", "synthetic.training.rain"),
        ("device: auto", "device: 'cuda:99'", "cuda:99 was asked for"),
        ("datasets: {}", "datasets: {", "line"),
        ("seeds: [0]", "seeds: [0, 0]", "seeds: one is listed twice"),
        ("like: pmg_m4", "like: pmg_m5", "runs.pmg_m1.like: pmg_m5 is not one of"),
        ("pmg_m4: {", "pmg_m4: {like: pmg_m1, ", "leads back to"),
        ("datasets: {}", "own_runs: {}", "derain init ."),
        ("architecture: identity", "architecture: swift, config: {gated: false}", "runs.input"),
        ("architecture: identity", "outputs: outputs/mine", "keep yours elsewhere"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, monkeypatch, right, wrong, named):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text((ROOT / "params.yaml").read_text().replace(right, wrong))
    with pytest.raises(SystemExit) as stop, one_line_errors():
        stage("check_params")
    assert refused((1, "", stop.value.code), named)


def test_the_gpu_profile_reruns_the_public_one_on_the_same_data():
    public, gpu = (params.load(ROOT / "profiles" / name / "params.yaml") for name in ("public", "gpu"))
    assert (gpu.datasets, gpu.synthetic, gpu.test_sets) == (public.datasets, public.synthetic, public.test_sets)
    assert (
        all(mix == public.mixes[name] for name, mix in gpu.mixes.items())
        and gpu.report.studies.keys() == public.report.studies.keys()
    )
    assert gpu.trained.keys() == public.trained.keys() & public.entries.keys()


def test_variants_and_defaults_are_written_out():
    runs = params.load(ROOT / "params.yaml").runs
    variant = runs["pmg_m1_single_scale"]
    assert variant.config == {"channels": 8, "networks": "rain", "multi_scale": False}
    assert (variant.method, variant.recipe, variant.train_set) == ("pmg_m1_single_scale", "ablation", "synthetic")
    assert runs["input"].train_set == ""


def test_an_empty_workspace_runs_as_it_is(tmp_path, monkeypatch):
    init(tmp_path, profile="empty")
    monkeypatch.chdir(tmp_path)
    every_stage()
    assert pd.read_csv("reports/empty/leaderboard.csv").query("source == 'measured'").empty


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(PipelineError, match="already exists"):
        init(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_help_and_reports_need_no_torch():
    code = "import sys, derain_pipeline.cli as cli, derain_pipeline.stages.report\ntry: cli.main(['--help'])\n"
    code += "except SystemExit: sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


OFFICIAL = [
    ("Rain1200/DID-MDN-training/Rain_Heavy/train2018new/{}.jpg", "right"),
    ("Rain1200/DID-MDN-test/{}.jpg", "right"),
    *(
        (f"Rain200{kind}/{split}/rain/X2/norain-{{}}x2.png", f"Rain200{kind}/{split}/norain/norain-{{}}.png")
        for kind in "HL"
        for split in ("train", "test")
    ),
    ("Rain1400/testing/rainy_image/{}_1.jpg", "Rain1400/testing/ground_truth/{}.jpg"),
    *((f"Reference24/{split}/input/{{}}.png", f"Reference24/{split}/target/{{}}.png") for split in ("train", "test")),
    ("Rain800/test_syn/{}.jpg", "left"),
    *((f"Rain100{kind}/rainy/rain-{{:03d}}.png", f"Rain100{kind}/norain-{{:03d}}.png") for kind in "LH"),
]


def test_the_paper_profile_runs_whole_on_trees_in_the_official_layouts(tmp_path, monkeypatch):
    for at, patterns in enumerate(OFFICIAL):
        tree(tmp_path / "official", *patterns, range(10 * at, 10 * at + 3))
    tree(tmp_path / "official", *OFFICIAL[2], [30])  # a Rain200H test pair, leaked into its training split
    init(tmp_path / "paper", profile="paper")
    monkeypatch.chdir(tmp_path / "paper")
    monkeypatch.setenv("DERAIN_DATA", str(tmp_path / "official"))

    def shrink(settings):
        settings["lpips"]["enabled"] = False
        for source in settings["datasets"].values():
            source.update(release=None, download=[])
        for recipe in (*settings["test_sets"].values(), *settings["mixes"].values()):
            recipe["parts"] = [part | {"take": 2} if "take" in part else part for part in recipe["parts"]]
        for recipe in settings["recipes"].values():
            recipe.update(steps=2, batch=2, crop=32, validations=1)
        settings["defaults"]["config"] = {"channels": 8}
        settings["machine"]["jobs"] = 1
        settings["runs"]["layer_priors"]["config"] = {"background_components": 4}

    edit(Path(), shrink)
    every_stage()
    board = pd.read_csv("reports/paper/leaderboard.csv").query("source == 'measured'").set_index(["run", "test_set"])
    assert {run for run, _ in board.index} == set(params.load().entries)
    assert board.loc[("pmg_rain200h", "rain200h"), "leaked"] == 1 and pd.isna(
        board.loc[("pmg_rain200h", "rain200h"), "rank"]
    )
    assert board.loc[("pmg_weighted", "rain200h"), "leaked"] == 0 < board.loc[("pmg_weighted", "rain200h"), "rank"]
    assert board.loc[("demo_mix12000", "rain1"), "n"] == 10


def test_the_worked_example_joins_the_leaderboard(workspace):
    """The code and the entries come from the manual itself."""
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/adding.md").read_text(), re.S)))
    Path("my_net.py").write_text(blocks["python"])
    tree(workspace / "my_data", "train/rain/{}.png", "train/gt/{}.png", range(6))
    tree(workspace / "my_data", "test/rain/{}.png", "test/gt/{}.png", range(6, 9))
    shutil.copytree("my_data/test/rain", "their_outputs")

    def change(settings):
        for section, entries in YAML(typ="safe").load(blocks["yaml"]).items():
            settings.setdefault(section, {}).update(entries)
        settings["recipes"]["mine"].update(steps=3)

    edit(workspace, change)
    every_stage()
    board = pd.read_csv("reports/quick/leaderboard.csv").query("test_set == 'my_test'").set_index("run")
    assert board.loc["theirs", "psnr_y"] == board.loc["input", "psnr_y"] != board.loc["my_net", "psnr_y"]
    assert board.loc["my_net", "steps"] == 3
