"""Put trained models in the bundle, and refresh every bundled folder's copy of its code."""

import json
import shutil
from pathlib import Path
from typing import Annotated, Any

import typer

from retina_hub.models.repository import write_code
from retina_hub.runtime.weights import MODEL_FILES, ROLES, load_weights, locate, read_json


def training_record(folder: Path) -> dict[str, Any]:
    """A run's record, with that of the local run that it continued as `earlier`, and those of its `teachers`."""
    record = read_json(folder / "training.json")
    recipes = [run["recipe"] for run in (record, *record.get("averaged_with", []))]
    if any(recipe.get("split") for recipe in recipes):
        raise typer.BadParameter(f"{folder} has a split of its own, so it has trained on test photographs.")
    if teachers := sorted({name for recipe in recipes for name in recipe.get("teachers", [])}):
        record["teachers"] = [training_record(locate(name)) for name in teachers]
    if record["start_from"] and (start := Path(record["start_from"])).is_dir():
        return record | {"start_from": None, "earlier": training_record(start)}
    return record


def release(folders: Annotated[list[Path] | None, typer.Argument(help="The `model` folders of runs.")] = None) -> None:
    bundled = load_weights().models
    records = {folder: training_record(folder) for folder in folders or []}
    for folder, record in records.items():
        target = bundled[ROLES[read_json(folder / "config.json")["model_type"]]].folder
        for name in MODEL_FILES:
            shutil.copyfile(folder / name, target / name)
        (target / "training.json").write_text(json.dumps(record, indent=2) + "\n")
    for model in bundled.values():
        for stale in model.folder.glob("*.py"):
            stale.unlink()
        write_code(model.folder, read_json(model.folder / "config.json")["model_type"])


if __name__ == "__main__":
    typer.run(release)
