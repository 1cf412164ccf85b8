"""DEMO-Net's triangle-shaped airlight network (Wang et al. 2019, section 4.3)."""

from itertools import pairwise

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from derain_models.errors import ModelError
from derain_models.layers import ImageConvolution
from derain_models.network import Batch, Config, Trainable, centre


class AirlightConfig(Config):
    channels: PositiveInt = 16  # of the first convolution; each of the next five doubles them


class Airlight(Trainable):
    config_type = AirlightConfig
    config: AirlightConfig

    def __init__(self, config: AirlightConfig) -> None:
        super().__init__()
        self.config = config
        widths = [config.channels * 2**level for level in range(6)]
        self.features = nn.Sequential(ImageConvolution(widths[0], 3), nn.BatchNorm2d(widths[0]), nn.ReLU(inplace=True))
        for inputs, outputs in pairwise(widths):
            # With zeros, a training crop's last maps are mostly border, and a whole photo gets another airlight.
            self.features.append(nn.Conv2d(inputs, outputs, 3, 2, 1, padding_mode="circular", bias=False))
            self.features.append(nn.BatchNorm2d(outputs)).append(nn.ReLU(inplace=True))
        self.colour = nn.Linear(widths[-1], 3)
        nn.init.zeros_(self.colour.weight)
        nn.init.ones_(self.colour.bias)

    def forward(self, rainy: Tensor) -> Tensor:
        """(N, 3, 1, 1), unbounded."""
        pooled = self.features(centre(rainy)).mean((2, 3), dtype=torch.float32)
        with torch.autocast(rainy.device.type, enabled=False):
            return self.colour(pooled)[..., None, None]

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        if batch.airlight is None:
            raise ModelError("the airlight network trains on airlight labels, and this run has none")
        return {"airlight": functional.mse_loss(self(batch.rainy), batch.airlight)}


NETWORK = Airlight
