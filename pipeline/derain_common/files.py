"""Writing a file whole or not at all. After a full disk, a signal or a crash, the old file is still there."""

import errno
import hashlib
import io
import os
import shutil
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

StrPath = str | os.PathLike[str]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"  # Several machines may share a folder.
_serial = count()


@cache
def _remove_leftovers(folder: Path) -> None:
    """Delete the partial files of this machine's processes that were killed."""
    for leftover in folder.glob(f".*.{_HOST}-*-*.partial*"):
        import psutil

        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(leftover.name.rpartition(f".{_HOST}-")[2].partition("-")[0])):
                leftover.unlink()


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device() or path.parent in (Path("/dev"), Path("/dev/fd"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling with the same suffix, which takes the place of `path` once the block succeeds.

    Missing folders are made, and a replaced file's permissions are kept. A pipe or a device is written directly.
    Use this for a library that needs a file name, and `writing` for any other: some libraries, such as Pillow,
    do not notice a full disk when they open the file themselves.
    """
    if _is_stream(path):
        yield path
        return
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(path.parent.absolute())
    partial = path.with_name(f".{path.stem[:32]}.{_HOST}-{os.getpid()}-{next(_serial)}.partial{path.suffix[:16]}")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the new name with no contents.
        if path.exists():
            with suppress(OSError):  # A memory card's file system has no permissions.
                shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        if str(error.filename) == str(partial) or (error.errno in NO_ROOM and error.filename is None):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


class _CheckedFile(io.FileIO):
    """A file that remembers a failed write, and hides its descriptor so that no library can write around it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            raise

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


def _nameless_file(folder: Path) -> int | None:
    """A file in `folder` that vanishes with this process, where the system has such files."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file, which takes the place of `path` once the block succeeds. The block must not close it.

    A failed write raises `OSError`, even if the library that made it says nothing. On Linux the file has no name
    until it is whole, so not even a killed process leaves anything behind.
    """
    with replacing(path) as partial:
        nameless = None if partial == path else _nameless_file(path.parent)
        raw = _CheckedFile(partial if nameless is None else nameless, "w")
        with io.BufferedWriter(raw) as file:
            try:
                yield file
                file.flush()
            finally:
                if raw.failure:
                    raise raw.failure
            if nameless is not None:
                # With a folder's descriptor, Python calls linkat, which follows the link to the file.
                os.link(f"/proc/self/fd/{nameless}", partial, src_dir_fd=nameless)


def write_bytes(path: Path, data: bytes | memoryview) -> None:
    """Write `data` to `path`, whole or not at all."""
    with writing(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` as UTF-8, with its line ends as they are, whole or not at all."""
    write_bytes(path, text.encode("utf-8", "surrogateescape"))


def copy_file(source: Path, path: Path) -> None:
    """Copy the contents of `source` to `path`, whole or not at all."""
    with source.open("rb") as original, writing(path) as file:
        shutil.copyfileobj(original, file)


def sha256_of(path: Path) -> str:
    """The SHA-256 of a file's contents, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
