"""Writes the tables of docs/papers.md from the records in train/results."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from retina_hub.runtime.weights import read_json
from train.markdown import markdown_table
from train.papers.published import PUBLISHED

RESULTS = Path(__file__).parents[1] / "results"
PAGE = Path(__file__).parents[2] / "docs" / "papers.md"

DETECTORS = {"yolo11": "YOLO11", "faster-rcnn": "Faster R-CNN"}
SEGMENTERS = {
    "unet-resnet50": "U-Net, ResNet-50",
    "unet-vgg16": "U-Net, VGG16",
    "unet-mobilenetv2-paper": "U-Net, MobileNetV2",
    "maskformer-swin-base": "MaskFormer",
    "unet-mobilenetv2": "Released U-Net",
}
VESSELS = {"vaht-bisrnet-paper": "VAHT-BiSRNet"}
ABLATION = {
    "whole": "Whole network",
    "whole-seed-1": "Whole network, second seed",
    "no-vit": "No ViT stream",
    "no-texture": "No texture stream",
    "no-msvt": "No shifted-window encoder",
    "no-bisrnet": "No BiSRNet",
    "no-se-cbam": "No SE-CBAM",
    "plain-unet": "Plain U-Net",
}

BOXES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "accuracy": "Accuracy",
    "map_50": "mAP 0.5",
    "map_75": "mAP 0.75",
    "map_50_95": "mAP 0.5-0.95",
}
OUTLINES = {
    f"{part}_{name.lower()}": f"{part.title()} {name}" for name in ("IoU", "Dice") for part in ("disc", "rim", "cup")
} | {"vcdr_error": "vCDR error"}
DIAGNOSES = {
    "balanced_accuracy": "Accuracy, balanced",
    "balanced_precision": "Precision, balanced",
    "balanced_f1": "F1, balanced",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "f1": "F1",
    "recall": "Recall",
    "auc": "AUC",
}
TRANSFER = {name: (OUTLINES | DIAGNOSES)[name] for name in ("disc_dice", "cup_dice", "vcdr_error", "auc")}
PIXELS = {
    "dice": "Dice",
    "iou": "IoU",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "cldice": "clDice",
}
COSTS = {
    "steps": "Steps",
    "minutes": "Minutes",
    "size": "Input, px",
    "million_parameters": "Parameters, M",
    "gflops": "GFLOPs",
    "cpu_ms": "One pass, ms",
}

Row = list[str]


def recorded(models: dict[str, str]) -> dict[str, Any]:
    """The records of those models that have one, by their labels."""
    paths = {label: RESULTS / f"{name}.json" for name, label in models.items()}
    return {label: read_json(path) for label, path in paths.items() if path.exists()}


def cells(figures: dict[str, float], names: Iterable[str], prefix: str = "") -> Row:
    return [f"{figures[prefix + name]:.3f}" if prefix + name in figures else "" for name in names]


def published(label: str, columns: Iterable[str], *more: str) -> list[Row]:
    """The paper's row for a model, where it has one."""
    return [[f"*{label}, in the paper*", *more, *cells(PUBLISHED[label], columns)]] if label in PUBLISHED else []


def by_set(models: dict[str, str], columns: dict[str, str]) -> str:
    rows = []
    for label, record in recorded(models).items():
        rows += [[label, f"{name} ({each['images']})", *cells(each, columns)] for name, each in record["sets"].items()]
        rows += published(label, columns, "")
    return markdown_table(["Model", "Set", *columns.values()], rows)


def segmenters(columns: dict[str, str]) -> str:
    rows = []
    for label, record in recorded(SEGMENTERS).items():
        figures = record["sets"]["REFUGE"]
        rows += [[label, *cells(figures, columns)], [f"{label}, ellipse", *cells(figures, columns, "ellipse_")]]
        rows += published(label, columns)
    return markdown_table(["Model", *columns.values()], rows)


def transfer() -> str:
    rows = ([label, *cells(record["sets"]["ORIGA"], TRANSFER)] for label, record in recorded(SEGMENTERS).items())
    return markdown_table(["Model", *TRANSFER.values()], rows)


def ablation() -> str:
    sets, rows = ["DRIVE", "CHASE_DB1", "HRF", "STARE"], list[Row]()
    for label, record in recorded(ABLATION).items():
        each = [record["sets"][name] for name in sets]
        means = {name: sum(figures[name] for figures in each) / len(sets) for name in ("dice", "cldice")}
        rows.append([label, *(f"{figures['dice']:.3f}" for figures in each), *cells(means, means)])
    return markdown_table(["Network", *sets, "Mean Dice", "Mean clDice"], rows)


def costs(models: dict[str, str]) -> str:
    rows = ([label, *(f"{record['run'][name]:,}" for name in COSTS)] for label, record in recorded(models).items())
    return markdown_table(["Model", *COSTS.values()], rows)


def filled(page: str) -> str:
    """The page with a fresh table between each `<!-- NAME -->` and the next `<!-- end -->`."""
    tables = {
        "detectors": by_set(DETECTORS, BOXES),
        "outlines": segmenters(OUTLINES),
        "diagnoses": segmenters(DIAGNOSES),
        "transfer": transfer(),
        "vessels": by_set(VESSELS, PIXELS),
        "ablation": ablation(),
        "costs": costs(DETECTORS | SEGMENTERS | VESSELS | ABLATION),
    }
    return re.sub(r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda at: f"{at[1]}{tables[at[2]]}\n{at[3]}", page)


def rewrite_page() -> None:
    PAGE.write_text(filled(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
