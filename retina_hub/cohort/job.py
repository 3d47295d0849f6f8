"""The work on one photograph: whether it is due, its analysis, and its files."""

import traceback
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from PIL import Image

import retina_hub
from retina_hub.cohort.folder import OutputFolder, Record, file_hash
from retina_hub.report.masks import MASK_PLACES, write_masks
from retina_hub.report.pictures import overlay
from retina_hub.report.table import Cell, row
from retina_hub.result import Analysis
from retina_hub.runtime.weights import load_weights

PLACES = MASK_PLACES | {"overlay": "overlays/{}.jpg", "report": "reports/{}.pdf"}


@dataclass(frozen=True)
class Job:
    folder: OutputFolder
    weights: str | None = None
    microns_per_pixel: float | None = None
    masks: bool = True
    pdf: bool = False

    def current_record(self, file: str) -> Record | None:
        """The photograph's record, unless it, the settings or the files asked for have changed since."""
        record = self.folder.record(file)
        if record and record.made_from == self._made_from(file) and set(self._extras) <= set(record.extras):
            return record if self.folder.has_files(record) else None
        return None

    def is_due(self, file: str) -> bool:
        # Errors are tried again: they are quick, and some pass, such as a lack of memory.
        record = self.current_record(file)
        return record is None or record.row["status"] == "error"

    def run(self, file: str) -> None:
        made_from = self._made_from(file)  # Taken first, so that a change during the analysis is noticed later.
        stem = self.folder.free_stem(file, list(PLACES.values()))
        with self.folder.staging() as staged:
            try:
                analysis = retina_hub.analyze(file, weights=self.weights, microns_per_pixel=self.microns_per_pixel)
                paths = self._write_files(analysis, file, staged, stem)
            except OSError:  # A full disk would fail every photograph alike.
                raise
            except Exception as error:  # Whatever one photograph does, the others go on.
                analysis, paths = Analysis("error", _describe(error)), {}
            cells: dict[str, Cell] = {"file": _readable(file), **row(analysis), **dict.fromkeys(PLACES), **paths}
            hashes = {path: file_hash(staged / path) for path in paths.values()}
            self.folder.commit(file, Record(made_from, self._extras, cells, hashes), staged)

    def _write_files(self, analysis: Analysis, file: str, staged: Path, stem: str) -> dict[str, str]:
        paths: dict[str, str] = {}

        def place(column: str) -> Path:
            paths[column] = PLACES[column].format(stem)
            (staged / paths[column]).parent.mkdir()
            return staged / paths[column]

        if self.masks and analysis.status != "error":
            paths |= write_masks(analysis, staged, stem)
            Image.fromarray(overlay(analysis)).save(place("overlay"), quality=90)
        if self.pdf and analysis.status != "error":
            from retina_hub.report.pdf import render_pdf  # Slow to import.

            place("report").write_bytes(render_pdf(analysis, label=_readable(Path(file).name)))
        return paths

    @property
    def _extras(self) -> list[str]:
        return [name for name, wanted in (("masks", self.masks), ("pdf", self.pdf)) if wanted]

    @cached_property
    def _settings(self) -> list[object]:
        return [version("retina-hub"), load_weights(self.weights).fingerprint, self.microns_per_pixel]

    def _made_from(self, file: str) -> list[object]:
        try:
            stat = Path(file).stat()
        except OSError:
            return self._settings
        # Copying tools can keep the first time but not the second.
        return [*self._settings, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _describe(error: Exception) -> str:
    """Enough for a bug report, without the error's own message, which could quote the file."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"The analysis failed unexpectedly: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}."


def _readable(name: str) -> str:
    """Spell out the bytes of a name that is not valid text, which no table could hold."""
    return name.encode(errors="backslashreplace").decode()
