"""A data set as `params.yaml` names it: finding it, downloading it, and checking that it is what it claims to be."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Literal

from derain_benchmarks.data import hub, reading, trees
from derain_benchmarks.data.releases import RELEASES, recognise
from derain_benchmarks.data.samples import Half, digest, fingerprint
from derain_benchmarks.errors import DataError
from derain_benchmarks.schema import Record
from derain_common.downloads import DownloadError, fetch
from derain_common.files import copy_file
from derain_common.parallel import in_threads

DOWNLOADS = Path("data/raw")
READING = {"split", "rainy_half", "columns", "folders", "unpaired"}  # the keys of a `Source` that say how it is read


class Download(Record):
    """Files from a pinned commit of a git repository."""

    url: str
    rev: str
    path: str  # a folder
    keep: str = "**/*.*"  # a glob under `path`
    rename: str | None = None  # such as `norain-{n}.jpg`, counting from 1 in plain string order, or `{name}`


class Source(Record):
    path: str  # under DERAIN_DATA or the workspace, or absolute
    download: list[Download] = []
    split: Literal["train", "test"] | None = None
    release: str | None = None  # the known release that it must be
    rainy_half: Half | None = None
    folders: tuple[str, str] | None = None  # rainy and clean, where no layout knows them
    unpaired: bool = False  # photos, though their names look like pairs
    columns: tuple[str, str] | None = None  # rainy and clean, in a Hugging Face data set
    hub: bool = False  # `path` is the name of a data set on the Hugging Face Hub
    revision: str | None = None


def _places(path: str) -> list[Path]:
    """Where a set may lie. The first is where a download goes.

    An experiment runs in a copy under `.dvc/tmp`, which lacks what git ignores, so the workspace is searched too.
    """
    given, home = Path(path).expanduser(), Path(str(Path.cwd()).partition("/.dvc/tmp/")[0])
    return [home / Path(os.environ.get("DERAIN_DATA") or DOWNLOADS).expanduser() / given, given, home / given]


def _found(source: Source) -> Path | None:
    return next((place for place in _places(source.path) if place.exists()), None)


def _missing(source: Source, cause: str = "") -> DataError:
    page = f"get it from {RELEASES[source.release].page} and " if source.release else ""
    advice = f"{page}put it at {_places(source.path)[0]}, or set DERAIN_DATA to its parent"
    return DataError(f"{source.path} is missing{cause}: {advice}")


def _assemble(source: Source, fetched: Callable[[Download], Path]) -> None:
    """Copy a set's pieces into place. The folder appears whole or not at all."""
    place = _places(source.path)[0]
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=place.parent) as scratch:
        whole = Path(scratch, "whole")
        for piece in source.download:
            folder = fetched(piece)
            if not (files := sorted(folder.glob(piece.keep), key=str)):
                raise DownloadError(f"{piece.url} has no {piece.keep} in {piece.path}")
            for n, file in enumerate(files, 1):
                name = piece.rename.format(n=n, name=file.name) if piece.rename else file.relative_to(folder)
                copy_file(file, whole / name)
        first, *others = whole.iterdir()
        is_one_file = first.is_file() and not others and first.suffix == place.suffix
        (first if is_one_file else whole).rename(place)


def download_missing(sources: Iterable[Source]) -> None:
    """Download the sets that have no local copy. Each repository is fetched once, for all the folders wanted of it."""
    missing = [source for source in sources if source.download and not _found(source)]
    pieces = [piece for source in missing for piece in source.download]
    with tempfile.TemporaryDirectory(prefix="derain-download-") as scratch:

        @cache
        def repository(url: str, rev: str) -> dict[str, Path]:
            paths = sorted({piece.path for piece in pieces if (piece.url, piece.rev) == (url, rev)})
            print(f"Downloading {', '.join(paths)} from {url}", file=sys.stderr)
            return dict(zip(paths, fetch(url, rev, paths, Path(tempfile.mkdtemp(dir=scratch))), strict=True))

        for source in missing:
            try:
                if not _found(source):  # Two entries may be splits of one download.
                    _assemble(source, lambda piece: repository(piece.url, piece.rev)[piece.path])
            except DownloadError as error:
                raise _missing(source, f" ({error})") from None


def _path(source: Source) -> Path:
    if found := _found(source):
        return found
    raise _missing(source)


def open_source(source: Source) -> reading.DataSet:
    if source.hub:
        rows = hub.read_rows(source.path, [], split=source.split, revision=source.revision, columns=source.columns)
        return reading.DataSet("hub", rows)
    return reading.read(_path(source), **source.model_dump(include=READING, exclude_defaults=True))


def is_here(source: Source) -> bool:
    return source.hub or _found(source) is not None


def stamp(source: Source) -> str:
    """A hash that changes when the entry or any of its files does, without reading them."""
    state = hashlib.sha256(source.model_dump_json().encode())
    if not source.hub and (path := _found(source)):
        files = [""]  # An archive stands for itself.
        if path.is_dir():
            files = sorted(file for file in trees.walk(path) if trees.is_image(file) or file.endswith(".parquet"))
        for file in files:
            status = (path / file).stat()
            state.update(os.fsencode(f"{file}\0{status.st_size}\0{status.st_mtime_ns}\0"))
    return state.hexdigest()[:16]


def verify(source: Source) -> None:
    """Refuse a set that cannot be read, or that is not the release it is said to be."""
    data = open_source(source)
    if source.release is None:
        return
    release, path, found = RELEASES[source.release], _path(source), None
    if release.fingerprint:
        found = fingerprint(in_threads(lambda sample: digest(*sample.pixels()), data.samples))
    if len(data.samples) != release.n or found != release.fingerprint:
        really = recognise(found or "", data.layout, path) or f"{len(data.samples)} samples of no known release"
        raise DataError(
            f"{path} is not {release.title} ({release.n} samples), but {really}: "
            f"get it from {release.page} and put it there"
        )
