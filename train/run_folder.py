"""A run's folder remembers what its checkpoint was trained with, so that only the same run resumes there."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from train.checkpoint import CHECKPOINT
from train.data import Case
from train.recipe import Recipe
from train.start import RecipeError

# A run may be lengthened, shortened or moved to another machine.
FREE_SETTINGS = {"steps", "compile"}


def claim_folder(out: Path, recipe: Recipe, start_from: str | None, cases: list[Case]) -> None:
    """Record this run's settings, unless the folder has a checkpoint that was trained with others."""
    names = sorted(f"{case['set']}/{Path(case['file_name']).name}" for case in cases)
    photographs = f"{len(names)} with names {hashlib.sha256(repr(names).encode()).hexdigest()[:8]}"
    text = json.dumps(asdict(recipe) | {"start_from": start_from, "photographs": photographs}, indent=2)
    path = out / "run.json"
    if (out / CHECKPOINT).exists() and path.exists():
        before, now = json.loads(path.read_bytes()), json.loads(text)
        shared = sorted(before.keys() & now.keys() - FREE_SETTINGS)
        if changes := [f"{name} was {before[name]}, not {now[name]}" for name in shared if before[name] != now[name]]:
            raise RecipeError(f"{out} holds a different run: {'; '.join(changes)}. Choose another --out.")
    else:
        path.write_text(text + "\n")
