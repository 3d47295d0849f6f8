"""The training command, on drawn eyes and for a few steps."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from hub_stand_in import OWNER, running_hub
from huggingface_hub import ModelCard
from labelled_sets import replace_in_metadata, write_set
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file
from small_models import SMALL_CONFIGS

from retina_hub import analyze
from retina_hub.runtime.eager import EagerNetwork
from retina_hub.runtime.networks import Networks
from retina_hub.runtime.weights import load_weights
from train.__main__ import main
from train.checkpoint import Checkpoint, Progress
from train.data import load_cases
from train.optimizer import build_optimizers
from train.papers.__main__ import score_model
from train.recipe import Recipe
from train.tasks import TASKS

ROOT = Path(__file__).parents[1]
SMALL = "{batch_size: 2, compile: false, pretrained_encoder: null, patch_size: 64, processing: {size: 64}}"


@pytest.fixture
def clinic(tmp_path):
    return write_set(tmp_path / "clinic")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def arguments(clinic, out):
    def make(*more, recipe="unet-mobilenetv2", steps=2):
        options = ["--data", clinic, "--out", out, "--max-steps", steps, "--set", SMALL, *more]
        return [str(each) for each in (ROOT / f"train/recipes/{recipe}.yaml", *options)]

    return make


@pytest.fixture
def train(arguments, out, monkeypatch):
    """Run the command in this process. Gives its `training.json`, or None when it stops with an error."""

    def run(*more, **options):
        monkeypatch.setattr(sys, "argv", ["train", *arguments(*more, **options)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return None if stopped.value.code else json.loads((out / "model/training.json").read_bytes())

    return run


@pytest.mark.parametrize(("recipe", "role"), [("vaht-bisrnet", "vessels"), ("yolo11", "detection")])
def test_a_recipe_trains_on_one_set_into_a_model_that_the_analysis_takes(train, out, recipe, role):
    record = train(recipe=recipe)
    assert (record["step"], record["recipe"]["sets"]) == (2, {"clinic": 1})
    assert record["held_back"]
    assert any(out.glob("logs/events.out.tfevents.*"))
    assert load_weights(out / "model").models[role].folder == out / "model"


@pytest.mark.parametrize(
    ("recipe", "model_type", "role", "figure"),
    [
        ("faster-rcnn", "faster_rcnn_disc", "detection", "map_50"),
        ("maskformer-swin-base", "disc_cup_maskformer", "disc_cup", "ellipse_rim_iou"),
    ],
)
def test_a_papers_model_trains_publishes_loads_alone_and_replaces_the_default(
    train, out, clinic, example, tmp_path, recipe, model_type, role, figure
):
    with running_hub(tmp_path) as hub:
        config = f"config: {json.dumps(SMALL_CONFIGS[model_type])}"
        train("--set", config, "--push-to-hub", f"{OWNER}/ours", recipe=recipe)
        [code] = re.findall(r"(?s)```python\n(.*?)```", hub.repos[f"{OWNER}/ours"].files["README.md"].decode())
        Image.fromarray(example).save(tmp_path / "fundus.jpg")
        # Two steps of training may find no disc, so the example stops before it uses the result.
        code = "import sys; sys.modules['retina_hub'] = None\n" + code.partition("Image.fromarray")[0]
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)

    picture = cv2.resize(example, (64, 64))
    exported = Networks(load_weights(out / "model"), "openvino-fp32").run[role](picture)
    for name, expected in EagerNetwork(out / "model", "cpu")(picture).items():
        assert exported[name] == pytest.approx(expected, abs=0.01)
    assert analyze(example, weights=out / "model").models[role].startswith("model ")
    assert 0 <= score_model(out / "model", clinic.parent, "held_back", None)["sets"]["clinic"][figure] <= 1


def test_fine_tuning_moves_the_released_weights_a_little_and_pushes_them(train, out, tmp_path):
    with running_hub(tmp_path) as hub:
        record = train("--fine-tune", "--push-to-hub", f"{OWNER}/our-cups")
        pushed = load_weights(f"{OWNER}/our-cups").models["disc_cup"].folder
    assert record["held_back_before"].keys() >= {"clinic/disc_dice", "clinic/cup_dice"}
    released = load_weights().models["disc_cup"].folder
    before, after = (load_file(each / "model.safetensors")["segmentation_head.weight"] for each in (released, pushed))
    assert 0 < (after - before).abs().max() < 0.01

    repo = hub.repos[f"{OWNER}/our-cups"]
    assert repo.private
    assert repo.files == {path.name: path.read_bytes() for path in (out / "model").iterdir()}
    card = ModelCard(repo.files["README.md"].decode())
    assert f'name = "{OWNER}/our-cups"' in card.text
    assert f"| clinic/disc_dice | {record['held_back']['clinic/disc_dice']} |" in card.text


def test_a_run_can_start_from_a_model_with_one_of_its_blocks_switched_off(train, out):
    train("--fine-tune", "--set", "config: {use_se_cbam: false}", recipe="vaht-bisrnet", steps=1)
    before, after = (
        load_file(each / "model.safetensors") for each in (load_weights().models["vessels"].folder, out / "model")
    )
    assert {name.partition(".")[0] for name in before.keys() - after.keys()} == {"attention"}
    torch.testing.assert_close(after["decoder.head.weight"], before["decoder.head.weight"], atol=0.002, rtol=0)


def test_a_push_that_cannot_work_stops_the_run_before_it_trains(train, out, tmp_path, capsys):
    with running_hub(tmp_path):
        assert train("--push-to-hub", "stranger/cups") is None
    assert "needs write access" in capsys.readouterr().err
    assert not (out / "checkpoint.safetensors").exists()


def test_a_seed_decides_the_weights(train, out):
    def weights(seed):
        (out / "checkpoint.safetensors").unlink(missing_ok=True)
        train("--set", f"seed: {seed}", steps=1)
        return (out / "model/model.safetensors").read_bytes()

    assert weights(1) == weights(1) != weights(2)


def test_augmented_samples_come_from_training_photographs_alone(train, clinic, monkeypatch):
    task, drawn = TASKS["disc_cup"]["cameras"], set()
    sample = task.sample

    def recording_sample(self, rng):
        drawn.update(case["file_name"] for case in self.cases)
        return sample(self, rng)

    monkeypatch.setattr(task, "sample", recording_sample)
    files = set(clinic.rglob("*"))
    train(steps=1)
    assert drawn == {case["file_name"] for case in load_cases(clinic.parent, ["clinic"], "train")}
    assert len(drawn) == 8
    assert set(clinic.rglob("*")) == files


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--set", "sede: 1"], "unexpected keyword argument 'sede'"),
        (["--set", "seed=1"], "'name: value'"),
        (["--set", "optimizer: sgd"], "'muon' or 'adamw'"),
        (["--set", "task: cups"], "task must be one of"),
        (["--start-from", "./missing"], "There is no folder of weights at ./missing"),
        (["--start-from", ROOT / "retina_hub/weights/yolo11"], "is yolo11_disc, but the recipe's is disc_cup_unet"),
        (["--fine-tune", "--set", "config: {encoder: resnet10t}"], "has other layers than the recipe's config"),
        (["--push-to-hub", "cups"], "as OWNER/cups"),
    ],
)
def test_a_mistake_gets_a_message(train, capsys, more, message):
    assert train(*more) is None
    assert message in capsys.readouterr().err


def test_a_bad_held_back_label_stops_the_run_before_it_trains(train, clinic, out, capsys):
    replace_in_metadata(clinic, "disc_cup/6.png", "")
    assert train(recipe="yolo11") is None
    assert "6.png has no disc_x" in capsys.readouterr().err
    assert not (out / "checkpoint.safetensors").exists()


def test_a_killed_run_resumes_but_only_as_the_same_run(arguments, train, clinic, out, capsys):
    saving_every_step = "import train.loop, train.__main__; train.loop.CHECKPOINT_SECONDS = 0; train.__main__.main()"
    checkpoint = out / "checkpoint.safetensors"
    with subprocess.Popen([sys.executable, "-c", saving_every_step, *arguments(steps=10**6)], cwd=ROOT) as run:
        while run.poll() is None and not checkpoint.exists():
            time.sleep(0.05)
        run.kill()
    with safe_open(checkpoint, "pt") as saved:
        step = json.loads(saved.metadata()["progress"])["step"]

    assert train("--set", "learning_rate: 1e-5") is None
    assert "holds a different run: learning_rate was" in capsys.readouterr().err
    assert train(steps=step + 1)["step"] == step + 1
    assert f"| {step}/{step + 1} " in capsys.readouterr().err

    write_set(clinic, splits=["train"] * 14)
    assert train() is None
    assert "photographs was 8" in capsys.readouterr().err


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_a_checkpoint_continues_exactly(tmp_path, optimizer):
    def start():
        model = torch.nn.Conv2d(16, 16, 3).to(memory_format=torch.channels_last)
        optimizers = build_optimizers(model, Recipe("", "", {}, 1, 1, 0.01, optimizer), torch.float32)
        return Checkpoint(tmp_path / "checkpoint.safetensors", model, optimizers)

    def step(run):
        run.model(pixels).square().mean().backward()
        for each in run.optimizers:
            each.step()
            each.zero_grad()
        return run.model.state_dict()

    first, second, pixels = start(), start(), torch.rand(2, 16, 8, 8)
    step(first)
    first.save(Progress(1, 2.5))
    assert second.restore() == Progress(1, 2.5)
    torch.testing.assert_close(step(second), step(first), atol=0, rtol=0)


# Saves what each process last trained on, and the weights that it ended with.
OBSERVED_TRAINING = """
import numpy as np
import train.__main__ as command

fit, seen = command.fit, {}

def observed_fit(accelerator, model, task, recipe, out, minutes):
    model.encoder.register_forward_pre_hook(lambda _, inputs: seen.update(pixels=inputs[0].float().numpy()))
    progress = fit(accelerator, model, task, recipe, out, minutes)
    np.savez(out / str(accelerator.process_index), weights=model.neck[0].weight.detach().numpy(), **seen)
    return progress

command.fit = observed_fit
command.main()
"""


def test_two_processes_train_one_model_on_different_samples(arguments, out):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--no-python"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    environment = {"ACCELERATE_USE_CPU": "1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, *launcher, *loopback, sys.executable, "-c", OBSERVED_TRAINING, *arguments()]
    subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True)

    first, second = (np.load(out / f"{rank}.npz") for rank in range(2))
    assert not np.array_equal(first["pixels"], second["pixels"])
    np.testing.assert_array_equal(first["weights"], second["weights"])
    assert json.loads((out / "model/training.json").read_bytes())["step"] == 2
