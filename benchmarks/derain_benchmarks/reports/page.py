"""One self-contained HTML page: sortable tables, a metric switch, and a before-and-after slider."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from PIL import Image

from derain_benchmarks.data.samples import Pixels
from derain_benchmarks.reports import leaderboard, studies
from derain_benchmarks.reports.board import Board, shown
from derain_benchmarks.results import METRICS

LONGEST_SIDE = 720


@dataclass(frozen=True)
class Case:
    """One scene: the input, each method's output and any target, by label."""

    title: str
    pictures: dict[str, Pixels]


def _address(pixels: Pixels) -> str:
    """The middle of the picture at its own scale, since reducing it would hide the rain."""
    top, left = (max(0, (side - LONGEST_SIDE) // 2) for side in pixels.shape[:2])
    file = io.BytesIO()
    Image.fromarray(pixels[top : top + LONGEST_SIDE, left : left + LONGEST_SIDE]).save(
        file, "JPEG", quality=94, subsampling=0
    )
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def render(board: Board, profile: str, cases: Sequence[Case]) -> str:
    boards = [
        {
            "title": leaderboard.title(board, *key),
            "note": leaderboard.notes(board, rows),
            "published": leaderboard.published_table(key[0]),
            "rows": [
                {
                    "described": leaderboard.describe(board, row)[1:],
                    "costs": leaderboard.costs(row),
                    "scores": {m: [board.rank(row, m) or "", shown(row.mean(m), m, row.interval(m))] for m in METRICS},
                }
                for row in rows
            ],
        }
        for key, rows in board.test_sets.items()
    ]
    template = Environment(loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True).get_template(
        "page.html"
    )
    return template.render(
        profile=profile,
        metrics=METRICS,
        described=leaderboard.DESCRIBED,
        costs=leaderboard.COSTS,
        boards=boards,
        studies=list(studies.tables(board)),
        cases=[
            {"title": case.title, "pictures": [[k, _address(v)] for k, v in case.pictures.items()]} for case in cases
        ],
    )
