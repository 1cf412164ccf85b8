import math
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from workspaces import edit, stage

from derain_benchmarks import results
from derain_benchmarks.errors import DataError
from derain_benchmarks.reports import leaderboard, studies
from derain_benchmarks.reports.board import Board
from derain_benchmarks.reports.intervals import half_width
from derain_benchmarks.reports.settings import Report, Study

NAMES = ["<b>x", "=1+1", "a_b%", "a|b", "$\\input{x}$", "</script>'"]
IMAGES = 30


def result(run, offset, *, seeds=(0.0,), train_set="mix", steps=10, **scores):
    base = np.random.RandomState(0).normal(30, 3, IMAGES)
    fields = {"test_set": "rain100l", "fingerprint": "f", "size": IMAGES, "leaked": 0, "outputs_sha256": "o"} | scores
    names = [str(index) for index in range(IMAGES)]
    training = results.Training(steps=steps, train_seconds=1, device="d", commit="c", curves={})
    trials = [
        results.Trial(
            seed=seed,
            training=training,
            scores=[
                results.Scores(
                    names=names,
                    backgrounds=names,
                    metrics=dict.fromkeys(results.FIDELITY_METRICS, tuple(base + offset + luck)),
                    **fields,
                )
            ],
        )
        for seed, luck in enumerate(seeds)
    ]
    recipe = {"steps": steps, "batch": 1, "crop": 16}
    return results.Result(
        run=run, method=run, train_set=train_set, budget="b", recipe=recipe, device="d", commit="c", trials=trials
    )


def board(folder, *stored):
    for each in stored:
        results.write(each, folder / "runs" / f"{each.run}.json")
    return Board(folder, [each.run for each in stored], Report())


def needs(program):
    path = shutil.which(program)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"{program} is not installed")
    return path


def test_only_like_is_ranked_with_like(tmp_path):
    unlike = {
        "pixels": {"fingerprint": "g"},
        "data": {"train_set": "more"},
        "seen": {"leaked": 2},
        "subset": {"size": 99},
    }
    found = board(
        tmp_path, result("low", 0), result("high", 1), *(result(run, 9, **how) for run, how in unlike.items())
    )
    ranks = {row.run: found.rank(row) for row in found.rows}
    assert ranks == {"high": 1, "low": 2, "pixels": 1, "data": 1, "seen": None, "subset": None}
    leaderboard.write(found, tmp_path, "test")
    cited = pd.read_csv(tmp_path / "leaderboard.csv").query("source == 'published'")
    assert len(cited) and cited["rank"].isna().all() and cited["note"].notna().all()
    assert cited.query("method == 'prenet'")[["psnr_y_float"]].squeeze() == 37.48
    assert (
        "30 of 99" in (tmp_path / "leaderboard.md").read_text()
        and "(2 seen)" in (tmp_path / "leaderboard.md").read_text()
    )


def test_a_run_without_a_result_is_named(tmp_path):
    board(tmp_path, result("done", 0))
    study = Study(title="t", test_set="rain100l", rows=[{"run": "pending", "label": "p"}])
    found = Board(tmp_path, ["done", "pending"], Report(studies={"s": study}))
    leaderboard.write(found, tmp_path, "test")
    assert "Not run yet: pending." in (tmp_path / "leaderboard.md").read_text() and not list(studies.tables(found))


def test_an_infinite_score_leaves_no_nan_in_any_table(tmp_path):
    leaderboard.write(board(tmp_path, result("perfect", math.inf), result("other", 0)), tmp_path, "test")
    assert all("nan" not in path.read_text().lower() for path in tmp_path.glob("leaderboard.*"))


def test_intervals_cover_the_truth_about_95_times_in_100():
    random, covered = np.random.RandomState(0), 0
    for _ in range(400):
        values = random.normal(0, 0.3, (3, 1)) + np.repeat(random.normal(0, 1, 20), 2) + random.normal(0, 0.2, (3, 40))
        covered += abs(values.mean()) < half_width(values, [str(index // 2) for index in range(40)])
    assert 0.92 < covered / 400 < 0.995


def test_each_claim_gets_its_verdict(tmp_path):
    offsets = {"base": (0, 0.3, 0.6), "better": (0.2, 0.51, 0.79), "noisy": (0.5, 0, 0.55), "once": (5,)}
    found = board(
        tmp_path, *(result(run, 0, seeds=seeds) for run, seeds in offsets.items()), result("longer", 0, steps=20)
    )
    rows = [{"run": run, "label": run} for run in offsets]
    claims = [("better", "base"), ("base", "better"), ("noisy", "base"), ("once", "base")]
    study = Study(title="t", test_set="rain100l", rows=rows, claims=claims)
    findings = [verdict.finding for verdict in studies.verdicts(found, study)]
    assert findings == ["same direction", "opposite direction", "not separable", "not separable (one seed)"]
    with pytest.raises(DataError, match="budget"):
        studies.rows_of(found, Study(title="t", test_set="rain100l", rows=[*rows, {"run": "longer", "label": "l"}]))


def test_reports_rebuild_from_results_alone_to_the_same_bytes(workspace):
    def files():
        return {path: path.read_bytes() for path in Path("reports").rglob("*.*") if path.stem not in ("index", "maps")}

    before = files()
    for folder in ("reports", "data", "weights", "outputs"):
        shutil.rmtree(folder)
    stage("report")
    assert files() == before and len(before) > 6


@pytest.fixture
def awkward(workspace):
    runs = {
        f"run{at}": {"method": name, "architecture": "guided_filter", "config": {"radius": at + 1}}
        for at, name in enumerate(NAMES)
    }
    edit(workspace, lambda settings: settings["baselines"].update(runs))
    for run in runs:
        stage("evaluate", run)
    stage("report"), stage("gallery")
    return workspace / "reports/quick"


def test_names_stay_text_in_csv_markdown_and_latex(awkward):
    assert set(pd.read_csv(awkward / "leaderboard.csv").method) == {"input", "pmg", "'=1+1", *NAMES} - {"=1+1"}
    markdown = (awkward / "leaderboard.md").read_text()
    assert "<b>" not in markdown and "a\\|b" in markdown
    assert len({line.replace("\\|", "").count("|") for line in markdown.splitlines() if line.startswith("|")}) == 1
    document = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{leaderboard}\end{document}"
    done = subprocess.run([needs("pdflatex"), "-halt-on-error", document], cwd=awkward, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert r"\textbf{" in (awkward / "leaderboard.tex").read_text()


def test_the_page_works_offline_in_chromium(awkward):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=needs("chromium")).new_context(offline=True).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.goto((awkward / "index.html").as_uri())

        def scores():
            return [float(text.split()[0]) for text in page.locator(".score").all_inner_texts()]

        assert (
            set(NAMES) < set(page.locator(".board td:nth-child(2)").all_inner_texts())
            and not page.locator("td b").count()
        )
        assert min(scores()) > 5
        page.select_option("#metric", "ssim_y")
        for descending in (True, False):
            page.click(".metric")
            assert scores() == sorted(scores(), reverse=descending) and max(scores()) <= 1
        shown = page.get_attribute("#after", "src")
        page.select_option("#right", "target")
        assert (
            page.get_attribute("#after", "src") != shown
            and page.evaluate("after.decode().then(() => after.naturalWidth)") == 64
        )
        page.fill("#split", "20"), page.fill("#zoom", "4")
        assert "80%" in page.get_attribute("#clip", "style") and "scale(4)" in page.get_attribute("#before", "style")
        assert not faults
