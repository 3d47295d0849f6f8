"""Train one model: `accelerate launch -m train RECIPE --data DIR --out DIR`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from accelerate.utils import set_seed

from retina_hub.hub import PublishError, Repository, push_model
from retina_hub.models import ARCHITECTURES
from retina_hub.models.repository import save_repository
from retina_hub.runtime.weights import WeightsError
from train.cards import write_run_card
from train.data import DataError, load_cases
from train.loop import fit, start_accelerator
from train.run_folder import claim_folder
from train.sources import find_sets
from train.start import RELEASED, RecipeError, new_model, read_recipe, trained_model
from train.tasks import task_class

CANNOT_RUN = 2
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def train(
    recipe_path: Annotated[Path, typer.Argument(metavar="RECIPE", exists=True, dir_okay=False)],
    data: Annotated[Path, typer.Option(help="A folder of labelled sets, one set, or the page's zips.", exists=True)],
    out: Annotated[Path, typer.Option(help="The run's folder. A run that is already there resumes.", file_okay=False)],
    max_steps: Annotated[int | None, typer.Option(help="Fit the schedule into this many steps.", min=1)] = None,
    minutes: Annotated[float | None, typer.Option(help="Fit the schedule into this much time.", min=0.01)] = None,
    fine_tune: Annotated[bool, typer.Option("--fine-tune", help="Adapt the released model, briefly.")] = False,
    start_from: Annotated[str | None, typer.Option(help="A model's folder or repository to start from.")] = None,
    override: Annotated[list[str] | None, typer.Option("--set", help="Replace a setting: --set 'seed: 1'.")] = None,
    push_to_hub: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="Upload the trained model.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Make that repository public.")] = False,
) -> None:
    """Train the recipe's model into OUT/model."""
    recipe = read_recipe(recipe_path, override or [], fine_tune)
    recipe = replace(recipe, steps=max_steps or recipe.steps)
    out.mkdir(parents=True, exist_ok=True)
    accelerator = start_accelerator(out)
    repository = Repository(push_to_hub, public=public) if push_to_hub else None
    if repository and accelerator.is_main_process:
        repository.reserve()

    set_seed(recipe.seed)
    start_from = start_from or (RELEASED if fine_tune else None)
    model, processing = trained_model(recipe, start_from) if start_from else (new_model(recipe), {})
    with TemporaryDirectory() as scratch:
        folder, sets = find_sets(data, recipe.sets, Path(scratch))
        recipe = replace(recipe, sets=sets, processing=processing | recipe.processing)
        if not (cases := load_cases(folder, sets, "train", recipe.split)):
            raise DataError(f"{data} has no photograph to train on outside its test split.")
        if accelerator.is_main_process:
            claim_folder(out, recipe, start_from, cases)
        # Both now, so that a bad label stops the run before it has cost anything.
        task = task_class(recipe)(recipe, cases)
        held_back = task_class(recipe)(recipe, load_cases(folder, sets, "held_back", recipe.split))

    record: dict[str, Any] = {"recipe": asdict(recipe), "start_from": start_from}
    if fine_tune and accelerator.is_main_process:
        record["held_back_before"] = held_back.score(model.to(accelerator.device).eval())
        print("Before:", json.dumps(record["held_back_before"]))
    progress = fit(accelerator, model, task, recipe, out, minutes)
    accelerator.end_training()

    if accelerator.is_main_process:
        record |= asdict(progress) | {"held_back": held_back.score(model.eval())}
        save_repository(model, ARCHITECTURES[recipe.model_type].processor(**recipe.processing), out / "model")
        (out / "model" / "training.json").write_text(json.dumps(record, indent=2) + "\n")
        print(progress, json.dumps(record["held_back"]))
        if repository:
            write_run_card(out / "model", repository.repo_id)
            push_model(out / "model", repository)


def main() -> None:
    try:
        app()
    except (DataError, PublishError, RecipeError, WeightsError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(CANNOT_RUN) from None


if __name__ == "__main__":
    main()
