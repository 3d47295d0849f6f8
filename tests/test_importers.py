"""Each importer, on a drawn copy of its authors' layout and on real samples where there are any."""

import gzip
import json
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

from train.data import DataError, load_cases, read_mask, read_pixels
from train.importers import IMPORTERS
from train.importers.layout import Download, write_set

CLASSES = np.zeros((40, 50), np.uint8)
CLASSES[10:30, 15:35], CLASSES[15:25, 20:30] = 1, 2
DISC_CUP, VESSELS = np.uint8([0, 128, 255])[CLASSES], np.uint8([0, 255, 0])[CLASSES]


def save(path, pixels=None):
    """A mask, or else a photograph of noise that depends on its name."""
    if pixels is None:
        pixels = np.random.default_rng(list(path.name.encode())).integers(256, size=(40, 50, 3), dtype=np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".gz":
        Image.fromarray(pixels).save(buffer := BytesIO(), "PPM")
        path.write_bytes(gzip.compress(buffer.getvalue()))
    else:
        Image.fromarray(pixels).save(path)


def drive(root):
    for number, part in (("21", "training"), ("01", "test")):
        save(root / f"{part}/images/{number}_{part}.tif")
        save(root / f"{part}/mask/{number}_{part}_mask.gif", VESSELS)
        save(root / f"{part}/1st_manual/{number}_manual1.gif", VESSELS)
    return {"21": {"split": "train"}, "01": {"split": "test"}}


def chase_db1(root):
    for name in ("10L", "11R"):
        save(root / f"Image_{name}.jpg")
        for observer in ("1st", "2nd"):
            save(root / f"Image_{name}_{observer}HO.png", VESSELS)
    return {"10L": {"split": "train", "subject": "10", "eye": "left"}, "11R": {"split": "test", "eye": "right"}}


def stare(root):
    for name, suffix in (("im0139", "ppm.gz"), ("im0162", "ppm")):
        save(root / f"stare-images/{name}.{suffix}")
        for observer in ("ah", "vk"):
            save(root / f"labels-{observer}/{name}.{observer}.{suffix}", VESSELS)
    return {"im0139": {"split": "train"}, "im0162": {"split": "test"}}


def refuge(root):
    for name, photographs, masks in (
        ("g0001", "Training400/Glaucoma", "Annotation-Training400/Disc_Cup_Masks/Glaucoma"),
        ("V0001", "REFUGE-Validation400", "REFUGE-Validation400-GT/Disc_Cup_Masks"),
        ("T0001", "Test400", "REFUGE-Test-GT/Disc_Cup_Masks/G"),
    ):
        save(root / photographs / f"{name}.jpg")
        save(root / masks / f"{name}.bmp", np.uint8([255, 128, 0])[CLASSES])
    save(root / "Annotation-Training400/Disc_Cup_Fovea_Illustration/g0001.jpg")
    for sheet, row in {
        "REFUGE-Validation400-GT/Fovea_locations": {"ImgName": "V0001.jpg", "Glaucoma Label": 0},
        "REFUGE-Test-GT/Glaucoma_label_and_Fovea_location": {"ImgName": "T0001.jpg", "Label(Glaucoma=1)": 1},
    }.items():
        pd.DataFrame([row | {"Fovea_X": 40.5, "Fovea_Y": 20}]).to_excel(root / f"{sheet}.xlsx", index=False)
    return {
        "g0001": {"split": "train", "glaucoma": 1, "vcdr": 0.5},
        "V0001": {"split": "validation", "glaucoma": 0, "fovea_x": 40.5},
        "T0001": {"split": "test", "glaucoma": 1},
    }


def origa(root):
    rows = [("OD", "001.jpg", 0.7, "A", 0), ("OS", "002.jpg", 0.6, "B", 1)]
    for _, name, *_ in rows:
        save(root / "Images" / name)
        savemat(root / name.replace("jpg", "mat"), {"mask": CLASSES})
    fields = [(name, object) for name in ("Eye", "Filename", "ExpCDR", "Set", "Glaucoma")]
    savemat(root / "OrigaList.mat", {"Origa": np.array(rows, fields)})
    return {"001": {"split": "train", "eye": "right", "vcdr": 0.7}, "002": {"split": "test", "glaucoma": 1}}


def g1020(root):
    def square(label, left, top, side):
        return {"label": label, "points": (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * side + (left, top)).tolist()}

    save(root / "image_0.jpg")
    shapes = [square("cup", 20, 15, 9), square("discLoc", 5, 5, 30), square("disc", 15, 10, 19)]
    (root / "image_0.json").write_text(json.dumps({"shapes": shapes}))
    (root / "G1020.csv").write_text("imageID,binaryLabels\nimage_0.jpg,1\n")
    return {"image_0": {"split": "train", "glaucoma": 1, "vcdr": 0.5}}


DRAWN = {"DRIVE": drive, "CHASE_DB1": chase_db1, "STARE": stare, "REFUGE": refuge, "ORIGA": origa, "G1020": g1020}


def by_name(data, name):
    cases = (case for part in ("train", "held_back", "test") for case in load_cases(data, [name], part))
    return {Path(case["file_name"]).stem: case for case in cases}


def imported(name, source, data):
    write_set(IMPORTERS[name](Download(source)), data / name)
    return by_name(data, name)


@pytest.mark.parametrize("name", IMPORTERS)
def test_an_imported_set_loads_with_its_labels(name, tmp_path):
    expected = DRAWN[name](tmp_path / "download")
    cases = imported(name, tmp_path / "download", tmp_path / "data")
    assert cases.keys() == expected.keys()
    for stem, case in cases.items():
        assert expected[stem].items() <= case.items()
        kind, mask = ("disc_cup", DISC_CUP) if "vcdr" in case else ("vessels", VESSELS)
        np.testing.assert_array_equal(read_mask(case, kind, read_pixels(case).shape), mask)


@pytest.mark.parametrize("name", ["DRIVE", "CHASE_DB1", "STARE", "ORIGA"])
def test_real_samples_import_to_the_labels_of_the_prepared_sets(name, data, tmp_path):
    prepared = by_name(data, name)
    for stem, case in imported(name, data / "native" / name, tmp_path).items():
        for column in ("split", "subject", "eye", "glaucoma", "vcdr"):
            assert case.get(column) == prepared[stem].get(column)
        kind = "disc_cup" if name == "ORIGA" else "vessels"
        ours, theirs = (
            np.asarray(Image.open(each[f"{kind}_file_name"]).convert("L")) for each in (case, prepared[stem])
        )
        if name == "ORIGA":  # Its prepared copy is smaller.
            assert (ours == 255).sum() / (ours > 0).sum() == pytest.approx(
                (theirs == 255).sum() / (theirs > 0).sum(), 0.02
            )
        else:
            np.testing.assert_array_equal(ours, theirs)
            np.testing.assert_array_equal(read_pixels(case), read_pixels(prepared[stem]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, r"must have one Image_11R_1stHO\.png, and has 0"),
        (lambda path: save(path, VESSELS[1:]), r"Image_11R_1stHO\.png is not the size of .*Image_11R\.jpg"),
        (lambda path: path.write_text("cut"), r"Image_11R_1stHO\.png is not as its authors distribute it"),
    ],
)
def test_a_bad_label_is_named_and_leaves_no_set(tmp_path, spoil, message):
    chase_db1(tmp_path / "download")
    spoil(tmp_path / "download/Image_11R_1stHO.png")
    with pytest.raises(DataError, match=message):
        imported("CHASE_DB1", tmp_path / "download", tmp_path)
    assert not (tmp_path / "CHASE_DB1/metadata.csv").exists()


def test_the_wrong_download_and_an_existing_set_are_refused(tmp_path):
    stare(tmp_path / "download")
    with pytest.raises(DataError, match="has no photograph named like"):
        imported("DRIVE", tmp_path / "download", tmp_path)
    imported("STARE", tmp_path / "download", tmp_path)
    with pytest.raises(DataError, match="already holds a set"):
        imported("STARE", tmp_path / "download", tmp_path)
