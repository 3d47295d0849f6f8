"""The papers' splits, augmentation and figures."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import typer
from labelled_sets import write_set
from small_models import SMALL_CONFIGS
from transformers import MaskFormerForInstanceSegmentation, SwinConfig, SwinForImageClassification

from retina_hub.models.maskformer.configuration_maskformer import DiscCupMaskformerConfig
from retina_hub.models.maskformer.modeling_maskformer import library_config
from retina_hub.runtime.weights import WeightsError
from train.data import load_cases, load_rows
from train.papers import detection, disc_cup, tables, vessels
from train.release import release
from train.start import new_model, read_recipe
from train.tasks import task_class
from train.tasks.papers import EIGHT_CHANGES, UNCHANGED

RECIPES = Path(__file__).parents[1] / "train/recipes"
SMALL_MASKFORMER = SMALL_CONFIGS["disc_cup_maskformer"]
# Their results are in the released models' training.json.
RELEASED_STAGES = [
    *("vaht-bisrnet", "vaht-bisrnet-pruned", "vaht-bisrnet-painted"),
    *("unet-mobilenetv2-teacher", "unet-mobilenetv2-distilled"),
]


def recipe(name, **settings):
    return read_recipe(RECIPES / f"{name}.yaml", [json.dumps(settings)], fine_tune=False)


def task(name, folder):
    return task_class(each := recipe(name, sets={"clinic": 1}))(each, load_cases(folder, ["clinic"], "train"))


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_reads_and_has_a_recorded_result(path):
    assert recipe(path.stem).steps > 0
    recorded = tables.ABLATION if path.stem == "vaht-bisrnet-ablation" else [path.stem]
    assert path.stem in RELEASED_STAGES or all((tables.RESULTS / f"{name}.json").exists() for name in recorded)


def test_the_page_shows_the_recorded_results():
    page = tables.PAGE.read_text(encoding="utf-8")
    assert "<!-- ablation -->" in page
    assert tables.filled(page) == page


def test_a_papers_split_keeps_subjects_whole_and_the_prevalence_even(tmp_path):
    lines = [f"{n}.png,{'test' if n < 40 else 'train'},p{n // 2},{int(n % 8 < 2)}" for n in range(160)]
    for number in range(160):
        (tmp_path / f"{number}.png").touch()
    (tmp_path / "metadata.csv").write_text("\n".join(["file_name,split,subject,glaucoma", *lines]))
    rows = load_rows(tmp_path, (60, 20, 20))
    assert Counter(rows.part) == {"train": 96, "held_back": 32, "test": 32}
    assert set(rows.groupby("part").glaucoma.mean()) == {0.25}
    assert rows.groupby("subject").part.nunique().max() == 1


def test_a_run_on_a_papers_split_is_not_released_nor_one_that_continues_it(tmp_path):
    records = {"first": {"recipe": {"split": [70, 15, 15]}}, "second": {"recipe": {}}}
    for name, record in records.items():
        (tmp_path / name).mkdir()
        start_from = str(tmp_path / "first") if name == "second" else None
        (tmp_path / name / "training.json").write_text(json.dumps(record | {"start_from": start_from}))
        with pytest.raises(typer.BadParameter, match="trained on test photographs"):
            release([tmp_path / name])


def test_the_classes_are_balanced_and_only_glaucoma_is_augmented(tmp_path):
    write_set(tmp_path / "clinic")
    cups, rng = task("unet-resnet50", tmp_path), np.random.default_rng(0)
    drawn = [cups.pick_with_change(rng) for _ in range(2000)]
    assert np.mean([case.glaucoma for case, _ in drawn]) == pytest.approx(0.5, abs=0.04)
    assert {change for case, change in drawn if case.glaucoma} == {UNCHANGED, *EIGHT_CHANGES}
    assert {change for case, change in drawn if not case.glaucoma} == {UNCHANGED}
    assert len(set(EIGHT_CHANGES)) == 8


def test_a_box_follows_its_disc_through_every_change(tmp_path):
    write_set(tmp_path / "clinic")
    boxes, rng = task("faster-rcnn", tmp_path), np.random.default_rng(0)
    for case in boxes.decoded:
        y, x = np.indices(case.view.shape[:2])
        inside = np.hypot((x - case.centre[0]) / case.extent[0], (y - case.centre[1]) / case.extent[1]) < 0.5
        case.view[:] = 200 * inside[..., None]
    for sample in (boxes.sample(rng) for _ in range(100)):
        rows, columns = np.nonzero(sample["pixel_values"][..., 0] > 128)
        seen = [columns.mean() + 0.5, rows.mean() + 0.5, np.ptp(columns) + 1, np.ptp(rows) + 1]
        assert 256 * sample["labels"] == pytest.approx(seen, abs=1.6)


def test_detection_figures_count_a_second_box_on_one_disc_as_false():
    photographs = [[(0.9, 0.8), (0.7, 0.6)], [(0.8, 0.6)], [(0.6, 0.1), (0.2, 0.92)], []]
    figures = detection.summarise(photographs, 0.5)
    assert [figures[name] for name in ("precision", "recall", "f1", "accuracy")] == [0.5, 0.5, 0.5, 2 / 6]
    assert figures["map_50"] == pytest.approx((51 + 25 * 3 / 5) / 101)
    assert figures["map_75"] == pytest.approx((26 + 25 * 2 / 5) / 101)
    assert detection.summarise([[]], 0.5)["map_50_95"] == 0
    assert detection.box_iou((0, 0, 2, 2), (1, 0, 3, 2)) == pytest.approx(1 / 3)
    assert detection.box_iou((0, 0, 1, 1), (2, 2, 3, 3)) == 0


def test_the_papers_rule_is_scored_at_both_prevalences_and_no_ratio_is_wrong():
    figures = disc_cup.classify(np.array([0.7, 0.5, 0.6, np.nan, *[0.3] * 6]), np.arange(10) < 2)
    assert (figures["accuracy"], figures["precision"], figures["recall"]) == pytest.approx((0.7, 1 / 3, 0.5))
    assert (figures["balanced_accuracy"], figures["balanced_precision"]) == pytest.approx((0.625, 2 / 3))


def test_vessel_figures_ignore_what_lies_outside_the_field():
    evidence, truth = np.array([[200, 100, 150, 0, 0, 255]], np.uint8), np.array([[1, 1, 0, 0, 0, 0]], bool)
    figures = vessels.compare(evidence, truth, np.arange(6)[None] < 5)
    expected = {"dice": 0.5, "iou": 1 / 3, "sensitivity": 0.5, "specificity": 2 / 3, "accuracy": 0.6, "auc": 5 / 6}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_maskformer_starts_from_a_swin_classifier(tmp_path):
    swin = SwinForImageClassification(SwinConfig(embed_dim=16, depths=[2, 2, 2, 2], num_heads=[1, 1, 2, 2])).eval()
    swin.save_pretrained(tmp_path)
    model = new_model(recipe("maskformer-swin-base", config=SMALL_MASKFORMER, pretrained_encoder=str(tmp_path)))
    # Large enough that the classifier shifts its windows at every stage, as MaskFormer's Swin always does.
    pixels = torch.rand(1, 3, 448, 448)
    torch.testing.assert_close(swin.swin.layernorm(model.encoder.eval()(pixels)[0]), swin.swin(pixels)[0])


def test_maskformer_starts_from_a_whole_one_with_other_classes_or_says_why_not(tmp_path):
    config = library_config(DiscCupMaskformerConfig(**SMALL_MASKFORMER))
    config.num_labels = 150
    (whole := MaskFormerForInstanceSegmentation(config)).save_pretrained(tmp_path)
    model = new_model(recipe("maskformer-swin-base", config=SMALL_MASKFORMER, pretrained_model=str(tmp_path)))
    decoders = (each.model.transformer_module.state_dict() for each in (model.maskformer, whole))
    torch.testing.assert_close(*decoders)
    with pytest.raises(WeightsError, match="size mismatch"):
        new_model(
            recipe("maskformer-swin-base", config=SMALL_MASKFORMER | {"queries": 7}, pretrained_model=str(tmp_path))
        )
