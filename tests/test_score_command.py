import json
import subprocess
import sys

import numpy as np
import pytest
from pictures import pair, photo, refused, save, tree
from PIL import Image

from derain_benchmarks import score, score_each


@pytest.fixture
def folders(tmp_path):
    tree(tmp_path, "out/{}.png", "gt/{}.png")
    return tmp_path / "out", tmp_path / "gt"


def test_json_is_one_valid_object_even_for_identical_images(derain, folders):
    status, output, _ = derain("score", folders[1], folders[1], "--json")
    found = json.loads(output, parse_constant=pytest.fail)
    assert status == 0 and found["n"] == 3 and float(found["psnr_y"]) == np.inf


def test_a_small_image_and_unequal_sizes_are_refused(derain, tmp_path):
    small, wide = save(tmp_path / "small.png", photo(0, 10, 40)), save(tmp_path / "wide.png", photo(0, 48, 65))
    assert refused(derain("score", small, small), "small.png", "11x11")
    assert refused(derain("score", wide, save(tmp_path / "b.png", photo(0))), "wide.png", "65x48", "64x48")


def test_pairing_is_by_name(tmp_path):
    for number, variants in ((1, (1, 14)), (10, (1,))):
        save(tmp_path / f"gt/{number}.png", photo(number))
        for variant in variants:
            save(tmp_path / f"out/{number}_{variant}.png", photo(number))
    found = score_each(tmp_path / "out", tmp_path / "gt")
    assert {name: row["psnr_y"] for name, row in found.items()} == dict.fromkeys(
        ("1_1.png", "1_14.png", "10_1.png"), np.inf
    )


@pytest.mark.parametrize("side", [0, 1])
def test_a_missing_file_is_named_and_no_mean_is_given(derain, folders, side):
    (folders[side] / "2.png").unlink()
    assert refused(derain("score", *folders), "2.png", ("no output", "no target")[side])


def test_a_second_copy_is_named_and_shifts_nothing(folders, caplog):
    before = score(*folders)
    save(folders[0] / "1(1).png", photo(7))
    assert score(*folders) == before and "1(1).png" in caplog.text


def test_two_outputs_for_one_target_are_refused(derain, folders):
    save(folders[0] / "2.jpg", photo(2))
    assert refused(derain("score", *folders), "2.jpg", "2.png")


def test_a_truncated_image_is_refused(derain, folders):
    path = folders[0] / "2.png"
    path.write_bytes(path.read_bytes()[:2000])
    assert refused(derain("score", *folders), "2.png", "damaged")


@pytest.mark.parametrize("named", ["rain-{:03d}.png", "norain-{:03d}.PNG", "deep/er/rain-{:03d}.png"])
def test_outputs_are_matched_to_a_data_set_by_either_name(derain, tmp_path, named):
    data = tree(tmp_path / "set", "rainy/rain-{:03d}.png", "norain-{:03d}.png")
    outputs = tree(tmp_path / "out", named, "../unused/{}.png")
    assert score(outputs, data) == score(data / "rainy", data)
    (outputs / named.format(2)).unlink()
    assert refused(derain("score", outputs, data), "no output", "rain-002")


def test_names_that_repeat_across_folders_need_their_folder(derain, tmp_path):
    for offset, density in enumerate(("heavy", "light")):
        rainy, clean = pair(offset, style="heavy")
        save(tmp_path / f"set/{density}/1.png", np.hstack([rainy, clean]))
        save(tmp_path / f"out/{density}/1.png", clean)
    assert score(tmp_path / "out", tmp_path / "set")["psnr_y"] == np.inf
    assert refused(derain("score", tmp_path / "out/heavy", tmp_path / "set"), "could belong")


def test_sixteen_bit_grey_is_not_clipped(tmp_path):
    grey = photo(0)[..., 0]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert score(tmp_path / "deep.png", save(tmp_path / "flat.png", grey))["psnr_rgb"] == np.inf


def test_a_reader_that_stops_early_gets_no_complaint(tmp_path):
    folder = tree(tmp_path, "out/{}.png", "gt/{}.png", (1, 2))
    command = [sys.executable, "-m", "derain_pipeline", "score", folder / "out", folder / "gt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("name", ["{}_derained", "{}_SwinIR-x1", "out-{}", "my net {}", "{}.out"])
@pytest.mark.parametrize("clean", ["set", "set/gt"])
def test_a_tag_on_every_output_is_ignored(tmp_path, name, clean):
    tree(tmp_path / "set", "rain/{}.png", "gt/{}.png", (1, 2, 10))
    tree(tmp_path, f"tagged/{name}.png", "unused/{}.png", (1, 2, 10))
    assert score(tmp_path / "tagged", tmp_path / clean) == score(tmp_path / "set/rain", tmp_path / "set/gt")


@pytest.mark.parametrize("names", [("1_a", "2_b"), ("1_7", "2_7"), ("1_out",)])
def test_what_may_not_be_a_tag_or_leaves_a_gap_is_refused(derain, tmp_path, names):
    tree(tmp_path / "set", "rain/{}.png", "gt/{}.png", (1, 2))
    for name in names:
        save(tmp_path / f"outputs/{name}.png", pair(1)[0])
    assert refused(derain("score", tmp_path / "outputs", tmp_path / "set"), "no ")
