"""Layers, outputs, loss and initialisation that the networks share."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput


@dataclass
class DiscDetectionOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    """(batch, candidates, 1)"""
    pred_boxes: Tensor | None = None
    """(batch, candidates, 4): centre, width and height, as fractions of the input."""


class ConvNorm(nn.Sequential):
    """Convolution, batch normalisation and, unless it is switched off, ReLU."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
        relu: bool = True,
    ) -> None:
        padding = dilation * (kernel - 1) // 2
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True) if relu else nn.Identity(),
        )


def resize_like(features: Tensor, other: Tensor) -> Tensor:
    return functional.interpolate(features, size=other.shape[-2:], mode="nearest")


def as_imagenet(pixels: Tensor) -> Tensor:
    """Close to the normalisation of ImageNet, on which the encoders start."""
    return (pixels - 0.45) / 0.225


def pad_to_multiple(pixels: Tensor, multiple: int) -> Tensor:
    height, width = (int(side) for side in pixels.shape[-2:])
    if height % multiple == width % multiple == 0:
        return pixels
    return functional.pad(pixels, (0, -width % multiple, 0, -height % multiple))


def known_bce(logits: Tensor, labels: Tensor, dims: tuple[int, ...] = (0,)) -> Tensor:
    """Binary cross-entropy, averaged over `dims` where the label is known. A negative label is unknown."""
    known = (labels >= 0).float()
    each = functional.binary_cross_entropy_with_logits(logits.float(), labels.float() * known, reduction="none")
    return (each * known).sum(dims) / known.sum(dims).clamp(min=1)


def segmentation_loss(logits: Tensor, labels: Tensor, bce_weight: float, dice_weight: float) -> Tensor:
    """BCE + Dice for each channel, over the whole batch. Labels are 0 to 1, or negative where unknown."""
    dims = (0, 2, 3)
    found, truth = logits.float().sigmoid() * (labels >= 0), labels.clamp(min=0)
    dice = 1 - (2 * (found * truth).sum(dims) + 1) / (found.sum(dims) + truth.sum(dims) + 1)
    return bce_weight * known_bce(logits, labels, dims) + dice_weight * dice


class FundusModel(PreTrainedModel):
    """Takes `pixel_values` in 0 to 1."""

    main_input_name = "pixel_values"

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own initialisation suits convolutions better than the library's, which is made for text.
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
