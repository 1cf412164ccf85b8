"""The one loader: users' classes, checkpoints as people save them, spandrel's networks and ONNX."""

import argparse
import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import refused
from safetensors.torch import save_file

from derain_common.tiling import windows
from derain_models import create, export, load, weights
from derain_models.architectures import build
from derain_models.errors import ModelError
from derain_models.inference import Derainer
from derain_pipeline import costs

RAINY = torch.rand(1, 3, 37, 45, generator=torch.Generator().manual_seed(0))
SOURCE = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.rain = nn.Sequential(nn.Conv2d(3, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, 3, 3, padding=1))

    def forward(self, rainy):
        return rainy - self.rain(rainy)

class Stages(Net):
    def forward(self, rainy):
        clean = super().forward(rainy)
        return clean, [rainy, clean]

class Views(Net):
    def forward(self, rainy):
        return rainy - self.rain(rainy).view(1, -1).view(rainy.shape)

class Halves(nn.Module):
    def forward(self, rainy):
        return nn.functional.pixel_shuffle(nn.functional.pixel_unshuffle(rainy, 4), 4)

class Two(nn.Module):
    def forward(self, rainy):
        return [rainy, rainy / 2]
"""


@pytest.fixture
def net(tmp_path, monkeypatch):
    """A user's module, whose file `model.py` and weights `net.pth` are in the current folder."""
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(SOURCE)
    module = create("model.py:Net").module
    torch.save(module.state_dict(), "net.pth")
    return module


def same(network, expected, rainy=RAINY):
    return torch.allclose(Derainer(network, "cpu").whole(rainy).clean, expected.clamp(0, 1), atol=1e-5)


def prefixed(prefix, tensors):
    return {prefix + name: tensor for name, tensor in tensors.items()}


def test_checkpoints_load_as_people_save_them(net):
    optimiser = torch.optim.Adam(create("model.py:Net").parameters())
    optimiser.param_groups[0]["params"][0].sum().backward()
    optimiser.step()
    tensors = net.state_dict()
    beside = {"optimizer": optimiser.state_dict(), "best": np.float64(30), "args": argparse.Namespace(out=Path("a"))}
    beside["random"] = np.random.RandomState(0).get_state()
    forms = [{key: tensors} | beside for key in ("state_dict", "params", "params_ema", "model", "net", "generator")]
    forms += [prefixed(prefix, tensors) for prefix in ("module.", "module._orig_mod.", "model.")]
    forms += [{"params": {name: each * 0 for name, each in tensors.items()}, "params_ema": tensors}]
    forms += [{"model": prefixed("module.", tensors | {"rain.total_ops": torch.zeros(1)})}]
    for number, form in enumerate(forms):
        torch.save(form, "saved.safetensors", _use_new_zipfile_serialization=number % 2)
        assert same(load("model.py:Net", "saved.safetensors"), net(RAINY)), number
    save_file(tensors, "plain.bin")
    assert same(load("model.py:Net", "plain.bin"), net(RAINY))


@pytest.mark.parametrize("name", ["Stages", "Views"])
def test_a_module_runs_as_in_its_authors_loop(net, name):
    assert same(load(f"model.py:{name}", "net.pth"), net(RAINY))


def test_a_module_is_padded_only_as_it_needs(net):
    assert load("model.py:Halves").multiple == 4 and same(load("model.py:Halves"), RAINY)
    with pytest.raises(ModelError, match="Two must return one image"):
        load("model.py:Two")(RAINY)


@pytest.mark.parametrize("line", ["from parts_here import Net", "from .parts_here import Net"])
def test_a_users_file_may_import_its_neighbours(tmp_path, line):
    (tmp_path / "parts_here.py").write_text(SOURCE)
    (tmp_path / "model.py").write_text(f"import argparse\nargparse.ArgumentParser().parse_args()\n{line}\n")
    assert create(f"{tmp_path}/model.py:Net", {"width": 2}).config.width == 2


def test_two_projects_each_get_their_own_neighbour(tmp_path):
    for width in (2, 3):
        (tmp_path / f"{width}/models").mkdir(parents=True)
        (tmp_path / f"{width}/models/parts.py").write_text(SOURCE.replace("width=4", f"width={width}"))
        (tmp_path / f"{width}/model.py").write_text("from models.parts import Net")
        assert create(f"{tmp_path}/{width}/model.py:Net").module.rain[0].out_channels == width


def test_our_file_keeps_a_classs_arguments_but_never_runs_its_code_unasked(net):
    network = create("model.py:Net", {"width": 6})
    weights.save(network, Path("w"), architecture=network.architecture)
    assert same(load("model.py:Net", "w"), network(RAINY).clean)
    with pytest.raises(ModelError, match="width"):
        load("model.py:Net", "w", {"width": 4})
    Path("model.py").write_text("open('ran', 'w')")
    with pytest.raises(ModelError, match="runs only if you name it"):
        load("w")
    assert not Path("ran").exists()


def test_version_1_weights_of_a_users_class_load(net):
    header = {"format": 1, "architecture": "model.py:Net", "config": {}}
    save_file(prefixed("module.", net.state_dict()), "old", {"derain": json.dumps(header)})
    assert same(load("model.py:Net", "old", {"width": 4}), net(RAINY))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("model.py:Net",), "no weights"),
        (("prenet",), "prenet:rain100h"),
        (("prenet:rain",), "choose from prenet:rain100l"),
        (("model.py",), "name the class"),
        (("model.py:Absent", "net.pth"), "no nn.Module class called Absent"),
        (("broken.py:Net", "net.pth"), "broken.py, line 2: ModuleNotFoundError"),
        (("model.py:Net", "net.pth", {"depth": 1}), "depth"),
        (("model.py:Net", "net.pth", {"width": 5}), r"rain.0.bias is \(4,\) in the file and \(5,\) in the network"),
        (("model.py:Net", "other.pth"), "missing: rain.2.bias; unexpected: extra"),
        (("model.py:Net", "two.pth"), r"several networks \(G, D\)"),
        (("model.py:Net", "absent.pth"), "no such weights file"),
        (("net.pth",), "name its class"),
        (("pmg", None, {"channels": 4}), "channels"),
        (("swift", "net.pth"), "do not fit"),
    ],
)
def test_a_refusal_names_the_cause(net, arguments, words):
    Path("broken.py").write_text("import torch\nimport absent_module\n")
    tensors = net.state_dict()
    torch.save({"G": tensors, "D": tensors}, "two.pth")
    torch.save({"extra": tensors.pop("rain.2.bias")} | tensors, "other.pth")
    with pytest.raises(ModelError, match=words):
        load(*arguments)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_bad_weights_are_refused_and_nothing_in_them_runs(derain, tmp_path):
    (tmp_path / "trap.pth").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    assert refused(derain("convert", "prenet", tmp_path / "trap.pth", "-o", tmp_path / "out"), "trap.pth")
    torch.save({"state_dict": {"a": torch.zeros(1)}, "hook": Trap(tmp_path / "sprung")}, tmp_path / "beside.pth")
    torch.save(torch.nn.Conv2d(3, 3, 1), tmp_path / "whole.pth")
    (tmp_path / "cut.pth").write_bytes((tmp_path / "whole.pth").read_bytes()[:500])
    (tmp_path / "page.onnx").write_text("<html>")
    (tmp_path / "nothing").touch()
    weights.save(build("ddn", {"blocks": 1}), tmp_path / "mislabelled", architecture="prenet")
    (tmp_path / "cut").write_bytes((tmp_path / "mislabelled").read_bytes()[:500])
    weights.save(build("locator"), tmp_path / "locator", architecture="locator")
    save_file({"weight": torch.zeros(1)}, tmp_path / "foreign")
    for name, header in (("future", (99, "pmg")), ("import", (1, "os")), ("empty", (1, "pmg"))):
        metadata = {"derain": json.dumps({"format": header[0], "architecture": header[1], "config": {}})}
        save_file({}, tmp_path / name, metadata)
    for path in [*tmp_path.iterdir(), tmp_path / "absent"]:
        with pytest.raises(ModelError, match=path.name):
            load(path)
    assert not (tmp_path / "sprung").exists() and not (tmp_path / "out").exists()


def spandrels(name):
    pytest.importorskip("spandrel_extra_arches")
    from spandrel.architectures.NAFNet import NAFNet
    from spandrel_extra_arches.architectures import MPRNet, Restormer

    torch.manual_seed(0)
    if name == "NAFNet":
        return NAFNet(width=8, middle_blk_num=1, enc_blk_nums=[1, 1], dec_blk_nums=[1, 1])
    if name == "MPRNet":
        return MPRNet.MPRNet(n_feat=8, scale_unetfeats=4, scale_orsnetfeats=4, num_cab=1)
    return Restormer.Restormer(dim=8, num_blocks=[1, 1, 1, 1], num_refinement_blocks=1)


@pytest.mark.parametrize("name", ["NAFNet", "MPRNet", "Restormer"])
def test_spandrels_checkpoints_run_as_in_spandrel_and_can_be_saved(name, tmp_path):
    import spandrel

    tensors = spandrels(name).state_dict()
    torch.save({"params": prefixed("module.", tensors), "epoch": 3}, tmp_path / "net.pth")
    network = load(tmp_path / "net.pth")
    expected = spandrel.ModelLoader().load_from_state_dict(tensors)(RAINY)
    assert network.origin.method == name and same(network, expected)
    assert network(RAINY).clean.requires_grad
    weights.save(network, tmp_path / "ours", architecture=network.architecture)
    assert same(load(tmp_path / "ours"), expected)


def onnx_file(path, shape, layers):
    """A graph whose two 3x3 convolutions are those of `layers`, for an input of `shape`."""
    stored = [onnx.numpy_helper.from_array(each.numpy(), name) for name, each in layers.state_dict().items()]
    nodes = [
        onnx.helper.make_node("Conv", ["x", "0.weight", "0.bias"], ["a"], pads=[1] * 4),
        onnx.helper.make_node("Relu", ["a"], ["b"]),
        onnx.helper.make_node("Conv", ["b", "2.weight", "2.bias"], ["c"], pads=[1] * 4),
        onnx.helper.make_node("Sub", ["x", "c"], ["y"]),
    ]
    ends = [[onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)] for name in "xy"]
    graph = onnx.helper.make_graph(nodes, "net", *ends, stored)
    onnx.save(onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 18)]), path)
    return path


@pytest.mark.parametrize("shape", [("n", 3, "h", "w"), (1, 3, 37, 45), (2, 3, 16, 24), (1, 3, 16, "w")])
def test_an_onnx_file_runs_at_any_size(net, shape):
    network = load(onnx_file("net.onnx", shape, net.rain))
    assert same(network, net(RAINY))
    assert network(RAINY[..., :5, :7]).clean.shape == (1, 3, 5, 7)


@given(st.integers(1, 200), st.integers(0, 500))
def test_windows_cover_every_pixel_once(window, more):
    pixels = np.arange(window + more)
    found = windows(len(pixels), window, 32)
    assert all(len(pixels[read]) == window and (pixels[read][keep] == pixels[to]).all() for read, keep, to in found)
    assert np.array_equal(np.concatenate([pixels[to] for _, _, to in found]), pixels)


def test_an_exported_class_loads_with_its_function_and_its_cost(net):
    assert export("net.onnx", model="model.py:Net", weights="net.pth") < 1e-5
    assert same(load("net.onnx"), net(RAINY))
    for cost in (costs.cost(load("net.onnx")), costs.cost(load("model.py:Net", "net.pth"))):
        assert (cost.parameters, cost.macs) == (223, 2 * 3 * 4 * 9 * costs.SIDE**2)
