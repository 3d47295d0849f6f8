"""A U-Net for the optic disc and cup, which also scores the disc's appearance and tells the eye's side."""

from dataclasses import dataclass

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils import ModelOutput

from retina_hub.models.common import (
    ConvNorm,
    FundusModel,
    as_imagenet,
    known_bce,
    pad_to_multiple,
    resize_like,
    segmentation_loss,
)
from retina_hub.models.unet.configuration_unet import DiscCupUnetConfig


@dataclass
class DiscCupOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    """(batch, 2, height, width): the whole disc, and the cup."""
    glaucoma_logits: Tensor | None = None
    """(batch,): an uncalibrated score of how glaucomatous the disc looks."""
    right_eye_logits: Tensor | None = None


class UpBlock(nn.Module):
    def __init__(self, inputs: int, skip: int, width: int) -> None:
        super().__init__()
        self.reduce = ConvNorm(inputs, width, 1)
        self.merge = nn.Sequential(ConvNorm(width + skip, width), ConvNorm(width, width))

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.merge(torch.cat([resize_like(self.reduce(features), skip), skip], dim=1))


class DiscCupUnetForSemanticSegmentation(FundusModel):
    """`labels` has the logits' shape. Every label is 0 to 1, or -1 where unknown."""

    config_class = DiscCupUnetConfig

    def __init__(self, config: DiscCupUnetConfig) -> None:
        super().__init__(config)
        self.encoder = timm.create_model(config.encoder, features_only=True, out_indices=(-5, -4, -3, -2, -1))
        deepest, *skips = reversed(self.encoder.feature_info.channels())
        widths = config.decoder_widths
        self.decoder = nn.ModuleList(map(UpBlock, [deepest, *widths], skips, widths))
        self.segmentation_head = nn.Conv2d(widths[-1], 2, 1)
        self.classifies = bool(config.glaucoma_weight or config.eye_weight)
        if self.classifies:
            self.neck = ConvNorm(deepest, 256, 1)
            self.classification_head = nn.Sequential(nn.Dropout(0.2), nn.Linear(256, 2))
        self.post_init()

    def forward(
        self,
        pixel_values: Tensor,
        labels: Tensor | None = None,
        glaucoma: Tensor | None = None,
        right_eye: Tensor | None = None,
    ) -> DiscCupOutput:
        height, width = (int(side) for side in pixel_values.shape[-2:])
        features, *skips = reversed(self.encoder(as_imagenet(pad_to_multiple(pixel_values, 32))))
        scores = self.classification_head(self.neck(features).mean((2, 3))).unbind(1) if self.classifies else ()
        for block, skip in zip(self.decoder, skips, strict=True):
            features = block(features, skip)
        logits = functional.interpolate(self.segmentation_head(features), scale_factor=2, mode="bilinear")
        logits = logits[..., :height, :width]

        loss, config = None, self.config
        if labels is not None:
            loss = segmentation_loss(logits, labels, config.bce_weight, config.dice_weight).sum()
        heads = zip(scores, (glaucoma, right_eye), (config.glaucoma_weight, config.eye_weight), strict=False)
        given = []
        for score, label, weight in heads:
            # A head that the loss ignores stays untrained, so it gives nothing.
            given.append(score if weight else None)
            if loss is not None:
                loss = loss + weight * known_bce(score, torch.full_like(score, -1) if label is None else label)
        return DiscCupOutput(loss, logits, *given)
