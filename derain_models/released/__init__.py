"""Weights as their authors released them: which files there are, getting them, and reading them."""

import csv
import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import platformdirs

from derain_common import downloads
from derain_common.files import copy_file, sha256_of
from derain_models import architectures, checkpoints
from derain_models.errors import ModelError
from derain_models.network import Network
from derain_models.origin import Origin
from derain_models.released.methods import METHODS, REAL1, require_prenet_wiring

FOLDER = "released-weights"  # under DERAIN_DATA, or in the cache
HOST = "https://github.com"


@dataclass(frozen=True)
class Entry:
    """One released file: a row of `catalogue.csv`."""

    file: str  # under FOLDER, as METHOD/DATA.SUFFIX
    train_set: str
    trained_by: str
    repository: str
    commit: str
    path: str  # in the repository
    sha256: str

    @property
    def method(self) -> str:
        return self.file.partition("/")[0].lower()

    @property
    def name(self) -> str:
        """What loads it, such as `prenet:rain100h`."""
        return f"{self.method}:{PurePosixPath(self.file).stem.lower()}"

    @property
    def architecture(self) -> str:
        return METHODS[self.method].architecture

    @property
    def origin(self) -> Origin:
        truncates = METHODS[self.method].truncates
        return Origin(self.method, self.name, self.train_set, self.trained_by, self.sha256, truncates)


CATALOGUE = [
    Entry(**row) for row in csv.DictReader(Path(__file__).with_name("catalogue.csv").read_text("utf-8").splitlines())
]


def of_method(method: str) -> list[Entry]:
    """The released files of a method, such as `prenet`."""
    return [entry for entry in CATALOGUE if entry.method == method.lower()]


def by_hash(sha256: str) -> Entry | None:
    """The released file with this hash, whatever it is called."""
    return next((entry for entry in CATALOGUE if entry.sha256 == sha256), None)


def _is_intact(entry: Entry, path: Path) -> bool:
    return path.is_file() and sha256_of(path) == entry.sha256


def _download(entry: Entry, cache: Path) -> None:
    """Fetch the file, with the others of its repository, so that each repository is asked once."""
    url = f"{HOST}/{entry.repository}"
    wanted = [each for each in CATALOGUE if (each.repository, each.commit) == (entry.repository, entry.commit)]
    print(f"Downloading {entry.name} from {url}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            fetched = downloads.fetch(url, entry.commit, [each.path for each in wanted], Path(scratch))
        except downloads.DownloadError as error:
            advice = (
                f"get {entry.path} by hand, and give it as the model or put it at $DERAIN_DATA/{FOLDER}/{entry.file}"
            )
            raise ModelError(f"{entry.name}: {error}; {advice}") from None
        for each, path in zip(wanted, fetched, strict=True):
            if not _is_intact(each, path):
                raise ModelError(f"{each.name}: {each.path} from {url} has the wrong SHA-256, so it was not kept")
            copy_file(path, cache / each.file)


def locate(entry: Entry) -> Path:
    """A verified copy of the file: under DERAIN_DATA, or else in the user's cache, where it is downloaded once."""
    if data := os.environ.get("DERAIN_DATA"):
        path = Path(data).expanduser() / FOLDER / entry.file
        if _is_intact(entry, path):
            return path
        if path.exists():
            raise ModelError(f"{path}: not the released {entry.name}, by its SHA-256; remove it to download that")
    cache = platformdirs.user_cache_path("derain") / FOLDER
    if not _is_intact(entry, cache / entry.file):
        _download(entry, cache)
    return cache / entry.file


def _built(architecture: str, config: Mapping[str, Any]) -> Network:
    network = architectures.build(architecture, config)
    if not isinstance(network, Network):
        raise ModelError(f"{architecture} does not derain")
    network.architecture = architecture
    return network


def read(entry: Entry, path: Path) -> Network:
    """The network in a released file."""
    method = METHODS[entry.method]
    network = _built(method.architecture, REAL1 if entry.name == "prenet:real1" else method.config)
    checkpoints.restore(network, method.translate(method.read(path)), path)
    return network


def read_retrained(name: str, path: Path, config: Mapping[str, Any]) -> Network:
    """A checkpoint of a named architecture, with our names for its tensors or with its authors' names."""
    tensors, method = checkpoints.without_prefix(checkpoints.read(path)), METHODS.get(name.lower())
    network = _built(name, config) if name in architectures.names() else None
    if method and method.read is checkpoints.read and (not network or checkpoints.differences(network, tensors)):
        with suppress(KeyError):  # Then they are not its authors' names either, and the refusal lists the differences.
            tensors, network = method.translate(tensors), _built(method.architecture, {**method.config, **config})
    if network is None:
        raise ModelError(f"{path}: not a checkpoint of {name}")
    checkpoints.restore(network, tensors, path)
    if network.architecture in ("prenet", "prn"):
        require_prenet_wiring(network, path)
    return network
