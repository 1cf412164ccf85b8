"""Small seeded pictures, and folders of them."""

import numpy as np
from PIL import Image
from scipy import ndimage

from derain_pipeline.rain.styles import rain_on


def photo(seed, height=48, width=64):
    """Noise at several scales: like a photo in its statistics, and unlike any other seed's."""
    random = np.random.RandomState(seed)
    field = sum(ndimage.gaussian_filter(random.randn(height, width, 3), (s, s, 0.5)) * s for s in (1, 2, 5))
    return np.clip(110 + 45 * field / field.std(), 0, 255).astype(np.uint8)


def pair(seed, height=48, width=64, style="light"):
    return rain_on(photo(seed, height, width), style, seed)[:2]


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def tree(folder, rainy, clean, numbers=(1, 2, 10), **size):
    """Pairs named by two patterns. If `clean` is "left" or "right", it is that half of the rainy file."""
    for number in numbers:
        wet, dry = pair(number, **size)
        if clean in ("left", "right"):
            save(folder / rainy.format(number), np.hstack([dry, wet] if clean == "left" else [wet, dry]), quality=95)
        else:
            save(folder / rainy.format(number), wet, quality=95)
            save(folder / clean.format(number), dry, quality=95)
    return folder


def refused(answer, *words):
    """A non-zero status, nothing on standard output, and one line that holds `words`."""
    status, output, message = answer
    assert status != 0 and not output
    assert len(message.strip().splitlines()) == 1, message
    assert all(str(word) in message for word in words), message
    return True
