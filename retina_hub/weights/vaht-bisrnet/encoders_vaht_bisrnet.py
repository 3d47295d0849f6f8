"""VAHT-BiSRNet's encoders: the CNN, ViT and texture streams, and the multi-scale shifted-window transformer."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .common import ConvNorm, resize_like
from .configuration_vaht_bisrnet import VahtBisrnetConfig


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(ConvNorm(width, width), ConvNorm(width, width, relu=False))

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.body(features))


class FeaturePyramid(nn.Module):
    """Sums levels from the coarsest down to the finest."""

    def __init__(self, widths: list[int] | tuple[int, ...], width: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(ConvNorm(level, width, 1, relu=False) for level in widths)

    def forward(self, levels: list[Tensor]) -> Tensor:
        *finer, merged = (lateral(level) for lateral, level in zip(self.laterals, levels, strict=True))
        for level in reversed(finer):
            merged = level + resize_like(merged, level)
        return merged


class CnnStream(nn.Module):
    """A ResNet, an FPN, and dilated branches summed with learned weights (equations 6 and 7)."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        widths, width = config.cnn_widths, config.fusion_width
        stem = nn.Sequential(ConvNorm(3, widths[0], 4, stride=2), ConvNorm(widths[0], widths[0]))
        stages = (nn.Sequential(ConvNorm(a, b, stride=2), ResidualBlock(b)) for a, b in pairwise(widths))
        self.stages = nn.ModuleList([stem, *stages])
        self.pyramid = FeaturePyramid(widths[2:], width)
        # Each branch's batch-norm scale is its fusion weight.
        self.branches = nn.ModuleList(ConvNorm(width, width, dilation=rate, relu=False) for rate in (1, 3))

    def forward(self, pixels: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Local features at 1/8, and the skips at 1/2 and 1/4."""
        levels = [pixels]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        merged = self.pyramid(levels[3:])
        return functional.relu(sum((branch(merged) for branch in self.branches), merged)), levels[1:3]


class WindowBlock(nn.Module):
    """A transformer block on (batch, height, width, channels) whose attention stays inside square windows."""

    def __init__(self, width: int, heads: int, window: int, shift: int = 0) -> None:
        super().__init__()
        self.heads, self.window, self.shift = heads, window, shift
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.projection = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def attend(self, tokens: Tensor) -> Tensor:
        height, width, channels = (int(side) for side in tokens.shape[1:])
        side, shift = self.window, self.shift
        rows, columns = math.ceil((height + shift) / side), math.ceil((width + shift) / side)
        # Padding shifts the windows with no mask, and never joins opposite edges as rolling would.
        tokens = functional.pad(
            tokens, (0, 0, shift, columns * side - width - shift, shift, rows * side - height - shift)
        )
        windows = tokens.reshape(-1, side, columns, side * channels).transpose(1, 2).reshape(-1, side * side, channels)
        query, key, value = (
            part.reshape(-1, side * side, self.heads, channels // self.heads).transpose(1, 2)
            for part in self.query_key_value(windows).chunk(3, dim=-1)
        )
        # Written out because the fused kernel's backward pass is several times slower on a CPU.
        weights = (query * (channels // self.heads) ** -0.5 @ key.transpose(-1, -2)).softmax(-1)
        windows = (weights @ value).transpose(1, 2)
        tokens = windows.reshape(-1, columns, side, side * channels).transpose(1, 2)
        return tokens.reshape(-1, rows * side, columns * side, channels)[
            :, shift : shift + height, shift : shift + width
        ]

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.projection(self.attend(self.norm(tokens)))
        return tokens + self.mlp(tokens)


class TransformerStage(nn.Module):
    """Patch embedding, a convolutional position encoding, which fits any size, and transformer blocks."""

    def __init__(self, inputs: int, width: int, patch: int, blocks: list[WindowBlock]) -> None:
        super().__init__()
        self.embedding = nn.Sequential(nn.Conv2d(inputs, width, patch, patch, bias=False), nn.BatchNorm2d(width))
        self.position = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.blocks = nn.Sequential(*blocks)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.embedding(features)
        return self.blocks((tokens + self.position(tokens)).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class VitStream(nn.Sequential):
    def __init__(self, config: VahtBisrnetConfig) -> None:
        width, patch = config.vit_width, config.vit_patch_size
        blocks = [WindowBlock(width, config.vit_heads, config.context_size // patch) for _ in range(config.vit_depth)]
        super().__init__(TransformerStage(3, width, patch, blocks), ConvNorm(width, config.fusion_width, 1))


class MultiScaleTransformer(nn.Module):
    """MSVT: 4 px patches, then a plain and a shifted window block at each of P2 to P5."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        window = config.msvt_window
        self.stages = nn.ModuleList()
        for level, (inputs, width) in enumerate(pairwise([3, *config.msvt_widths])):
            blocks = [WindowBlock(width, max(1, width // 32), window, shift) for shift in (0, window // 2)]
            self.stages.append(TransformerStage(inputs, width, 2 if level else 4, blocks))
        self.pyramid = FeaturePyramid(config.msvt_widths[1:], config.fusion_width)
        self.fine = ConvNorm(config.msvt_widths[0], config.cnn_widths[1], 1, relu=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """P3 to P5 merged at 1/8, and P2 for the decoder."""
        levels = [pixels]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return self.pyramid(levels[2:]), self.fine(levels[1])


class TextureFilters(nn.Module):
    """Fixed filters on the green channel: eight Gabor orientations and LBP's eight neighbour comparisons."""

    channels = 16

    def __init__(self) -> None:
        super().__init__()
        # Saved with the weights: `from_pretrained` leaves unsaved buffers uninitialised.
        self.register_buffer("kernels", self.bank())

    @staticmethod
    def bank() -> Tensor:
        y, x = torch.meshgrid(torch.arange(-3.0, 4), torch.arange(-3.0, 4), indexing="ij")
        angles = torch.arange(8)[:, None, None] * math.pi / 8
        across, along = x * angles.cos() + y * angles.sin(), y * angles.cos() - x * angles.sin()
        gabor = torch.exp(-(across**2 + along**2 / 4) / 4.5) * torch.cos(2 * math.pi * across / 5)
        neighbours = [(row, column) for row in (-2, 0, 2) for column in (-2, 0, 2) if row or column]
        lbp = torch.stack([((y == row) & (x == column)).float() for row, column in neighbours])
        lbp[:, 3, 3] = -1
        return torch.cat([(gabor - gabor.mean((1, 2), keepdim=True)) / 8, 2 * lbp])[:, None]

    def forward(self, pixels: Tensor) -> Tensor:
        # A steep ramp stands in for LBP's step, whose bits would flip with rounding between runtimes.
        return functional.conv2d(functional.avg_pool2d(pixels[:, 1:2], 2), self.kernels, padding=3).clamp(-1, 1)


class TextureStream(nn.Module):
    """The fixed filters and a small U-Net."""

    def __init__(self, config: VahtBisrnetConfig) -> None:
        super().__init__()
        width = config.texture_width
        self.filters = TextureFilters()
        self.fine = nn.Sequential(
            ConvNorm(self.filters.channels, width, stride=2), ConvNorm(width, 2 * width, stride=2)
        )
        self.coarse = nn.Sequential(ConvNorm(2 * width, 2 * width, stride=2), ConvNorm(2 * width, 2 * width))
        self.merge = ConvNorm(4 * width, config.fusion_width, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        fine = self.fine(self.filters(pixels))
        return self.merge(torch.cat([fine, resize_like(self.coarse(fine), fine)], dim=1))
