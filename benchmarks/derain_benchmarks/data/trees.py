"""The image files in a folder or an archive."""

import atexit
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from derain_benchmarks.data.samples import Picture
from derain_benchmarks.errors import DataError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm")
TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_ARCHIVE_BYTES = 500 * 10**9
MAX_MEMBER_BYTES = 500 * 10**6
MAX_MEMBERS = 2_000_000
CLUTTER = re.compile(r"(^|/)(\.[^/]|__macosx/|@eadir/|rainstreak|rainregion)", re.IGNORECASE)


def is_image(relative: str) -> bool:
    return relative.lower().endswith(IMAGE_SUFFIXES) and not CLUTTER.search(relative)


def natural(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", text.lower())], text


def walk(folder: Path) -> Iterator[str]:
    """Every file under `folder`, through links, relative to it."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        prefix = Path(parent).relative_to(folder).as_posix()
        yield from (name if prefix == "." else f"{prefix}/{name}" for name in files)


def pictures(path: Path) -> list[Picture]:
    """The images at `path`, which is a folder, an archive or one image."""
    name = path.name.lower()
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    if path.is_dir():
        found = [Picture(file, (path / file).read_bytes) for file in walk(path) if is_image(file)]
    elif name.endswith(IMAGE_SUFFIXES):
        found = [Picture(path.name, path.read_bytes)]
    elif name.endswith((".zip", *TAR_SUFFIXES)):
        try:
            found = _zip(path) if name.endswith(".zip") else _tar(path)
        except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error):
            raise DataError(f"{path}: not a whole archive; a cut-off download, or a web page saved as one?") from None
    else:
        raise DataError(f"{path}: not a folder, an image, a zip or a tar archive; unpack other archives first")
    if not found:
        raise DataError(f"{path}: holds no images")
    return sorted(found, key=lambda picture: natural(picture.file))


def _admit(archive: Path, member: str, size: int, count: int, total: int) -> str:
    """The member's tidy name, if it and the archive so far are within bounds."""
    name = PurePosixPath(member.replace("\\", "/"))
    if name.is_absolute() or ".." in name.parts:
        raise DataError(f"{archive}: member {member} points outside the archive")
    if size > MAX_MEMBER_BYTES and is_image(str(name)):
        raise DataError(f"{archive}: member {member} is past the limit of {MAX_MEMBER_BYTES // 10**6} MB an image")
    if total > MAX_ARCHIVE_BYTES or count > MAX_MEMBERS:
        raise DataError(f"{archive}: past the limit of {MAX_ARCHIVE_BYTES // 10**9} GB or {MAX_MEMBERS:,} files")
    return str(name)


def _zip(path: Path) -> list[Picture]:
    archive = zipfile.ZipFile(path)

    def picture(name: str, member: zipfile.ZipInfo) -> Picture:
        def read() -> bytes:
            try:
                return archive.read(member)
            except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
                raise DataError(f"{path}: cannot read {name}: {error}") from None

        return Picture(name, read)

    members = archive.infolist()
    total = sum(member.file_size for member in members)
    names = [_admit(path, member.filename, member.file_size, len(members), total) for member in members]
    return [picture(name, member) for name, member in zip(names, members, strict=True) if is_image(name)]


def _tar(path: Path) -> list[Picture]:
    """A compressed tar cannot be read out of order, so its images go to a temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix="derain-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    found, total = [], 0
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            total += member.size
            name = _admit(path, member.name, member.size, count, total)
            if is_image(name) and (member.isfile() or member.islnk()) and (content := archive.extractfile(member)):
                (folder / str(count)).write_bytes(content.read())
                found.append(Picture(name, (folder / str(count)).read_bytes))
    return found
