"""What every importer shares: finding the authors' files, and writing a set."""

import gzip
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from tqdm import tqdm

from train.metadata import METADATA, DataError


@dataclass(frozen=True)
class Labelled:
    name: str
    photograph: Path
    masks: dict[str, tuple[Path, np.ndarray]]
    """By kind: the authors' file, and its mask in our grey levels."""
    cells: dict[str, Any]


class Download:
    """Files by name alone, because archives unpack into differently nested folders."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.paths = folder, sorted(path for path in folder.rglob("*") if path.is_file())

    def matching(self, pattern: str) -> list[tuple[Path, re.Match[str]]]:
        return [(path, match) for path in self.paths if (match := re.fullmatch(pattern, path.name))]

    def photographs(self, pattern: str) -> list[tuple[Path, re.Match[str]]]:
        if not (found := self.matching(pattern)):
            raise DataError(f"{self.folder} has no photograph named like {pattern}. Unpack every archive in it.")
        return found

    def find(self, name: str) -> Path:
        """The one file of this name, gzipped or not."""
        found = self.matching(rf"{re.escape(name)}(\.gz)?")
        if len(found) != 1:
            raise DataError(f"{self.folder} must have one {name}, and has {len(found)}.")
        return found[0][0]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each format's library has errors of its own.
        raise DataError(f"{path} is not as its authors distribute it: {error!r}") from error


def open_picture(path: Path, mode: str) -> Image.Image:
    with reading(path):
        return Image.open(BytesIO(gzip.decompress(path.read_bytes())) if path.suffix == ".gz" else path).convert(mode)


def write_set(cases: Iterable[Labelled], folder: Path) -> int:
    """Returns the number of photographs. `metadata.csv` comes last, so a set that has one is whole."""
    if (folder / METADATA).exists():
        raise DataError(f"{folder} already holds a set. Remove it, or choose another --data.")
    rows: dict[str, dict[str, Any]] = {}
    for case in tqdm(cases, unit=" photographs", disable=None):
        if case.name in rows:
            raise DataError(f"{case.photograph} is a second photograph of that name. Keep only the authors' own.")
        rows[case.name] = _write_files(case, folder) | case.cells
    pd.DataFrame(rows.values()).convert_dtypes().to_csv(folder / METADATA, index=False)
    return len(rows)


def _write_files(case: Labelled, folder: Path) -> dict[str, Any]:
    """A JPEG is copied and anything else becomes a PNG, so no pixel changes."""
    photograph, is_jpeg = open_picture(case.photograph, "RGB"), case.photograph.suffix == ".jpg"
    names = {"file_name": f"images/{case.name}.{'jpg' if is_jpeg else 'png'}"}
    names |= {f"{kind}_file_name": f"{kind}/{case.name}.png" for kind in case.masks}
    for name in names.values():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    if is_jpeg:
        shutil.copyfile(case.photograph, folder / names["file_name"])
    else:
        photograph.save(folder / names["file_name"])
    for kind, (source, mask) in case.masks.items():
        if mask.shape[::-1] != photograph.size:
            raise DataError(f"{source} is not the size of {case.photograph}.")
        Image.fromarray(mask).save(folder / names[f"{kind}_file_name"])
    return names
