"""The output folder: one record a photograph, the files that each record owns, and the tables.

Everything is written aside and renamed into place, so a kill leaves no half of anything. A file's hash is recorded
before the file appears, and only a file with a recorded hash is ever replaced or removed.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from retina_hub.cohort import CohortError
from retina_hub.report.table import Cell

STATE = ".retina-hub"
KEY_LENGTH = 12
OUTPUT_STEM = re.compile(rf".*-[0-9a-f]{{{KEY_LENGTH}}}(-\d+)?", re.DOTALL)
MAX_STEM_BYTES = 150


@dataclass(frozen=True)
class Record:
    """What became of one photograph."""

    made_from: list[object]
    """Whatever, once changed, makes the row stale."""
    extras: list[str]
    """The kinds of file that were asked for."""
    row: dict[str, Cell]
    hashes: dict[str, str]
    """Of the files that it owns, by their paths within the folder."""


class OutputFolder:
    def __init__(self, path: Path, rank: int) -> None:
        self.path = path.resolve()
        self._state = self.path / STATE
        self._scratch = self._state / f"process-{rank}"

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Shut out a second run, and clear away what a killed one left."""
        (self._state / "tables").mkdir(parents=True, exist_ok=True)
        (self._state / "records").mkdir(exist_ok=True)
        try:
            lock = FileLock(self._scratch.with_suffix(".lock")).acquire(timeout=0)
        except Timeout:
            raise CohortError(f"Another run is writing to {self.path}. Wait for it, or name another --out.") from None
        with lock:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir()
            yield

    @contextmanager
    def staging(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self._scratch) as folder:
            yield Path(folder)

    def is_output(self, path: Path) -> bool:
        """Whether a file is an earlier run's, as it may be when this folder lies among the photographs."""
        if OUTPUT_STEM.fullmatch(path.stem):
            return (path.parent.parent / STATE).is_dir()
        return path.stem == "results" and (path.parent / STATE).is_dir()

    def record(self, file: str) -> Record | None:
        try:
            return Record(**json.loads(self._record_path(file).read_bytes()))
        except (FileNotFoundError, ValueError):  # A power cut can leave even a renamed file empty.
            return None

    def has_files(self, record: Record) -> bool:
        return all((self.path / name).exists() for name in record.hashes)

    def free_stem(self, file: str, places: list[str]) -> str:
        """Remove a photograph's earlier files, and give a stem that is unused in every place, such as "a/{}.png".

        A file that someone has since edited stays, and pushes the new ones to the next stem.
        """
        if earlier := self.record(file):
            for name, recorded in earlier.hashes.items():
                if (path := self.path / name).exists() and file_hash(path) == recorded:
                    path.unlink()
        name = os.fsencode(Path(file).stem)[:MAX_STEM_BYTES].decode(errors="ignore")
        stems = (f"{name}-{_key(file)}" + (f"-{number}" if number > 1 else "") for number in count(1))
        return next(stem for stem in stems if not any(os.path.lexists(self.path / p.format(stem)) for p in places))

    def commit(self, file: str, record: Record, staged: Path) -> None:
        """Keep the record, then move its files in. A record counts only once they are all there."""
        (staged / "record").write_text(json.dumps(vars(record)), encoding="ascii")
        (staged / "record").replace(self._record_path(file))
        for name in record.hashes:
            (self.path / name).parent.mkdir(exist_ok=True)
            (staged / name).replace(self.path / name)

    def table_lock(self) -> FileLock:
        return FileLock(self._state / "tables.lock")

    def holds_foreign(self, name: str) -> bool:
        path = self.path / name
        return path.exists() and not (self._state / "tables" / file_hash(path)).exists()

    def check_table(self, name: str) -> None:
        if self.holds_foreign(name):
            raise CohortError(
                f"{self.path / name} was not written by this command, or has been edited since. "
                "Move it away, or name another --out."
            )

    def write_table(self, name: str, write: Callable[[Path], None]) -> None:
        with self.staging() as staged:
            write(staged / name)
            (self._state / "tables" / file_hash(staged / name)).touch()
            self.check_table(name)
            (staged / name).replace(self.path / name)

    def _record_path(self, file: str) -> Path:
        return self._state / "records" / f"{_key(file, length=32)}.json"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _key(file: str, length: int = KEY_LENGTH) -> str:
    """Of the whole path, so that equal names stay apart and no name depends on what else is in the cohort."""
    return hashlib.sha256(os.fsencode(file)).hexdigest()[:length]
