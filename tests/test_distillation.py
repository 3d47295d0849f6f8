"""Teachers, model-labelled discs and painted retinas."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import typer
from labelled_sets import write_set
from PIL import Image
from safetensors.torch import load_file, save_file

from retina_hub.runtime.weights import BUNDLED, WeightsError
from train.average import average
from train.data import Case, DataError, load_cases
from train.release import training_record
from train.retina import add_atrophy, add_lesions, tessellate
from train.start import RecipeError, read_recipe
from train.tasks import task_class
from train.tasks.disc_cup import KEPT_DIAMETER
from train.tasks.distilled import cup_height

RECIPES = Path(__file__).parents[1] / "train/recipes"
TEACHER = str(BUNDLED / "unet-mobilenetv2")


def distilled(cases, **settings):
    settings = {"teachers": [TEACHER], "sets": {"clinic": 1}} | settings
    recipe = read_recipe(RECIPES / "unet-mobilenetv2-distilled.yaml", [json.dumps(settings)], fine_tune=False)
    return task_class(recipe)(recipe, cases)


def unlabelled(pixels, path):
    Image.fromarray(pixels).save(path)
    return Case(file_name=str(path), set="clinic")


def test_a_photograph_without_an_outline_gets_the_teachers_and_is_not_scored(example, example_analysis, tmp_path):
    task = distilled([unlabelled(example, tmp_path / "eye.png")])
    [taught] = task.decoded
    assert taught.model_labelled
    assert cup_height(taught.masks) / KEPT_DIAMETER == pytest.approx(example_analysis.vcdr, abs=0.05)
    assert task.score(model=None) == {}


def test_a_photograph_without_a_legible_disc_is_never_sampled(example, tmp_path):
    blurred = unlabelled(cv2.GaussianBlur(example, (0, 0), 25), tmp_path / "blurred.png")
    assert distilled([blurred, unlabelled(example, tmp_path / "eye.png")]).chances.tolist() == [0, 1]
    with pytest.raises(DataError, match="could label none"):
        distilled([blurred]).sample(np.random.default_rng(0))


def test_the_experts_outline_stands_against_the_teachers(tmp_path):
    cases = load_cases(write_set(tmp_path / "clinic").parent, ["clinic"], "train")[:2]
    for taught, known in zip(distilled(cases).decoded, distilled(cases, teachers=[]).decoded, strict=True):
        assert not np.array_equal(taught.masks, known.masks)
        assert (taught.masks[known.masks == 255] > 127).all()
        assert (taught.masks[known.masks == 0] < 128).all()


def test_the_risk_to_learn_follows_a_resized_cup(example, tmp_path):
    task, rng = distilled([unlabelled(example, tmp_path / "eye.png")], cup_variation=1), np.random.default_rng(0)
    varied = sorted(
        (cup_height(masks), risk) for _, masks, risk in (task.vary_cup(task.decoded[0], rng) for _ in range(9))
    )
    risks = [risk for _, risk in varied]
    assert risks == sorted(risks)
    assert 0 < 5 * risks[0] < risks[-1] < 1


def test_only_a_cup_model_teaches_or_is_taught():
    with pytest.raises(WeightsError, match="not a cup model"):
        distilled([], teachers=[str(BUNDLED / "yolo11")])
    with pytest.raises(RecipeError, match="only for the task disc_cup"):
        distilled([], task="vessels")


def test_a_student_whose_teacher_saw_test_photographs_is_not_released(tmp_path):
    teacher, student = (shutil.copytree(TEACHER, tmp_path / name) for name in ("teacher", "student"))
    for folder, recipe in ((teacher, {"split": [60, 20, 20]}), (student, {"teachers": [str(teacher)]})):
        (folder / "training.json").write_text(json.dumps({"recipe": recipe, "start_from": None}))
    with pytest.raises(typer.BadParameter, match="trained on test photographs"):
        training_record(student)


@pytest.mark.parametrize(("paint", "showing_through"), [(tessellate, 0.2), (add_lesions, 0), (add_atrophy, 0)])
def test_painting_changes_the_retina_and_spares_what_is_labelled(paint, showing_through):
    retina = np.full((384, 384, 3), (150, 80, 40), np.uint8)
    label = cv2.circle(np.zeros((384, 384), np.uint8), (192, 192), 80, 255, -1)
    retina[label > 0] = (200, 150, 90)
    painted = paint(retina, label, np.random.default_rng(1))
    inside = cv2.erode(label, np.ones((11, 11), np.uint8)) > 0
    assert np.ptp(painted[label == 0], axis=0).max() > 10
    np.testing.assert_allclose(painted[inside], retina[inside], rtol=showing_through)


def test_only_runs_from_one_start_are_averaged(tmp_path):
    for name, start, value in (("a", "one", 1.0), ("b", "one", 2.0), ("c", "other", 9.0)):
        (tmp_path / name).mkdir()
        save_file({"weight": torch.tensor([value], dtype=torch.float16)}, tmp_path / name / "model.safetensors")
        (tmp_path / name / "training.json").write_text(json.dumps({"start_from": start, "recipe": {"seed": value}}))
    with pytest.raises(typer.BadParameter, match="same --start-from"):
        average([tmp_path / "a", tmp_path / "c"], tmp_path / "mean")
    average([tmp_path / "a", tmp_path / "b"], tmp_path / "mean")
    assert load_file(tmp_path / "mean/model.safetensors")["weight"].item() == 1.5
    assert [run["recipe"]["seed"] for run in training_record(tmp_path / "mean")["averaged_with"]] == [2]
