"""Random numbers for a batch that several processes may share."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor


@dataclass(frozen=True)
class BatchRandom:
    """Draws for the whole batch from torch's default generator, and keeps this process's rows.

    A row thus gets the same numbers however many processes there are. Numbers are drawn in float32 and then
    widened, so that stored sets, which are computed in float64, come out alike on every CPU.
    """

    batch: int
    rows: slice | Tensor
    device: torch.device
    dtype: torch.dtype = torch.float32

    def only(self, rows: Tensor) -> "BatchRandom":
        """The same draws, for some of this process's rows."""
        return replace(self, rows=self._numbers()[rows])

    def _numbers(self) -> Tensor:
        return torch.arange(self.batch, device=self.device)[self.rows]

    def spread(self) -> Tensor:
        """(N, 1, 1, 1): uniform in 0..1 for each row, and evenly spaced over the batch."""
        return ((self._numbers() / self.batch + torch.rand((), device=self.device)) % 1)[:, None, None, None]

    def uniform(self, low: float = 0, high: float = 1, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        drawn = torch.rand(self.batch, *shape, device=self.device)[self.rows].to(self.dtype)
        return drawn if (low, high) == (0, 1) else drawn * (high - low) + low

    def log_uniform(self, low: float, high: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return self.uniform(math.log(low), math.log(high), shape).exp()

    def chance(self, probability: float | Tensor, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return self.uniform(shape=shape) < probability
