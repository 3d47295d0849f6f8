"""Score trained models as their papers do: `python -m train.papers MODEL... --data DIR`."""

import json
import time
import timeit
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
import typer
from torch.utils.flop_counter import FlopCounterMode

from retina_hub.runtime.eager import FromBytes
from retina_hub.runtime.networks import Networks, load_networks
from retina_hub.runtime.weights import WeightsError, read_json
from train.data import DataError, Part, load_cases
from train.papers import detection, disc_cup, vessels
from train.papers.tables import RESULTS, rewrite_page

SCORERS = {"detection": detection.score, "disc_cup": disc_cup.score, "vessels": vessels.score}


def cost(networks: Networks, role: str) -> dict[str, float]:
    """Of one pass at the model's own size. A multiplication and an addition count as two operations."""
    size = getattr(networks, role).size
    picture = np.random.default_rng(0).integers(256, size=(size, size, 3), dtype=np.uint8)
    network = FromBytes(networks.weights.models[role].folder).requires_grad_(False)
    with FlopCounterMode(display=False) as counter:
        network(torch.from_numpy(picture[None]))
    seconds = min(timeit.repeat(lambda: networks.run[role](picture), timer=time.process_time, number=1, repeat=10))
    return {
        "size": size,
        "million_parameters": round(network.model.num_parameters() / 1e6, 2),
        "gflops": round(counter.get_total_flops() / 1e9, 1),
        "cpu_ms": round(1000 * seconds),
    }


def score_model(folder: Path, data: Path, part: Part, sets: list[str] | None) -> dict[str, Any]:
    training, networks = read_json(folder / "training.json"), load_networks(folder.absolute())
    recipe, scored = training["recipe"], {}
    for name in sets or recipe["sets"]:
        # Every non-test photograph of a set that the run left out is as good as held back.
        parts: list[Part] = ["train", part] if part == "held_back" and name not in recipe["sets"] else [part]
        if cases := [case for each in parts for case in load_cases(data, [name], each, recipe.get("split"))]:
            figures = SCORERS[recipe["task"]](networks, cases)
            scored[name] = {"images": len(cases)} | {key: round(float(value), 4) for key, value in figures.items()}
    run = {"steps": training["step"], "minutes": round(training["seconds"] / 60, 1)}
    recipe = {name: value for name, value in recipe.items() if value not in (None, {}, [])}
    return {"recipe": recipe, "run": run | cost(networks, recipe["task"]), "part": part, "sets": scored}


def main(
    models: Annotated[list[Path], typer.Argument(help="The `model` folders of runs.", exists=True, file_okay=False)],
    data: Annotated[Path, typer.Option(help="A folder of labelled sets.", exists=True, file_okay=False)],
    part: Annotated[Literal["held_back", "test"], typer.Option(help="Choose methods on held_back only.")] = "held_back",
    sets: Annotated[list[str] | None, typer.Option("--set", help="By default, those that it trained on.")] = None,
    record: Annotated[bool, typer.Option(help="Store the figures in train/results and docs/papers.md.")] = False,
) -> None:
    for folder in models:
        try:
            text = json.dumps(score_model(folder, data, part, sets), indent=2)
        except (DataError, WeightsError) as error:
            raise SystemExit(f"Error: {error}") from None
        print(text)
        if record:
            run = folder.absolute().parent if folder.name == "model" else folder
            (RESULTS / f"{run.name}.json").write_text(text + "\n")
            rewrite_page()


if __name__ == "__main__":
    typer.run(main)
