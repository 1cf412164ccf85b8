"""The committed reports and quoted figures follow from the committed results."""

import re
from pathlib import Path

import pandas as pd
import pytest
from workspaces import ROOT

from derain_benchmarks.reports import document, plots
from derain_common.files import sha256_of
from derain_pipeline import inventory, params, publishing, runs, workspace


def test_quoted_figures_have_not_drifted():
    for path, text in publishing.pages(ROOT).items():
        assert path.suffix != ".md" or "<!-- end -->" in text
        assert path.read_text("utf-8") == text, f"{path}: run `make publish`"


def test_the_public_page_shows_plots_and_no_image_of_the_data():
    text = (ROOT / "reports/public/index.html").read_text("utf-8")
    pictures = re.findall(r'src="([^"]*)"', text)
    assert pictures and "data:image" not in text and "gallery/" not in text
    assert all(name.startswith("plots/") and (ROOT / "reports/public" / name).exists() for name in pictures)


@pytest.mark.parametrize("folder", [".", "profiles/public"])
def test_committed_tables_follow_from_committed_results(folder):
    settings = params.load(ROOT / folder / "params.yaml")
    board, reports = workspace.board(settings, ROOT / folder), ROOT / folder / settings.folders.reports
    wanted = plots.of(board)
    for name, text in document.texts(board, settings.profile, wanted).items():
        assert (reports / name).read_text("utf-8") == text, name
    assert {path.stem for path in (reports / "plots").iterdir()} == {plot.name for plot in wanted}


def test_public_results_are_of_the_committed_parameters_data_and_weights(monkeypatch):
    monkeypatch.chdir(ROOT / "profiles/public")
    settings = params.load()
    contents = inventory.read(settings)
    files = [file for folder in settings.folders.published for file in Path(folder).glob("*.safetensors")]
    hashes = [sha256_of(file) for file in files]
    assert len(set(hashes)) == len(hashes) and sum(file.stat().st_size for file in files) < 40e6
    for name in settings.entries:
        result = runs.result_of(name)
        assert result and not runs.faults(settings, contents, name), name
        if name in settings.trained:
            assert result.trials[0].weights_sha256 in hashes or not settings.runs[name].leaderboard
            assert all(scores.leaked == 0 for scores in result.trials[0].scores if scores.test_set != "rain12")


def test_both_networks_beat_the_input_by_3_db_in_quick():
    scores = pd.read_csv(ROOT / "reports/quick/leaderboard.csv").pivot(index="run", columns="test_set", values="psnr_y")
    assert (scores.loc[["pmg", "demo"]] - scores.loc["input"]).min(axis=None) > 3


def test_every_public_method_has_a_row_on_light_and_heavy_rain():
    board = workspace.board(params.load(ROOT / "profiles/public/params.yaml"), ROOT / "profiles/public")
    listed = {(row.result.method, row.scores.test_set) for row in board.rows if row.listed}
    assert listed >= {(method, "rain100l") for method in ("pmg", "demo", "swift", "prenet", "did_mdn", "dsc")}
    assert listed >= {(method, test_set) for method, _ in listed for test_set in ("rain100l", "rain100h")}


@pytest.mark.parametrize(("test_set", "expected"), [("rain100l", 37.61), ("rain100h", 29.49)])
def test_prenets_released_weights_scored_what_they_should(test_set, expected):
    scores = pd.read_csv(ROOT / "reports/public/leaderboard.csv").query("source == 'measured' and method == 'prenet'")
    own = scores[(scores.test_set == test_set) & scores.run.str.endswith(test_set)]
    assert own.psnr_y.item() == pytest.approx(expected, abs=0.02)
