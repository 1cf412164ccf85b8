"""The fast path gives what the float32 network gives."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import save
from scipy import ndimage
from skimage import data

from derain_benchmarks import score
from derain_common.files import sha256_of
from derain_models import apply, create, load, weights
from derain_models.fast import graphs, refreshing, running, translating
from derain_models.inference import Derainer
from derain_pipeline.rain.styles import rain_on

pytestmark = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="the fast path is for Linux on x86-64"
)
PLAIN = {"blocks": "plain", "gated": False}
PHOTOS = [photo()[100:228, 120:280].copy() for photo in (data.coffee, data.astronaut, data.chelsea, data.rocket)]


@pytest.fixture(scope="module")
def reference():
    return Derainer(load("swift"), "cpu")


@pytest.fixture(scope="module")
def fast():
    """In float32, and as `apply` runs it: in bfloat16 if this CPU has it."""
    return {False: running.FastDerainer(bfloat16=False), True: running.FastDerainer()}


def psnr(output, clean):
    return np.mean([score(*pair)["psnr_y_float"] for pair in zip(output["clean"], clean, strict=True)])


def test_the_stored_translation_is_that_of_the_shipped_model():
    traced = {"sha256": sha256_of(graphs.SHIPPED.weights), **translating.translate(load("swift"))}
    assert graphs.SHIPPED.graph() == traced and running.is_available(), "run: python -m derain_models.fast.refreshing"


@pytest.mark.parametrize("config", [{}, PLAIN, PLAIN | {"levels": [{"channels": 16, "down": 1}] * 2}])
def test_any_swift_is_traced_exactly(tmp_path, config):
    torch.manual_seed(0)
    network, path = create("swift", config).eval(), tmp_path / "a.safetensors"
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.03)
    weights.save(network, path, architecture="swift")
    images = (PHOTOS[0][None, :37, :50] / 200).clip(0, 1).astype(np.float32)
    traced = graphs.Traced(path, tmp_path / "a.json", tmp_path / "a.onnx")
    refreshing.trace(traced)
    fast = running.FastDerainer(traced=traced)
    ours = fast(images, maps=True)
    theirs = Derainer(network, "cpu")(images, maps=True)
    assert np.abs(ours["clean"] - theirs["clean"]).max() < 1e-4 < np.abs(ours["clean"] - images).mean()
    assert np.abs(ours["rain"].astype(int) - theirs["rain"]).max() <= 1
    deep = fast((images * 65535).round().astype(np.uint16), maps=True)
    assert np.abs(deep["clean"] / 65535 - theirs["clean"]).mean() < 1e-3
    assert np.abs(deep["rain"].astype(int) - theirs["rain"]).mean() < 0.3


@given(height=st.integers(1, 70), width=st.integers(1, 70), coarse=st.booleans())
def test_any_size_agrees_with_torch(fast, reference, height, width, coarse):
    images = rain_on(PHOTOS[0], "light", 0)[0][None, :height, :width]
    difference = np.abs(fast[coarse](images)["clean"].astype(int) - reference(images)["clean"])
    assert difference.mean() < 0.5 if coarse else difference.max() <= 1


@pytest.mark.parametrize("coarse", [False, True])
def test_tiles_leave_no_seams(fast, monkeypatch, coarse):
    images, derainer = rain_on(data.coffee()[:203, :301].copy(), "heavy", 0)[0][None], fast[coarse]
    whole, shares = derainer(images)["clean"], []
    monkeypatch.setattr(running, "TILE", 96)
    assert np.abs(derainer(images, on_tile=shares.append)["clean"].astype(int) - whole).max() <= 1 < len(shares)


def test_a_dry_16_bit_photo_keeps_its_low_bits(fast):
    ramp = np.broadcast_to(np.arange(30000, 30064, dtype=np.uint16)[:, None], (1, 64, 64, 3))
    assert np.abs(fast[True](ramp)["clean"].astype(int) - fast[False](ramp)["clean"]).max() <= 8


@pytest.mark.parametrize("environment", [{}, {"ONEDNN_MAX_CPU_ISA": "AVX2"}])
def test_a_forked_process_can_derain_too(environment):
    script = """import multiprocessing, numpy
from derain_models import apply
def both(image): return [apply(each, device="cpu").mean().item() for each in (image, image / 255)]
image = numpy.random.RandomState(0).randint(256, size=(96, 96, 3), dtype="uint8")
with_threads = both(image)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert numpy.allclose(pool.apply_async(both, [image]).get(120), with_threads, rtol=1e-3)
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": "2"} | environment, check=True)


def test_a_signal_is_handled_after_the_runtimes_are_freed():
    script = """import gc, signal, sys, numpy
from derain_models.fast.running import FastDerainer
kept = [FastDerainer(), FastDerainer()]
[each(numpy.zeros((1, 16, 16, 3), "uint8")) for each in kept]
while kept:
    del kept[0]
    gc.collect()
signal.signal(signal.SIGINT, lambda *_: sys.exit(7))
signal.raise_signal(signal.SIGINT)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 7


def test_no_runtime_reports_to_its_makers():
    script = """import os, sys
from derain_models.fast import engines
engines._openvino()
assert "openvino" in sys.modules and not any("telemetry" in name for name in sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


@pytest.mark.parametrize("style", ["light", "heavy", "dry"])
def test_bfloat16_costs_next_to_nothing(fast, reference, style):
    clean = np.stack(PHOTOS)
    images = clean if style == "dry" else np.stack([rain_on(photo, style, 0)[0] for photo in PHOTOS])
    ours, theirs = fast[True](images), reference(images)
    if style == "dry":
        errors = [np.mean((each["clean"].astype(float) - clean) ** 2) for each in (ours, theirs)]
        assert errors[0] <= 1.02 * errors[1] + 1e-3
    else:
        assert psnr(ours, clean) > psnr(theirs, clean) - 0.05


def test_a_photo_needs_no_torch(tmp_path):
    arguments = ["apply", str(save(tmp_path / "a.jpg", PHOTOS[0])), "-o", str(tmp_path / "b.jpg"), "--device", "cpu"]
    script = f"import sys; from derain_pipeline.cli import main; main({arguments}); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0 and (tmp_path / "b.jpg").exists()


@pytest.mark.parametrize("blur", [0.6, 1.2, 2.2])
def test_the_default_model_leaves_a_night_sky_alone(blur):
    """These stars are made here, and not by the code that makes the training's."""
    random, stars = np.random.RandomState(0), np.zeros((192, 192))
    stars[random.randint(192, size=90), random.randint(192, size=90)] = random.uniform(0.3, 1, 90) * 2 * np.pi * blur**2
    sky = ndimage.gaussian_filter(stars, blur)[..., None] + random.normal([0.02, 0.02, 0.04], 0.004, (192, 192, 3))
    sky = (sky.clip(0, 1) * 255).round().astype(np.uint8)
    assert score(apply(sky), sky)["psnr_y"] > 45
