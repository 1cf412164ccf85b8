"""`audit`: what a training set and a test set have in common."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from derain_benchmarks.data import reading
from derain_benchmarks.data.entries import Folders
from derain_benchmarks.data.samples import Sample
from derain_benchmarks.leaks import backgrounds, layers
from derain_benchmarks.leaks.findings import Findings, Kind, Leak
from derain_common.files import StrPath
from derain_common.parallel import in_threads

Links = list[tuple[int, int]]


class Descriptors:
    """A few kilobytes for each sample, from which shared backgrounds and rain are found."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self.thumbnails: list[backgrounds.Thumbnail] = []
        self.signatures: dict[int, layers.Signature] = {}
        for index, (thumbnail, signature) in enumerate(in_threads(self._describe, samples)):
            self.thumbnails.append(thumbnail)
            if signature is not None:
                self.signatures[index] = signature
        self.layer = lru_cache(maxsize=1024)(self._layer)

    @staticmethod
    def _describe(sample: Sample) -> tuple[backgrounds.Thumbnail, layers.Signature | None]:
        rainy, clean = sample.pixels()
        grey = layers.layer(rainy, clean) if sample.clean else None
        return backgrounds.thumbnail(clean), None if grey is None else layers.signature(grey)

    def _layer(self, index: int) -> layers.Layer:
        grey = layers.layer(*self.samples[index].pixels())
        assert grey is not None  # It has a signature.
        return grey

    def shared_backgrounds(self, other: "Descriptors") -> Links:
        with threadpool_limits(1, "blas"):  # The products are tiny, and waking threads costs more than they do.
            return sorted(backgrounds.shared(self.thumbnails, other.thumbnails))

    def shared_layers(self, other: "Descriptors") -> Links:
        with threadpool_limits(1, "blas"):
            return sorted(layers.shared(self.signatures, other.signatures, self.layer, other.layer))


def audit(
    train: StrPath,
    test: StrPath,
    *,
    train_folders: Folders | None = None,
    test_folders: Folders | None = None,
    unpaired: bool = False,
) -> dict[str, list[list[str]]]:
    """Lists of [train file, test file]: clean files for `shared_backgrounds`, rainy ones for `shared_rain_layers`.

    Args:
        train, test: Two data sets, or one download twice, whose splits are then compared.
        train_folders, test_folders: The rainy and the clean folder of each, where no layout knows them.
        unpaired: Take every file of a set without such folders as a photo, though its tree looks paired.

    >>> import tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("seen.png", "tested.bmp"):
    ...         Image.new("RGB", (32, 24), "gray").save(f"{folder}/{name}")
    ...     audit(f"{folder}/seen.png", f"{folder}/tested.bmp")["shared_backgrounds"]
    [['seen.png', 'tested.bmp']]
    """
    one_download = Path(train).resolve() == Path(test).resolve() and train_folders == test_folders

    def describe(path: Path, split: reading.Split, folders: Folders | None) -> Descriptors:
        data = reading.read(
            path, split=split if one_download else None, folders=folders, unpaired=unpaired and not folders
        )
        return Descriptors(data.samples)

    trained, tested = (
        describe(Path(train), "train", train_folders),
        describe(Path(test), "test", test_folders),
    )

    def clean_file(sample: Sample) -> str:
        return (sample.clean or sample.rainy).file

    clean_files = (
        (clean_file(trained.samples[i]), clean_file(tested.samples[j])) for i, j in trained.shared_backgrounds(tested)
    )
    return {
        "shared_backgrounds": [list(pair) for pair in dict.fromkeys(clean_files)],
        "shared_rain_layers": [
            [trained.samples[i].rainy.file, tested.samples[j].rainy.file] for i, j in trained.shared_layers(tested)
        ],
    }


def audit_all(training: Sequence[Sample], test_sets: Mapping[str, Sequence[Sample]], *, rain: bool = True) -> Findings:
    """Every training sample against every test set, and against the others. Their own `rain` may be left out."""
    trained = Descriptors(training)
    names = [sample.name for sample in training]
    distinct = list({sample.name: sample for samples in test_sets.values() for sample in samples}.values())
    tested = Descriptors(distinct)
    links: dict[Kind, Links] = {
        "background": trained.shared_backgrounds(tested),
        "rain layer": trained.shared_layers(tested),
    }
    members = {test_set: {sample.name for sample in samples} for test_set, samples in test_sets.items()}
    leaks = [
        Leak(kind=kind, train=names[i], test_set=test_set, test=distinct[j].name)
        for test_set in test_sets
        for kind, found in links.items()
        for i, j in found
        if distinct[j].name in members[test_set]
    ]
    groups = backgrounds.groups(trained.thumbnails)
    first: dict[int, str] = {}
    return Findings(
        sizes={test_set: len(samples) for test_set, samples in test_sets.items()},
        leaks=leaks,
        backgrounds={n: first[g] for n, g in zip(names, groups, strict=True) if first.setdefault(g, n) != n},
        same_rain=[(names[i], names[j]) for i, j in trained.shared_layers(trained)] if rain else [],
    )
