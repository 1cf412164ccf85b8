"""Finding the same photo again after it was re-saved, resized, slightly cropped or mirrored.

Coarse outlines nominate candidates by one matrix product. Each candidate is then aligned in scale and shift, and
counts only if its fine detail agrees, which two shots of one scene and two smooth skies both fail.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.sparse import coo_array, csgraph
from threadpoolctl import threadpool_limits

from derain_benchmarks.data.samples import Pixels

SIDE = 64
COARSE = 16
NOMINATE = 0.6
CONFIRM = 0.85
CHUNK = 1024

Thumbnail = NDArray[np.uint8]
Floats = NDArray[np.float32]


def thumbnail(clean: Pixels) -> Thumbnail:
    return np.asarray(Image.fromarray(clean).convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def _unit(vectors: Floats) -> Floats:
    vectors = vectors - vectors.mean(-1, keepdims=True)
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)


def _outlines(thumbnails: Sequence[Thumbnail]) -> Floats:
    """(N, COARSE, COARSE), without the slow shading that all photos share."""
    step = SIDE // COARSE
    small = np.stack([t.reshape(COARSE, step, COARSE, step).mean((1, 3), dtype=np.float32) for t in thumbnails])
    return ndimage.gaussian_filter(small, (0, 0.6, 0.6)) - ndimage.gaussian_filter(small, (0, 2, 2))


def _band(image: Floats, sigma: float) -> Floats:
    return ndimage.gaussian_filter(image, sigma) - ndimage.gaussian_filter(image, 3 * sigma)


def _same_photo(first: Thumbnail, second: Thumbnail) -> bool:
    """Align by Gauss-Newton steps from coarse to fine (Lucas and Kanade 1981), then correlate the detail."""
    if np.array_equal(first, second):
        return True
    inner = np.arange(6, SIDE - 6)
    offsets = (inner - (SIDE - 1) / 2).astype(np.float32)
    columns = np.arange(SIDE)
    warp = np.zeros(4)  # shift and stretch down, then across
    for sigma, steps, needed in ((2.0, 4, 0.8), (0.6, 3, CONFIRM)):
        fixed, moving = _band(first.astype(np.float32), sigma)[6:-6, 6:-6], _band(second.astype(np.float32), sigma)
        target = _unit(fixed.ravel())
        down, across = np.gradient(target.reshape(fixed.shape))
        slopes = np.stack([down, down * offsets[:, None], across, across * offsets]).reshape(4, -1)
        solver = np.linalg.solve(slopes @ slopes.T + 1e-6 * np.eye(4), slopes)
        for _ in range(steps):
            rows, spans = (
                np.maximum(0, 1 - np.abs((inner + shift + stretch * offsets)[:, None] - columns))
                for shift, stretch in warp.reshape(2, 2)
            )
            warped = _unit((rows @ moving @ spans.T).ravel())
            if warped @ target > 0.98 and sigma < 1:
                return True
            warp += solver @ (target - warped)
        if warped @ target < needed:
            return False
    return True


def shared(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> Iterator[tuple[int, int]]:
    """Every (i, j) for which first[i] and second[j] show one photo. Equal thumbnails are compared once."""
    groups: list[dict[bytes, list[int]]] = [{}, {}]
    for group, thumbnails in zip(groups, (first, second), strict=True):
        for index, item in enumerate(thumbnails):
            group.setdefault(item.tobytes(), []).append(index)
    rows, columns = (list(group.values()) for group in groups)
    if not rows or not columns:
        return
    outlines = _outlines([second[column[0]] for column in columns])
    targets = _unit(np.concatenate([outlines, outlines[..., ::-1]]).reshape(2 * len(columns), -1))
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        likeness = _unit(_outlines([first[row[0]] for row in chunk]).reshape(len(chunk), -1)) @ targets.T
        for row, scores in zip(chunk, likeness, strict=True):
            matches = set(groups[1].get(first[row[0]].tobytes(), ()))  # A flat picture has no outline.
            for candidate in np.flatnonzero(scores > NOMINATE):
                mirrored, column = divmod(int(candidate), len(columns))
                other = second[columns[column][0]]
                if columns[column][0] not in matches and _same_photo(first[row[0]], other[:, :: 1 - 2 * mirrored]):
                    matches.update(columns[column])
            yield from ((i, j) for i in row for j in sorted(matches))


def groups(thumbnails: Sequence[Thumbnail]) -> np.ndarray:
    """A number for each picture, from 0. Those that show one photo, even after saving it again, share their number."""
    with threadpool_limits(1, "blas"):
        same = np.array(list(shared(thumbnails, thumbnails)), dtype=int).reshape(-1, 2)
    return csgraph.connected_components(coo_array((np.ones(len(same)), same.T), shape=(len(thumbnails),) * 2))[1]
