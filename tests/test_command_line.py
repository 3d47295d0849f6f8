import csv
import os
import shutil
import socket
import subprocess
import sys
import time
from operator import itemgetter
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from clinic_files import PATIENT, dicom, resized, saved, sideways
from filelock import FileLock
from PIL import Image
from typer.testing import CliRunner

import retina_hub
from retina_hub.cli import app
from retina_hub.cohort.inputs import find_inputs
from retina_hub.runtime.weights import load_weights

HUNG_AFTER_S = 180


@pytest.fixture(scope="module")
def pixels(example):
    return resized(example, 512)


@pytest.fixture
def photos(tmp_path, pixels):
    """A folder of one photograph, and room for more."""
    return fill(tmp_path / "photos", {"eye.jpg": saved(pixels, "JPEG", quality=92)})


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def analysed(monkeypatch, example_analysis):
    """The names of the files analysed. The analysis is a stored one, for tests of the bookkeeping around it."""
    names = []

    def analyze(file, **_):
        names.append(Path(file).name)
        if "crash" in names[-1]:
            raise ZeroDivisionError(PATIENT)
        return example_analysis

    monkeypatch.setattr(retina_hub, "analyze", analyze)
    return names


def fill(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def table(out):
    with (out / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_input_gets_one_row_and_no_identity_gets_out(photos, out, pixels):
    good = {
        "a/=1+1 眼.v2.JPG": sideways(pixels, "JPEG", quality=92),
        "b/[red]<b>/1.2.840.77": dicom(pixels, ImageLaterality="L", PixelSpacing=[0.025, 0.025]),
    }
    bad = {"empty.png": b"", "cut.jpg": (photos / "eye.jpg").read_bytes()[:9000], "text.jpg": b"Not found"}
    fill(photos, good | bad | {"metadata.csv": b"file_name", "._eye.jpg": b"\0\5"})

    output = run(photos, photos / "eye.jpg", photos / "gone.jpg", "--out", out, "--pdf", "--parquet", status=1)

    rows = {Path(row["file"]).relative_to(photos).as_posix(): row for row in table(out)}
    assert len(rows) == len(table(out))
    assert {name: row["status"] for name, row in rows.items()} == {
        **dict.fromkeys([*good, "eye.jpg"], "ok"),
        **dict.fromkeys([*bad, "gone.jpg"], "error"),
    }
    for row in rows.values():
        if row["status"] == "error":
            assert row["reason"]
            assert row["vcdr"] == row["vessels_mask"] == row["report"] == ""
            continue
        for column in ("vessels_mask", "disc_cup_mask", "artery_vein_mask"):
            assert Image.open(out / row[column]).size == (512, 512)
        assert Image.open(out / row["overlay"]).mode == "RGB"
        assert (out / row["report"]).read_bytes().startswith(b"%PDF")
    assert float(rows["b/[red]<b>/1.2.840.77"]["microns_per_pixel"]) == 25
    assert pq.read_table(out / "results.parquet")["file"].to_pylist() == [row["file"] for row in table(out)]
    assert "no photograph: 2" in output
    assert "3 ok, 0 ungradable, 4 error" in output
    assert PATIENT not in output
    assert not [path for path in out.rglob("*") if path.is_file() and PATIENT.encode() in path.read_bytes()]


def test_equal_long_and_broken_names_stay_apart(photos, out, analysed):
    names = ["eye.png", "2024/eye.jpg", "2025/eye.jpg", "é" * 125 + ".jpg"]
    fill(photos, dict.fromkeys(names + [os.fsdecode(b"caf\xe9.jpg")] * (sys.platform == "linux"), b"x"))
    run(photos, "--out", out, "--parquet")
    assert len({row["vessels_mask"] for row in table(out)}) == len(list((out / "vessels").iterdir())) == len(analysed)


def test_linked_folders_are_walked_once(photos, tmp_path):
    (photos / "loop").symlink_to(photos)
    (photos / "more").symlink_to(fill(tmp_path / "elsewhere", {"far.jpg": b"x"}))
    assert find_inputs([photos], lambda _: False).files == [str(photos / "eye.jpg"), str(photos / "more/far.jpg")]


def test_a_crash_costs_one_row_and_is_tried_again(photos, out, analysed):
    fill(photos, {"crash.jpg": b"x"})
    assert PATIENT not in run(photos, "--out", out, "--no-masks", status=1)
    assert [row["status"] for row in table(out)] == ["error", "ok"]
    assert [path.name for path in out.glob("[!.]*")] == ["results.csv"]
    run(photos, "--out", out, "--no-masks", status=1)
    assert sorted(analysed) == ["crash.jpg", "crash.jpg", "eye.jpg"]


def test_a_second_run_does_only_what_has_changed(photos, out, analysed):
    def redone(*options):
        analysed.clear()
        run(photos, "--out", out, *options)
        return sorted(analysed)

    fill(photos, {"other.jpg": b"x"})
    assert redone("--no-masks") == redone() == ["eye.jpg", "other.jpg"]
    assert redone() == redone("--no-masks") == redone("--parquet") == []
    (out / table(out)[0]["disc_cup_mask"]).unlink()
    assert redone() == ["eye.jpg"]
    fill(photos, {"other.jpg": b"yy", "new.jpg": b"x"})
    assert redone() == ["new.jpg", "other.jpg"]
    (photos / "new.jpg").unlink()
    assert redone("--microns-per-pixel", 9) == ["eye.jpg", "other.jpg"]
    assert len(table(out)) == pq.read_table(out / "results.parquet").num_rows == 2


def test_other_weights_make_every_row_stale(photos, out, analysed, tmp_path):
    tuned = shutil.copytree(load_weights().models["vessels"].folder, tmp_path / "tuned")
    for options in ([], ["--weights", tuned], ["--weights", tuned]):
        run(photos, "--out", out, "--no-masks", *options)
    assert analysed == ["eye.jpg"] * 2


def test_outputs_among_the_photographs_are_not_inputs(photos, analysed):
    before = (photos / "eye.jpg").read_bytes()
    run(photos, "--out", photos)
    run(photos, "--out", photos)
    assert analysed == ["eye.jpg"]
    assert (photos / "eye.jpg").read_bytes() == before


def test_someone_elses_table_and_an_edited_mask_are_kept(photos, out, analysed):
    fill(out, {"results.csv": b"mine"})
    assert "not written by this command" in run(photos, "--out", out, status=2)
    assert (analysed, (out / "results.csv").read_bytes()) == ([], b"mine")

    (out / "results.csv").unlink()
    run(photos, "--out", out)
    edited = out / table(out)[0]["disc_cup_mask"]
    edited.write_bytes(b"corrected by hand")
    run(photos, "--out", out, "--microns-per-pixel", 9)
    assert edited.read_bytes() == b"corrected by hand"
    assert Image.open(out / table(out)[0]["disc_cup_mask"]).mode == "L"


def test_mistakes_stop_the_command_with_their_fix(photos, out, tmp_path):
    assert "microns per pixel" in run(photos, "--out", out, "--microns-per-pixel", 0.006, status=2)
    assert "no photograph" in run(fill(tmp_path / "notes", {"a.txt": b"x"}), "--out", out, status=2)
    assert "no folder" in run(photos, "--out", out, "--weights", tmp_path / "absent", status=2)
    assert not out.exists()
    with FileLock(out / ".retina-hub/process-0.lock"):
        assert "Another run" in run(photos, "--out", out, status=2)


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "retina_hub", "analyze", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "typer" in result.stderr
    assert "numpy" not in result.stderr


@pytest.fixture(scope="module")
def cohort(tmp_path_factory, pixels):
    """Six photographs and an empty file, with the table of an undisturbed run."""
    folder = tmp_path_factory.mktemp("cohort")
    contents = {f"{n}.jpg": saved(pixels, "JPEG", quality=90 + n) for n in range(6)}
    photos = fill(folder / "photos", contents | {"empty.jpg": b""})
    run(photos, "--out", folder / "out", status=1)
    return photos, table(folder / "out")


def assert_same_results(out, expected):
    naming = itemgetter("file", "status", "overlay")
    for row, reference in zip(table(out), expected, strict=True):
        assert naming(row) == naming(reference)
        assert float(row["vcdr"] or 0) == pytest.approx(float(reference["vcdr"] or 0), abs=0.01)
    assert len(list(out.glob("[!.]*/*"))) == 4 * 6


def test_a_killed_run_resumes(cohort, out):
    photos, expected = cohort
    give_up_at = time.monotonic() + HUNG_AFTER_S
    with subprocess.Popen([sys.executable, "-m", "retina_hub", "analyze", photos, "--out", out]) as process:
        while process.poll() is None and not any(out.glob("overlays/*")) and time.monotonic() < give_up_at:
            time.sleep(0.005)
        process.kill()
    assert not (out / "results.csv").exists()
    assert "already done" in run(photos, "--out", out, status=1)
    assert_same_results(out, expected)


def test_two_launched_processes_write_one_table(cohort, out):
    photos, expected = cohort
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = f"accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m retina_hub"
    command = [sys.executable, "-m", *launch.split(), "analyze", photos, "--out", out]
    result = subprocess.run(command, capture_output=True, text=True, timeout=HUNG_AFTER_S)
    assert "Process 1 of 2: 4 to analyse" in result.stderr
    assert "Process 2 of 2: 3 to analyse" in result.stderr
    assert "6 ok, 0 ungradable, 1 error" in result.stdout
    assert result.returncode == 1
    assert_same_results(out, expected)
