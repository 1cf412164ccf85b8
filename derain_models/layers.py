"""Pieces that several architectures share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

RAIN_THRESHOLD = 10 / 255


def convolution(inputs: int, outputs: int, size: int = 3, *, dilation: int = 1, bias: bool = True) -> nn.Conv2d:
    """A zero-padded convolution that keeps the size."""
    return nn.Conv2d(inputs, outputs, size, padding=dilation * (size // 2), dilation=dilation, bias=bias)


def starting_at_zero(layer: nn.Conv2d) -> nn.Conv2d:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class ImageConvolution(nn.Conv2d):
    """A bias-free first layer. On a GPU, five channels of zeros let it run on the tensor cores."""

    def __init__(self, outputs: int, size: int) -> None:
        super().__init__(3, outputs, size, padding=size // 2, bias=False)

    def forward(self, image: Tensor) -> Tensor:
        if not image.is_cuda:
            return super().forward(image)
        image, kernel = (
            functional.pad(each.permute(0, 2, 3, 1), (0, 5)).permute(0, 3, 1, 2) for each in (image, self.weight)
        )
        return functional.conv2d(image, kernel, padding=self.padding)


def rain_mask(rainy: Tensor, clean: Tensor) -> Tensor:
    """(N, 1, H, W): 1 where rain brightens a pixel by ten grey levels more than it does the crop's clearest tenth.

    Taking off that floor keeps a veil from marking every pixel.
    """
    added = (rainy - clean).amax(1, keepdim=True)
    clearest = added[..., ::4, ::4].flatten(1).sort().values
    return (added > clearest[:, clearest.shape[1] // 10, None, None, None].clamp(min=0) + RAIN_THRESHOLD).float()


def box_mean(image: Tensor, radius: int) -> Tensor:
    """The mean over a square window, of the pixels that lie inside the image."""
    size = 2 * radius + 1
    rows = functional.avg_pool2d(image, (size, 1), 1, (radius, 0), count_include_pad=False)
    return functional.avg_pool2d(rows, (1, size), 1, (0, radius), count_include_pad=False)


def guided_filter(guide: Tensor, source: Tensor, radius: int, epsilon: float) -> Tensor:
    """`source`, smoothed except along the edges of `guide`, channel by channel (He et al. 2010)."""
    mean_guide, mean_source = box_mean(guide, radius), box_mean(source, radius)
    covariance = box_mean(guide * source, radius) - mean_guide * mean_source
    slope = covariance / (box_mean(guide * guide, radius) - mean_guide**2 + epsilon)
    return box_mean(slope, radius) * guide + box_mean(mean_source - slope * mean_guide, radius)


class ContextBlock(nn.Module):
    """JORDER's contextualised dilated block: paths of dilation 1, 2 and 3, summed onto their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList(
            nn.Sequential(
                convolution(channels, channels, dilation=dilation),
                nn.ReLU(inplace=True),
                convolution(channels, channels, dilation=dilation),
            )
            for dilation in (1, 2, 3)
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(sum((path(features) for path in self.paths), features))
