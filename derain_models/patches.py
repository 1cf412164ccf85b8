"""Overlapping patches of a grey image, for the classical methods."""

import torch
from torch import Tensor
from torch.nn import functional


def luminance(image: Tensor) -> Tensor:
    """(N, 1, H, W). Subtracting a change in it from all three channels leaves the chroma as it was."""
    return 0.299 * image[:, :1] + 0.587 * image[:, 1:2] + 0.114 * image[:, 2:]


class Patches:
    """Cuts (1, 1, H, W) into rows of `side` x `side` pixels, and averages such rows back into an image."""

    def __init__(self, like: Tensor, side: int, stride: int) -> None:
        self.side, self.stride, self.size = side, stride, like.shape[2:]
        self.padding = [edge for length in self.size[::-1] for edge in (side // 2, side // 2 + -length % stride)]
        self.padded = (self.size[0] + sum(self.padding[2:]), self.size[1] + sum(self.padding[:2]))
        self.overlap = self._sum(self.cut(torch.ones_like(like)))

    def cut(self, image: Tensor) -> Tensor:
        return functional.unfold(functional.pad(image, self.padding, "replicate"), self.side, stride=self.stride)[0].T

    def _sum(self, rows: Tensor) -> Tensor:
        whole, edge = functional.fold(rows.T[None], self.padded, self.side, stride=self.stride), self.side // 2
        return whole[..., edge : edge + self.size[0], edge : edge + self.size[1]]

    def join(self, rows: Tensor) -> Tensor:
        return self._sum(rows) / self.overlap


def evenly(rows: Tensor, count: int) -> Tensor:
    """`count` rows, evenly spaced: a sample that needs no seed."""
    return rows[torch.linspace(0, len(rows) - 1, count, device=rows.device).long()]
