"""Reading a photo upright. Its contents decide the format, not its name.

libvips decodes what it can. Where it does not report something that a file holds, another library is asked.
"""

import io
import logging
import os
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from derain_models.errors import ModelError
from derain_models.media.colour_spaces import ColourSpace
from derain_models.media.photos import Photo

MAX_PIXELS = 250_000_000
ICC, EXIF, XMP, IPTC = "icc-profile-data", "exif-data", "xmp-data", "iptc-data"
JPEG_DAMAGE = re.compile("premature end|bad Huffman|bad arithmetic|instead of RST")  # libjpeg only warns of these.
MOTION_PHOTO_MARKS = (b"Camera:MotionPhoto", b"Camera:MicroVideo", b"MotionPhoto_Data")
PNG_COLOUR_CHUNKS = (b"cICP", b"gAMA", b"cHRM", b"sRGB", b"mDCV", b"cLLI")
HEIF_LEVELS = (
    "content_light_level",
    "mastering_display_colour_volume",
    "ambient_viewing_environment",
    "nominal_diffuse_white_luminance",
)
TIFF_EXIF_TAGS = (271, 272, 306, 315, 33432)  # maker, model, time, artist and copyright
TIFF_EXIF_DIRECTORIES = (34665, 34853)  # the camera's settings, and the location
TIFF_LOST_TAGS = {37724: "the Photoshop layers", 33922: "the map coordinates", 34264: "the map coordinates"}
DECODER_ERRORS = (OSError, ValueError, EOFError, RuntimeError, SyntaxError, LookupError, struct.error)

pyvips.cache_set_max(0)  # It would keep decoded photos alive.
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # A damaged file gets one line, which is ours.


def cause(error: Exception) -> str:
    """The first line of a library's complaint."""
    text = (error.detail or error.message) if isinstance(error, pyvips.Error) else str(error)
    return text.strip().partition("\n")[0]


def _check(width: int, height: int, frames: int = 1) -> None:
    if width * height > MAX_PIXELS:
        raise ModelError(f"{width}x{height} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if frames > 1:
        raise ModelError(f"has {frames} pages or frames; save them apart, or as a video")


def _field(image: pyvips.Image, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None


def _fields(image: pyvips.Image, prefix: str) -> dict[str, Any]:
    return {name: (image.get_typeof(name), image.get(name)) for name in image.get_fields() if name.startswith(prefix)}


def _gain_map(image: pyvips.Image) -> dict[str, Any]:
    """An Ultra HDR gain map, turned upright like its photo."""
    fields, orientation = _fields(image, "gainmap-"), _field(image, "orientation") or 1
    if fields and orientation != 1:
        gains = pyvips.Image.new_from_buffer(image.get("gainmap-data"), "").copy()
        gains.set_type(pyvips.GValue.gint_type, "orientation", orientation)
        fields["gainmap-data"] = (pyvips.GValue.blob_type, gains.autorot().jpegsave_buffer(Q=95, keep="none"))
    return fields


def _decoded(image: pyvips.Image, *, has_alpha: bool = True) -> Photo:
    """Without `has_alpha`, no band after the colours is transparency."""
    _check(image.width, image.height)
    if image.format not in ("uchar", "ushort"):
        raise ModelError(f"has {image.format} pixels; save it with 8 or 16 bits")
    gain_map, icc, lost = _gain_map(image), _field(image, ICC), []
    image = image.autorot()
    if image.interpretation not in ("b-w", "grey16", "srgb", "rgb16", "rgb", "multiband"):
        lost.append(f"the {image.interpretation.upper()} colour space (now sRGB)")
        image, icc = image.colourspace("srgb"), None
    pixels = image.numpy().reshape(image.height, image.width, image.bands)
    bands = (1 if image.bands < 3 or image.interpretation in ("b-w", "grey16") else 3) + has_alpha
    return Photo(
        pixels[..., :bands],
        extra_bands=pixels[..., bands:] if image.bands > bands else None,
        icc=icc,
        exif=_field(image, EXIF),
        xmp=_field(image, XMP),
        iptc=_field(image, IPTC),
        comments=_fields(image, "png-comment-"),
        gain_map=gain_map,
        resolution=None if (image.xres, image.yres) == (1, 1) else (image.xres, image.yres),
        lost=tuple(lost),
    )


def _load(data: bytes, fail_on: str = "truncated", **options: Any) -> pyvips.Image:
    return pyvips.Image.new_from_buffer(data, "", fail_on=fail_on, **options)


def _read_plain(data: bytes) -> Photo:
    image = _load(data)
    _check(image.width, image.height, _field(image, "n-pages") or 1)
    photo = _decoded(image)
    if data.startswith(b"GIF"):  # libvips reads no comments.
        from PIL.GifImagePlugin import GifImageFile

        if GifImageFile(io.BytesIO(data)).info.get("comment"):
            return replace(photo, lost=(*photo.lost, "the comment"))
    return photo


def _read_jpeg(data: bytes) -> Photo:
    try:
        # Some cameras leave out the end marker. A file that lacks more than that still fails.
        photo = _decoded(_load(data + b"\xff\xd9", "warning"))
    except pyvips.Error as error:
        if JPEG_DAMAGE.search(str(error)):
            raise
        photo = _decoded(_load(data))
    if b"MPF\0" in data or b"\xff\xfe" in data:  # libvips reads neither further images nor comments.
        from PIL.JpegImagePlugin import jpeg_factory

        header = jpeg_factory(io.BytesIO(data))
        if header.info.get("comment"):
            photo = replace(photo, lost=(*photo.lost, "the comment"))
        entries = [] if photo.gain_map else getattr(header, "mpinfo", {}).get(0xB002, [])
        if any("Thumbnail" not in entry["Attribute"]["MPType"] for entry in entries[1:]):
            photo = replace(photo, lost=(*photo.lost, "the further images (MPO: a gain map, depth map or second view)"))
    if photo.gain_map and not photo.xmp and re.search(rb"xmlns:(dc|xmp|photoshop)=", data):
        photo = replace(photo, lost=(*photo.lost, "the XMP"))  # The Ultra HDR decoder does not report it.
    return photo


def _read_png(data: bytes) -> Photo:
    from PIL.PngImagePlugin import ChunkStream

    image, file, chunks = _load(data), io.BytesIO(data), {}
    file.seek(8)
    with ChunkStream(file) as stream:  # Pillow's images do not report cICP, and libvips reports none of these.
        while (chunk := stream.read())[0] != b"IDAT":
            chunks[chunk[0]] = file.read(chunk[2] + 4)[:-4]
    _check(image.width, image.height, int.from_bytes(chunks.get(b"acTL", b"")[:4]) + _has_poster(chunks))
    space = ColourSpace(png_chunks={name: chunks[name] for name in PNG_COLOUR_CHUNKS if name in chunks})
    if b"cICP" in chunks:
        space = replace(space, primaries=chunks[b"cICP"][0], transfer=chunks[b"cICP"][1])
    elif b"sRGB" not in chunks:
        if gamma := int.from_bytes(chunks.get(b"gAMA", b"")):
            space = replace(space, gamma=100_000 / gamma)
        if b"cHRM" in chunks:
            space = replace(space, chromaticities=tuple(n / 100_000 for n in struct.unpack(">8I", chunks[b"cHRM"])))
    return replace(_decoded(image), colour_space=space)


def _has_poster(chunks: dict[bytes, bytes]) -> bool:
    """Whether an animated PNG's still image is apart from its frames."""
    return b"acTL" in chunks and b"fcTL" not in chunks


def _tiff_exif(data: bytes) -> bytes | None:
    from PIL.Image import Exif

    found, kept = Exif(), Exif()
    found.load_from_fp(io.BytesIO(data))
    kept.update({tag: found[tag] for tag in TIFF_EXIF_TAGS if tag in found})
    kept.update({tag: found.get_ifd(tag) for tag in TIFF_EXIF_DIRECTORIES if tag in found})
    return kept.tobytes() if kept else None


def _read_tiff(data: bytes) -> Photo:
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as file:
        pages = [(at, page.aspage()) for at, page in enumerate(file.pages) if not page.aspage().is_reduced]
        if not pages or file.pages.first.is_dng:
            raise ModelError("is a camera's raw file, or only a preview; export it as TIFF or JPEG first")
        at, page = pages[0]
        _check(page.imagewidth, page.imagelength, len(pages))
        if any(start + size > len(data) for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)):
            raise ModelError("is cut short")  # libtiff would fill the rest with black.
        lost = [what for tag, what in TIFF_LOST_TAGS.items() if tag in page.tags]
        has_exif = any(tag in page.tags for tag in TIFF_EXIF_TAGS + TIFF_EXIF_DIRECTORIES)
    has_alpha = not page.extrasamples or page.extrasamples[0] != tifffile.EXTRASAMPLE.UNSPECIFIED
    photo = _decoded(_load(data, "error", page=at), has_alpha=has_alpha)
    if has_exif:
        try:
            photo = replace(photo, exif=_tiff_exif(data))
        except DECODER_ERRORS:  # Pillow reads none from a BigTIFF.
            lost.append("the EXIF")
    return replace(photo, lost=(*photo.lost, *lost))


def _heif_gain_map(data: bytes) -> list[str]:
    """No library here reads the standard gain map, but a file that has one says so among its brands."""
    return ["the HDR gain map"] if b"tmap" in data[: int.from_bytes(data[:4])] else []


def _read_avif(data: bytes) -> Photo:
    import av

    with av.open(io.BytesIO(data), format="mov", metadata_errors="replace") as file:
        frames = max(stream.frames for stream in file.streams.video)
        tags = file.streams.video[0].codec_context
        space = ColourSpace(tags.color_primaries, tags.color_trc)
    _check(1, 1, frames)
    photo = _read_plain(data)
    return replace(photo, colour_space=space, lost=(*photo.lost, *_heif_gain_map(data)))


def _read_heic(data: bytes) -> Photo:
    import pillow_heif

    file = pillow_heif.open_heif(data, convert_hdr_to_8bit=False)
    _check(file.size[0], file.size[1], len(file))
    if file.mimetype.endswith("-sequence"):
        raise ModelError("is a sequence of frames; save them apart, or as a video")
    info, pixels = file.info, np.atleast_3d(np.asarray(file))
    if file.premultiplied_alpha:
        top, alpha = np.iinfo(pixels.dtype).max, pixels[..., -1:]
        straight = (pixels[..., :-1] * (np.float32(top) / alpha.clip(1))).round().clip(0, top)
        pixels = np.concatenate([straight.astype(pixels.dtype), alpha], 2)
    space = ColourSpace(heif_levels={name: info[name] for name in HEIF_LEVELS if name in info})
    if tags := info.get("nclx_profile"):
        space = replace(space, primaries=tags["color_primaries"], transfer=tags["transfer_characteristics"])
    lost = _heif_gain_map(data)
    lost += ["the HDR gain map" if "gainmap" in kind else "the masks" for kind in info.get("aux", {})]
    if info.get("depth_images"):
        lost.append("the depth map")
    icc, exif, xmp = (info.get(name) for name in ("icc_profile", "exif", "xmp"))
    return Photo(pixels, icc=icc, colour_space=space, exif=exif, xmp=xmp, lost=tuple(lost))


def _read_bmp(data: bytes) -> Photo:
    from PIL.BmpImagePlugin import BmpImageFile

    image = BmpImageFile(io.BytesIO(data))
    _check(*image.size)
    mode = "L" if image.mode in ("1", "L") else "RGB"
    if image.has_transparency_data:
        mode = "RGBA"
    across, down = image.info.get("dpi", (0, 0))
    resolution = (across / 25.4, down / 25.4) if across and down else None
    lost = ("the colour profile",) if data[70:74] == b"DEBM" else ()  # Pillow does not read an embedded one.
    return Photo(np.atleast_3d(np.asarray(image.convert(mode))), resolution=resolution, lost=lost)


READERS: dict[str, Callable[[bytes], Photo]] = {
    "jpegload": _read_jpeg,
    "uhdrload": _read_jpeg,
    "pngload": _read_png,
    "tiffload": _read_tiff,
    "webpload": _read_plain,
    "gifload": _read_plain,
    "hevc": _read_heic,
    "av1": _read_avif,
}


def _reader(path: Path) -> Callable[[bytes], Photo] | None:
    """Raises libvips's error for a file that it cannot identify."""
    with path.open("rb") as file:
        start = file.read(12)
    if start.startswith(b"BM"):  # libvips knows neither of these.
        return _read_bmp
    if start.endswith(b"ftypavis"):
        return _read_avif
    # From a source, so that brackets in the name are not taken for options.
    header = pyvips.Image.new_from_source(pyvips.Source.new_from_file(os.fsencode(path)), "")
    _check(header.width, header.height)
    return READERS.get(_field(header, "heif-compression") or header.get("vips-loader").removesuffix("_source"))


def is_photo(path: Path) -> bool:
    """Whether the file begins as a photo that `read` knows."""
    with suppress(pyvips.Error):
        return _reader(path) is not None
    return False


def _with_true_xmp(photo: Photo) -> Photo:
    """The XMP must not turn the upright pixels again, nor point to parts of the old file."""
    if not photo.xmp:
        return photo
    if re.search(rb"Container:Directory|MicroVideo|MotionPhoto|HasExtendedXMP", photo.xmp):
        return replace(photo, xmp=None, lost=(*photo.lost, "the XMP"))
    return replace(photo, xmp=re.sub(rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>1", photo.xmp))


def read(path: Path) -> Photo:
    """The photo in a JPEG, PNG, TIFF, WebP, GIF, AVIF, HEIC or BMP file. Any other file raises `ModelError`."""
    try:
        reader = _reader(path)
        if reader is None:
            raise ModelError("is not a JPEG, PNG, TIFF, WebP, GIF, AVIF, HEIC or BMP image")
        data = path.read_bytes()
        photo = _with_true_xmp(reader(data))
        if any(mark in data for mark in MOTION_PHOTO_MARKS):
            photo = replace(photo, lost=(*photo.lost, "the motion photo's video"))
        return photo
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except (pyvips.Error, *DECODER_ERRORS) as error:
        if isinstance(error, OSError) and error.filename:
            raise ModelError(f"{path}: {error.strerror}") from None
        raise ModelError(f"{path}: not an image, or damaged ({cause(error)})") from None
