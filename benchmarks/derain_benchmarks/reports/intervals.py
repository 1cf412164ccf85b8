"""95% intervals that cover both seeds and backgrounds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit


def half_width(values: NDArray[np.float64], backgrounds: Sequence[str]) -> float | None:
    """For the mean of `values` (seeds, images). Images that share a background count as one cluster.

    The variance over seeds and the variance over backgrounds are added, with Welch-Satterthwaite degrees of
    freedom. Both hold the seed-by-image noise, so the interval errs on the wide side. Pass differences between two
    runs, matched by seed and image, for a paired interval.
    """
    if not np.isfinite(values).all():
        return None
    seeds, images = values.shape
    sums = np.bincount(np.unique(backgrounds, return_inverse=True)[1], values.mean(0) - values.mean())
    parts = []  # each a variance of the mean, and its degrees of freedom
    if len(sums) > 1:
        parts.append((sums @ sums / images**2 * len(sums) / (len(sums) - 1), len(sums) - 1))
    if seeds > 1:
        parts.append((values.mean(1).var(ddof=1) / seeds, seeds - 1))
    variance = sum(part for part, _ in parts)
    if variance < 1e-24:
        return 0.0 if parts else None
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    return float(stdtrit(freedom, 0.975) * variance**0.5)
