"""The progressive recurrent network (Ren et al., CVPR 2019). Its tensors carry the names of the released weights."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from derain_models.layers import convolution
from derain_models.network import Batch, Config, Network, Output


class PrenetConfig(Config):
    channels: PositiveInt = 32
    iterations: PositiveInt = 6


def ssim(first: Tensor, second: Tensor) -> Tensor:
    """Mean SSIM with a zero-padded 11x11 Gaussian window, as a float32 loss."""

    def band(size: int) -> Tensor:
        places = torch.arange(size, device=first.device)
        apart, window = places[:, None] - places, torch.arange(-5, 6, device=first.device)
        return torch.exp(-(apart**2) / 4.5) * (apart.abs() <= 5) / torch.exp(-(window**2) / 4.5).sum()

    with torch.autocast(first.device.type, enabled=False):
        maps = torch.stack([first, second, first * first + second * second, first * second])
        x, y, squares, product = band(first.shape[2]) @ maps @ band(first.shape[3])
    above = (2 * x * y + 0.01**2) * (2 * (product - x * y) + 0.03**2)
    return (above / ((x * x + y * y + 0.01**2) * (squares - x * x - y * y + 0.03**2))).mean()


class Prenet(Network):
    config_type = PrenetConfig
    config: PrenetConfig

    def __init__(self, config: PrenetConfig) -> None:
        super().__init__()
        self.config, width = config, config.channels
        self.conv0 = nn.Sequential(convolution(6, width), nn.ReLU(inplace=True))
        for gate in "ifog":
            self.add_module(f"conv_{gate}", nn.Sequential(convolution(2 * width, width)))
        for number in range(1, 6):
            layers = [layer for _ in range(2) for layer in (convolution(width, width), nn.ReLU(inplace=True))]
            self.add_module(f"res_conv{number}", nn.Sequential(*layers))
        self.conv = nn.Sequential(convolution(width, 3))

    def forward(self, rainy: Tensor, survey: Tensor | None = None) -> Output:
        weight, bias = (  # the LSTM's four gates, as one convolution
            torch.cat([self.get_parameter(f"conv_{gate}.0.{name}") for gate in "ifog"]) for name in ("weight", "bias")
        )
        estimate = rainy
        for iteration in range(self.config.iterations):
            features = self.conv0(torch.cat([rainy, estimate], 1))
            if iteration == 0:
                hidden = cell = torch.zeros_like(features)
            gates = functional.conv2d(torch.cat([features, hidden], 1), weight, bias, padding=1)
            admit, forget, emit, candidate = gates.chunk(4, 1)
            cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            features = hidden = emit.sigmoid() * cell.tanh()
            for number in range(1, 6):
                features = torch.relu(self.get_submodule(f"res_conv{number}")(features) + features)
            estimate = rainy + self.conv(features)
        return Output(estimate, rainy - estimate)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        return {"ssim": 1 - ssim(self(batch.rainy).clean, batch.clean)}


NETWORK = Prenet
