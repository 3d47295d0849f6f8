"""What every network must do."""

import copy
from types import SimpleNamespace

import pytest
import torch
from small_models import SMALL_CONFIGS
from transformers import AutoModel, MaskFormerImageProcessor

from retina_hub.models import ARCHITECTURES
from retina_hub.models.common import segmentation_loss
from retina_hub.models.maskformer.modeling_maskformer import disc_cup_logits
from retina_hub.models.repository import save_repository

Vaht = ARCHITECTURES["vaht_bisrnet"].model
SWITCHES = ["use_vit", "use_texture", "use_msvt", "use_hff", "use_bisrnet", "use_se_cbam"]
BOXES = [[0.5, 0.5, 0.4, 0.6], [0, 0, 0, 0]]
LABELS = {
    "vaht_bisrnet": lambda: {"labels": torch.rand(2, 4, 64, 96).round()},
    "yolo11_disc": lambda: {"labels": torch.tensor(BOXES)},
    "faster_rcnn_disc": lambda: {"labels": torch.tensor(BOXES)},
    "disc_cup_maskformer": lambda: {"labels": torch.rand(2, 2, 64, 96).round()},
    "disc_cup_unet": lambda: {
        "labels": torch.rand(2, 2, 64, 96).round(),
        "glaucoma": torch.tensor([1.0, -1]),
        "right_eye": torch.tensor([0.0, 1]),
    },
}


VARIANTS = {name: (name, SMALL_CONFIGS.get(name, {})) for name in ARCHITECTURES} | {
    f"unet_{encoder}": ("disc_cup_unet", {"encoder": encoder, "glaucoma_weight": 0.0, "eye_weight": 0.0})
    for encoder in ("resnet50", "vgg16")
}


@pytest.fixture(params=VARIANTS, scope="module")
def model(request):
    torch.manual_seed(0)
    model_type, settings = VARIANTS[request.param]
    model_class = ARCHITECTURES[model_type].model
    return model_class(model_class.config_class(**settings))


@pytest.mark.parametrize("size", [(33, 70), (300, 171)])
def test_runs_at_any_size(model, size):
    with torch.no_grad():
        outputs = model.eval()(torch.rand(1, 3, *size))
    assert all(value.isfinite().all() for value in outputs.values())
    if "pred_boxes" in outputs:
        assert (outputs.pred_boxes[..., 2:] > 0).all()
    else:
        assert outputs.logits.shape == (1, model.config.num_labels, *size)


def test_the_loss_reaches_every_trained_weight(model):
    model.train()(torch.rand(2, 3, 64, 96), **LABELS[model.config.model_type]()).loss.backward()
    assert [name for name, weight in model.named_parameters() if weight.requires_grad and weight.grad is None] == []


def test_saved_as_fp16_it_loads_as_fp32_with_the_same_outputs(model, tmp_path):
    save_repository(model.eval(), ARCHITECTURES[model.config.model_type].processor(), tmp_path)
    loaded, pixels = AutoModel.from_pretrained(tmp_path), torch.rand(1, 3, 64, 64)
    assert loaded.dtype == torch.float32
    with torch.no_grad():
        torch.testing.assert_close(dict(loaded(pixels)), dict(copy.deepcopy(model).half().float()(pixels)))


def test_it_gives_a_loss_when_evaluated_too(model):
    with torch.no_grad():
        assert model.eval()(torch.rand(2, 3, 64, 96), **LABELS[model.config.model_type]()).loss > 0


@pytest.mark.parametrize(("glaucoma", "eye", "given"), [(0.0, 0.0, []), (0.0, 0.1, ["right_eye_logits"])])
def test_a_head_that_does_not_train_gives_no_output(glaucoma, eye, given):
    unet = ARCHITECTURES["disc_cup_unet"].model
    model = unet(unet.config_class(glaucoma_weight=glaucoma, eye_weight=eye)).eval()
    assert list(model(torch.rand(1, 3, 64, 64))) == ["logits", *given]


def test_maskformers_two_logits_give_the_librarys_semantic_mask():
    classes, masks = 3 * torch.randn(1, 5, 4), 3 * torch.randn(1, 5, 384, 384)
    outputs = SimpleNamespace(class_queries_logits=classes, masks_queries_logits=masks)
    [expected] = MaskFormerImageProcessor().post_process_semantic_segmentation(outputs)
    assert (disc_cup_logits(classes, masks)[0] > 0).sum(0).eq(expected).float().mean() > 0.999


def test_maskformer_is_the_size_of_the_papers():
    maskformer = ARCHITECTURES["disc_cup_maskformer"].model
    with torch.device("meta"):
        assert maskformer(maskformer.config_class()).num_parameters() == pytest.approx(101.8e6, rel=0.005)


def test_a_new_detector_keeps_the_fixed_layer_that_turns_bins_into_distances():
    detector = ARCHITECTURES["yolo11_disc"].model
    assert detector(detector.config_class()).yolo.model[-1].dfl.conv.weight.flatten().tolist() == list(range(16))


def test_vaht_bisrnet_is_about_the_size_of_the_papers():
    assert Vaht(Vaht.config_class()).num_parameters() == pytest.approx(2.21e6, rel=0.05)


@pytest.mark.parametrize("off", [*([switch] for switch in SWITCHES), SWITCHES], ids="+".join)
def test_each_block_of_vaht_bisrnet_switches_off(off):
    model = Vaht(Vaht.config_class(**dict.fromkeys(off, False)))
    model(torch.rand(2, 3, 64, 96), **LABELS["vaht_bisrnet"]()).loss.backward()
    assert model.num_parameters() < Vaht(Vaht.config_class()).num_parameters()
    assert all(weight.grad is not None for weight in model.parameters())


def test_the_loss_is_bce_plus_dice_and_skips_unknown_labels():
    logits, labels = torch.tensor([[[[0.0, 0, 9]]]]), torch.tensor([[[[1.0, 0, -1]]]])
    assert segmentation_loss(logits, labels, 1, 1).item() == pytest.approx(0.6931 + 1 - 2 / 3, abs=1e-4)
