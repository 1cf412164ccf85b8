"""The committed reports and quoted figures follow from the committed results."""

from itertools import product

import pandas as pd
import pytest
from workspaces import ROOT

from derain_benchmarks.reports import leaderboard, studies
from derain_pipeline import params, publishing, workspace


def test_quoted_figures_have_not_drifted():
    for path, text in publishing.pages(ROOT).items():
        assert "<!-- end -->" in text and path.read_text("utf-8") == text, f"{path}: run `make publish`"


@pytest.mark.parametrize("folder", [".", "profiles/public"])
def test_committed_tables_follow_from_committed_results(folder):
    settings = params.load(ROOT / folder / "params.yaml")
    board, reports = workspace.board(settings, ROOT / folder), ROOT / folder / settings.folders.reports
    assert (reports / "leaderboard.csv").read_text("utf-8") == leaderboard.as_csv(board)
    assert all(table.markdown() in (reports / "ablations.md").read_text("utf-8") for table in studies.tables(board))


def test_public_results_were_made_with_the_committed_recipes():
    settings = params.load(ROOT / "profiles/public/params.yaml")
    for result in workspace.board(settings, ROOT / "profiles/public").results:
        if entry := settings.trained.get(result.run):
            assert result.recipe.items() >= settings.recipes[entry.recipe].model_dump(mode="json").items()
            assert [trial.seed for trial in result.trials] == entry.seeds
            assert all(scores.leaked == 0 for scores in result.trials[0].scores)


def test_both_networks_beat_the_input_by_3_db_in_quick():
    scores = pd.read_csv(ROOT / "reports/quick/leaderboard.csv").pivot(index="run", columns="test_set", values="psnr_y")
    assert (scores.loc[["pmg", "demo"]] - scores.loc["input"]).min(axis=None) > 3


def test_every_public_run_has_a_result_and_every_method_a_row_on_each_real_set():
    board = workspace.board(params.load(ROOT / "profiles/public/params.yaml"), ROOT / "profiles/public")
    listed = {(row.result.method, row.scores.test_set) for row in board.rows if row.listed}
    assert not board.missing
    assert listed >= set(product({method for method, _ in listed}, publishing.HOME_SETS))


@pytest.mark.parametrize(("test_set", "expected"), [("rain100l", 37.61), ("rain100h", 29.49)])
def test_prenets_released_weights_scored_what_they_should(test_set, expected):
    scores = pd.read_csv(ROOT / "reports/public/leaderboard.csv").set_index("run")
    assert scores.psnr_y[f"prenet_released_{test_set}"] == pytest.approx(expected, abs=0.02)
