"""From an entry of `params.yaml` to its network."""

import importlib.util
import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from derain_benchmarks.data.sources import locate
from derain_models import architectures, released, weights
from derain_models.errors import ModelError
from derain_models.network import Batch, Config, Network, Output
from derain_pipeline import workspace
from derain_pipeline.errors import PipelineError
from derain_pipeline.params import Baseline, Imported, OwnRun, Run


class Plain(Network):
    """An outsider's module that maps rainy images to clean ones. It is trained with the L1 loss."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.config, self.module = Config(), module
        self.multiple = getattr(module, "multiple", 16)

    def forward(self, rainy: Tensor, survey: Tensor | None = None) -> Output:
        return Output(self.module(rainy).float())

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        return {"clean": nn.functional.l1_loss(self(batch.rainy).clean, batch.clean)}


def _own(entry: OwnRun) -> Network:
    path = Path(entry.file)
    specification = importlib.util.spec_from_file_location(f"own_{path.stem}", path)
    if not path.is_file() or not specification or not specification.loader:
        raise PipelineError(f"{path}: no such Python file")
    sys.path.append(str(path.resolve().parent))  # for the modules beside it
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    kind = getattr(module, entry.network, None)
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise PipelineError(f"{path}: has no nn.Module class called {entry.network}")
    try:
        network = kind(**entry.config)
    except TypeError as error:
        raise PipelineError(f"{path}: config does not suit {entry.network}: {error}") from None
    return network if isinstance(network, Network) else Plain(network)


def architecture_of(entry: Run | OwnRun | Baseline) -> str:
    return f"{entry.file}:{entry.network}" if isinstance(entry, OwnRun) else entry.architecture


def fresh(entry: Run | OwnRun | Baseline, seed: int = 0) -> Network:
    """The network as its seed initialises it."""
    torch.manual_seed(seed)
    network = _own(entry) if isinstance(entry, OwnRun) else architectures.build(entry.architecture, entry.config)
    if not isinstance(network, Network):
        raise ModelError(f"{architecture_of(entry)} does not derain, so it cannot be a run")
    return network


def weights_of(run: str, entry: Run | OwnRun | Baseline | Imported, seed: int | None = None) -> Path | None:
    """The entry's weights file, for its first seed by default."""
    if isinstance(entry, Imported):
        return Path(entry.path)
    if isinstance(entry, Baseline):
        return locate(entry.released) if entry.released else None
    return workspace.weights_file(run, entry.seeds[0] if seed is None else seed)


def finished(entry: Run | OwnRun | Baseline | Imported, path: Path | None) -> Network:
    """The entry's network, with the weights at `path`."""
    if isinstance(entry, Imported):
        return weights.load(Path(entry.path).resolve())
    if isinstance(entry, Baseline):
        return released.read(entry.architecture, path) if path else fresh(entry)
    network = fresh(entry)
    assert path
    weights.restore(network, weights.read(path)[1], path)
    return network.eval()
