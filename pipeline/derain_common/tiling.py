"""Cutting a large image into overlapping tiles. It needs no torch."""

from itertools import pairwise


def spans(length: int, tile: int, margin: int, multiple: int) -> list[tuple[slice, slice, slice]]:
    """For each tile along one axis: what it reads, what it keeps of that, and where that goes.

    Args:
        length: the image's side.
        tile: about the most that one tile keeps.
        margin: the least context on each side of what it keeps.
        multiple: every tile starts at a multiple of this.
    """
    margin, count = -(-margin // multiple) * multiple, -(-length // tile)
    edges = sorted({length * index // count // multiple * multiple for index in range(count)} | {length})
    found = []
    for start, stop in pairwise(edges):
        first = max(0, start - margin)
        found.append((slice(first, stop + margin), slice(start - first, stop - first), slice(start, stop)))
    return found


def windows(length: int, window: int, margin: int) -> list[tuple[slice, slice, slice]]:
    """Like `spans`, for a network that takes exactly `window` pixels, which is at most `length`."""
    step = window - 2 * min(margin, window // 4)
    starts = [*range(0, length - window, step), length - window]
    edges = [0, *((start + window + following) // 2 for start, following in pairwise(starts)), length]
    return [
        (slice(start, start + window), slice(first - start, last - start), slice(first, last))
        for start, (first, last) in zip(starts, pairwise(edges), strict=True)
    ]
