"""`export`: a network as ONNX, with free batch, height and width."""

import contextlib
import io
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from derain_common.files import StrPath, replacing
from derain_models.errors import ModelError
from derain_models.inference import Derainer
from derain_models.loading import ONNX, Settings, load
from derain_models.network import Network, padded
from derain_models.onnx_models import Session

TOLERANCE = 1e-3  # a quarter of a grey level
LOOP_OVER_PIXELS = ("spanet",)
CHECKED_SHAPES = ((1, 3, 97, 131), (2, 3, 64, 48), (1, 3, 13, 17))


class Whole(nn.Module):
    """`rainy` to `clean`, both (N, 3, H, W) in 0..1, with the padding and the clamp inside."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rainy: Tensor) -> Tensor:
        clean = self.network.forward(padded(rainy, self.network.multiple)).clean
        return clean.narrow(2, 0, rainy.shape[2]).narrow(3, 0, rainy.shape[3]).clamp(0, 1)


def write_onnx(module: nn.Module, rainy: Tensor, path: Path, free: Mapping[int, Any], **options: Any) -> None:
    """Trace `module` on `rainy`, whose `free` axes may vary. torch's exporter prints at length, so it is silenced."""
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            torch.onnx.export(
                module.eval(),
                (rainy,),
                path,
                input_names=["rainy"],
                dynamic_shapes=(free,),
                external_data=False,
                verbose=False,
                **options,
            )
    finally:
        logging.disable(logging.NOTSET)


def _difference(network: Network, path: Path) -> float:
    session, derainer = Session(path), Derainer(network, "cpu")
    images = [torch.rand(shape, generator=torch.Generator().manual_seed(0)) for shape in CHECKED_SHAPES]
    pairs = [(derainer.whole(image).clean, torch.from_numpy(session.answers(image.numpy())[0])) for image in images]
    return float(torch.stack([(ours - theirs).abs().max() for ours, theirs in pairs]).max())


def export(
    output: StrPath,
    *,
    model: StrPath = "swift",
    weights: StrPath | None = None,
    config: Settings | None = None,
    overwrite: bool = False,
) -> float:
    """Write a model as ONNX. The graph maps `rainy` to `clean`, both float32 (N, 3, H, W) in 0..1.

    Args:
        output: the file to write. It is kept only if ONNX Runtime agrees with torch at three sizes.
        model: with `weights` and `config`, as `load` takes them.
        overwrite: replace `output` if it exists.

    Returns:
        The largest difference between ONNX Runtime and torch, on the scale 0..1.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     export(f"{folder}/identity.onnx", model="identity")
        0.0
    """
    if Path(output).exists() and not overwrite:
        raise ModelError(f"{output}: already exists; pass --overwrite to replace it")
    network = load(model, weights, config)
    if network.architecture == ONNX:
        raise ModelError(f"{model}: is ONNX already")
    refusal = ModelError(f"{model}: torch cannot export this network to ONNX with a free height and width")
    if network.iterative or network.architecture in LOOP_OVER_PIXELS:
        raise refusal
    with replacing(Path(output)) as partial:
        try:
            free = {0: "batch", 2: "height", 3: "width"}
            write_onnx(Whole(network), torch.rand(2, 3, 150, 170), partial, free, output_names=["clean"])
            worst = _difference(network, partial)
        except OSError:
            raise
        except Exception as error:  # of the exporter or of ONNX Runtime, which share no base class
            raise refusal from error
        if not worst <= TOLERANCE:
            raise ModelError(f"{model}: ONNX Runtime differs from torch by {worst:.2g}, so nothing was written")
    return worst
