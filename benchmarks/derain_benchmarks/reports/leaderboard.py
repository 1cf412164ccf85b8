"""The leaderboard as CSV, Markdown and LaTeX."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from derain_benchmarks.reports.board import POOLED, Board, Row, published, shown
from derain_benchmarks.reports.tables import Cell, Table
from derain_benchmarks.results import METRICS
from derain_benchmarks.text import spreadsheet_text

PROTOCOLS = {
    "y": ("psnr_y", "ssim_y"),
    "y_float": ("psnr_y_float", "ssim_y_downsampled"),
    "rgb": ("psnr_rgb", "ssim_rgb"),
    "unstated": ("psnr_unstated", "ssim_unstated"),
}
COLUMNS = (
    *("method", "run", "train_set", "test_set", "source", "rank", "n", *METRICS, POOLED),
    *(f"{metric}_interval" for metric in METRICS),
    *("seeds", "leaked", "steps", "batch", "crop", "train_seconds", "device", "parameters", "macs", "latency_ms"),
    *("latency_device", "fingerprint", "commit", *PROTOCOLS["unstated"], "note", "start_from"),
)
PREFACE = """Means over images, with 95% intervals over backgrounds and seeds. Rows are ranked only within one test set
and one training set; **best** and _second_ are marked there. A row has no rank if it covers a subset, or if its
training data gives test images away. The budget is steps x batch x crop. MACs and latency are for one 512x512 image.
"""


def _record(board: Board, row: Row) -> dict[str, object]:
    result, training = row.result, row.training
    numbers = {metric: row.mean(metric) for metric in (*METRICS, POOLED)}
    numbers |= {f"{metric}_interval": row.interval(metric) for metric in METRICS}
    record: dict[str, object] = {name: round(value, 5) for name, value in numbers.items() if value is not None}
    if training:
        record |= {key: result.recipe[key] for key in ("steps", "batch", "crop")}
        record["start_from"] = result.recipe.get("start_from", {}).get("run")
        record["train_seconds"] = round(row.train_seconds, 1)
    if row.cost:
        record |= row.cost.model_dump(exclude={"device"}) | {"latency_device": row.cost.device}
    return record | {
        **result.model_dump(include={"method", "run", "train_set"}),
        **row.scores.model_dump(include={"test_set", "leaked", "fingerprint"}),
        "source": "measured",
        "rank": board.rank(row),
        "n": row.n,
        "seeds": len(result.trials),
        "device": training.device if training else result.device,
        "commit": training.commit if training else result.commit,
        "note": board.settings.notes.get(result.train_set),
    }


def _published(test_set: str) -> list[dict[str, str]]:
    return [score for score in published() if score["test_set"] == test_set]


def as_csv(board: Board) -> str:
    records = [_record(board, row) for row in board.rows]
    for test_set in dict.fromkeys(row.scores.test_set for row in board.rows):
        for score in _published(test_set):
            figures = dict(zip(PROTOCOLS[score["protocol"]], (score["psnr"], score["ssim"]), strict=True))
            records.append({**score, **figures, "source": "published", "note": score["source"]})
    cells = [[record.get(column) for column in COLUMNS] for record in records]
    safe = [[spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in cells]
    return pd.DataFrame(safe, columns=COLUMNS, dtype=object).to_csv(index=False, lineterminator="\n")


def _score(board: Board, row: Row, metric: str, *, interval: bool) -> Cell:
    text = shown(row.mean(metric), metric, row.interval(metric) if interval else None)
    rank, rivals = board.rank(row, metric), sum(peer.mean(metric) is not None for peer in board.peers(row))
    return Cell(text, "best" if rank == 1 and rivals > 1 else "second" if rank == 2 else None)


def describe(board: Board, row: Row) -> list[str]:
    """Rank, method, run, training set, and how much of the test set counts."""
    count = f"{row.n} of {row.scores.size}" if row.n < row.scores.size else str(row.n)
    count += f" ({row.scores.leaked} seen)" if row.scores.leaked else " (not audited)" * (row.scores.leaked is None)
    return [str(board.rank(row) or ""), row.result.method, row.run, row.result.train_set or "none", count]


def costs(row: Row) -> list[str]:
    """Parameters, GMACs, latency, budget, training time and device."""
    cost, training = row.cost, row.training
    size = (
        [f"{cost.parameters / 1e6:.3g}", f"{cost.macs / 1e9:.1f}" if cost.macs else "", f"{cost.latency_ms:g}"]
        if cost
        else [""] * 3
    )
    return size + (
        [row.budget, f"{row.train_seconds:.0f}", training.device] if training else ["", "", row.result.device]
    )


DESCRIBED = ("Rank", "Method", "Run", "Training set", "n")
COSTS = ("Params (M)", "GMACs", "Latency (ms)", "Budget", "Training (s)", "Device")


def notes(board: Board, rows: list[Row]) -> str:
    train_sets = dict.fromkeys(row.result.train_set for row in rows)
    said = [f"{name}: {board.settings.notes[name]}" for name in train_sets if name in board.settings.notes]
    return " ".join(
        said + [f"Latency on {device}." for device in sorted({row.cost.device for row in rows if row.cost})]
    )


def title(board: Board, test_set: str, fingerprint: str) -> str:
    ambiguous = sum(name == test_set for name, _ in board.test_sets) > 1
    return f"{test_set} ({fingerprint})" if ambiguous else test_set


def published_table(test_set: str) -> Table:
    keys = ("method", "train_set", "protocol", "psnr", "ssim", "source")
    rows = [[score[key] for key in keys] for score in _published(test_set)]
    header = ["Method", "Training set", "Protocol", "PSNR", "SSIM", "Source"]
    return Table(f"{test_set}: published scores, not ranked", header, rows)


def tables(board: Board) -> Iterator[Table]:
    for (test_set, fingerprint), rows in board.test_sets.items():
        headline = board.headline(test_set)
        wanted = (headline, "psnr_y", "ssim_y", "psnr_rgb", "ssim_rgb", "lpips_vgg")
        metrics = [metric for metric in dict.fromkeys(wanted) if any(row.mean(metric) is not None for row in rows)]
        cells: list[list[str | Cell]] = [
            [*describe(board, row), *(_score(board, row, m, interval=m == headline) for m in metrics), *costs(row)]
            for row in rows
        ]
        yield Table(title(board, test_set, fingerprint), [*DESCRIBED, *metrics, *COSTS], cells, notes(board, rows))
        if (cited := published_table(test_set)).rows:
            yield cited


def write(board: Board, folder: Path, profile: str) -> None:
    every = list(tables(board))
    pages = {
        "csv": as_csv(board),
        "md": "\n".join(
            [f"# Leaderboard: {profile}\n", PREFACE, *board.not_run(), *(table.markdown() for table in every)]
        ),
        "tex": "\n".join(
            ["% Needs \\usepackage{booktabs,graphicx}\n", *(f"{table.latex()}\\clearpage\n" for table in every)]
        ),
    }
    for suffix, text in pages.items():
        (folder / f"leaderboard.{suffix}").write_text(text, encoding="utf-8")
