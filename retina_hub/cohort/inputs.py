"""Finding the photographs that a command names."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from retina_hub.photo.read import is_picture_file


@dataclass(frozen=True)
class Inputs:
    files: list[str]
    """Absolute, sorted and each once, so that every process of a shared run sees the same list."""
    skipped: list[str]
    """What else the folders hold."""


def find_inputs(paths: Iterable[Path], is_output: Callable[[Path], bool]) -> Inputs:
    """A named file is always an input, even a missing one. In a folder, only pictures are."""
    files: set[str] = set()
    skipped: set[str] = set()
    visited: set[Path] = set()
    # Links are not resolved: a file keeps the name under which its owner knows it.
    for path in sorted(Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a forbidden path)
            files.add(str(path))
            continue
        for found in _walk(path, visited, on_unreadable=files.add):
            if not is_output(found):
                (files if is_picture_file(found) and not _is_hidden(found.name) else skipped).add(str(found))
    return Inputs(sorted(files), sorted(skipped - files))


def _walk(top: Path, visited: set[Path], on_unreadable: Callable[[str], None]) -> Iterator[Path]:
    """Every file below `top`, through links but never twice through one folder."""
    for folder, folders, names in os.walk(top, followlinks=True, onerror=lambda error: on_unreadable(error.filename)):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (Path(folder, name) for name in names)


def _is_hidden(name: str) -> bool:
    """Such as the `._name.jpg` that macOS leaves beside each photograph, or a file manager's thumbnails."""
    return name.startswith(".")
