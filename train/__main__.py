"""Train one model: `accelerate launch -m train RECIPE --data DIR --out DIR`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import timm
import typer
from accelerate.utils import set_seed
from transformers import AutoConfig, AutoModel

from retina_hub.models import ARCHITECTURES
from retina_hub.models.repository import save_repository
from train.data import load_cases
from train.loop import fit, start_accelerator
from train.recipe import Recipe
from train.tasks import TASKS


def build_model(recipe: Recipe, start_from: str | None) -> Any:
    if start_from:
        return AutoModel.from_pretrained(start_from, dtype="float32", use_safetensors=True)
    model = AutoModel.from_config(AutoConfig.for_model(recipe.model_type, **recipe.config))
    if recipe.pretrained_encoder:
        weights = timm.create_model(recipe.pretrained_encoder, pretrained=True).state_dict()
        model.encoder.load_state_dict({name: weights[name] for name in model.encoder.state_dict()})
    return model


def train(
    recipe_path: Annotated[Path, typer.Argument(metavar="RECIPE", exists=True, dir_okay=False)],
    data: Annotated[Path, typer.Option(help="A folder of labelled sets.", exists=True, file_okay=False)],
    out: Annotated[Path, typer.Option(help="The run's folder. A run that is already there resumes.")],
    max_steps: Annotated[int | None, typer.Option(help="Fit the schedule into this many steps.", min=1)] = None,
    minutes: Annotated[float | None, typer.Option(help="Fit the schedule into this much time.")] = None,
    start_from: Annotated[str | None, typer.Option(help="A model's folder or repository to fine-tune.")] = None,
    override: Annotated[list[str] | None, typer.Option("--set", help="Replace a setting: --set 'seed: 1'.")] = None,
) -> None:
    recipe = Recipe.read(recipe_path, override or [])
    recipe = replace(recipe, steps=max_steps or recipe.steps)
    out.mkdir(parents=True, exist_ok=True)
    accelerator = start_accelerator(out)
    set_seed(recipe.seed)
    model = build_model(recipe, start_from)
    task = TASKS[recipe.task](recipe, load_cases(data, recipe.sets, "train"))
    progress = fit(accelerator, model, task, recipe, out, minutes)

    if accelerator.is_main_process:
        scores = TASKS[recipe.task](recipe, load_cases(data, recipe.sets, "held_back")).score(model.eval())
        record = {"recipe": asdict(recipe), "start_from": start_from, **asdict(progress), "held_back": scores}
        save_repository(model, ARCHITECTURES[recipe.model_type].processor(**recipe.processing), out / "model")
        (out / "model" / "training.json").write_text(json.dumps(record, indent=2) + "\n")
        print(progress, json.dumps(scores))
    accelerator.end_training()


if __name__ == "__main__":
    typer.run(train)
