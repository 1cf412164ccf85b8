"""Deraining networks and inference. Knows no data set and no DVC."""

import os

import lazy_loader

# ONNX Runtime reports its use to its makers, unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The verbs load on first use, which keeps `derain --help` instant.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"applying": ["apply"], "exporting": ["export"], "loading": ["convert", "create", "load"]},
)
