"""Publishing to a stand-in for the Hub, and everything that people then do with what was published."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from urllib.request import urlopen

import pytest
import torch
from hub_stand_in import OWNER, READ_TOKEN, WRITE_TOKEN, running_hub
from huggingface_hub import ModelCard, SpaceCard
from PIL import Image
from safetensors.torch import load_file
from transformers import AutoImageProcessor, AutoModel

from retina_hub import analyze
from retina_hub.hub import PublishError, publish
from retina_hub.models.repository import remote_code
from retina_hub.report.figures import FIGURE_LABELS
from retina_hub.runtime.weights import BUNDLED, CALIBRATED_ROLES, MANIFEST, ROLES, WeightsError, load_weights, read_json
from train.cards import MODEL_CARDS, write_released_cards
from train.recipe import Recipe

ROOT = Path(__file__).parents[1]
MODELS = ["vaht-bisrnet", "yolo11", "unet-mobilenetv2"]
SPACE = f"{OWNER}/retina-hub"
FIGURE = {"value": 0.6543, "low": 0.6, "high": 0.7}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The bundled models with cards from made-up records, and files that must not be published."""
    folder = shutil.copytree(BUNDLED, tmp_path_factory.mktemp("release") / "weights")
    bundled = load_weights()
    figures = {"REFUGE": {"images": 7, "figures": dict.fromkeys(FIGURE_LABELS, FIGURE)}}
    records = {
        f"{MANIFEST}/evaluation.json": {"weights": bundled.digests(ROLES.values()), "protocol": "So.", "sets": figures},
        f"{MANIFEST}/calibration.json": read_json(bundled.folder / "calibration.json")
        | {"weights": bundled.digests(CALIBRATED_ROLES)},
    }
    for name in MODELS:
        recipe = asdict(Recipe.read(ROOT / f"train/recipes/{name}.yaml", []))
        records[f"{name}/training.json"] = {"recipe": recipe, "start_from": None, "step": 1234}
    for path, record in records.items():
        (folder / path).write_text(json.dumps(record))
        for stray in ("patient.json", "patient.py", "patient.png"):
            (folder / path).with_name(stray).write_text("private")
    write_released_cards(load_weights(folder), folder.parent)
    return folder


@pytest.fixture
def hub(tmp_path):
    with running_hub(tmp_path / "home") as hub:
        yield hub


@pytest.fixture
def published(hub, release, monkeypatch):
    """The Hub after publishing, seen by someone who may only read."""
    publish(OWNER, weights=release)
    monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    hub.requests.clear()
    return hub


def heads(hub):
    return {repo_id: repo.head for repo_id, repo in hub.repos.items()}


def example_of(hub, name):
    [code] = re.findall(r"(?s)```python\n(.*?)```", hub.repos[f"{OWNER}/{name}"].files["README.md"].decode())
    assert len(code.splitlines()) <= 10
    return code


def test_publishing_is_private_and_sends_only_the_named_files(hub, release, capsys):
    publish(OWNER, weights=release)
    assert {name: repo.private for name, repo in hub.repos.items()} == {
        f"{OWNER}/{name}": True for name in (*MODELS, MANIFEST, "retina-hub")
    }
    sent = [(path, content) for repo in hub.repos.values() for path, content in repo.files.items()]
    assert not [path for path, content in sent if "patient" in path or WRITE_TOKEN.encode() in content]
    assert not [path for path in hub.repos[SPACE].files if "weights/" in path or path.endswith(".pyc")]
    assert "Never give it your write token" in capsys.readouterr().out


def test_publishing_again_changes_nothing(hub, release):
    publish(OWNER, weights=release)
    before = heads(hub)
    publish(OWNER, weights=release)
    assert heads(hub) == before


def test_going_public_prints_the_terms_and_must_be_asked_for_each_time(hub, release, capsys):
    publish(OWNER, weights=release)
    publish(OWNER, public=True, weights=release)
    assert not any(repo.private for repo in hub.repos.values())
    assert "REFUGE (Orlando et al. 2020): research and education" in capsys.readouterr().out
    with pytest.raises(PublishError, match=r"is public\. Add --public"):
        publish(OWNER, weights=release)


def test_a_dry_run_lists_exactly_what_would_go_and_asks_the_hub_nothing(hub, release, capsys):
    publish(OWNER, dry_run=True, weights=release)
    listed = re.findall(r"(?m)^ +[\d,]+  (.+)$", capsys.readouterr().out)
    assert hub.requests == []
    publish(OWNER, weights=release)
    assert sorted(listed) == sorted(path for repo in hub.repos.values() for path in repo.files)


@pytest.mark.parametrize(
    ("namespace", "token", "message"),
    [
        (OWNER, "", "No Hugging Face token was found"),
        (OWNER, "expired", "The token is not valid"),
        (OWNER, READ_TOKEN, "needs write access"),
        ("stranger", WRITE_TOKEN, "Cannot create stranger/vaht-bisrnet: No rights in this namespace"),
        (f"{OWNER}/models", WRITE_TOKEN, "Repo id must be in the form"),
    ],
)
def test_a_wrong_token_or_namespace_is_explained(hub, release, monkeypatch, namespace, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(PublishError, match=message):
        publish(namespace, weights=release)
    assert hub.repos == {}


def test_a_failed_upload_is_explained_and_pins_nothing(hub, release):
    hub.full = f"{OWNER}/yolo11"
    with pytest.raises(PublishError, match=r"Cannot upload to clinic/yolo11: Storage limit reached\. Run the command"):
        publish(OWNER, weights=release)
    assert hub.repos[f"{OWNER}/{MANIFEST}"].files == hub.repos[SPACE].files == {}


def test_a_namespace_loads_at_its_pinned_revisions_and_fetches_no_code(published, release):
    published.repos[f"{OWNER}/yolo11"].commit({"model.safetensors": b"a later experiment"})
    weights = load_weights(OWNER)
    assert weights.fingerprint == load_weights(release).fingerprint
    assert weights.calibration
    assert weights.evaluation
    assert not [path for path in published.requests if path.endswith(".py")]


@pytest.mark.parametrize(
    ("name", "token"), [("stranger", READ_TOKEN), (f"{OWNER}/yolo11@nowhere", READ_TOKEN), (OWNER, "")]
)
def test_weights_that_cannot_be_loaded_are_never_replaced(published, example, monkeypatch, name, token):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(WeightsError, match="Cannot load"):
        analyze(example, weights=name)


def test_the_spaces_own_files_start_the_page_with_the_pinned_weights(published, tmp_path):
    files, pinned = published.repos[SPACE].files, heads(published)[f"{OWNER}/{MANIFEST}"]
    card = SpaceCard(files["README.md"].decode()).data
    assert (card.sdk, card.python_version) == ("gradio", "3.11")
    assert files["requirements.txt"] == (ROOT / "requirements.txt").read_bytes()
    assert files["packages.txt"].split() == [b"fonts-noto-core"]
    published.repos[f"{OWNER}/{MANIFEST}"].commit({"config.json": b"a later experiment"})
    for name, content in files.items():
        (path := tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    command = [sys.executable, card.app_file]
    with subprocess.Popen(command, cwd=tmp_path / "space", stdout=subprocess.PIPE, text=True) as space:
        try:
            address = next(line.split()[-1] for line in space.stdout if line.startswith("Retina Hub is at"))
            with urlopen(address) as page:
                assert b"Retina Hub" in page.read()
        finally:
            space.terminate()
    assert f"/{OWNER}/{MANIFEST}/resolve/{pinned}/config.json" in published.requests


# Runs the models' examples where `retina_hub` cannot be imported, and saves each model as a fine-tuned one would be.
WITHOUT_THE_PACKAGE = """
import json, sys
from safetensors.torch import save_file
from transformers import AutoModel

examples, analysis_example = json.load(sys.stdin)
sys.modules["retina_hub"] = None
for name, example in examples.items():
    exec(example, scope := {})
    processor, model = scope["processor"], AutoModel.from_pretrained(scope["name"], trust_remote_code=True)
    inputs = processor("fundus.jpg", *([scope["boxes"]] if "boxes" in scope else []))
    save_file({key: value.contiguous() for key, value in {**inputs, **model(**inputs)}.items()}, f"{name}.safetensors")
    next(model.parameters()).data *= 1.01
    model.save_pretrained(name)
    processor.save_pretrained(name)
    assert type(AutoModel.from_pretrained(name, trust_remote_code=True)).__name__ == type(model).__name__

del sys.modules["retina_hub"]
exec(analysis_example)
"""


def test_the_cards_examples_run_and_remote_code_gives_the_packages_outputs(published, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RETINA_HUB_RUNTIME", "torch")
    Image.fromarray(example).save("fundus.jpg", quality=95)
    examples = {name: example_of(published, name) for name in MODELS}
    printed = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_PACKAGE],
        input=json.dumps([examples, example_of(published, MANIFEST)]),
        env=os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()
    assert printed[-1].startswith("ok ")
    assert float(printed[-2]) == pytest.approx(float(printed[-1].split()[1]), abs=0.1)
    assert Image.open("vessels.png").size == Image.open("disc_cup.png").size == example.shape[1::-1]

    for name in MODELS:
        boxes = [[(115, 525, 345, 765)]] if name == "unet-mobilenetv2" else []
        inputs = AutoImageProcessor.from_pretrained(BUNDLED / name)("fundus.jpg", *boxes)
        with torch.no_grad():
            outputs = AutoModel.from_pretrained(BUNDLED / name)(**inputs)
        torch.testing.assert_close(load_file(f"{name}.safetensors"), {**inputs, **outputs}, atol=1e-3, rtol=1e-3)
    tuned = analyze(example, weights="unet-mobilenetv2")
    assert (tuned.status, tuned.glaucoma_probability) == ("ok", None)


@pytest.mark.parametrize("name", [*MODELS, MANIFEST])
def test_a_cards_figures_come_from_the_evaluation(release, name):
    card = ModelCard.load(release / name / "README.md")
    assert {(each.dataset_name, each.metric_value) for each in card.data.eval_results} == {("REFUGE", FIGURE["value"])}
    assert card.data.license == ("agpl-3.0" if name == "yolo11" else "other")
    assert "| REFUGE | 7 | 0.654 (0.600-0.700) |" in card.text


def test_the_committed_cards_describe_the_bundled_weights(tmp_path):
    write_released_cards(load_weights(shutil.copytree(BUNDLED, tmp_path / "weights")), tmp_path)
    for card in tmp_path.glob("*.md"):
        copies = {path.read_bytes() for path in (card, MODEL_CARDS / card.name, BUNDLED / card.stem / "README.md")}
        assert len(copies) == 1, "Run `python -m train.cards`."


@pytest.mark.parametrize("name", MODELS)
def test_a_bundled_models_code_is_the_packages(name):
    code = {path.name: path.read_text(encoding="utf-8") for path in (BUNDLED / name).glob("*.py")}
    assert code == remote_code(read_json(BUNDLED / name / "config.json")["model_type"]), "Run `write_code` on it."
