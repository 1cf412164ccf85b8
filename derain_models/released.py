"""Weights as their authors released them."""

import os
import pickle
import struct
import warnings
from pathlib import Path

import torch

from derain_models import architectures, weights
from derain_models.errors import ModelError
from derain_models.network import Network

CONVERTIBLE = ("prenet",)  # Their tensors carry the authors' names.


def read(architecture: str, path: Path) -> Network:
    """The network in a `.pth` file. torch's restricted unpickler builds tensors and runs nothing."""
    if architecture not in CONVERTIBLE:
        raise ModelError(f"released weights can be read for {', '.join(CONVERTIBLE)}, not for {architecture}")
    try:
        with warnings.catch_warnings(action="ignore"):
            tensors = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, struct.error):
        raise ModelError(f"{path}: not a plain file of tensors, so it was not loaded") from None
    network = architectures.build(architecture)
    assert isinstance(network, Network)
    weights.restore(network, tensors if isinstance(tensors, dict) else {}, path)
    return network.eval()


def convert(
    architecture: str, file: str | os.PathLike[str], output: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write released weights as a weights file of ours."""
    if Path(output).exists() and not overwrite:
        raise ModelError(f"{output}: already exists; pass --overwrite to replace it")
    weights.save(read(architecture, Path(file)), Path(output), architecture=architecture)
