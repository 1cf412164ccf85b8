import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import save

from derain_benchmarks import results
from derain_benchmarks.data import mixes, reading, shards
from derain_benchmarks.data.samples import Sample
from derain_pipeline.rain import styles
from derain_pipeline.rain.randomness import BatchRandom
from derain_pipeline.training.recipe import Recipe
from derain_pipeline.training.sampler import Sampler

SIDE, RAIN = 16, 100


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    """One picture that brightens downwards, under even rain."""
    folder = tmp_path_factory.mktemp("ramp")
    clean = np.broadcast_to(4 * np.arange(SIDE, dtype=np.uint8)[:, None, None], (SIDE, SIDE, 3))
    save(folder / "pairs/gt/0.png", clean.copy())
    save(folder / "pairs/rain/0.png", clean + RAIN)
    pairs = mixes.named("ramp", reading.read(folder / "pairs").samples)
    photos = [Sample(pair.name, pair.clean) for pair in pairs]
    return folder, {"train": shards.write(folder, "train", pairs), "photos": shards.write(folder, "photos", photos)}


def draw(ramp, batch=64, rows=slice(None), seed=0, remix=0, synthetic=None, **recipe):
    folder, splits = ramp
    parts = {"ramp": shards.Part(count=1, share=1, remix=remix)}
    results.write(shards.Manifest(splits=splits, parts=parts, synthetic=synthetic or {}), folder / shards.MANIFEST)
    rng = BatchRandom(batch, rows, torch.device("cpu"))
    sampler = Sampler(folder, Recipe(steps=1, batch=batch, crop=SIDE, **recipe), rng, 0)
    sampler.advance(0), torch.manual_seed(seed)
    return sampler()


def directions(images):
    """Which way each ramp brightens, as (down, across)."""
    corner = images[:, 0, 0, 0]
    down, across = ((end - corner).sign().tolist() for end in (images[:, 0, -1, 0], images[:, 0, 0, -1]))
    return set(zip(down, across, strict=True))


def test_turning_keeps_stored_rain_upright_and_lays_photos_on_their_side(ramp):
    assert directions(draw(ramp).clean) == directions(draw(ramp, remix=1).clean) == {(1, 0)}
    stored, remixed = draw(ramp, turn=True), draw(ramp, turn=True, remix=1)
    assert directions(stored.clean) == {(1, 0), (-1, 0)}
    assert directions(remixed.clean) == {(1, 0), (-1, 0), (0, 1), (0, -1)}
    for batch in (stored, remixed):
        assert torch.allclose(batch.rainy - batch.clean, torch.tensor(RAIN / 255))


def test_jitter_scales_stored_rain_and_leaves_the_target_and_remixed_rain(ramp):
    stored, remixed = draw(ramp, jitter=0.2), draw(ramp, jitter=0.2, remix=1)
    rain = ((stored.rainy - stored.clean) * 255).round()
    assert 80 <= rain.min() < 85 and 115 < rain.max() <= 120
    assert torch.equal(stored.clean, draw(ramp).clean)
    assert torch.allclose(remixed.rainy - remixed.clean, torch.tensor(RAIN / 255))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(half=st.integers(1, 12), first=st.floats(0.01, 0.5), second=st.floats(0.01, 0.5), seed=st.integers(0, 999))
def test_each_style_gets_its_share_of_every_batch_whoever_shares_it(ramp, half, first, second, seed):
    def flat(level):
        return lambda clean, layer, rng: styles.Rained(clean * 0 + level / 255, clean * 0 + rng.uniform())

    shares = {"light": first, "heavy": second}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(styles.STYLES, "light", flat(1))
        patch.setitem(styles.STYLES, "heavy", flat(2))
        whole, part = (draw(ramp, 2 * half, rows, seed, synthetic=shares) for rows in (slice(None), slice(half, None)))
    levels = (whole.rainy[:, 0, 0, 0] * 255).round()
    assert set(levels.tolist()) <= {1, 2, RAIN}
    for level, share in ((1, first), (2, second)):
        assert abs((levels == level).sum() - share * 2 * half) < 1
    assert torch.equal(whole.rainy[half:], part.rainy) and torch.equal(whole.clean[half:], part.clean)
