"""YOLO11 as an optic disc detector. The network and its loss are those of `ultralytics` (AGPL-3.0)."""

from types import SimpleNamespace

import torch
from torch import Tensor, nn
from transformers import initialization

from .common import DiscDetectionOutput, FundusModel, pad_to_multiple
from .configuration_yolo11 import Yolo11DiscConfig
from .contained_ultralytics import import_tasks


class Yolo11DiscForObjectDetection(FundusModel):
    """`labels` is one box a photograph, (batch, 4), written like `pred_boxes`. All zeros means no disc."""

    config_class = Yolo11DiscConfig

    def __init__(self, config: Yolo11DiscConfig) -> None:
        super().__init__(config)
        # `from_pretrained` builds on the meta device, where YOLO cannot run the forward pass that finds its strides.
        with torch.device("cpu"):
            self.yolo = import_tasks().DetectionModel(f"yolo11{config.scale}.yaml", nc=1, verbose=False)
        self.yolo.args = SimpleNamespace(box=config.box_weight, cls=config.class_weight, dfl=config.dfl_weight)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        head = self.yolo.model[-1]
        if module is head.dfl.conv:
            # A fixed layer, which turns bins into distances.
            initialization.copy_(module.weight, torch.arange(head.reg_max).view(1, -1, 1, 1))
        elif any(module is branch[-1] for branch in head.cv3):
            # Nearly every anchor is background.
            initialization.constant_(module.bias, -5.0)

    def forward(self, pixel_values: Tensor, labels: Tensor | None = None) -> DiscDetectionOutput:
        pixels = pad_to_multiple(pixel_values, 32)
        size, padded_size = (
            pixels.new_tensor([int(image.shape[-1]), int(image.shape[-2])] * 2) for image in (pixel_values, pixels)
        )
        if self.training:
            raw = self.yolo(pixels)
            with torch.no_grad():
                decoded = self.yolo.model[-1]._inference(raw)
        else:
            decoded, raw = self.yolo(pixels)

        loss = None
        if labels is not None:
            present = labels[:, 2] > 0
            index = present.nonzero()[:, 0].float()
            targets = {"batch_idx": index, "cls": 0 * index, "bboxes": labels[present] * size / padded_size}
            raw = raw | {name: raw[name].float() for name in ("boxes", "scores")}
            with torch.autocast(pixels.device.type, enabled=False):
                loss = self.yolo.init_criterion()(raw, targets)[0].sum() / len(labels)
        return DiscDetectionOutput(loss, raw["scores"].transpose(1, 2), decoded[:, :4].transpose(1, 2) / size)
