"""Pooling, upsampling and padding. Each has a second, equal form that `torch.compile` fuses far better."""

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.nn import functional


def _interpolate(coarse: Tensor, factor: int, mode: str) -> Tensor:
    with torch.autocast(coarse.device.type, enabled=False):  # Autocast would widen it to float32.
        return functional.interpolate(coarse, scale_factor=factor, mode=mode)


def _cells(features: Tensor) -> Tensor:
    """(N, H/2, 2, W/2, 2, C). Pooling and upsampling then are a reduction and a broadcast, which compile well."""
    count, channels, height, width = features.shape
    return features.permute(0, 2, 3, 1).reshape(count, height // 2, 2, width // 2, 2, channels)


def halve(features: Tensor, *, maximum: bool) -> Tensor:
    if is_dynamo_compiling():
        return (_cells(features).amax((2, 4)) if maximum else _cells(features).mean((2, 4))).permute(0, 3, 1, 2)
    return functional.max_pool2d(features, 2) if maximum else functional.avg_pool2d(features, 2)


def add_nearest(fine: Tensor, coarse: Tensor) -> Tensor:
    """`fine`, plus `coarse` upsampled by 2."""
    if not is_dynamo_compiling():
        return _interpolate(coarse, 2, "nearest").add_(fine)
    summed = _cells(fine) + coarse.permute(0, 2, 3, 1)[:, :, None, :, None]
    return summed.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def bilinear(coarse: Tensor, factor: int) -> Tensor:
    """Bilinear upsampling. Compiled, it is two matrix products, whose gradient needs no atomic additions."""
    if not is_dynamo_compiling():
        return _interpolate(coarse, factor, "bilinear")
    count, channels, height, width = coarse.shape

    def weights(size: int) -> Tensor:
        places = ((torch.arange(size * factor, device=coarse.device) + 0.5) / factor - 0.5).clamp(0, size - 1)
        return (1 - (places[:, None] - torch.arange(size, device=coarse.device)).abs()).relu().to(coarse.dtype)[None]

    rows = coarse.permute(0, 2, 3, 1).reshape(count * height, width, channels)
    wide = torch.bmm(weights(width).expand(count * height, -1, -1), rows).reshape(count, height, -1)
    fine = torch.bmm(weights(height).expand(count, -1, -1), wide)
    return fine.reshape(count, height * factor, width * factor, channels).permute(0, 3, 1, 2)


def repeat_edges(features: Tensor) -> Tensor:
    """Pad by one pixel on each side with the edge's own values."""
    if not is_dynamo_compiling():
        return functional.pad(features, (1, 1, 1, 1), "replicate")
    cells = features.permute(0, 2, 3, 1)
    cells = torch.cat([cells[:, :1], cells, cells[:, -1:]], 1)
    return torch.cat([cells[:, :, :1], cells, cells[:, :, -1:]], 2).permute(0, 3, 1, 2)
