"""The page in headless Chromium, used as a clinician would."""

import csv
import io
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps
from playwright.sync_api import Error, expect

from benchmarks.page import chromium, click_disc, upload
from retina_hub.ui.server import serve

PATIENCE_MS = 30_000
PATIENT = "Secret Patient"
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def files(example, tmp_path_factory):
    folder, photograph, exif = tmp_path_factory.mktemp("files"), Image.fromarray(example), Image.Exif()
    exif[0x010E] = PATIENT
    paths = {"eye": "eye.jpg", "mirrored": "=1+1.jpg", "blurred": "blurred.jpg", "empty": "&lt;b&gt;.jpg"}
    paths = {kind: folder / name for kind, name in paths.items()}
    photograph.save(paths["eye"], quality=95, exif=exif)
    ImageOps.mirror(photograph).save(paths["mirrored"], quality=95)
    photograph.filter(ImageFilter.GaussianBlur(20)).save(paths["blurred"])
    paths["empty"].touch()
    return paths


@pytest.fixture(scope="module")
def server():
    with serve() as blocks:
        yield blocks


@pytest.fixture(scope="module")
def browser():
    try:
        with chromium() as browser:
            yield browser.new_context()
    except Error as error:
        if "Executable doesn't exist" not in error.message:
            raise
        pytest.skip("the page needs Chromium on PATH, or `playwright install chromium`")


@pytest.fixture
def page(server, browser):
    """A new visitor, whose browser must meet no error and ask no other host."""
    page, faults, here = browser.new_page(), [], (server.local_url, "data:", "blob:")
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(here) or faults.append(request.url))
    page.goto(server.local_url)
    page.wait_for_selector("#one .drop-zone")
    yield page
    page.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_example_gives_an_explained_result(page, example_analysis):
    press(page, "Try the example")
    expect(page.locator("#one [name=vcdr]")).to_have_text(f"{example_analysis.vcdr:.2f}")
    expect(page.locator("#one .verdict")).to_contain_text(example_analysis.explanation)
    expect(page.locator("#one [aria-pressed=true]")).to_have_text("Left eye")
    expect(page.get_by_text("For research only")).to_have_count(1)

    page.get_by_label("Red-free").check()
    page.locator("[name=split]").fill("10")
    expect(page.locator(".after:visible")).to_have_class("after red_free")
    expect(page.locator(".after:visible")).to_have_css("clip-path", "inset(0px 0px 0px 10%)")
    assert "data:image/jpeg" in page.locator(".after:visible").evaluate("view => getComputedStyle(view).background")

    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("document.documentElement.scrollWidth <= 360")

    page.get_by_role("tab", name="About").click()
    expect(page.locator("#about")).to_contain_text("Measured accuracy")
    with ZipFile(io.BytesIO(save(page, "Source code (AGPL-3.0)"))) as source:
        assert "retina_hub/ui/page.py" in source.namelist()


def test_a_correction_recomputes_and_can_be_undone(page, files):
    upload(page, files["eye"])
    vcdr, corrected = page.locator("#one [name=vcdr]"), page.locator("#one .corrected")
    original = vcdr.inner_text()

    press(page, "No cup")
    expect(vcdr).to_have_text("0.00")
    expect(corrected).to_contain_text(f"vCDR {original}")
    expect(page.locator("#one .verdict")).to_contain_text("No interval")

    page.set_viewport_size({"width": 800, "height": 900})
    page.locator("#one .enlarged").hover()
    place = page.locator("#one .enlarged").bounding_box()
    click_disc(page, 0.5, 0.5 - 0.9 / 3.8)  # Nine tenths of the way to the disc's edge, in a view 1.9 discs high.
    assert page.locator("#one .enlarged").bounding_box() == pytest.approx(place, abs=2)
    expect(page.locator("#one h2")).to_have_text("Refer")
    large = vcdr.inner_text()

    page.get_by_label("Move disc").check()
    click_disc(page, 0.5, 0.85)
    assert float(vcdr.inner_text()) < float(large)
    expect(page.get_by_label("Move disc")).to_be_checked()

    press(page, "Undo")
    expect(vcdr).to_have_text(large)
    press(page, "Right eye")
    expect(page.locator("#one [aria-pressed=true]")).to_have_text("Right eye")
    expect(vcdr).to_have_text(large)
    press(page, "Reset")
    expect(vcdr).to_have_text(original)
    expect(corrected).to_have_count(0)


def test_pointing_at_the_disc_outlines_it_there(page, files, example_analysis):
    upload(page, files["eye"])
    page.get_by_label("Point at disc").check()
    whole = page.locator("#one .whole")
    x, y = np.divide(example_analysis.disc.centre, 1411) * whole.bounding_box()["width"]
    whole.click(position={"x": x, "y": y})
    expect(page.locator("#one .corrected")).to_be_visible()
    expect(page.locator("#one .enlarged")).to_be_visible()
    assert float(page.locator("#one [name=vcdr]").inner_text()) == pytest.approx(example_analysis.vcdr, abs=0.1)


def test_saved_files_carry_the_correction_and_no_identity(page, files):
    upload(page, files["eye"])
    page.get_by_label("Label for the report").fill("张伟")
    press(page, "No cup")
    expect(page.locator("#one [name=vcdr]")).to_have_text("0.00")

    for _ in range(2):
        report = save(page, "Save PDF report")
        assert report.startswith(b"%PDF")
    assert b"NotoSansCJK" in report
    assert PATIENT.encode() not in report

    with ZipFile(io.BytesIO(save(page, "Save masks for training"))) as archive:
        (row,) = rows_of(archive.read("metadata.csv"))
        photograph, mask = (Image.open(archive.open(row[column])) for column in ("file_name", "disc_cup_file_name"))
        assert row["split"] == "train"
        assert photograph.size == mask.size
        assert np.unique(mask).tolist() == [0, 128]  # A disc with no cup.
        assert not photograph.getexif()

    upload(page, files["mirrored"])
    expect(page.get_by_label("Label for the report")).to_have_value("")


def test_what_cannot_be_judged_gets_a_reason_and_no_number(page, files):
    for kind, verdict in ("empty", "Not analysed"), ("blurred", "Ungradable"):
        upload(page, files[kind])
        expect(page.locator("#one h2")).to_have_text(verdict)
        expect(page.locator("#one .finding p")).not_to_be_empty()
        expect(page.locator("#one .name")).to_have_text(files[kind].name)
        expect(page.locator("#one output")).to_have_count(0)
    expect(page.get_by_label("Point at disc")).to_be_checked()


def test_both_eyes_are_compared_and_a_repeated_side_is_noticed(page, files):
    page.get_by_role("tab", name="Both eyes").click()
    page.locator("#both [type=file]").first.set_input_files([files["eye"], files["mirrored"]])
    expect(page.locator("#both [aria-pressed=true]")).to_have_text(["Right eye", "Left eye"])
    assert float(page.locator("[name=difference]").inner_text()) < 0.1
    expect(page.locator("#both [role=alert]")).to_have_count(0)

    page.locator("#both [type=file]").first.set_input_files(files["eye"])
    expect(page.locator("#both [role=alert]")).to_contain_text("Both look like the left eye")
    page.get_by_role("button", name="Right eye").first.click()
    expect(page.locator("#both [role=alert]")).to_have_count(0)
    press(page, "Next patient")
    expect(page.locator("#both .drop-zone")).to_have_count(2)


def test_many_photographs_make_a_table_that_follows_corrections(page, files):
    page.get_by_role("tab", name="Many").click()
    page.locator("#many [type=file]").set_input_files(list(files.values()))
    expect(page.locator("#many [role=status]")).to_have_text("4 of 4 analysed")

    press(page, "=1+1.jpg")
    press(page, "No cup")
    expect(page.locator("#one [name=vcdr]")).to_have_text("0.00")
    page.get_by_role("tab", name="Many").click()
    expect(page.locator("#many tbody tr").last).to_contain_text("Corrected")

    rows = rows_of(save(page, "Save CSV"))
    assert [row["status"] for row in rows if row["screening"] != "refer"][:2] == ["ungradable", "error"]
    assert len(rows) == 4
    assert {row["file"]: row["corrected"] for row in rows}["'=1+1.jpg"] == "True"

    press(page, "blurred.jpg")
    expect(page.get_by_role("heading", name="Ungradable")).to_be_visible()


def test_a_dropped_file_that_cannot_be_uploaded_gets_a_reason(page, server, monkeypatch):
    monkeypatch.setattr(server, "max_file_size", 10)
    dropped = page.evaluate_handle("new DataTransfer()")
    dropped.evaluate("dropped => dropped.items.add(new File(['more than ten bytes'], '<b>.jpg'))")
    page.dispatch_event("#one .drop-zone", "drop", {"dataTransfer": dropped})
    expect(page.locator("#one .finding")).to_contain_text("may be larger than 200 MB")
    expect(page.locator("#one .name")).to_have_text("<b>.jpg")


def test_an_upload_is_nameless_on_disk_and_its_deletion_is_explained(page, server, files):
    upload(page, files["eye"])
    for path in map(Path, server.upload_file_set):
        assert re.fullmatch(r"[\d-]+", path.name)
        path.unlink(missing_ok=True)
    press(page, "No cup")
    expect(page.get_by_text("Upload it again")).to_be_visible()
