"""Settings of the whole process. Only commands use them, since in Python the process is the caller's."""

import atexit
import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def start_and_end_quickly() -> None:
    """Importing torch makes a million objects, which Python would search for garbage again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def share_cores_and_reuse_memory() -> None:
    """For a network that runs image after image while other threads score. Call it before torch is imported."""
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # torch's idle threads soon give up their cores.
    if platform.libc_ver()[0] == "glibc":  # It would hand each freed activation back, and fault it in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
