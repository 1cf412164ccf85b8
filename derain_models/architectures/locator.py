"""The rain locator, from which DEMO-Net's airlight labels come (Wang et al. 2019, section 4.1)."""

from typing import Literal

from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from derain_models import scattering
from derain_models.layers import ContextBlock, convolution, rain_mask
from derain_models.network import Batch, Config, Trainable, centre


class LocatorConfig(Config):
    channels: PositiveInt = 16
    medium: Literal["rain", "haze"] = "rain"  # For haze, the dark channel prior gives the label.


class Locator(Trainable):
    """A small network in the manner of JORDER's detection branch."""

    config_type = LocatorConfig
    config: LocatorConfig

    def __init__(self, config: LocatorConfig) -> None:
        super().__init__()
        self.config = config
        self.layers = nn.Sequential(
            convolution(3, config.channels),
            nn.ReLU(inplace=True),
            ContextBlock(config.channels),
            convolution(config.channels, 1),
        )

    def forward(self, rainy: Tensor) -> Tensor:
        """(N, 1, H, W): the log odds of rain."""
        return self.layers(centre(rainy)).float()

    def label(self, rainy: Tensor) -> Tensor:
        """(N, 3, 1, 1): the brightest pixel whose probability of rain exceeds 0.5."""
        if self.config.medium == "haze":
            return scattering.haze_airlight(rainy)
        return scattering.brightest(rainy, self(rainy) > 0)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        mask = rain_mask(batch.rainy, batch.clean)
        return {"mask": functional.binary_cross_entropy_with_logits(self(batch.rainy), mask)}


NETWORK = Locator
