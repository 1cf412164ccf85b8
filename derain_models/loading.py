"""The one loader: any `MODEL`, as a command, `params.yaml` or Python names it, becomes a `Network`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from derain_common.files import StrPath, sha256_of
from derain_models import architectures, checkpoints, own_classes, plain, released, spandrel_models
from derain_models import weights as our_weights
from derain_models.errors import ModelError
from derain_models.network import Network
from derain_models.origin import Origin

Settings = Mapping[str, Any]

ONNX = "onnx"  # the `architecture` of a network from an ONNX file, which can be neither trained nor saved


def shipped() -> dict[str, Path]:
    """The weights that come with the package, by name."""
    return {path.stem: path for path in sorted(our_weights.SHIPPED.glob("*.safetensors"))}


def learns(network: Network) -> bool:
    """Whether it has parameters, and so needs weights."""
    return next(network.parameters(), None) is not None


def _named(network: object, architecture: str) -> Network:
    if not isinstance(network, Network):
        raise ModelError(f"{architecture} does not derain")
    network.architecture, network.origin = architecture, Origin(method=architecture.rpartition(":")[2])
    return network


def create(architecture: str, config: Settings | None = None) -> Network:
    """A freshly initialised network, to be trained. Seed torch first for a repeatable one.

    Args:
        architecture: one of ours, such as `swift`, or a class in a Python file, as `model.py:MyNet`.
        config: the architecture's settings, or the class's keyword arguments.

    Example:
        >>> create("prenet", {"channels": 8}).config.channels
        8
    """
    build = own_classes.build if own_classes.names_a_class(architecture) else architectures.build
    return _named(build(architecture, config or {}), architecture)


def _is_ours(path: Path) -> bool:
    if not checkpoints.is_safetensors(path):
        return False
    try:
        with safe_open(path, "pt") as file:
            return our_weights.HEADER_KEY in (file.metadata() or {})
    except SafetensorError:
        raise ModelError(f"{path}: not a whole safetensors file") from None


def _require_agreement(path: Path, given: Settings, stored: Settings) -> None:
    for key in given.keys() & stored.keys():
        if given[key] != stored[key]:
            raise ModelError(f"{path}: these weights have the config {key} = {stored[key]!r}, not {given[key]!r}")


def _restored(network: Network, tensors: checkpoints.Tensors, path: Path) -> Network:
    checkpoints.restore(network.module if isinstance(network, plain.Plain) else network, tensors, path)
    return network


def _own_class(model: str, path: Path, config: Settings) -> Network:
    stored = our_weights.read_header(path)["config"] if _is_ours(path) else {}
    tensors = checkpoints.read(path)
    network = _named(own_classes.build(model, config, stored), model)
    _require_agreement(path, network.config.model_dump(mode="json"), stored)
    return _restored(network, tensors, path)


def _our_file(path: Path, architecture: str | None, config: Settings) -> Network:
    header, tensors = our_weights.read(path)
    stated = str(header["architecture"])
    if own_classes.names_a_class(stated):
        raise ModelError(
            f"{path}: weights of the class {stated}, whose code runs only if you name it: "
            f"give the model as {stated}, with --weights {path}"
        )
    if architecture not in (None, stated):
        raise ModelError(f"{path}: weights of {stated}, not of {architecture}")
    if stated.startswith(spandrel_models.PREFIX):
        return _by_its_tensors(path, config)
    try:
        network = create(stated, header["config"])
        asked = create(stated, {**header["config"], **config}) if config else network
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    _require_agreement(path, asked.config.model_dump(mode="json"), network.config.model_dump(mode="json"))
    network.origin = Origin(method=path.stem)
    return _restored(network, tensors, path)


def _by_its_tensors(path: Path, config: Settings) -> Network:
    network = spandrel_models.recognise(checkpoints.read(path), path)
    if network is None:
        advice = "name its class or architecture as the model, such as model.py:MyNet, and this file with --weights"
        if not spandrel_models.has_extra_architectures():
            advice += "; Restormer, MPRNet, MIRNet2 and M3SNet need `pip install spandrel_extra_arches`"
        raise ModelError(f"{path}: a checkpoint of no known network: {advice}")
    if config:
        raise ModelError(f"{path}: this checkpoint decides its own config, so give none")
    return _named(network, network.architecture)


def _file(path: Path, sha256: str, architecture: str | None, config: Settings) -> Network:
    """The network in a file. `architecture` is what the user says that it holds."""
    if entry := released.by_hash(sha256):
        if architecture not in (None, entry.method, entry.architecture):
            raise ModelError(f"{path}: the released weights {entry.name}, not weights of {architecture}")
        network = _named(released.read(entry, path), entry.architecture)
        _require_agreement(path, config, network.config.model_dump(mode="json"))
        network.origin = entry.origin
        return network
    if _is_ours(path):
        return _our_file(path, architecture, config)
    if architecture:
        network = released.read_retrained(architecture, path, config)
        return _named(network, network.architecture)
    if path.suffix.lower() == ".onnx":
        from derain_models.onnx_models import Onnx

        if config:
            raise ModelError(f"{path}: an ONNX file takes no config")
        network = _named(Onnx(path), ONNX)
        network.origin = Origin(method=path.stem)
        return network
    return _by_its_tensors(path, config)


def _without_weights(model: str, config: Settings) -> Network:
    network = create(model, config)
    if learns(network):
        others = [entry.name for entry in released.of_method(model)]
        advice = f", or choose from {', '.join(others)}" if others else ""
        raise ModelError(f"{model} has parameters to learn, and no weights: give them with --weights{advice}")
    return network


def _find(model: str, config: Settings) -> Path | None:
    """The file that `model` alone stands for. None if it is a class or an architecture."""
    if model in shipped():
        return shipped()[model]
    if Path(model).expanduser().is_file():
        return Path(model).expanduser()
    entries = released.of_method(model.partition(":")[0])
    chosen = [entry for entry in entries if model.lower() in (entry.name, entry.method)]
    if len(chosen) == 1 and not (config and model in architectures.names()):
        return released.locate(chosen[0])
    if own_classes.names_a_class(model) or model in architectures.names():
        return None
    if entries:
        raise ModelError(f"{model}: choose from {', '.join(entry.name for entry in entries)}")
    if Path(model).is_dir():
        raise ModelError(f"{model}: a folder, not a model; `derain score` scores a folder of outputs")
    methods = dict.fromkeys(entry.method for entry in released.CATALOGUE)
    raise ModelError(
        f"{model}: neither a file, a shipped model ({', '.join(shipped())}), nor a released one ({', '.join(methods)})"
    )


def load(model: StrPath, weights: StrPath | None = None, config: Settings | None = None) -> Network:
    """A deraining network with its weights, in float32, on the CPU and in evaluation mode.

    Code runs only from a Python file that `model` names. Nothing in a weights file is ever executed.

    Args:
        model: a shipped name (`swift`), a released one (`prenet:rain100h`), a weights file of ours, a released file
            under any name, a checkpoint that spandrel knows, an ONNX file, an architecture (`dsc`), or a class
            (`model.py:MyNet`).
        weights: the checkpoint of a class or an architecture. One that has parameters is refused without it.
        config: the architecture's settings, or the class's keyword arguments.

    Returns:
        A network that maps RGB (N, 3, H, W) in 0..1 to an `Output`. Its `architecture` and `config` are what
        `weights.save` stores, and its `origin` says where the weights came from.

    Example:
        >>> import torch
        >>> network = load("swift")
        >>> network(torch.rand(1, 3, 32, 48)).clean.shape
        torch.Size([1, 3, 32, 48])
    """
    model, config = os.fspath(model), config or {}
    if not isinstance(config, Mapping):
        raise ModelError(f'the config must be an object such as {{"width": 32}}, not {config!r}')
    is_class = own_classes.names_a_class(model)
    if model.endswith(".py"):
        raise ModelError(f"{model}: name the class too, as {model}:MyNet")
    if weights is not None and not (is_class or model in architectures.names() or released.of_method(model)):
        raise ModelError(f"{model}: --weights goes with an architecture or with a class, such as model.py:MyNet")
    path = _find(model, config) if weights is None else Path(weights).expanduser()
    if path is None:
        return _without_weights(model, config).eval()
    if not path.is_file():
        raise ModelError(f"{path}: no such weights file")
    sha256 = sha256_of(path)
    architecture = None if weights is None else model
    network = _own_class(model, path, config) if is_class else _file(path, sha256, architecture, config)
    record = (our_weights.read_header(path)["origin"] if _is_ours(path) else None) or {}
    network.origin = replace(network.origin, sha256=sha256, train_set=record.get("train_set", network.origin.train_set))
    return network.eval()


def convert(
    architecture: str | None,
    file: StrPath,
    output: StrPath,
    *,
    config: Settings | None = None,
    overwrite: bool = False,
) -> None:
    """Write any checkpoint that `load` reads as a weights file of ours.

    Args:
        architecture: the architecture or class that `file` is for. None if `load` takes `file` alone.
        file: a checkpoint, or the name of released weights.
        output: the safetensors file to write.
        config: as for `load`.
        overwrite: replace `output` if it exists.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     convert(None, "swift", f"{folder}/copy.safetensors")
        ...     load(f"{folder}/copy.safetensors").architecture
        'swift'
    """
    if Path(output).exists() and not overwrite:
        raise ModelError(f"{output}: already exists; pass --overwrite to replace it")
    network = load(architecture, file, config) if architecture else load(file, config=config)
    if network.architecture == ONNX:
        raise ModelError(f"{file}: an ONNX file cannot be converted; give it as the model, as it is")
    our_weights.save(network, Path(output), architecture=network.architecture)
