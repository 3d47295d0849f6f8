"""Puts pretrained weights into a new model."""

from typing import Any

import timm
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import MaskFormerForInstanceSegmentation
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from retina_hub.runtime.weights import WeightsError
from train.recipe import Recipe

# MaskFormer's tensors that have a row for each class.
OF_CLASSES = ("class_predictor.", "criterion.")


def load_pretrained(model: Any, recipe: Recipe) -> None:
    name = recipe.pretrained_model or recipe.pretrained_encoder
    try:
        if recipe.pretrained_model:
            weights = MaskFormerForInstanceSegmentation.from_pretrained(name, use_safetensors=True).state_dict()
            own = {key: value for key, value in model.maskformer.state_dict().items() if key.startswith(OF_CLASSES)}
            _fill(model.maskformer, weights | own)
        elif name and hasattr(model, "maskformer"):
            weights = load_file(cached_file(name, SAFE_WEIGHTS_NAME))
            _fill(model.encoder, {key.removeprefix("swin."): value for key, value in weights.items()})
        elif name:
            _fill(model.encoder, timm.create_model(name, pretrained=True, features_only=True).state_dict())
    except (AttributeError, KeyError, OSError, RuntimeError) as error:
        raise WeightsError(f"Cannot start this {recipe.model_type} from {name}: {error}") from error


def _fill(module: nn.Module, weights: dict[str, Tensor]) -> None:
    """Every parameter must be among the weights, which may have more, and may lack buffers that are computed."""
    known = dict(module.named_buffers()) | weights
    module.load_state_dict({key: known[key] for key in module.state_dict()})
