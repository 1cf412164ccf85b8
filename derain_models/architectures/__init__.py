"""One module for each architecture. Each holds its config, network and loss, and names its class `NETWORK`."""

import importlib
import pkgutil
from collections.abc import Mapping

from pydantic import ValidationError

from derain_models.errors import ModelError
from derain_models.network import Trainable


def names() -> list[str]:
    """Every architecture in this folder."""
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def build(architecture: str, config: Mapping[str, object] | None = None) -> Trainable:
    """A freshly initialised network."""
    if architecture not in names():
        raise ModelError(f"unknown architecture {architecture!r}; choose from {', '.join(names())}")
    network_type = importlib.import_module(f"{__name__}.{architecture}").NETWORK
    try:
        return network_type(network_type.config_type.model_validate(config or {}))
    except ValidationError as error:
        fault = error.errors()[0]
        raise ModelError(f"{architecture} config.{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
