"""Independent work on one GPU at once. Small kernels leave most of it idle, and a CUDA graph keeps the branches."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import torch

Made = TypeVar("Made")


@cache
def _stream(device: torch.device, number: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def side_by_side(works: Sequence[Callable[[], Made]], device: torch.device) -> list[Made]:
    """What each of `works` returns. They are called in order, and on a GPU each launches on a stream of its own."""
    if device.type != "cuda" or len(works) < 2 or torch.compiler.is_compiling():
        return [work() for work in works]
    main, made = torch.cuda.current_stream(device), []
    streams = [_stream(device, number) for number in range(len(works))]
    for work, stream in zip(works, streams, strict=True):
        stream.wait_stream(main)
        with torch.cuda.stream(stream):
            made.append(work())
    for stream in streams:
        main.wait_stream(stream)
    return made
