import csv

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from retina_hub.processing.disc_cup import CUP, RIM
from retina_hub.report.masks import write_masks
from retina_hub.report.table import row, write_csv, write_parquet
from retina_hub.result import ARTERY, UNCERTAIN, VEIN, Analysis

FAILED = Analysis("error", "The file is empty.")


def read_back(rows, path):
    write_csv(rows, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_failure_has_the_same_columns_and_no_number(example_analysis):
    assert list(row(FAILED)) == list(row(example_analysis))
    assert {name for name, cell in row(FAILED).items() if cell is not None} == {"status", "reason", "corrected"}


def test_csv_and_parquet_hold_the_analysis(example_analysis, tmp_path):
    rows = [row(FAILED), row(example_analysis)]
    failed, measured = read_back(rows, tmp_path / "table.csv")
    assert failed["vcdr"] == ""
    assert float(measured["vcdr"]) == pytest.approx(example_analysis.vcdr, rel=1e-5)
    assert float(measured["vessel_density"]) == pytest.approx(example_analysis.vessels["vessel_density"], rel=1e-5)
    write_parquet(iter(rows), tmp_path / "table.parquet")
    assert pq.read_table(tmp_path / "table.parquet").to_pylist() == rows


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1.jpg", "@SUM(1).jpg", "-2.jpg", 'عين, "1"\n.jpg']
    rows = read_back([{"file": name, "value": -0.5} for name in names], tmp_path / "table.csv")
    assert [cells["file"] for cells in rows] == ["'=1+1.jpg", "'@SUM(1).jpg", "'-2.jpg", names[3]]
    assert {cells["value"] for cells in rows} == {"-0.5"}


def test_masks_are_encoded_as_the_public_sets_are(tmp_path):
    analysis = Analysis(
        "ok",
        vessels_mask=np.array([[False, True, True]]),
        disc_cup_mask=np.array([[0, RIM, CUP]], np.uint8),
        artery_vein_mask=np.array([[0, ARTERY, VEIN, UNCERTAIN]], np.uint8),
    )
    paths = write_masks(analysis, tmp_path, "眼 1.2 {}")

    def pixels(column, mode):
        return np.asarray(Image.open(tmp_path / paths[column]).convert(mode))[0].tolist()

    assert paths["vessels_mask"] == "vessels/眼 1.2 {}.png"
    assert pixels("vessels_mask", "L") == [0, 255, 255]
    assert pixels("disc_cup_mask", "L") == [0, 128, 255]
    assert pixels("artery_vein_mask", "RGB") == [[0, 0, 0], [255, 0, 0], [0, 0, 255], [0, 255, 0]]
    assert write_masks(FAILED, tmp_path, "none") == {}
