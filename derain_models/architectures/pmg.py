"""The physical-model-guided network (Zhu et al., ICME 2020): rainy = background + rain."""

from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional

from derain_models.layers import convolution, starting_at_zero
from derain_models.network import Batch, Config, Network, Output, centre, uncentre
from derain_models.resampling import add_nearest, bilinear, halve

SLOPE = 0.2


class PmgConfig(Config):
    channels: Annotated[int, Field(ge=8)] = 64
    networks: Literal["rain", "rain_free", "guided_by_rain_free", "guided_by_both"] = "guided_by_both"  # M1 to M4
    multi_scale: bool = True
    dilated_entry: bool = True  # R1 has none
    resampling: Literal["average_nearest", "max_bilinear"] = "average_nearest"  # The second is the authors'.
    rain_weight: NonNegativeFloat = 0.5
    rain_free_weight: NonNegativeFloat = 0.5
    physical_weight: NonNegativeFloat = 0.001  # R2 has 0


def activate(features: Tensor) -> Tensor:
    return functional.leaky_relu(features, SLOPE, inplace=True)


class MultiScaleBlock(nn.Module):
    """The MSRB. Its 1x1 convolution is applied to each scale before upsampling: the same function, at less cost."""

    def __init__(self, config: PmgConfig) -> None:
        super().__init__()
        width = config.channels
        self.authors = config.resampling == "max_bilinear"
        self.fuse = convolution(3 * width, width, 1) if config.multi_scale else None
        self.first = convolution(width, width)
        self.second = convolution(width, width)
        for layer in (self.fuse, self.first):
            if layer:
                nn.init.kaiming_normal_(layer.weight, SLOPE)
        with torch.no_grad():  # Nearly the identity at first. Exactly zero would sit on the activation's flat side.
            for parameter in self.second.parameters():
                parameter.mul_(0.1)

    def mix_scales(self, features: Tensor, fuse: nn.Conv2d) -> Tensor:
        whole, half, quarter = fuse.weight.chunk(3, 1)
        pooled = halve(features, maximum=self.authors)
        fine, middle = functional.conv2d(features, whole), functional.conv2d(pooled, half)
        coarse = functional.conv2d(halve(pooled, maximum=self.authors), quarter, fuse.bias)
        if self.authors:
            return fine + bilinear(middle, 2) + bilinear(coarse, 4)
        return add_nearest(fine, add_nearest(middle, coarse))

    def forward(self, features: Tensor) -> Tensor:
        mixed = functional.leaky_relu(self.mix_scales(features, self.fuse), SLOPE) if self.fuse else features
        return activate(self.second(activate(self.first(mixed)))) + features


class Merge(nn.Conv2d):
    """Upsample, concatenate the skip and fuse by 1x1, with the 1x1 applied before the upsampling."""

    def __init__(self, config: PmgConfig) -> None:
        super().__init__(2 * config.channels, config.channels, 1)
        self.authors = config.resampling == "max_bilinear"

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:  # type: ignore[override]
        from_coarse, from_skip = self.weight.chunk(2, 1)
        coarse, skip = functional.conv2d(coarse, from_coarse, self.bias), functional.conv2d(skip, from_skip)
        return functional.leaky_relu(skip + bilinear(coarse, 2) if self.authors else add_nearest(skip, coarse), SLOPE)


class Entry(nn.Module):
    """One convolution or, in the guide network, three of dilation 1, 3 and 5, fused by 1x1."""

    def __init__(self, inputs: int, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.streams = nn.ModuleList(convolution(inputs, width, dilation=dilation) for dilation in dilations)
        self.fuse = convolution(len(dilations) * width, width, 1) if len(dilations) > 1 else None

    def forward(self, image: Tensor) -> Tensor:
        streams = [activate(stream(image)) for stream in self.streams]
        return activate(self.fuse(torch.cat(streams, 1))) if self.fuse else streams[0]


class MaxPool(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return halve(features, maximum=True)


class Exit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.spatial = convolution(width, width)
        self.colour = starting_at_zero(convolution(width, 3, 1))

    def forward(self, features: Tensor) -> Tensor:
        return self.colour(activate(self.spatial(features)))


class EncoderDecoder(nn.Module):
    def __init__(self, config: PmgConfig, inputs: int = 3, dilations: tuple[int, ...] = (1,)) -> None:
        super().__init__()
        self.entry = Entry(inputs, config.channels, dilations)
        self.stages = nn.ModuleList(nn.Sequential(MultiScaleBlock(config), MultiScaleBlock(config)) for _ in range(5))
        self.pool = MaxPool()
        self.merges = nn.ModuleList([Merge(config), Merge(config)])
        self.exit = Exit(config.channels)

    def forward(self, image: Tensor) -> Tensor:
        whole = self.stages[0](self.entry(image))
        half = self.stages[1](self.pool(whole))
        quarter = self.stages[2](self.pool(half))
        half = self.stages[3](self.merges[0](quarter, half))
        return self.exit(self.stages[4](self.merges[1](half, whole)))

    @torch.no_grad()
    def start_as_identity(self) -> "EncoderDecoder":
        """Set six channels of the outermost path to carry the first three inputs through unchanged.

        They hold x and -x, and leaky(x) - leaky(-x) = 1.2 x. Without it, a short run goes to learning to copy.
        """
        split = torch.cat([torch.eye(3), -torch.eye(3)])
        join = split.T / (1 + SLOPE)
        route = [
            (self.entry.streams[0], split, 0),
            (self.entry.fuse, split @ join, 0),
            (self.merges[1], split @ join, self.exit.spatial.in_channels),
            (self.exit.spatial, split @ join, 0),
            (self.exit.colour, join, 0),
        ]
        for layer, matrix, first in route:
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                (outputs, inputs), middle = matrix.shape, layer.kernel_size[0] // 2
                layer.weight[:outputs], layer.bias[:outputs] = 0, 0
                layer.weight[:outputs, first : first + inputs, middle, middle] = matrix
        return self


class Pmg(Network):
    config_type = PmgConfig
    config: PmgConfig
    multiple = 16
    margin = 96
    tile = 448

    def __init__(self, config: PmgConfig) -> None:
        super().__init__()
        self.config = config
        self.rain = EncoderDecoder(config) if config.networks != "rain_free" else None
        self.rain_free = EncoderDecoder(config).start_as_identity() if config.networks != "rain" else None
        self.guide = None
        if config.networks.startswith("guided"):
            inputs = 6 if config.networks == "guided_by_both" else 3
            self.guide = EncoderDecoder(config, inputs, (1, 3, 5) if config.dilated_entry else (1,)).start_as_identity()

    def estimates(self, rainy: Tensor) -> dict[str, Tensor]:
        """The output of each sub-network that this variant has."""
        image, found = centre(rainy), {}
        if self.rain:
            rain = self.rain(image)
            found["rain"] = rain.float() * (64 / 255)
        if self.rain_free:
            rain_free = self.rain_free(image)
            found["rain_free"] = uncentre(rain_free)
        if self.guide:
            both = self.config.networks == "guided_by_both"
            found["guide"] = uncentre(self.guide(torch.cat([rain_free, rain], 1) if both else rain_free))
        return found

    def forward(self, rainy: Tensor, global_estimate: Tensor | None = None) -> Output:
        found = self.estimates(rainy)
        clean = found.get("guide", found.get("rain_free"))
        return Output(rainy - found["rain"] if clean is None else clean, found.get("rain"))

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Equations 4 to 8. A network that stands alone has its own term, at full weight."""
        found, config = self.estimates(batch.rainy), self.config
        targets = {"guide": batch.clean, "rain": batch.rainy - batch.clean, "rain_free": batch.clean}
        terms = {name: functional.l1_loss(estimate, targets[name]) for name, estimate in found.items()}
        if not self.guide:
            return terms
        return {
            "guide": terms["guide"],
            "rain": config.rain_weight * terms["rain"],
            "rain_free": config.rain_free_weight * terms["rain_free"],
            "physical": config.physical_weight * functional.l1_loss(found["rain_free"] + found["rain"], batch.rainy),
        }

    def compile_blocks(self) -> None:
        for block in self.modules():
            if isinstance(block, MultiScaleBlock | MaxPool | Merge | Entry | Exit):
                block.compile(dynamic=False)


NETWORK = Pmg
