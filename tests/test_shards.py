import datasets
import numpy as np
import pytest
from pictures import tree

from derain_benchmarks import results
from derain_benchmarks.data import mixes, reading, shards
from derain_benchmarks.errors import DataError


def write(folder, samples):
    manifest = shards.Manifest(splits={"train": shards.write(folder, "train", samples, lanes=2)})
    results.write(manifest, folder / shards.MANIFEST)
    return folder


@pytest.fixture(
    params=[
        ("rain/v1.{}.png", "gt/v1.{}.png"),
        ("rain/{}.jpg", "gt/{}.png"),
        ("rain/{}.jpg", "gt/{}.jpg"),
        ("{}.jpg", "left"),
    ]
)
def samples(tmp_path, request):
    return mixes.named("own", reading.read(tree(tmp_path / "set", *request.param, range(9))).samples)


def test_shards_keep_the_pixels_and_repeat_byte_for_byte(tmp_path, samples):
    first, second = write(tmp_path / "pipe:a #?;{", samples), write(tmp_path / "b", samples)
    assert {p.name: p.read_bytes() for p in first.iterdir()} == {p.name: p.read_bytes() for p in second.iterdir()}
    for stored, sample in zip(shards.read_split(first, "train"), samples, strict=True):
        assert stored.name == sample.name and np.array_equal(stored.pixels(), sample.pixels())


def test_a_cut_or_blanked_shard_is_refused(tmp_path, samples):
    path = write(tmp_path / "shards", samples) / "train-00001.tar"
    whole = path.read_bytes()
    for damaged in (whole[:10240], bytes(len(whole))):
        path.write_bytes(damaged)
        with pytest.raises(DataError, match=r"train-00001\.tar"):
            list(shards.read_split(path.parent, "train"))


def test_hugging_face_datasets_loads_them(tmp_path, samples):
    folder = write(tmp_path / "shards", samples)
    rows = datasets.load_dataset(
        "webdataset", data_files=f"{folder}/train-*.tar", split="train", cache_dir=tmp_path / "cache"
    )
    rainy = next(column for column in rows.column_names if column.startswith("rainy."))
    assert len(rows) == 9 and rows[8]["json"]["name"] == samples[8].name
    assert np.array_equal(rows[8][rainy], samples[8].pixels()[0])
