"""Labelled sets: the split, a spreadsheet's habits, and errors that name the file."""

import re
import shutil
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from labelled_sets import SIZE, replace_in_metadata, write_set
from PIL import Image

from retina_hub.ui.downloads import training_zip
from train.data import DataError, load_cases, read_mask, read_pixels
from train.sources import find_sets

PARTS = ("train", "held_back", "test")


@pytest.fixture
def clinic(tmp_path):
    return write_set(tmp_path / "clinic")


def cases_of(folder, part="train"):
    return load_cases(folder.parent, [folder.name], part)


def test_a_fixed_fifth_of_the_subjects_is_held_back_whatever_the_order_of_rows(clinic):
    def subjects():
        return [sorted(case["subject"] for case in cases_of(clinic, part)) for part in PARTS]

    before = subjects()
    pd.read_csv(clinic / "metadata.csv")[::-1].to_csv(clinic / "metadata.csv", index=False)
    assert subjects() == before == [["s0", "s0", "s1", "s1", "s2", "s2", "s4", "s4"], ["s3", "s3"], ["s5", "s5"]]


def test_no_photograph_or_subject_of_the_public_sets_is_in_two_parts(data):
    sets = [path.parent.name for path in data.glob("*/metadata.csv")]
    parts = {part: load_cases(data, sets, part) for part in PARTS}
    assert {case["split"] for case in parts["train"] + parts["held_back"]} == {"train", "validation"}
    subjects = [{(case["set"], case.get("subject", case["file_name"])) for case in each} for each in parts.values()]
    assert all(first and first.isdisjoint(second) for first, second in combinations(subjects, 2))


def test_a_subject_on_both_sides_of_the_test_split_is_refused(clinic):
    replace_in_metadata(clinic, "test,s5", "test,s1")
    with pytest.raises(DataError, match=r"metadata\.csv: subject s1 is both in the test split"):
        cases_of(clinic)


def test_a_copy_of_a_test_photograph_is_refused_even_in_another_set(clinic):
    other = write_set(clinic.with_name("other"))
    shutil.copyfile(clinic / "images/11.png", other / "images/0.png")
    with pytest.raises(DataError, match=r"11\.png \(test\) and .*0\.png \(train\) are the same photograph"):
        load_cases(clinic.parent, ["clinic", "other"], "train")


SPREADSHEETS = {
    "byte order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons and decimal commas": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";")),
    "tabs": lambda text: text.replace(",", "\t"),
    "empty rows and columns": lambda text: text.replace("\n", ",,\n\n") + ",,,,,,,,,\n",
    "backslashes": lambda text: text.replace("/", "\\"),
    "capitals and spaces": lambda text: text.replace("train,", " Train ,").replace("split", "Split "),
    "other words": lambda text: text.replace("left,0", "OS,FALSE").replace("right,1", "OD,TRUE"),
}


@pytest.mark.parametrize("save", SPREADSHEETS.values(), ids=SPREADSHEETS)
def test_a_spreadsheets_metadata_gives_the_same_cases(clinic, save):
    expected, path = cases_of(clinic), clinic / "metadata.csv"
    path.write_bytes(save(path.read_text()).encode())
    assert cases_of(clinic) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("split", "part", "has no column called split"),
        ("subject", "eye", "has two columns called eye"),
        ("train,s1", "training,s1", "row 4: split 'training' must be one of train, validation, test"),
        ("train,s1", ",s1", "row 4: split '' must be filled in"),
        ("left,0", "left,suspect", "row 2: glaucoma 'suspect' must be one of"),
        ("0.26", "26", "row 3: vcdr '26' must be a number from 0 to 1"),
        ("0.25", "0,25", "Expected 8 fields in line 2"),
        ("disc_cup/3.png", "disc_cup/33.png", "row 5: disc_cup_file_name 'disc_cup/33.png' must be a file in"),
        ("images/3.png", "images/2.png", "row 5: file_name 'images/2.png' is on an earlier row too"),
    ],
)
def test_a_bad_cell_is_named(clinic, old, new, message):
    replace_in_metadata(clinic, old, new)
    with pytest.raises(DataError, match=rf"metadata\.csv.*{message}"):
        cases_of(clinic)


@pytest.mark.parametrize("content", [b"", "file_name,split,clínica\n".encode("cp1252")])
def test_an_unreadable_table_is_named(clinic, content):
    (clinic / "metadata.csv").write_bytes(content)
    with pytest.raises(DataError, match=r"metadata\.csv as a UTF-8 CSV file"):
        cases_of(clinic)


def test_a_photograph_without_its_label_is_named(clinic):
    replace_in_metadata(clinic, "disc_cup/0.png", "")
    with pytest.raises(DataError, match=r"0\.png has no disc_cup_file_name"):
        read_mask(cases_of(clinic)[0], "disc_cup", (SIZE, SIZE))


@pytest.mark.parametrize(
    ("kind", "spoil", "message"),
    [
        ("disc_cup", lambda mask: mask[1:], r"is 128 x 127, but .*0\.png is 128 x 128"),
        ("disc_cup", lambda mask: 255 - mask, "must be drawn in grey level 128 and 255 on a background of 0"),
        ("disc_cup", lambda mask: mask // 127, "must be drawn"),
        ("disc_cup", lambda mask: 255 * np.dstack([mask == 128, mask == 255, mask < 0]), "must be drawn"),
        ("vessels", lambda mask: mask // 255, "must be drawn in grey level 255"),
    ],
)
def test_a_mismatched_mask_is_named(clinic, kind, spoil, message):
    case = cases_of(clinic)[0]
    Image.fromarray(spoil(read_mask(case, kind, (SIZE, SIZE))).astype(np.uint8)).save(case[f"{kind}_file_name"])
    with pytest.raises(DataError, match=rf"{kind}.0\.png {message}"):
        read_mask(case, kind, (SIZE, SIZE))


def test_damaged_pictures_are_named(clinic):
    case = cases_of(clinic)[0]
    for column in ("file_name", "vessels_file_name"):
        Path(case[column]).write_text("not a picture")
    with pytest.raises(DataError, match=r"images.0\.png: The file is damaged"):
        read_pixels(case)
    with pytest.raises(DataError, match=r"vessels.0\.png is not a readable picture"):
        read_mask(case, "vessels", (SIZE, SIZE))


def test_data_may_be_one_set_or_a_folder_of_sets(clinic, tmp_path):
    assert find_sets(clinic, {"REFUGE": 1}, tmp_path) == (tmp_path, {"clinic": 1})
    assert find_sets(tmp_path, {"clinic": 2}, tmp_path) == (tmp_path, {"clinic": 2})
    with pytest.raises(DataError, match=r"no .*REFUGE.metadata\.csv.*--set"):
        find_sets(tmp_path, {"REFUGE": 1}, tmp_path)


@pytest.mark.parametrize(("name", "count"), [("saved", 2), ("saved/eye 0.zip", 1)])
def test_the_pages_zips_become_one_set(clinic, tmp_path, name, count):
    (tmp_path / "saved").mkdir()
    originals = [(read_pixels(case), read_mask(case, "disc_cup", (SIZE, SIZE))) for case in cases_of(clinic)[:count]]
    for number, (pixels, mask) in enumerate(originals):
        masks = {"disc_cup_mask": mask, "vessels_mask": None, "artery_vein_mask": None}
        corrected = SimpleNamespace(photograph=pixels, vcdr=0.4, eye=None, **masks)
        (tmp_path / f"saved/eye {number}.zip").write_bytes(training_zip(corrected, "photograph"))

    cases = load_cases(*find_sets(tmp_path / name, {"REFUGE": 1}, tmp_path / "scratch"), "train")
    np.testing.assert_equal(
        [(read_pixels(case), read_mask(case, "disc_cup", (SIZE, SIZE))) for case in cases], originals
    )
