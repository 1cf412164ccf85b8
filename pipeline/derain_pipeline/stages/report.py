"""Tables and plots, from result files alone: no torch, data or weights."""

from pathlib import Path

from derain_benchmarks import results
from derain_benchmarks.leaks.findings import Findings
from derain_benchmarks.reports import leaderboard, leaks, plots, studies
from derain_pipeline import workspace
from derain_pipeline.params import Params


def run(settings: Params) -> None:
    board, folder = workspace.board(settings), Path(settings.folders.reports)
    ablations = list(studies.tables(board))
    folder.mkdir(parents=True, exist_ok=True)
    leaderboard.write(board, folder, settings.profile)
    pages = {
        "ablations.md": [
            f"# Ablations: {settings.profile}\n",
            studies.PREFACE,
            *board.not_run(),
            *(table.markdown() for table in ablations),
        ],
        "ablations.tex": [f"{table.latex()}\\clearpage\n" for table in ablations],
        "leaks.md": [leaks.table(results.read(Findings, workspace.AUDIT)).markdown(1)],
    }
    for name, parts in pages.items():
        (folder / name).write_text("\n".join(parts), encoding="utf-8")
    plots.write(board, folder / "plots")


if __name__ == "__main__":
    workspace.stage(run)
