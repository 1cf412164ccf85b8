"""Plots from result files. The same results give the same bytes."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derain_benchmarks.reports import studies
from derain_benchmarks.reports.board import POOLED, Board, Row
from derain_benchmarks.reports.settings import Study
from derain_benchmarks.text import plot_text

Item = TypeVar("Item")
COLOURS = colormaps["tab10"]
LABEL = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}
LOOK = {"font.size": 8, "axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.alpha": 0.25}


def _panels(
    path: Path, items: Sequence[Item], draw: Callable[[Axes, Item], None], size: tuple[float, float] = (4.8, 3.6)
) -> None:
    if not items:
        return
    columns = min(len(items), 2 if len(items) == 4 else 3)
    lines = math.ceil(len(items) / columns)
    with style.context(["default", LOOK]):
        figure = Figure((size[0] * columns, size[1] * lines), layout="constrained")
        for at, item in enumerate(items, 1):
            draw(figure.add_subplot(lines, columns, at), item)
        figure.savefig(path, dpi=100, metadata={"Software": None})


def _finite(rows: Sequence[Row], metric: str) -> list[tuple[Row, float]]:
    return [(row, mean) for row in rows if (mean := row.mean(metric)) is not None and math.isfinite(mean)]


def _label_apart(axes: Axes, points: Sequence[tuple[float, float, str]]) -> None:
    """Put each label beside its point, moved down as far as it takes to clear the labels above it."""
    to_unit = axes.transScale + axes.transLimits
    placed: list[tuple[float, float, int]] = []
    for x, y, label in sorted(points, key=lambda point: -point[1]):
        left, height = to_unit.transform((x, y))
        for other_left, other_height, length in placed:
            if -0.014 * len(label) < left - other_left < 0.014 * length and abs(height - other_height) < 0.0349:
                height = other_height - 0.035
        placed.append((left, height, len(label)))
        axes.annotate(label, (x, y), (left + 0.02, height), textcoords="axes fraction", va="center", size=7, bbox=LABEL)


def _pareto(axes: Axes, item: tuple[str, str, list[Row]], train_sets: list[str]) -> None:
    test_set, metric, rows = item
    points = sorted(
        ((row.cost.latency_ms, mean, row) for row, mean in _finite(rows, metric) if row.cost and row.rankable),
        key=lambda point: point[:2],
    )
    for _, mean, row in points:
        if row.result.recipe.get("architecture") == "identity":
            axes.axhline(mean, color="grey", linestyle=":", label="input")
    points = [point for point in points if point[2].result.recipe.get("architecture") != "identity"]
    for at, train_set in enumerate(train_sets):
        own = [
            (latency, mean, 8 + 1.5 * math.sqrt(row.train_seconds) if row.training else 20)
            for latency, mean, row in points
            if row.result.train_set == train_set
        ]
        if own:
            axes.scatter(*zip(*own, strict=True), color=COLOURS(at % 10), label=plot_text(train_set or "no training"))
    front = [p[:2] for at, p in enumerate(points) if all(p[2].merit(metric) > q[2].merit(metric) for q in points[:at])]
    if front:
        axes.step(*zip(*front, strict=True), where="post", color="black", linewidth=0.8, label="Pareto front")
        axes.set(xscale="log", xlim=(points[0][0] / 1.5, points[-1][0] * 12))
        axes.set_ylim(*axes.get_ylim())
        _label_apart(axes, [(latency, mean, row.run) for latency, mean, row in points])
        axes.legend(fontsize=7, ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.15), frameon=False)
    device = ", ".join(sorted({row.cost.device for row in rows if row.cost}))
    axes.set(title=f"{test_set} (larger dots trained longer here)", xlabel=f"ms at 512x512, {device}", ylabel=metric)


def _curves(axes: Axes, item: tuple[str, str, list[Row]]) -> None:
    train_set, kind, rows = item
    for at, row in enumerate(rows):
        assert row.training
        curves = [c for name, c in row.training.curves.items() if name == kind or kind == "loss" == name[:4]]
        if curves:
            steps, values = np.array(curves[0])[:, 0], np.sum(curves, axis=0)[:, 1]
            values = 10**values if "loss/log_mse" in row.training.curves and kind == "loss" else values
            pixels = steps * row.result.recipe["batch"] * row.result.recipe["crop"] ** 2
            if first := row.result.recipe.get("start_from"):
                pixels += first["steps"] * first["batch"] * first["crop"] ** 2
            axes.plot(pixels, values, "-" if kind == "loss" else ".-", color=COLOURS(at % 10), label=row.run)
    axes.set(title=plot_text(train_set), xlabel="pixels seen", xscale="log", ylabel=kind)
    if kind == "loss":
        axes.set(yscale="log", ylabel="each network's own loss")
    if axes.lines:
        axes.legend(fontsize=7)


def _study(axes: Axes, item: tuple[Study, dict[str, Row]]) -> None:
    """Differences from the best row, since a paired interval is far narrower than a mean's."""
    study, rows = item
    best = max(rows, key=lambda label: rows[label].merit(study.metric))
    for at, row in enumerate(rows.values()):
        mean, interval = studies.difference(row, rows[best], study.metric)
        axes.errorbar(mean, at, xerr=interval, fmt="o", color=COLOURS(0), capsize=3)
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(rows)), map(plot_text, rows))
    axes.set(
        title=plot_text(study.title),
        xlabel=plot_text(f"{study.metric} less that of {best}"),
        ylim=(len(rows) - 0.5, -0.5),
    )


def _matrix(axes: Axes, item: tuple[Board, str]) -> None:
    board, method = item
    rows = [row for row in board.rows if row.listed and row.training and row.result.method == method]
    rows = [row for row in rows if board.headline(row.scores.test_set) != POOLED]  # There, a mean of PSNRs misleads.
    floors = {
        r.scores.test_set: r.mean("psnr_y") for r in board.rows if r.result.recipe.get("architecture") == "identity"
    }
    runs = list(dict.fromkeys(row.run for row in rows))
    test_sets = list(dict.fromkeys(row.scores.test_set for row in rows))
    gains = np.full((len(runs), len(test_sets)), np.nan)
    for row, mean in _finite(rows, "psnr_y"):
        place = runs.index(row.run), test_sets.index(row.scores.test_set)
        gains[place] = mean - (floors.get(row.scores.test_set) or mean)
        axes.text(*place[::-1], f"{mean:.1f}" + "*" * bool(row.scores.leaked), ha="center", va="center")
    axes.imshow(np.ma.masked_invalid(gains), cmap="RdBu", vmin=-28, vmax=28, aspect="auto")
    axes.set_xticks(range(len(test_sets)), test_sets, rotation=30, ha="right")
    axes.set_yticks(range(len(runs)), [next(r.result.train_set for r in rows if r.run == run) for run in runs])
    axes.set(title=plot_text(f"{method}: psnr_y, shaded by gain over the input"), ylabel="training set")
    axes.grid(False)


def _differences(axes: Axes, item: tuple[str, str, list[Row]]) -> None:
    test_set, metric, rows = item
    metric = "psnr_y" if metric == POOLED else metric
    whole = [row for row, _ in _finite(rows, metric) if row.rankable]
    if len(whole) < 2:
        axes.set_axis_off()
        return
    best, *others = sorted(whole, key=lambda row: -row.merit(metric))[:8]
    for row in others:
        gaps = np.sort(row.values[metric].mean(0) - best.values[metric].mean(0))
        axes.plot(np.linspace(0, 100, len(gaps)), gaps, label=row.run)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(title=test_set, xlabel="percentile of images", ylabel=f"{metric} less that of {best.run}")
    axes.legend(fontsize=7)


def _airlights(axes: Axes, item: tuple[Board, str, dict[str, str]]) -> None:
    board, test_set, runs = item
    scores = {label: board.row(run, test_set).scores for label, run in runs.items()}
    colours = {label: each.airlight for label, each in scores.items() if each.airlight}
    if truth := next(iter(scores.values())).true_airlight:
        colours["true"] = truth
    for at, found in enumerate(colours.values()):
        axes.plot(np.mean(found, 1), at + np.linspace(-0.25, 0.25, len(found)), ".", markersize=3)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(colours)), map(plot_text, colours))
    axes.set(title=test_set, xlabel="airlight of each image, mean of its channels (1 is white)")


def write(board: Board, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    sets = [(name, board.headline(name), rows) for (name, _), rows in board.test_sets.items() if len(rows) > 2]
    train_sets = sorted({row.result.train_set for row in board.rows if row.listed})
    _panels(folder / "pareto.png", sets[:3], partial(_pareto, train_sets=train_sets), (5.2, 4.6))
    _panels(folder / "differences.png", sets, _differences)
    trained = list({row.run: row for row in board.rows if row.listed and row.training}.values())
    mixes = {
        row.result.train_set: [r for r in trained if r.result.train_set == row.result.train_set] for row in trained
    }
    for name, kind in (("validation", "validation/psnr_rgb"), ("loss", "loss")):
        _panels(folder / f"{name}.png", [(mix, kind, rows) for mix, rows in mixes.items()], _curves)
    methods = [row.result.method for row in trained]
    several = [method for method in dict.fromkeys(methods) if methods.count(method) > 1] or methods[:3]
    _panels(folder / "matrix.png", [(board, method) for method in several], _matrix, (4.8, 2.8))
    _panels(
        folder / "ablations.png",
        [(s, studies.rows_of(board, s)) for s in board.settings.studies.values()],
        _study,
        (4.8, 2.6),
    )
    _panels(folder / "airlight.png", [(board, *item) for item in board.settings.airlight.items()], _airlights)
