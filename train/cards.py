"""Write the model cards: `python -m train.cards`. Every figure in them comes from a record beside the weights."""

from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from retina_hub.hub.contents import CARD, NAMESPACE
from retina_hub.hub.credits import CREDITS
from retina_hub.measure import screening
from retina_hub.report.figures import FIGURE_LABELS
from retina_hub.runtime.weights import MANIFEST, Weights, load_weights, read_json

MODEL_CARDS = Path(__file__).parents[1] / "model_cards"
TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("card_templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
RESEARCH_ONLY = {"license": "other", "license_name": "research-only"}
SEGMENTER = ("image-segmentation", RESEARCH_ONLY, ["disc_dice", "cup_dice", "vcdr_mae", "auc_vcdr"])
# By model type: the Hub's name for its task, its licence, and the figures that describe it.
KINDS: dict[str, tuple[str, dict[str, Any], list[str]]] = {
    "vaht_bisrnet": ("image-segmentation", RESEARCH_ONLY, ["vessel_dice", "vessel_cldice", "artery_dice", "vein_dice"]),
    "yolo11_disc": ("object-detection", {"license": "agpl-3.0"}, ["disc_found"]),
    "faster_rcnn_disc": ("object-detection", RESEARCH_ONLY, ["disc_found"]),
    "disc_cup_unet": SEGMENTER,
    "disc_cup_maskformer": SEGMENTER,
    "fundus_analysis": (
        "image-classification",
        RESEARCH_ONLY,
        ["auc_glaucoma_probability", "sensitivity", "specificity", "vcdr_mae", "interval_coverage"],
    ),
}


def make_card(folder: Path, repo_id: str, evaluation: dict[str, Any] | None, **facts: Any) -> ModelCard:
    """`evaluation` is None for a training run, whose card gives its held-back scores instead."""
    config = read_json(folder / "config.json")
    task, licence, figures = KINDS[config["model_type"]]
    sets = evaluation["sets"] if evaluation else {}
    sets = {name: each for name, each in sets.items() if each["figures"].keys() & set(figures)}
    results = [
        EvalResult(
            task,
            dataset_type=name.lower(),
            dataset_name=name,
            dataset_split="test",
            metric_type=figure,
            metric_name=FIGURE_LABELS[figure],
            metric_value=round(each["figures"][figure]["value"], 4),
        )
        for name, each in sets.items()
        for figure in figures
        if figure in each["figures"]
    ]
    metadata = ModelCardData(
        model_name=repo_id.partition("/")[2],
        library_name="transformers",
        pipeline_tag=task,
        tags=["medical", "ophthalmology", "fundus", "retina-hub"],
        eval_results=results or None,
        **licence,
    )
    text = TEMPLATES.get_template(f"{config['model_type']}.md").render(
        repo_id=repo_id,
        config=config,
        evaluation=evaluation,
        sets=sets,
        figures={figure: FIGURE_LABELS[figure] for figure in figures},
        credits=CREDITS,
        **facts,
    )
    return ModelCard(f"---\n{metadata.to_yaml()}\n---\n\n{text.strip()}\n")


def write_run_card(folder: Path, repo_id: str) -> None:
    make_card(folder, repo_id, None, **_model_facts(folder)).save(folder / CARD)


def write_released_cards(weights: Weights, copies: Path) -> None:
    """Each folder's README.md, and a copy of it in `copies`."""
    if not (weights.evaluation and weights.calibration):
        raise SystemExit("These weights have no figures yet. Run train.calibrate, then train.evaluate --record.")
    names = {role: f"{NAMESPACE}/{model.name}" for role, model in weights.models.items()}
    cards = {
        model.folder: make_card(model.folder, names[role], weights.evaluation, **_model_facts(model.folder))
        for role, model in weights.models.items()
    }
    cards[weights.folder] = make_card(
        weights.folder,
        f"{NAMESPACE}/{MANIFEST}",
        weights.evaluation,
        components=names,
        calibration=weights.calibration,
        fitted_on=read_json(weights.folder / "calibration.json")["fitted_on"],
        screening=screening,
    )
    for folder, card in cards.items():
        card.save(folder / CARD)
        card.save(copies / f"{folder.name}.md")


def _model_facts(folder: Path) -> dict[str, Any]:
    training = read_json(folder / "training.json")
    return {
        "training": training,
        "as_in_paper": training["recipe"].get("augmentation") == "paper",
        "processor": read_json(folder / "preprocessor_config.json"),
    }


if __name__ == "__main__":
    write_released_cards(load_weights(), MODEL_CARDS)
