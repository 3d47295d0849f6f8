"""The files that a visitor can save, as bytes. None stays on the server."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from retina_hub.report import masks, pictures, table
from retina_hub.result import Analysis

SOURCE_SUFFIXES = {".py", ".html", ".css", ".js", ".svg"}


def results_csv(rows: list[table.Row]) -> bytes:
    with TemporaryDirectory() as folder:
        table.write_csv(rows, path := Path(folder, "results.csv"))
        return path.read_bytes()


def mask_files(analysis: Analysis) -> dict[str, bytes]:
    """PNGs by column name."""
    with TemporaryDirectory() as folder:
        paths = masks.write_masks(analysis, Path(folder), "mask")
        return {column: Path(folder, path).read_bytes() for column, path in paths.items()}


def training_zip(analysis: Analysis, stem: str) -> bytes:
    """The photograph with its disc and cup, in the layout that training reads.

    The vessel masks are left out: nobody has checked them.
    """
    if analysis.photograph is None or analysis.vcdr is None:
        raise ValueError("There is no disc outline to save.")
    image, mask = f"images/{stem}.png", f"disc_cup/{stem}.png"
    row = {"file_name": image, "split": "train", "disc_cup_file_name": mask}
    return _zip(
        {
            image: pictures.encode(analysis.photograph, ".png"),
            mask: mask_files(analysis)["disc_cup_mask"],
            "metadata.csv": results_csv([{**row, "vcdr": round(analysis.vcdr, 4), "eye": analysis.eye}]),
        }
    )


def source_zip() -> bytes:
    """The code that is running, which the AGPL has a hosted page offer."""
    package = Path(__file__).parents[1]
    code = (path for path in package.rglob("*") if path.suffix in SOURCE_SUFFIXES)
    return _zip({path.relative_to(package.parent).as_posix(): path.read_bytes() for path in code})


def _zip(files: dict[str, bytes]) -> bytes:
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
