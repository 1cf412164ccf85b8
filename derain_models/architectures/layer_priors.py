"""Rain streak removal using layer priors (Li et al., CVPR 2016), solved for each image.

On the luminance O it minimises |O - B - R|² + alpha |grad B| + beta |R|² - gamma (log p(B patches) + log p(R patches)),
for 0 <= B, R <= O, by half-quadratic splitting. Both priors are zero-mean Gaussian mixtures over 8x8 patches.
"""

from functools import cache
from pathlib import Path

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from derain_models.layers import box_mean
from derain_models.network import Config, Network, Output
from derain_models.patches import Patches, evenly, luminance

SIDE = 8
NATURAL_PHOTOS = ("astronaut.png", "camera.png", "motorcycle_left.png", "coins.png", "grass.png", "ihc.png")


class LayerPriorsConfig(Config):
    background_components: PositiveInt = 32
    rain_components: PositiveInt = 8
    rain_region: PositiveInt = 48  # the side of the flattest region, from which the rain's prior is learned
    smoothness: float = 0.05  # alpha, relative to the splitting's noise
    rain_penalty: float = 0.01  # beta
    noise: tuple[PositiveFloat, ...] = (0.06, 0.04, 0.03, 0.02, 0.015, 0.01)  # of the splitting, round by round


class Mixture:
    """A zero-mean Gaussian mixture over patches without their mean, fitted by hard EM."""

    def __init__(self, rows: Tensor, count: int) -> None:
        rows = rows - rows.mean(1, keepdim=True)
        members = rows.square().sum(1).argsort().argsort() * count // len(rows)
        for _ in range(8):
            shares = functional.one_hot(members, count).T.to(rows.dtype)
            covariances = torch.stack([(rows.T * share) @ rows / (share.sum() + 1) for share in shares])
            variances, axes = torch.linalg.eigh(covariances.cpu().double())
            self.variances, self.axes = variances.clamp(min=0).to(rows), axes.to(rows)
            self.log_weights = (shares.sum(1) + 1).log()
            members = self._likeliest(rows, 2 / 255)

    def _likeliest(self, rows: Tensor, noise: float) -> Tensor:
        variances = self.variances.to(rows) + noise**2
        whiteners = self.axes.to(rows) / variances[:, None].sqrt()
        distances = torch.stack([(rows @ whitener).square().sum(1) for whitener in whiteners], 1)
        return (2 * self.log_weights.to(rows) - variances.log().sum(1) - distances).argmax(1)

    def denoise(self, rows: Tensor, noise: float) -> Tensor:
        """The Wiener estimate under each patch's likeliest component (Zoran and Weiss 2011)."""
        means = rows.mean(1, keepdim=True)
        rows, axes, variances = rows - means, self.axes.to(rows), self.variances.to(rows)
        members, filters = self._likeliest(rows, noise), axes * (variances / (variances + noise**2))[:, None] @ axes.mT
        for component, wiener in enumerate(filters):
            means = torch.where(members[:, None] == component, rows @ wiener + means, means)
        return means


@cache
def _natural_prior(count: int) -> Mixture:
    """Learned from photos that come with scikit-image, so from no benchmark's data."""
    import skimage

    rows = []
    for name in NATURAL_PHOTOS:
        grey = torch.tensor(skimage.io.imread(Path(skimage.__file__).parent / "data" / name, as_gray=True))
        grey = (grey.float() if grey.is_floating_point() else grey / 255)[None, None]
        rows.append(evenly(Patches(grey, SIDE, 4).cut(grey), 5000))
    return Mixture(torch.cat(rows), count)


def _total_variation_step(image: Tensor, weight: float) -> Tensor:
    """Move towards the image whose gradients are these, shrunk by `weight`."""
    down, across = (image.diff(dim=axis).clamp(-weight, weight) for axis in (2, 3))
    return image + (functional.pad(down, (0, 0, 1, 1)).diff(dim=2) + functional.pad(across, (1, 1)).diff(dim=3)) / 4


class LayerPriors(Network):
    config_type = LayerPriorsConfig
    config: LayerPriorsConfig
    iterative = True
    margin = 32

    def __init__(self, config: LayerPriorsConfig) -> None:
        super().__init__()
        self.config = config

    def _rain_prior(self, observed: Tensor) -> Mixture:
        """Where the background is flattest, what varies is rain. Streaks vary little down the picture."""
        side = min(self.config.rain_region, *observed.shape[2:])
        down = functional.pad(observed.diff(dim=2), (0, 0, 0, 1)).square()
        across = functional.pad(observed.diff(dim=3), (0, 1)).square()
        energies = functional.avg_pool2d(torch.cat([down, across], 1), side, 4)[0]
        top, left = (
            4 * at for at in divmod(int(((energies[0] + 1e-5) / (energies[1] + 1e-5)).argmin()), energies.shape[2])
        )
        region = observed[..., top : top + side, left : left + side]
        region = region - box_mean(region, SIDE)
        return Mixture(Patches(region, SIDE, 1).cut(region), self.config.rain_components)

    def _rain(self, observed: Tensor) -> Tensor:
        config, patches = self.config, Patches(observed, SIDE, 2)
        natural, streaks = _natural_prior(config.background_components), self._rain_prior(observed)
        rain = torch.zeros_like(observed)
        for noise in config.noise:
            background = patches.join(natural.denoise(patches.cut(observed - rain), noise))
            background = _total_variation_step(background, config.smoothness * noise / config.noise[0])
            rest = patches.cut(observed - torch.minimum(background.clamp(min=0), observed))
            rain = patches.join(streaks.denoise(rest, noise)) / (1 + config.rain_penalty)
            rain = torch.minimum(rain.clamp(min=0), observed)
        return rain

    def forward(self, rainy: Tensor, survey: Tensor | None = None) -> Output:
        rain = torch.cat([self._rain(image) for image in luminance(rainy).split(1)])
        return Output(rainy - rain, rain)


NETWORK = LayerPriors
