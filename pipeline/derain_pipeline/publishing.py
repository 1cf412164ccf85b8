"""The figures that the READMEs and the manual quote, generated from the committed results.

A page marks the place of each with `<!-- NAME -->` and `<!-- end -->`. Run it in the checkout, through `make publish`.
"""

import re
from collections.abc import Collection
from pathlib import Path

from derain_benchmarks import results
from derain_benchmarks.leaks.findings import Findings
from derain_benchmarks.reports import leaks, studies
from derain_benchmarks.reports.board import POOLED, Board, shown
from derain_benchmarks.reports.speed import Speeds
from derain_benchmarks.reports.tables import Table
from derain_pipeline import params, workspace

PAGES = ("README.md", "reports/README.md", "docs/model-card.md", "docs/speed.md")
HOME_SETS = ("rain100l", "rain100h", "rain800")
HEADLINE_METHODS = ("input", "demo", "pmg", "swift")


def _score(board: Board, run: str, test_set: str, metric: str) -> str:
    row = next((row for row in board.rows if (row.run, row.scores.test_set) == (run, test_set)), None)
    if row is None:
        return ""
    return shown(row.mean(metric), metric) + f" (n = {row.n})" * (row.n < row.scores.size)


def overview(board: Board, methods: Collection[str] | None = None) -> Table:
    """Every listed run, or those of some methods, on the three real sets."""
    listed = [row for row in board.rows if row.listed and (not methods or row.result.method in methods)]
    firsts = {row.run: row for row in reversed(listed) if row.scores.test_set in HOME_SETS}
    rows = [
        [
            *(row.run, row.result.train_set or "none"),
            *(_score(board, row.run, test_set, board.headline(test_set)) for test_set in HOME_SETS),
            *([row.budget, f"{row.train_seconds:.0f}", row.training.device] if row.training else [""] * 3),
        ]
        for row in sorted(firsts.values(), key=lambda row: (row.result.train_set, -row.merit("psnr_y")))
    ]
    scores = [f"{test_set} {board.headline(test_set)}" for test_set in HOME_SETS]
    return Table("", ["Run", "Training set", *scores, "Steps x batch x crop", "Training (s)", "Device"], rows)


def claims(board: Board) -> str:
    tables = {study.title: studies.claims_table(board, study) for study in board.settings.studies.values()}
    rows = [[title, *row] for title, table in tables.items() for row in table.rows]
    header = ["Study", "Claim", "Our difference (dB)", "Published", "Here"]
    return Table("", header, rows).markdown(0) if rows else "No study has been run yet.\n"


def shipped(board: Board) -> Table:
    rows = []
    for row in (row for row in board.rows if row.run == "swift"):
        test_set = row.scores.test_set
        metric = POOLED if board.headline(test_set) == POOLED else "psnr_y"
        rows.append(
            [test_set, str(row.n), metric, *(_score(board, run, test_set, metric) for run in ("input", "swift"))]
        )
    return Table("", ["Test set", "n", "Metric", "Input", "swift, as shipped"], rows)


def real_leaks(findings: Findings, settings: params.Params) -> Table:
    """Between the real sets alone: the synthetic ones only repeat their photos."""
    real = [
        leak
        for leak in findings.leaks
        if leak.test_set in HOME_SETS and leak.train.partition("/")[0] in settings.datasets
    ]
    return leaks.table(findings.model_copy(update={"leaks": real}))


def figures(root: Path) -> dict[str, str]:
    public, packaged = root / "profiles/public", root / "profiles/shipped"
    settings = params.load(public / params.FILE)
    board = workspace.board(settings, public)
    tables = {
        "headline": overview(board, HEADLINE_METHODS),
        "overview": overview(board),
        "shipped": shipped(workspace.board(params.load(packaged / params.FILE), packaged)),
        "leaks": real_leaks(results.read(Findings, public / workspace.AUDIT), settings),
    }
    speeds = [
        results.read(Speeds, path).table().markdown(3) for path in sorted((root / "reports/speed").glob("*.json"))
    ]
    return {name: table.markdown(0) for name, table in tables.items()} | {
        "claims": claims(board),
        "speeds": "\n".join(speeds),
        "missing": "".join(board.not_run()) or "Every run of the `public` profile has a result.\n",
    }


def pages(root: Path) -> dict[Path, str]:
    """What each page should hold."""
    texts, block = figures(root), re.compile(r"(<!-- (?!end)([\w ]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
    return {
        root / page: block.sub(lambda found: found[1] + texts[found[2]], (root / page).read_text("utf-8"))
        for page in PAGES
    }


if __name__ == "__main__":
    for page, text in pages(Path()).items():
        page.write_text(text, "utf-8")
