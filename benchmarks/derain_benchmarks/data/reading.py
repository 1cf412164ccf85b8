"""Opening a data set as it was downloaded."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from derain_benchmarks.data import hub, layouts, side_by_side, trees
from derain_benchmarks.data.samples import Half, Picture, Sample
from derain_benchmarks.errors import DataError

AIRLIGHTS = "airlights.json"  # beside synthetic pairs: the true airlight by sample name

Split = Literal["train", "test"]
Item = TypeVar("Item")


@dataclass(frozen=True)
class DataSet:
    layout: str
    samples: list[Sample]
    strays: Sequence[str] = ()

    @property
    def paired(self) -> bool:
        return self.samples[0].clean is not None


def split_of(file: str) -> Split | None:
    """The split that the innermost telling folder names."""
    words = re.findall(r"(?<![a-z])(train|test)", file.lower().rpartition("/")[0])
    return words[-1] if words else None


def _in_split(items: list[Item], files: list[str], split: Split | None, path: Path) -> list[Item]:
    splits = [split_of(file) for file in files]
    if split is None or not any(splits):
        return items
    if split not in splits:
        raise DataError(f"{path}: has no {split} folder")
    return [item for item, found in zip(items, splits, strict=True) if found == split]


def read(
    path: Path,
    *,
    split: Split | None = None,
    rainy_half: Half | None = None,
    columns: tuple[str, str] | None = None,
) -> DataSet:
    """The data set in a folder, an archive or parquet files, whichever layout it has."""
    tables = [path] if path.suffix == ".parquet" else sorted(path.rglob("[!.]*.parquet"))
    if tables:
        tables = _in_split(tables, [f"{table.relative_to(path.parent)}/" for table in tables], split, path)
        return DataSet("parquet", hub.read_rows(str(path), tables, split=split, revision=None, columns=columns))
    pictures = trees.pictures(path)
    data = arrange(_in_split(pictures, [picture.file for picture in pictures], split, path), path, rainy_half)
    if (path / AIRLIGHTS).is_file():
        airlights = json.loads((path / AIRLIGHTS).read_bytes())
        return replace(data, samples=[replace(item, airlight=tuple(airlights[item.name])) for item in data.samples])
    return data


def arrange(pictures: list[Picture], where: Path, rainy_half: Half | None = None) -> DataSet:
    """Find the layout of some files. Strays are named and left out; a broken pair is refused."""
    entries = [layouts.entry(picture) for picture in pictures]
    pairing = layouts.best_pairing(entries)
    if pairing.samples:
        layouts.refuse(pairing.faults, where)
        layouts.name_strays(pairing.strays, where)
        return DataSet(pairing.layout, pairing.samples, pairing.strays)
    if {"rainy", "clean"} <= {entry.role for entry in entries}:
        layouts.refuse(pairing.faults, where)
    layouts.refuse(layouts.namesakes(pictures), where)
    seen = side_by_side.rainy_half(pictures)
    if rainy_half and seen and seen != rainy_half:
        raise DataError(f"{where}: rainy_half is {rainy_half}, but the rain is in the {seen} half")
    half = rainy_half or seen
    if half is None:
        return DataSet("photos", [Sample(layouts.without_suffix(picture.file), picture) for picture in pictures])
    other: Half = "left" if half == "right" else "right"
    return DataSet(
        f"side_by_side_rainy_{half}",
        [Sample(layouts.without_suffix(p.file), replace(p, half=half), replace(p, half=other)) for p in pictures],
    )
