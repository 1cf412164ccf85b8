"""Sharding, streaming and the audit, at sizes past the `public` profile's."""

import io
import shutil
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from derain_benchmarks.data import mixes, reading, shards
from derain_benchmarks.leaks import backgrounds
from derain_benchmarks.reports.speed import Comparison
from derain_models.architectures import build
from derain_pipeline.speed import material
from derain_pipeline.timing import measure, measure_python
from derain_pipeline.training import loop
from derain_pipeline.training.recipe import Machine, Recipe

STREAMED_PAIRS = 13_000  # ten times the pictures in the `public` profile's largest mix
MEMORY_CAP_GB = 3


def _shard(pairs: Path) -> None:
    shards.write(
        pairs.with_name("shards"), "train", mixes.named("pairs", reading.read(pairs).samples), lanes=shards.LANES
    )
    shutil.rmtree(pairs.with_name("shards"))


def _reencode(pairs: Path) -> None:
    with tarfile.open(pairs.with_name("reencoded.tar"), "w") as archive:
        for file in pairs.glob("*/*.png"):
            encoded, member = io.BytesIO(), tarfile.TarInfo(file.name)
            Image.open(file).save(encoded, "PNG")
            member.size = encoded.tell()
            archive.addfile(member, io.BytesIO(encoded.getvalue()))


def sharding(folder: Path, device: torch.device) -> Iterator[Comparison]:
    small = material.pairs(folder, 100)
    yield Comparison(
        work="Sharding 100 pairs",
        ours=measure(lambda: _shard(small)),
        baseline=measure(lambda: _reencode(small), warm_up=0, least=1),
        baseline_name="decoding and re-encoding",
        items=100,
        unit="pairs",
    )
    for count in (1000, 10_000):
        timing = measure_python("-m", __name__, "shard", material.pairs(folder, count), rounds=1)
        yield Comparison(work=f"Sharding {count:,} pairs, with start-up", ours=timing)


def _stream(mix: Path) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_GB * 10**9,) * 2)
    network = build("swift", {"levels": [{"channels": 16, "down": 1}]})
    recipe = Recipe(steps=300, batch=32, crop=160, resident_gb=1, validations=0)
    cpu = torch.device("cpu")
    loop.fit(network, mix, recipe, seed=0, machine=Machine(), device=cpu, checkpoint=mix / "streaming/checkpoint")


def streaming(folder: Path, device: torch.device) -> Iterator[Comparison]:
    mix = material.mix(folder, STREAMED_PAIRS)
    decoded = sum(shard.pixel_bytes for shard in shards.manifest(mix).splits["train"]) / 1e9
    yield Comparison(
        work=f"300 steps streamed from {STREAMED_PAIRS:,} pairs ({decoded:.0f} GB decoded)",
        ours=measure_python("-m", __name__, "stream", mix, rounds=1),
        note=f"under a {MEMORY_CAP_GB} GB cap on the process's data",
    )


def audit(folder: Path, device: torch.device) -> Iterator[Comparison]:
    random, photos = np.random.RandomState(0), [material.pair(index)[1] for index in range(4)]

    def thumbnail() -> backgrounds.Thumbnail:
        """A collage of four random crops: a photo's statistics, in a picture that is like no other."""
        corners = zip(random.randint(4, size=4), random.randint(200, size=4), random.randint(360, size=4), strict=True)
        crops = [photos[at][top : top + 120 : 2, left : left + 120 : 2] for at, top, left in corners]
        return backgrounds.thumbnail(np.vstack([np.hstack(crops[:2]), np.hstack(crops[2:])]))

    train = [thumbnail() for _ in range(12_000)]
    test = train[:100] + [thumbnail() for _ in range(1100)]
    found: set[tuple[int, int]] = set()
    timing = measure(lambda: found.update(backgrounds.shared(train, test)), warm_up=0, least=1)
    planted = sum(i == j and j < 100 for i, j in found)
    note = f"{planted} of 100 planted leaks found, and {len(found) - planted} others"
    yield Comparison(work="Audit of 12,000 x 1,200 backgrounds, decoding apart", ours=timing, note=note)


if __name__ == "__main__":  # in a process of its own, for its peak memory
    {"shard": _shard, "stream": _stream}[sys.argv[1]](Path(sys.argv[2]))
