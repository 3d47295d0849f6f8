"""The package's models in the hands of `transformers`: the pipeline, `Trainer` and `save_pretrained`."""

import pytest
import torch
from transformers import AutoImageProcessor, AutoModel, Trainer, TrainingArguments, pipeline

import retina_hub.models  # noqa: F401 (registers the task and the Auto classes)
from retina_hub import analyze
from retina_hub.runtime.weights import WeightsError, load_weights

LABELS = {
    "vessels": torch.ones(4, 64, 64),
    "detection": torch.tensor([0.5, 0.5, 0.3, 0.3]),
    "disc_cup": torch.ones(2, 64, 64),
}


def test_the_pipeline_gives_the_whole_analysis_of_one_photograph_or_many(example, example_analysis):
    analyse = pipeline("fundus-analysis", batch_size=4)
    assert analyse(example).vcdr == example_analysis.vcdr
    scaled, unreadable = analyse([example, b"no picture"], microns_per_pixel=6)
    assert (scaled.status, scaled.microns_per_pixel, unreadable.status) == ("ok", 6, "error")


@pytest.mark.parametrize("role", LABELS)
def test_trainer_takes_a_step_and_the_analysis_uses_what_it_saved(role, example, tmp_path, monkeypatch):
    released = load_weights().models[role]
    model, processor = (each.from_pretrained(released.folder) for each in (AutoModel, AutoImageProcessor))
    first_weight = next(model.parameters()).clone()
    samples = [{"pixel_values": torch.rand(3, 64, 64), "labels": LABELS[role]}] * 2
    arguments = TrainingArguments(tmp_path, max_steps=1, use_cpu=True, save_strategy="no", report_to="none")
    trainer = Trainer(model, arguments, train_dataset=samples, processing_class=processor)
    assert trainer.train().training_loss > 0
    assert not torch.equal(next(model.parameters()), first_weight)

    trainer.save_model(tmp_path / "tuned")
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path / "tuned").state_dict(), model.state_dict())
    monkeypatch.setenv("RETINA_HUB_RUNTIME", "torch")
    analysis = analyze(example, weights=tmp_path / "tuned")
    assert analysis.models[role].startswith("tuned ")
    # The vessels play no part in screening, so they leave the calibration valid.
    assert (analysis.calibration is not None) == (role == "vessels")


def test_a_model_saved_without_its_processor_is_refused_with_the_fix(tmp_path):
    AutoModel.from_pretrained(load_weights().models["disc_cup"].folder).save_pretrained(tmp_path)
    with pytest.raises(WeightsError, match="Save the image processor there too"):
        load_weights(tmp_path)
