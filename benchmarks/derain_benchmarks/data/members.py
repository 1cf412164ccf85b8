"""The committed list of what went into a set, and what was left out."""

import csv
from collections.abc import Iterable
from pathlib import Path

from derain_benchmarks.data.samples import Sample
from derain_benchmarks.data.shards import source_of
from derain_benchmarks.text import spreadsheet_text


def write(path: Path, rows: Iterable[tuple[Sample, str, str]]) -> None:
    """A row for each sample: its source, file, split and, if it was dropped, why."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("source", "file", "split", "reason"))
        writer.writerows(sorted((source_of(s), spreadsheet_text(s.rainy.file), split, why) for s, split, why in rows))
