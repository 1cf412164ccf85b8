"""A sample: where its two pictures are, and how to get their pixels."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from derain_benchmarks.errors import DataError
from derain_common.pixels import RangeError, ValueRange, to_uint8

HEIF_SUFFIXES = (".heic", ".heif", ".hif")
MAX_PIXELS = 80_000_000  # The largest file in a known set, in Rain800, has 17 million.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # Ours is the lower limit.

Pixels = NDArray[np.uint8]
"""RGB, shaped (H, W, 3)."""

Half = Literal["left", "right"]


def values_of(image: Image.Image) -> NDArray[Any]:
    """A PIL image as RGB, or as grey of more than 8 bits, which `convert` would clip. Alpha is not scored."""
    return np.asarray(
        image if image.mode in ("RGB", "I", "F") or image.mode.startswith("I;16") else image.convert("RGB")
    )


def as_pixels(
    values: NDArray[Any], name: str, value_range: ValueRange | None = None, *, overshoot: bool = False
) -> Pixels:
    """8-bit RGB from (H, W), (H, W, 1) or (H, W, 3) values, whose range `derain_common.pixels.range_of` decides."""
    try:
        levels = np.atleast_3d(to_uint8(values, value_range, overshoot=overshoot))
    except RangeError as error:
        raise DataError(f"{name}: {error}") from None
    return levels if levels.shape[2] == 3 else np.repeat(levels, 3, axis=2)


@dataclass(frozen=True, slots=True)
class Picture:
    """An encoded image, read on demand, or one half of a side-by-side image."""

    file: str  # relative to its data set, with forward slashes, as messages and reports show it
    read: Callable[[], bytes]
    half: Half | None = None

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        if self.file.lower().endswith(HEIF_SUFFIXES):
            import pillow_heif

            pillow_heif.register_heif_opener()
        try:
            with Image.open(io.BytesIO(self.read())) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError:
            raise DataError(f"{self.file}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
        except Image.UnidentifiedImageError:
            if self.file.lower().endswith((".tif", ".tiff")):
                raise DataError(
                    f"{self.file}: not a TIFF that can be read; a colour TIFF must have 8 or 16 bits, not floats"
                ) from None
            raise DataError(f"{self.file}: damaged, or not an image in a format that can be read") from None
        except DataError:
            raise
        except (OSError, SyntaxError, ValueError, EOFError) as error:
            if isinstance(error, OSError) and error.strerror:
                raise DataError(f"{self.file}: {error.strerror}") from None
            raise DataError(f"{self.file}: damaged image ({error})") from None

    def whole(self, value_range: ValueRange | None = None, *, overshoot: bool = False) -> Pixels:
        """The file's pixels, upright and in 8 bits. The arguments are those of `derain_common.pixels.range_of`."""
        with self._opened() as image:
            if image.format not in ("MPO", "TIFF") and getattr(image, "is_animated", False):  # Those hold previews.
                raise DataError(f"{self.file}: holds several frames, not one image")
            ImageOps.exif_transpose(image, in_place=True)
            return as_pixels(values_of(image), self.file, value_range, overshoot=overshoot)

    def cut(self, whole: Pixels) -> Pixels:
        """This picture's part of the file's pixels."""
        width = whole.shape[1] // 2
        if self.half is None:
            return whole
        return whole[:, :width] if self.half == "left" else whole[:, -width:]

    def pixels(self, value_range: ValueRange | None = None, *, overshoot: bool = False) -> Pixels:
        """This picture's pixels. The arguments are those of `whole`."""
        return self.cut(self.whole(value_range, overshoot=overshoot))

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
