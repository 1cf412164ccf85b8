"""A sample: where its two pictures are, and how to get their pixels."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from derain_benchmarks.errors import DataError

MAX_PIXELS = 80_000_000  # The largest file in a known set, in Rain800, has 17 million.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # Ours is the lower limit.

Pixels = NDArray[np.uint8]
"""RGB, shaped (H, W, 3)."""

Half = Literal["left", "right"]


@dataclass(frozen=True, slots=True)
class Picture:
    """An encoded image, read on demand, or one half of a side-by-side image."""

    file: str  # relative to its data set, with forward slashes, as messages and reports show it
    read: Callable[[], bytes]
    half: Half | None = None

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        try:
            with Image.open(io.BytesIO(self.read())) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError:
            raise DataError(f"{self.file}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
        except Image.UnidentifiedImageError:
            raise DataError(f"{self.file}: not an image, or damaged") from None
        except (OSError, SyntaxError) as error:
            raise DataError(f"{self.file}: damaged image ({error})") from None

    def whole(self) -> Pixels:
        """The file's pixels, upright and in 8 bits."""
        with self._opened() as image:
            if image.mode in ("I", "F"):
                raise DataError(f"{self.file}: has 32-bit pixels of unknown range; save it in 8 bits")
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I;16"):  # `convert` would clip it to white
                return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
            return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

    def cut(self, whole: Pixels) -> Pixels:
        """This picture's part of the file's pixels."""
        width = whole.shape[1] // 2
        return whole if self.half is None else whole[:, :width] if self.half == "left" else whole[:, -width:]

    def pixels(self) -> Pixels:
        return self.cut(self.whole())

    def size(self) -> tuple[int, int]:
        """Height and width, from the header alone."""
        with self._opened() as image:
            turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) > 4
            height, width = image.size if turned else image.size[::-1]
        return height, width // 2 if self.half else width


@dataclass(frozen=True, slots=True)
class Sample:
    """A pair. An unpaired photo, rainy or clean, is held as `rainy` with no `clean`."""

    name: str  # unique in its data set; may hold slashes
    rainy: Picture
    clean: Picture | None = None
    airlight: tuple[float, float, float] | None = None  # the true value, known for synthetic scattering data

    def pixels(self) -> tuple[Pixels, Pixels]:
        """Rainy and clean. An unpaired photo is given twice."""
        whole = self.rainy.whole()
        if self.clean is None:
            return self.rainy.cut(whole), self.rainy.cut(whole)
        if self.clean.half:
            return self.rainy.cut(whole), self.clean.cut(whole)
        clean = self.clean.pixels()
        require_same_size(self.rainy.file, whole, self.clean.file, clean)
        return whole, clean


def require_same_size(name: str, pixels: Pixels, target_name: str, target: Pixels) -> None:
    if pixels.shape != target.shape:
        raise DataError(
            f"{name} is {pixels.shape[1]}x{pixels.shape[0]} but {target_name} is {target.shape[1]}x{target.shape[0]}"
        )


def digest(*images: Pixels) -> str:
    """A hash of pixels and shapes, whatever format they were saved in."""
    state = hashlib.sha256()
    for image in images:
        state.update(repr(image.shape).encode())
        state.update(np.ascontiguousarray(image).data)
    return state.hexdigest()


def fingerprint(digests: Iterable[str]) -> str:
    """A hash of a whole set's pixels, whatever its files are called and in whichever order."""
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()[:16]


def encode_png(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()
