"""What a run starts from: its checked recipe, and a new or an already trained model."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter
from transformers import AutoConfig, AutoModel

from retina_hub.models import ARCHITECTURES
from retina_hub.runtime.eager import FromBytes
from retina_hub.runtime.weights import WeightsError, load_weights, locate, read_json
from train.pretrained import load_pretrained
from train.recipe import Recipe
from train.tasks import TASKS, task_class

RELEASED = "released"
"""As a starting point, the bundled model for the recipe's task."""
FINE_TUNING = ["steps: 300", "learning_rate: 0.0002", "compile: false"]


class RecipeError(ValueError):
    """The settings cannot be trained with."""


def read_recipe(path: Path, overrides: list[str], fine_tune: bool) -> Recipe:
    try:
        written = Recipe.read(path, FINE_TUNING + overrides if fine_tune else overrides)
        # Also turns `1e-3`, which YAML reads as text, into a number.
        recipe = TypeAdapter(Recipe).validate_python(asdict(written))
        for name, known in (("task", TASKS), ("model_type", ARCHITECTURES)):
            if getattr(recipe, name) not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}.")
        if recipe.teachers and (recipe.task, recipe.augmentation) != ("disc_cup", "cameras"):
            raise ValueError("teachers are only for the task disc_cup with the augmentation cameras.")
        task_class(recipe).processing_class(**recipe.processing)
    except (TypeError, ValueError, yaml.YAMLError) as error:
        raise RecipeError(f"Cannot use {path} with its --set lines, each written as 'name: value': {error}") from error
    return recipe


def new_model(recipe: Recipe) -> Any:
    model = AutoModel.from_config(AutoConfig.for_model(recipe.model_type, **recipe.config))
    load_pretrained(model, recipe)
    return model


def trained_model(recipe: Recipe, name: str) -> tuple[Any, dict[str, Any]]:
    """The model of a folder or repository, and the `processing` settings that it was saved with."""
    folder = load_weights().models[recipe.task].folder if name == RELEASED else locate(name)
    if (found := read_json(folder / "config.json").get("model_type")) != recipe.model_type:
        raise WeightsError(f"The model_type of {name} is {found}, but the recipe's is {recipe.model_type}.")
    saved = read_json(folder / "preprocessor_config.json")
    names = {field.name for field in fields(task_class(recipe).processing_class)}
    trained = FromBytes(folder).model
    trained.config.update(recipe.config)
    model = AutoModel.from_config(trained.config)
    # The config may switch blocks off, but needs a trained tensor for each of its own.
    if not _shapes(model) <= _shapes(trained):
        raise WeightsError(f"{name} has other layers than the recipe's config describes. Use the recipe that made it.")
    model.load_state_dict(trained.state_dict(), strict=False)
    return model, {name: value for name, value in saved.items() if name in names}


def _shapes(model: Any) -> set[tuple[str, tuple[int, ...]]]:
    return {(name, tensor.shape) for name, tensor in model.state_dict().items()}
