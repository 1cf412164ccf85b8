"""The figures that the READMEs and the manual quote, generated from the committed results.

A page marks the place of each with `<!-- NAME -->` and `<!-- end -->`. Run it in the checkout, through `make publish`.
"""

import re
from pathlib import Path

from derain_benchmarks import results
from derain_benchmarks.leaks.findings import Findings
from derain_benchmarks.reports import leaks, studies
from derain_benchmarks.reports.board import Board, Row, shown
from derain_benchmarks.reports.speed import Speeds
from derain_benchmarks.reports.tables import Table
from derain_pipeline import params, workspace

PAGES = ("README.md", "reports/README.md", "docs/model-card.md", "docs/speed.md")
HOME_SETS = ("rain100l", "rain100h", "rain800")
HEADLINE = {"input": "input", "swift_general": "swift, as shipped"}
TRACKS = ("swift", "pmg", "demo")


def _score(board: Board, run: str, test_set: str, metric: str | None = None) -> str:
    metric = metric or board.headline(test_set)
    row = next((row for row in board.rows if (row.run, row.scores.test_set) == (run, test_set)), None)
    return shown(row.mean(metric), metric) if row else ""


def _columns(board: Board) -> list[str]:
    return [f"{test_set} {board.headline(test_set)}" for test_set in HOME_SETS]


def _latency(row: Row) -> str:
    return f"{row.cost.latency_ms:g}" if row.cost else ""


def headline(board: Board) -> Table:
    """Each method on its home tracks: the Rain200 mix for Rain100, and Rain800's own split for Rain800."""
    lines = [(label, [run] * 3) for run, label in HEADLINE.items()]
    lines[1:1] = [(method, [method, method, f"{method}_rain800"]) for method in reversed(TRACKS)]
    rows = []
    for label, runs in lines:
        trained = dict.fromkeys(board.row(*pair) for pair in zip(runs[1:], HOME_SETS[1:], strict=True))
        seconds = " / ".join(dict.fromkeys(f"{row.train_seconds:.0f}" for row in trained if row.training))
        scores = [_score(board, *pair) for pair in zip(runs, HOME_SETS, strict=True)]
        rows.append([label, *scores, seconds, _latency(board.row(runs[0], HOME_SETS[0])) if seconds else ""])
    training = board.row("pmg", HOME_SETS[0]).training
    note = f"One seed each, on one {training.device}." if training else ""
    return Table("", ["Method", *_columns(board), "Training (s)", "512x512 (ms)"], rows, note)


def overview(board: Board) -> Table:
    """Every listed run on the three real sets."""
    firsts = {row.run: row for row in board.rows if row.listed and row.scores.test_set in HOME_SETS}
    rows = [
        [
            *(row.run, row.result.train_set or "none"),
            *(_score(board, row.run, test_set) for test_set in HOME_SETS),
            *([row.budget, f"{row.train_seconds:.0f}", row.training.device] if row.training else [""] * 3),
            _latency(row),
        ]
        for row in sorted(firsts.values(), key=lambda row: (row.result.train_set, -row.merit("psnr_y")))
    ]
    return Table("", ["Run", "Training set", *_columns(board), "Budget", "Training (s)", "Device", "ms"], rows)


def claims(board: Board) -> Table:
    tables = {study.title: studies.claims_table(board, study) for study in board.settings.studies.values()}
    rows = [[title, *row] for title, table in tables.items() for row in table.rows]
    return Table("", ["Study", "Claim", "Our difference (dB)", "Published", "Here"], rows)


def general(board: Board) -> Table:
    rows = []
    for row in (row for row in board.rows if row.run == "swift_general"):
        test_set = row.scores.test_set
        metric = "psnr_y_pooled" if board.headline(test_set) == "psnr_y_pooled" else "psnr_y"
        rows.append(
            [test_set, str(row.n), metric, *(_score(board, run, test_set, metric) for run in ("input", row.run))]
        )
    row = board.row("swift_general", HOME_SETS[0])
    note = (
        f"Trained for {row.budget} in {row.train_seconds:.0f} s on one {row.training.device}." if row.training else ""
    )
    return Table("", ["Test set", "n", "Metric", "Input", "swift"], rows, note)


def figures(root: Path) -> dict[str, str]:
    public = root / "profiles/public"
    board = workspace.board(params.load(public / params.FILE), public)
    found = leaks.table(results.read(Findings, public / workspace.AUDIT))
    real = Table(
        "",
        found.header,
        [
            row
            for row in found.rows
            if row[0] in HOME_SETS and not str(row[2]).endswith(("haze_train", "scattering_train"))
        ],
    )
    tables = {make.__name__: make(board) for make in (headline, overview, claims, general)} | {"leaks": real}
    texts = {name: table.markdown(0) for name, table in tables.items()}
    for path in sorted((root / "reports/speed").glob("*.json")):
        texts[f"speed {path.stem}"] = results.read(Speeds, path).table().markdown(3)
    seconds = sum(
        trial.training.train_seconds
        for result in board.results
        for trial in result.trials
        if trial.training and "CPU" not in trial.training.device
    )
    return texts | {"minutes": f"The runs that trained on the GPU took {seconds / 60:.0f} minutes of it in all.\n"}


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
