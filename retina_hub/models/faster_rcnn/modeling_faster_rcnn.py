"""Faster R-CNN (Ren et al. 2015) as an optic disc detector. Both stages and their losses are those of `torchvision`."""

from types import SimpleNamespace

import timm
import torch
from torch import Tensor
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign, box_convert

from retina_hub.models.common import DiscDetectionOutput, FundusModel, as_imagenet, pad_to_multiple
from retina_hub.models.faster_rcnn.configuration_faster_rcnn import FasterRcnnDiscConfig

LEVELS = ["1/8", "1/16", "1/32"]


class FasterRcnnDiscForObjectDetection(FundusModel):
    """`labels` is one box a photograph, (batch, 4), written like `pred_boxes`. All zeros means no disc."""

    config_class = FasterRcnnDiscConfig

    def __init__(self, config: FasterRcnnDiscConfig) -> None:
        super().__init__(config)
        self.encoder = timm.create_model(config.encoder, features_only=True, out_indices=(-3, -2, -1))
        self.pyramid = FeaturePyramidNetwork(self.encoder.feature_info.channels(), config.pyramid_width)
        # The anchors are plain tensors, which `from_pretrained` would leave on the meta device.
        with torch.device("cpu"):
            anchors = AnchorGenerator(config.anchor_sizes, [(1.0,)] * len(LEVELS))
        stages = FasterRCNN(
            SimpleNamespace(out_channels=config.pyramid_width),
            num_classes=2,
            rpn_anchor_generator=anchors,
            rpn_pre_nms_top_n_train=4 * config.trained_regions,
            rpn_pre_nms_top_n_test=4 * config.proposals,
            rpn_post_nms_top_n_train=2 * config.trained_regions,
            rpn_post_nms_top_n_test=config.proposals,
            box_roi_pool=MultiScaleRoIAlign(LEVELS, output_size=7, sampling_ratio=2),
            box_batch_size_per_image=config.trained_regions,
        )
        self.rpn, self.roi_heads = stages.rpn, stages.roi_heads
        self.post_init()

    def forward(self, pixel_values: Tensor, labels: Tensor | None = None) -> DiscDetectionOutput:
        height, width = (int(side) for side in pixel_values.shape[-2:])
        pixels = as_imagenet(pad_to_multiple(pixel_values, 32))
        levels = self.pyramid(dict(zip(LEVELS, self.encoder(pixels), strict=True)))
        # The padded size, because RoIAlign takes each level's scale from it, once and for all.
        images = ImageList(pixels, [(int(pixels.shape[-2]), int(pixels.shape[-1]))] * len(pixels))
        size = pixels.new_tensor([width, height] * 2)
        # Boxes in half precision would be a pixel or two off.
        with torch.autocast(pixels.device.type, enabled=False):
            levels = {name: level.float() for name, level in levels.items()}
            loss = None if labels is None else self._loss(images, levels, labels * size)
            with torch.set_grad_enabled(torch.is_grad_enabled() and not self.training):
                logits, corners = self._detect(images, levels)
        return DiscDetectionOutput(loss, logits, box_convert(corners, "xyxy", "cxcywh") / size)

    def _loss(self, images: ImageList, levels: dict[str, Tensor], boxes: Tensor) -> Tensor:
        discs = [box_convert(box[None], "cxcywh", "xyxy")[box[None, 2] > 0] for box in boxes]
        targets = [{"boxes": each, "labels": each.new_ones(len(each), dtype=torch.long)} for each in discs]
        # In `torchvision`, a stage's mode chooses between its loss and its boxes.
        proposals, first = self.rpn.train()(images, levels, targets)
        _, second = self.roi_heads.train()(levels, proposals, images.image_sizes, targets)
        return sum((first | second).values())

    def _detect(self, images: ImageList, levels: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """A logit and a box for every proposal. The image processor picks among them, as it does for YOLO11."""
        count, heads = self.config.proposals, self.roi_heads
        # The best proposals are repeated where there are too few, so that every picture gives as many.
        proposals = [each.repeat(count, 1)[:count] for each in self.rpn.eval()(images, levels)[0]]
        scores, offsets = heads.box_predictor(heads.box_head(heads.box_roi_pool(levels, proposals, images.image_sizes)))
        corners = heads.box_coder.decode_single(offsets[:, 4:], torch.cat(proposals))
        return (scores[:, 1] - scores[:, 0]).view(-1, count, 1), corners.view(-1, count, 4)
