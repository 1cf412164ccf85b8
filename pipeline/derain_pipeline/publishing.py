"""What the project publishes from its committed results: quoted figures, the public page, the packaged leaderboard.

A page marks the place of a figure with `<!-- NAME -->` and `<!-- end -->`. Run it through `make publish`.
"""

import html
import re
from pathlib import Path

from derain_benchmarks import results
from derain_benchmarks.leaks.findings import Findings
from derain_benchmarks.reports import document, leaks, matrix, names, page, plots, studies
from derain_benchmarks.reports.board import Board
from derain_benchmarks.reports.paper import PaperTable
from derain_benchmarks.reports.speed import Speeds
from derain_benchmarks.reports.summary import POOLED
from derain_benchmarks.reports.tables import Heading, Table, shown
from derain_benchmarks.text import markdown_text
from derain_common import files
from derain_pipeline import params, workspace

PAGES = ("README.md", "reports/README.md", "docs/model-card.md", "docs/speed.md")
REAL_SETS = ("rain100l", "rain100h", "rain12", "rain800")
NOT_YET = "No result yet.\n"


def _score(board: Board, run: str, test_set: str, metric: str) -> str:
    row = board.find(run, test_set)
    if row is None:
        return ""
    return shown(row.mean(metric), metric) + ("" if row.entry.whole else f" (n = {row.n})")


def claims(board: Board) -> str:
    """Every study's claims in one table."""
    rows = []
    for study in board.settings.studies.values():
        rows += [Heading(study.title), *studies.claims_table(board, study).rows]
    table = Table("", ["Claim", "Our difference (dB)", "Published", "Here"], rows)
    return table.markdown(0) if table.groups() else NOT_YET


def shipped(board: Board) -> Table:
    """The default model beside the input."""
    rows = []
    for row in (row for row in board.rows if row.run == "swift"):
        test_set = row.scores.test_set
        metric = POOLED if board.headline(test_set) == POOLED else "psnr_y"
        scores = (_score(board, run, test_set, metric) for run in ("input", "swift"))
        rows.append([names.test_set(test_set).name, str(row.n), names.metric(metric).name, *scores])
    return Table("", ["Test set", "n", "Metric", "Input", "Swift, as shipped"], rows)


def real_leaks(findings: Findings, settings: params.Params) -> Table:
    """Between the real sets alone: the synthetic ones only repeat their photos."""
    real = [
        leak
        for leak in findings.leaks
        if leak.test_set in REAL_SETS and leak.train.partition("/")[0] in settings.datasets
    ]
    return leaks.table(findings.model_copy(update={"leaks": real}))


def _picture(board: Board, kind: str, folder: str) -> str:
    """The first plot of a kind, for a page from which the public reports are in `folder`."""
    plot = next((plot for plot in plots.of(board) if plot.kind == kind), None)
    if plot is None:
        return NOT_YET
    picture = f'<img src="{folder}/plots/{plot.name}.png" width="480" alt="{html.escape(plot.caption)}">'
    return f"{picture}\n\n*{markdown_text(plot.caption)}*\n"


def figures(root: Path, settings: params.Params, board: Board) -> dict[str, str]:
    """The text of each marked place, by name, from the `public` profile's `settings` and `board`."""
    packaged = root / "profiles/shipped"
    tables = {section.key: section.tables[0].markdown(0) for section in document.sections(board, ())}
    travel = matrix.travel(board)
    speeds = [results.read(Speeds, path) for path in sorted((root / "reports/speed").glob("*.json"))]
    findings = results.read(Findings, root / "profiles/public" / workspace.AUDIT)
    return {key: tables.get(key, NOT_YET) for key in ("reproduced", "photos")} | {
        "headline": PaperTable(board.summary()).markdown(),
        "plot": _picture(board, "pareto", "reports/public"),
        "travel": _picture(board, "travel", "public") + (f"\n{travel.note}\n" if travel else ""),
        "shipped": shipped(workspace.board(params.load(packaged / params.FILE), packaged)).markdown(0),
        "leaks": real_leaks(findings, settings).markdown(0),
        "claims": claims(board),
        "speeds": "\n".join(each.table().markdown(3) for each in speeds),
    }


def pages(root: Path) -> dict[Path, str]:
    """What each published file under `root` should hold."""
    public = root / "profiles/public"
    settings = params.load(public / params.FILE)
    board = workspace.board(settings, public)
    texts, block = figures(root, settings, board), re.compile(r"(<!-- (?!end)([\w ]+) -->\n).*?(?=<!-- end -->)", re.S)
    return {
        root / "reports/public/index.html": page.render(board, settings.profile),
        root / "benchmarks/derain_benchmarks/leaderboard.json": board.summary().model_dump_json() + "\n",
        **{
            root / name: block.sub(lambda found: found[1] + texts[found[2]], (root / name).read_text("utf-8"))
            for name in PAGES
        },
    }


if __name__ == "__main__":
    for path, text in pages(Path()).items():
        files.write_text(path, text)
