"""VAHT-BiSRNet, from "An Efficient Hybrid Vision Transformer for Topology-Preserving Retinal Vessel Segmentation"."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.modeling_outputs import SemanticSegmenterOutput

from .common import ConvNorm, FundusModel, pad_to_multiple, resize_like, segmentation_loss
from .configuration_vaht_bisrnet import VahtBisrnetConfig
from .encoders_vaht_bisrnet import (
    CnnStream,
    MultiScaleTransformer,
    TextureFilters,
    TextureStream,
    VitStream,
)


class SeparableConv(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False), ConvNorm(width, width, 1))


class HybridFeatureFusion(nn.Module):
    """HFF-Net: a gated residual mix of local and global features, then texture through an attention gate."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        width = config.fusion_width
        self.mix = nn.Sequential(ConvNorm((1 + config.use_vit) * width, width, 1), SeparableConv(width))
        self.mix_gate = nn.Conv2d(width, width, 1)
        self.texture_gate = nn.Conv2d(width, 1, 1) if config.use_texture else None
        self.compact = ConvNorm(width, width, 1)

    def forward(self, local: Tensor, vit: Tensor | None, texture: Tensor | None) -> Tensor:
        mixed = self.mix(local if vit is None else torch.cat([local, vit], dim=1))
        fused = local + self.mix_gate(mixed).sigmoid() * mixed
        if self.texture_gate is not None:
            fused = fused + self.texture_gate(fused).sigmoid() * texture
        return self.compact(fused)


class BidirectionalRefinement(nn.Module):
    """BiSRNet: each side repeatedly takes a learned share of the other (equations 8 to 10)."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        width, steps = config.fusion_width, range(config.refinement_steps)
        self.to_local = nn.ModuleList(SeparableConv(width) for _ in steps)
        self.to_global = nn.ModuleList(SeparableConv(width) for _ in steps)
        self.fuse = ConvNorm(2 * width, width, 1)

    def forward(self, local: Tensor, context: Tensor) -> Tensor:
        for to_local, to_global in zip(self.to_local, self.to_global, strict=True):
            local, context = local + to_local(context), context + to_global(local)
        return self.fuse(torch.cat([local, context], dim=1))


class SeCbam(nn.Module):
    """Squeeze-and-excitation, then CBAM's channel and spatial attention (equations 11 and 12)."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        width = config.fusion_width
        self.tile = config.context_size // 8
        self.excite, self.channel = (
            nn.Sequential(nn.Conv2d(width, width // 4, 1), nn.ReLU(), nn.Conv2d(width // 4, width, 1)) for _ in range(2)
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, features: Tensor) -> Tensor:
        tile = [min(self.tile, int(side)) for side in features.shape[-2:]]
        mean, peak = (pool(features, tile, ceil_mode=True) for pool in (functional.avg_pool2d, functional.max_pool2d))
        excited = 2 * self.excite(mean).sigmoid()
        # The pools of the excited features are the excited pools, so both gates apply in one pass.
        gate = excited * 2 * (self.channel(excited * mean) + self.channel(excited * peak)).sigmoid()
        features = features * functional.interpolate(gate, size=features.shape[-2:], mode="bilinear")
        summary = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], dim=1)
        return features * self.spatial(summary).sigmoid()


class Decoder(nn.Module):
    """Climbs from 1/8 to 1/2 through the skips. Each of its last cells predicts 2 x 2 pixels."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        half, quarter = config.cnn_widths[:2]
        self.to_quarter = ConvNorm(config.fusion_width, quarter, relu=False)
        self.quarter = nn.Sequential(ConvNorm(quarter, quarter), ConvNorm(quarter, half, relu=False))
        self.half_size = ConvNorm(half, half)
        self.head = nn.Conv2d(half, 4 * len(config.outputs), 3, padding=1)

    def forward(self, features: Tensor, half: Tensor, quarter: Tensor) -> Tensor:
        features = self.quarter(quarter + resize_like(self.to_quarter(features), quarter))
        return functional.pixel_shuffle(self.head(self.half_size(half + resize_like(features, half))), 2)


class VahtBisrnetForSemanticSegmentation(FundusModel):
    """One logit a pixel for each of `config.outputs`, at the input's size, whatever that is.

    `labels` has the logits' shape, with values 0 to 1, or -1 where unknown. Artery and vein are judged on
    vessel pixels only, so their labels are -1 elsewhere.
    """

    config_class = VahtBisrnetConfig

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__(config)
        self.cnn = CnnStream(config)
        self.vit = VitStream(config) if config.use_vit else None
        self.texture = TextureStream(config) if config.use_texture else None
        self.msvt = MultiScaleTransformer(config) if config.use_msvt else None
        self.hff = HybridFeatureFusion(config) if config.use_hff else None
        self.bisrnet = BidirectionalRefinement(config) if config.use_bisrnet else None
        self.attention = SeCbam(config) if config.use_se_cbam else nn.Identity()
        self.decoder = Decoder(config)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, TextureFilters):
            initialization.copy_(module.kernels, module.bank())

    def forward(self, pixel_values: Tensor, labels: Tensor | None = None) -> SemanticSegmenterOutput:
        height, width = (int(side) for side in pixel_values.shape[-2:])
        pixels = 4 * pad_to_multiple(pixel_values, 32) - 2

        local, (half, quarter) = self.cnn(pixels)
        vit = None if self.vit is None else resize_like(self.vit(pixels), local)
        texture = None if self.texture is None else self.texture(pixels)
        if self.hff is None:
            local = sum((stream for stream in (vit, texture) if stream is not None), local)
        else:
            local = self.hff(local, vit, texture)

        context = local
        if self.msvt is not None:
            context, fine = self.msvt(pixels)
            quarter = quarter + fine
        features = local + context if self.bisrnet is None else self.bisrnet(local, context)
        logits = self.decoder(self.attention(features), half, quarter)[..., :height, :width]

        loss = None
        if labels is not None:
            losses = segmentation_loss(logits, labels, self.config.bce_weight, self.config.dice_weight)
            loss = (losses * losses.new_tensor(self.config.output_weights)).sum()
        return SemanticSegmenterOutput(loss=loss, logits=logits)
