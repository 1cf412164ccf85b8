"""Deraining networks and inference. Knows no data set and no DVC."""

import importlib
from typing import Any

_VERBS = {"apply": "applying", "export": "exporting", "convert": "released", "load": "weights"}


def __getattr__(name: str) -> Any:
    """The verbs load on first use, which keeps `derain --help` instant."""
    if name not in _VERBS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_VERBS[name]}"), name)
