"""Settings of the whole process. Only commands use them, since in Python the process is the caller's."""

import atexit
import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX = -1, -2, -4  # from glibc's malloc.h


def start_and_end_quickly() -> None:
    """Importing torch makes a million objects, which Python would search for garbage again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def reuse_memory() -> None:
    """For work on image after image. glibc would hand each freed array back to the system, and fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
        libc.mallopt(M_TOP_PAD, 2**26)  # Other threads' heaps are trimmed by this alone.


def share_cores() -> None:
    """Let torch's idle threads soon give up their cores, to threads that score. Call it before torch is imported."""
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
