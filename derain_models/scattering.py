"""The atmospheric scattering model, I = T J + (1 - T) A, and the two ways to read its airlight off a photo."""

import torch
from torch import Tensor
from torch.nn import functional

TRANSMISSION_FLOOR = 0.05


def scatter(clean: Tensor, transmission: Tensor, airlight: Tensor) -> Tensor:
    return transmission * clean + (1 - transmission) * airlight


def unscatter(rainy: Tensor, transmission: Tensor, airlight: Tensor, floor: float = TRANSMISSION_FLOOR) -> Tensor:
    """J = (I - (1 - T) A) / T, in float32 and with a floor under T."""
    transmission = transmission.float().clamp(min=floor)
    return (rainy.float() - (1 - transmission) * airlight.float()) / transmission


def brightest(image: Tensor, mask: Tensor) -> Tensor:
    """(N, 3, 1, 1): the colour of the pixel in `mask` with the highest channel mean; of any pixel, if it is empty."""
    index = (image.mean(1, keepdim=True) + 2 * mask).flatten(2).argmax(2, keepdim=True)
    return image.flatten(2).gather(2, index.expand(-1, 3, -1))[..., None]


def dark_channel(image: Tensor, size: int = 15) -> Tensor:
    """The minimum over the channels and over a square window (He et al. 2009)."""
    rows = functional.max_pool2d(-image.amin(1, keepdim=True), (size, 1), 1, (size // 2, 0))
    return -functional.max_pool2d(rows, (1, size), 1, (0, size // 2))


def haze_airlight(image: Tensor) -> Tensor:
    """The brightest of the 0.1% of pixels with the highest dark channel."""
    dark = dark_channel(image)
    least = torch.topk(dark.flatten(1), max(1, dark[0].numel() // 1000)).values[:, -1, None, None, None]
    return brightest(image, dark >= least)
