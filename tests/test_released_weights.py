"""The released weights: their stored outputs, their accuracy, and the agreement of the runtimes."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from retina_hub import analyze
from retina_hub.report.table import row
from retina_hub.runtime.networks import load_networks
from retina_hub.runtime.weights import BUNDLED, WeightsError, load_weights
from train.data import load_cases, read_mask
from train.metrics import dice

STORED = Path(__file__).with_name("stored")
TOLERANCES = {
    "vcdr": 0.01,
    "vcdr_low": 0.015,
    "vcdr_high": 0.015,
    "glaucoma_probability": 0.01,
    "vessel_density": 0.002,
    "fractal_dimension": 0.01,
    "tortuosity": 0.005,
    "avr": 0.05,
}


def test_the_example_gives_its_stored_outputs(example_analysis, request):
    result = example_analysis
    masks = {"vessels": result.vessels_mask, "disc": result.disc_cup_mask > 0, "cup": result.disc_cup_mask == 255}
    values = {name: row(result)[name] for name in TOLERANCES}
    if request.config.getoption("--update-stored"):
        (STORED / "example.json").write_text(json.dumps(values, indent=2) + "\n")
        for name, mask in masks.items():
            Image.fromarray(mask).save(STORED / f"{name}.png")

    assert (result.status, result.eye, result.screening) == ("ok", "left", "no_referral")
    for name, stored in json.loads((STORED / "example.json").read_text()).items():
        assert values[name] == pytest.approx(stored, abs=TOLERANCES[name]), name
    for name, mask in masks.items():
        assert dice(mask, np.asarray(Image.open(STORED / f"{name}.png"))) > 0.98, name


def test_the_bundle_is_calibrated_evaluated_and_small():
    weights = load_weights()
    assert weights.calibration
    assert weights.evaluation
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 35e6


@pytest.mark.parametrize(("name", "floor"), [("DRIVE", 0.76), ("CHASE_DB1", 0.75), ("STARE", 0.8), ("HRF", 0.77)])
def test_vessel_accuracy(data, name, floor):
    scores = []
    for case in load_cases(data, [name], "held_back")[:4]:
        found = analyze(case["file_name"]).vessels_mask
        scores.append(dice(found, read_mask(case, "vessels", found.shape) > 127))
    assert np.mean(scores) > floor


@pytest.mark.parametrize("name", ["REFUGE", "ORIGA"])
def test_disc_and_cup_accuracy(data, name):
    scores = []
    for case in load_cases(data, [name], "held_back")[-8:]:
        result = analyze(case["file_name"])
        found = result.disc_cup_mask
        truth = read_mask(case, "disc_cup", found.shape)
        scores.append([dice(found > 64, truth > 64), dice(found > 192, truth > 192), abs(result.vcdr - case["vcdr"])])
    disc, cup, error = np.mean(scores, axis=0)
    assert disc > 0.945
    assert cup > 0.84
    assert error < 0.08


@pytest.fixture
def analyze_on(monkeypatch):
    def run(runtime, photograph):
        monkeypatch.setenv("RETINA_HUB_RUNTIME", runtime)
        return analyze(photograph)

    return run


@pytest.mark.parametrize("runtime", ["openvino", "openvino-fp32"])
def test_the_graphs_agree_with_pytorch(analyze_on, example, runtime):
    fast, plain = analyze_on(runtime, example), analyze_on("torch", example)
    assert fast.vcdr == pytest.approx(plain.vcdr, abs=0.01)
    assert dice(fast.vessels_mask, plain.vessels_mask) > 0.99


def test_the_graphs_score_like_pytorch_against_an_expert(analyze_on, data):
    case = load_cases(data, ["HRF"], "held_back")[0]
    fast, plain = (analyze_on(runtime, case["file_name"]).vessels_mask for runtime in ("openvino", "torch"))
    truth = read_mask(case, "vessels", fast.shape) > 127
    assert dice(fast, truth) == pytest.approx(dice(plain, truth), abs=0.003)


def test_pictures_batched_across_threads_get_their_own_answers(monkeypatch):
    monkeypatch.setenv("RETINA_HUB_RUNTIME", "torch")
    network = load_networks().run["disc_cup"]
    pictures = np.random.default_rng(0).integers(256, size=(12, 64, 64, 3), dtype=np.uint8)
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(network, pictures))
    for picture, answer in zip(pictures, together, strict=True):
        np.testing.assert_allclose(answer["logits"], network(picture)["logits"], atol=1e-3)


def test_pointing_at_the_disc_gives_the_detected_result(example, example_analysis):
    pointed = analyze(example, disc_at=example_analysis.disc.centre)
    assert pointed.vcdr == pytest.approx(example_analysis.vcdr, abs=0.01)


def test_pointing_at_plain_retina_gives_no_ratio(example):
    assert [analyze(example, disc_at=point).vcdr for point in [(700, 700), (1000, 700), (500, 330)]] == [None] * 3


def test_changed_settings_void_the_calibration_and_the_figures(tmp_path):
    folder = shutil.copytree(BUNDLED / "unet-mobilenetv2", tmp_path / "ellipses")
    settings = folder / "preprocessor_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"fit_ellipse": True}))
    weights = load_weights(folder)
    assert (weights.calibration, weights.evaluation) == (None, None)


def test_a_folder_saved_anew_is_loaded_anew(monkeypatch, tmp_path):
    monkeypatch.setenv("RETINA_HUB_RUNTIME", "torch")
    folder = shutil.copytree(BUNDLED / "vaht-bisrnet", tmp_path / "tuned")
    assert load_networks(folder) is load_networks(folder)
    settings = folder / "preprocessor_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"threshold": 0.3}))
    assert load_networks(folder).vessels.threshold == 0.3


def test_missing_weights_are_an_error_and_not_replaced(example, tmp_path):
    with pytest.raises(WeightsError, match="no folder"):
        analyze(example, weights=tmp_path / "absent")


@pytest.mark.parametrize("name", ["508", "509"])
def test_a_hazy_but_legible_disc_is_graded(data, name):
    [case] = (case for case in load_cases(data, ["ORIGA"], "held_back") if Path(case["file_name"]).stem == name)
    assert analyze(case["file_name"]).vcdr == pytest.approx(case["vcdr"], abs=0.1)


def test_a_disc_without_a_visible_cup_gets_no_narrow_interval(example, monkeypatch):
    networks = load_networks()
    outline = networks.run["disc_cup"]

    def without_cup(crop):
        outputs = outline(crop)
        outputs["logits"][1] = -20
        return outputs

    monkeypatch.setitem(networks.run, "disc_cup", without_cup)
    result = analyze(example)
    assert (result.vcdr, result.vcdr_low, result.vcdr_high) == (0, 0, 0.3)


def test_a_real_disc_without_a_cup_gets_an_interval_that_reaches_zero(data):
    result = analyze(data / "native/photos/G1020_514_no_cup.jpg")
    assert (result.vcdr_low, result.screening) == (0, "no_referral")
    assert result.vcdr == 0 or "may have none" in result.explanation
