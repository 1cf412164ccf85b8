"""The HTML page, its viewer's pictures and the physical maps. They show the data's images, so git ignores them."""

import shutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from derain_benchmarks.data import shards
from derain_benchmarks.data.samples import Picture, Pixels, encode_png
from derain_benchmarks.reports import maps, names, page
from derain_benchmarks.reports.board import Board, Row, labels
from derain_benchmarks.reports.tables import shown
from derain_benchmarks.scoring import score
from derain_common import files
from derain_pipeline import showing, workspace
from derain_pipeline.errors import PipelineError
from derain_pipeline.params import Params

if TYPE_CHECKING:
    from derain_models.inference import Derainer

PHOTOS_BY_DEFAULT = 6
LONGEST_SIDE = 720
INPUT = names.method("input").name

Derainers = Callable[[str], "Derainer | None"]
Scene = tuple[str, dict[str, tuple[str, Pixels]]]  # its title, and by key each picture with its label


def _chosen(rows: list[Row]) -> dict[str, str]:
    """Images that favour no method, among those that the most runs have, each with the reason for it."""
    images = rows[0].scores.names
    for row in sorted(rows, key=lambda row: -row.n):
        images = [name for name in row.scores.names if name in set(images)] or images
    scored = [dict(zip(row.scores.names, row.each_image("psnr_y"), strict=True)) for row in rows]
    psnr = np.array([[min(each[name], 99) for name in images] for each in scored if images[0] in each])
    order = np.argsort(psnr.mean(0), kind="stable")
    picks = {"typical": order[len(order) // 2], "hardest": order[0], "easiest": order[-1]}
    picks["methods differ most"] = psnr.std(0).argmax()
    chosen: dict[str, str] = {}
    for reason, at in picks.items():
        chosen.setdefault(images[at], reason)
    return chosen


def _test_scenes(settings: Params, board: Board, test_set: str, derainers: Derainers) -> Iterator[Scene]:
    """With every listed run. One that kept no outputs is run again."""
    rows = [row for row in board.rows if row.scores.test_set == test_set and row.entry.kind != "input"]
    rows = [row for row in rows if not row.suffix and (row.listed or row.run in settings.gallery.runs)]
    rows.sort(key=lambda row: (row.run not in settings.gallery.runs, -row.entry.goodness("psnr_y")))
    if not rows:
        return
    chosen = _chosen(rows)
    samples = {s.name: s for s in shards.read_split(workspace.TEST_SHARDS / test_set, "test") if s.name in chosen}
    for name, sample in ((name, samples[name]) for name in chosen if name in samples):
        rainy, clean = sample.pixels()
        pictures = {":input": (f"{INPUT}, {shown(score([rainy], [clean])['psnr_y'], 'psnr')} dB", rainy)}
        for row, label in zip(rows, labels(rows), strict=True):
            if name not in row.scores.names:
                continue
            if (path := workspace.output_file(row.run, test_set, name)).exists():
                output = Picture(str(path), path.read_bytes).pixels()
            elif derainer := derainers(row.run):
                output = derainer(rainy[None])["clean"][0]
            else:
                continue
            psnr = row.values["psnr_y"][0, row.scores.names.index(name)]
            pictures[row.run] = f"{label}, {shown(psnr, 'psnr')} dB", output
        title = f"{names.test_set(test_set).name}: {chosen[name]} ({sample.rainy.file})"
        yield title, pictures | {":target": ("Clean target", clean)}


def _labels(board: Board, runs: list[str]) -> dict[str, str]:
    rows = list({row.run: row for row in board.rows if row.run in runs}.values())
    found = dict(zip((row.run for row in rows), labels(rows), strict=True))
    return {run: found[run] for run in runs if run in found}


def _real_scenes(settings: Params, board: Board, derainers: Derainers) -> Iterator[Scene]:
    gallery, photos = settings.gallery, showing.real_photos(settings)
    if not gallery.photo_source:
        return
    for name in gallery.photos or list(photos)[:PHOTOS_BY_DEFAULT]:
        if name not in photos:
            raise PipelineError(f"gallery.photos: {gallery.photo_source} has no photo called {name}")
        rainy = photos[name].rainy.pixels()
        pictures = {":input": (INPUT, rainy)}
        for run, label in _labels(board, gallery.runs).items():
            if derainer := derainers(run):
                pictures[run] = label, derainer(rainy[None])["clean"][0]
        yield f"Real photo {name}", pictures


def _saved(scene: Scene, number: int, folder: Path) -> page.Scene:
    """The middle of each picture at its own scale, since reducing it would hide the rain."""
    title, pictures = scene
    saved = []
    for at, (key, (label, pixels)) in enumerate(pictures.items()):
        top, left = (max(0, (side - LONGEST_SIDE) // 2) for side in pixels.shape[:2])
        middle = pixels[top : top + LONGEST_SIDE, left : left + LONGEST_SIDE]
        saved.append(page.Picture(key, label, f"gallery/{number}-{at}.png"))
        files.write_bytes(folder / saved[-1].file, encode_png(middle))
    return page.Scene(title, middle.shape[1], middle.shape[0], saved)


def _write_maps(settings: Params, board: Board, derainers: Derainers, path: Path) -> None:
    titles = {"clean": "output", "rain": "rain layer"}
    rows = {}
    for run, label in _labels(board, settings.gallery.maps).items():
        if derainer := derainers(run):
            rainy, clean = next(
                shards.read_split(workspace.TEST_SHARDS / next(iter(settings.test_sets)), "test")
            ).pixels()
            found = {titles.get(key, key): each[0] for key, each in derainer(rainy[None], maps=True).items()}
            rows[label] = {"input": rainy, "target": clean} | found
    maps.write(path, rows)


def run(settings: Params) -> None:
    board, folder = workspace.board(settings), Path(settings.folders.reports)
    derainers = cache(partial(showing.derainer, settings))
    shutil.rmtree(folder / "gallery", ignore_errors=True)
    (folder / "gallery").mkdir(parents=True, exist_ok=True)
    tested = (scene for name in board.main_sets for scene in _test_scenes(settings, board, name, derainers))
    scenes = chain(tested, _real_scenes(settings, board, derainers))
    saved = [_saved(scene, number, folder) for number, scene in enumerate(scenes)]
    files.write_text(folder / "index.html", page.render(board, settings.profile, saved))
    _write_maps(settings, board, derainers, folder / "maps.png")


if __name__ == "__main__":
    workspace.stage(run)
