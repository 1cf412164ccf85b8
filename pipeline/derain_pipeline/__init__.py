"""The wiring: parameters, training, stages and the command line."""

import importlib
import os
from typing import Any

# torch reads this at its first allocation. Huge pages spare a CPU run the page faults of every large activation.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

_VERBS = {"init": "initialising", "check": "checking", "bench": "speed.running", "spread": "spreading"}


def __getattr__(name: str) -> Any:
    """The verbs load on first use, which keeps `derain --help` instant."""
    if name not in _VERBS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_VERBS[name]}"), name)
