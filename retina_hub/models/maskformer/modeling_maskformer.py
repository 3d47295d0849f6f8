"""MaskFormer (Cheng et al. 2021) for the optic disc and cup. The network and its loss are those of `transformers`."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import MaskFormerConfig, MaskFormerForInstanceSegmentation, initialization
from transformers.modeling_outputs import SemanticSegmenterOutput

from retina_hub.models.common import FundusModel, as_imagenet, pad_to_multiple
from retina_hub.models.maskformer.configuration_maskformer import DiscCupMaskformerConfig


def library_config(config: DiscCupMaskformerConfig) -> MaskFormerConfig:
    width = config.decoder_width
    swin = {
        "model_type": "swin",
        "embed_dim": config.swin_width,
        "depths": list(config.swin_depths),
        "num_heads": list(config.swin_heads),
        "window_size": config.swin_window,
        "drop_path_rate": config.drop_path_rate,
    }
    decoder = {
        "model_type": "detr",
        "d_model": width,
        "decoder_ffn_dim": 8 * width,
        "decoder_layers": config.decoder_depth,
        "num_queries": config.queries,
        "dropout": 0.0,
    }
    return MaskFormerConfig(
        backbone_config=swin, decoder_config=decoder, fpn_feature_size=width, mask_feature_size=width, num_labels=3
    )


def disc_cup_logits(class_logits: Tensor, mask_logits: Tensor) -> Tensor:
    """From each query's class and mask. A logit is positive exactly where MaskFormer's own vote gives that part."""
    votes = torch.einsum("bqc,bqhw->bchw", class_logits.softmax(-1)[..., :-1], mask_logits.sigmoid())
    background, rim, cup = (votes + 1e-6).log().unbind(1)
    return torch.stack([rim.maximum(cup) - background, cup - rim.maximum(background)], dim=1)


class DiscCupMaskformerForSemanticSegmentation(FundusModel):
    """Two logits a pixel, like the U-Net: the whole disc, and the cup. `labels` has their shape, with values 0 to 1."""

    config_class = DiscCupMaskformerConfig

    def __init__(self, config: DiscCupMaskformerConfig) -> None:
        super().__init__(config)
        self.maskformer = MaskFormerForInstanceSegmentation(library_config(config))
        # It ends Swin as a classifier, and lies on no path to the masks.
        self.encoder.layernorm = nn.Identity()
        self.post_init()
        # DETR's own start. From the library's small one, all the queries give one mask for many steps.
        transformer = self.maskformer.model.transformer_module
        initialization.normal_(transformer.queries_embedder.weight)
        for weight in (each for each in transformer.decoder.parameters() if each.ndim > 1):
            initialization.xavier_uniform_(weight)

    @property
    def encoder(self) -> nn.Module:
        return self.maskformer.model.pixel_level_module.encoder.model

    def forward(self, pixel_values: Tensor, labels: Tensor | None = None) -> SemanticSegmenterOutput:
        height, width = (int(side) for side in pixel_values.shape[-2:])
        outputs = self.maskformer(as_imagenet(pad_to_multiple(pixel_values, 32)))
        classes, masks = outputs.class_queries_logits.float(), outputs.masks_queries_logits.float()
        with torch.autocast(masks.device.type, enabled=False):
            logits = functional.interpolate(disc_cup_logits(classes, masks), scale_factor=4, mode="bilinear")
            loss = None if labels is None else self._loss(classes, masks, pad_to_multiple(labels, 32))
        return SemanticSegmenterOutput(loss=loss, logits=logits[..., :height, :width])

    def _loss(self, class_logits: Tensor, mask_logits: Tensor, labels: Tensor) -> Tensor:
        if (labels < 0).any():
            raise ValueError("MaskFormer matches whole masks, so every label must be known: 0 to 1.")
        disc, cup = labels.float().unbind(1)
        parts = torch.stack([1 - disc, (disc - cup).clamp(min=0), cup], dim=1)
        classes = [(each.amax((1, 2)) > 0.5).nonzero()[:, 0] for each in parts]
        masks = [each[present] for each, present in zip(parts, classes, strict=True)]
        return sum(self.maskformer.get_loss_dict(mask_logits, class_logits, masks, classes, None).values())
