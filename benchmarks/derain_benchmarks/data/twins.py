"""Telling a tree of pairs that no layout knows from a tree of photos."""

import re
from collections.abc import Hashable, Iterator, Sequence

from derain_benchmarks.data.entries import Entry, parts, split_of
from derain_benchmarks.data.side_by_side import spread


def _readings(item: Entry) -> Iterator[tuple[str, str]]:
    """Each way to read a name as a scene, and a mark that tells the scene's files apart."""
    yield item.stem, ""
    if number := re.search(r"\d+", item.stem):
        yield f"#{number[0].lstrip('0')}", re.sub(r"\d+", "0", item.stem)
    if suffixed := re.fullmatch(r"(.+)[-_. ]([^\W\d_]+)", item.stem):
        yield suffixed[1], suffixed[2]
    if prefixed := re.fullmatch(r"([^\W\d_]+)[-_. ](.+)", item.stem):
        yield prefixed[2], prefixed[1]


def looks_paired(entries: Sequence[Entry]) -> tuple[str, str] | None:
    """Two files that look like a pair, or None for a tree of photos.

    A tree looks paired if a clean folder lies beside other images, or if half of its files have a twin: a file of the
    same size and split whose path differs in a folder or a word, but has the same name or number.
    """
    clean = next((item for item in entries if item.role == "clean"), None)
    other = next((item for item in entries if item.role != "clean"), None)
    if other is None:
        return None
    if clean:
        return other.file, clean.file
    first: dict[Hashable, tuple[Hashable, Entry]] = {}
    twins: dict[str, tuple[Entry, Entry]] = {}
    for item in entries:
        for scene, mark in _readings(item):
            kind = parts(item.file)[:-1], mark
            earlier_kind, earlier = first.setdefault((split_of(item.file), scene), (kind, item))
            if earlier_kind != kind and earlier is not item:
                twins[item.file] = twins[earlier.file] = earlier, item
    if 2 * len(twins) < len(entries):
        return None
    examined = spread(list(twins.values()))
    alike = [(a.file, b.file) for a, b in examined if a.picture.size() == b.picture.size()]
    return alike[0] if 4 * len(alike) >= 3 * len(examined) else None
