"""Average the weights of runs that started from one trained model (Wortsman et al. 2022)."""

import json
import shutil
from pathlib import Path
from typing import Annotated

import torch
import typer
from safetensors.torch import load_file, save_file

from retina_hub.runtime.weights import read_json


def average(
    folders: Annotated[list[Path], typer.Argument(help="The `model` folders of runs.", exists=True, file_okay=False)],
    out: Annotated[Path, typer.Option(help="A new folder for the averaged model.")],
) -> None:
    first, *others = records = [read_json(folder / "training.json") for folder in folders]
    if not first["start_from"] or len({record["start_from"] for record in records}) > 1:
        raise typer.BadParameter("Only runs with the same --start-from lie close enough together to average.")
    if out.exists():
        raise typer.BadParameter(f"{out} exists already.")
    states = [load_file(folder / "model.safetensors") for folder in folders]
    mean = {
        name: torch.stack([state[name].float() for state in states]).mean(0).to(tensor.dtype)
        for name, tensor in states[0].items()
    }
    shutil.copytree(folders[0], out)
    save_file(mean, out / "model.safetensors", {"format": "pt"})
    (out / "training.json").write_text(json.dumps(first | {"averaged_with": others}, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(average)
