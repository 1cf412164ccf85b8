"""WebDataset shards with a manifest. The same samples always give the same bytes."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tarfile import TarError
from typing import Any, Literal

from derain_benchmarks import results
from derain_benchmarks.data.samples import Picture, Sample, digest, encode_png, fingerprint
from derain_benchmarks.errors import DataError
from derain_benchmarks.schema import Record
from derain_common.files import sha256_of, writing
from derain_common.parallel import in_threads

MANIFEST = "manifest.json"
LANES = 8  # Training shards come in multiples of this, so that 2, 4 or 8 processes can share them evenly.
SHARD_PIXEL_BYTES = 64 * 2**20  # decoded, on average
JPEG = (".jpg", ".jpeg")


class Shard(Record):
    file: str
    count: int
    file_bytes: int
    pixel_bytes: int  # decoded
    sha256: str


class Part(Record):
    """How training draws on the samples of one source."""

    count: int
    share: float
    remix: float


class Manifest(Record):
    format: Literal[1] = 1
    splits: dict[str, list[Shard]]
    fingerprint: str | None = None  # of a test set's pixels, or of all that training sees of a mix
    parts: dict[str, Part] = {}  # of a training mix, by source
    synthetic: dict[str, float] = {}  # of a training mix: the share of each style of rain that is made on the fly


def source_of(sample: Sample) -> str:
    """In a shard, a sample's name starts with its source."""
    return sample.name.partition("/")[0]


def _encoded(sample: Sample, suffix: str) -> dict[str, bytes]:
    """A file that is already in the split's format is copied as it is. Others become PNG, which loses nothing."""
    pictures = {"rainy": sample.rainy, "clean": sample.clean} if sample.clean else {"photo": sample.rainy}
    wanted = JPEG if suffix == "jpg" else ".png"
    if all(picture.half is None and picture.file.lower().endswith(wanted) for picture in pictures.values()):
        return {f"{role}.{suffix}": picture.read() for role, picture in pictures.items()}
    return {f"{role}.png": encode_png(pixels) for role, pixels in zip(pictures, sample.pixels(), strict=False)}


def write(folder: Path, split: str, samples: Sequence[Sample], *, lanes: int = 1) -> list[Shard]:
    """Write `samples` in order, into a multiple of `lanes` shards of nearly equal count."""
    from webdataset import TarWriter

    pictures = (picture for sample in samples for picture in (sample.rainy, sample.clean) if picture)
    suffix = "jpg" if all(p.half is None and p.file.lower().endswith(JPEG) for p in pictures) else "png"
    sizes = [sample.rainy.size() for sample in samples]
    weights = [height * width * (6 if s.clean else 3) for s, (height, width) in zip(samples, sizes, strict=True)]
    lanes = lanes if len(samples) >= 4 * lanes else 1
    count = min(lanes * -(-sum(weights) // (lanes * SHARD_PIXEL_BYTES)), len(samples) // lanes * lanes)
    for old in folder.glob(f"{split}-*.tar"):
        old.unlink()
    encoded, shards = in_threads(lambda sample: _encoded(sample, suffix), samples), []
    for number in range(count):
        start, stop = number * len(samples) // count, (number + 1) * len(samples) // count
        path = folder / f"{split}-{number:05d}.tar"
        with writing(path) as file, TarWriter(file, encoder=False, mtime=0) as writer:
            for index, images in enumerate(islice(encoded, stop - start), start):
                sample = samples[index]
                facts = {
                    "name": sample.name,
                    "rainy_file": sample.rainy.file,
                    "clean_file": sample.clean.file if sample.clean else "",
                    "airlight": list(sample.airlight or ()),
                }
                writer.write({"__key__": f"{index:08d}", "json": json.dumps(facts).encode(), **images})
        shards.append(
            Shard(
                file=path.name,
                count=stop - start,
                file_bytes=path.stat().st_size,
                pixel_bytes=sum(weights[start:stop]),
                sha256=sha256_of(path),
            )
        )
    return shards


def write_test_set(folder: Path, samples: Sequence[Sample]) -> None:
    """Write a test set, with the fingerprint of its pixels."""
    mark = fingerprint(in_threads(lambda sample: digest(*sample.pixels()), samples))
    results.write(Manifest(splits={"test": write(folder, "test", samples)}, fingerprint=mark), folder / MANIFEST)


def write_mix(
    folder: Path, splits: Mapping[str, Sequence[Sample]], parts: dict[str, Part], synthetic: dict[str, float]
) -> None:
    """Write a training mix, with its fingerprint."""
    written = {
        split: write(folder, split, samples, lanes=1 if split == "validation" else LANES)
        for split, samples in splits.items()
    }
    made = Manifest(splits=written, parts=parts, synthetic=synthetic)
    results.write(made.model_copy(update={"fingerprint": mix_fingerprint(folder, made)}), folder / MANIFEST)


def mix_fingerprint(folder: Path, made: Manifest) -> str:
    """A hash of a mix's pixels, in order, and of its shares. It does not depend on how the pixels are encoded."""
    state = hashlib.sha256(made.model_dump_json(include={"parts", "synthetic"}).encode())
    for split, shards in made.splits.items():
        digests = in_threads(lambda sample: digest(*sample.pixels()), read(folder, shards))
        state.update(f"{split}:{''.join(digests)}".encode())
    return state.hexdigest()[:16]


def manifest(folder: Path) -> Manifest:
    return results.read(Manifest, folder / MANIFEST)


def _sample(members: dict[str, Any]) -> Sample:
    facts = json.loads(members["json"])
    images = {key.partition(".")[0]: value for key, value in members.items()}
    rainy = Picture(facts["rainy_file"], lambda: images.get("rainy") or images["photo"])
    clean = Picture(facts["clean_file"], lambda: images["clean"]) if facts["clean_file"] else None
    return Sample(facts["name"], rainy, clean, tuple(facts["airlight"]) or None)


def read(folder: Path, shards: Sequence[Shard]) -> Iterator[Sample]:
    """The samples of some shards, in order. webdataset is handed open files, so no path is taken for a command."""
    from webdataset.tariterators import group_by_keys, tar_file_expander

    for shard in shards:
        path = folder / shard.file
        if path.stat().st_size != shard.file_bytes:
            raise DataError(f"{path}: has {path.stat().st_size} bytes, but its manifest says {shard.file_bytes}")
        count = 0
        with path.open("rb") as stream:
            try:
                for members in group_by_keys(tar_file_expander([{"url": shard.file, "stream": stream}])):
                    count += 1
                    yield _sample(members)
            except (TarError, KeyError, json.JSONDecodeError):
                raise DataError(f"{path}: damaged shard") from None
        if count != shard.count:
            raise DataError(f"{path}: holds {count} samples, but its manifest says {shard.count}")


def read_split(folder: Path, split: str) -> Iterator[Sample]:
    return read(folder, manifest(folder).splits.get(split, []))
