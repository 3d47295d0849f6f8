"""Widths and switches of VAHT-BiSRNet."""

from transformers import PreTrainedConfig


class VahtBisrnetConfig(PreTrainedConfig):
    """With every `use_*` switch off, what is left is a residual U-Net."""

    model_type = "vaht_bisrnet"

    # One output each. `sparse_vessel` takes the labels of sets whose annotators skipped the thin vessels.
    outputs: list[str] | tuple[str, ...] = ("vessel", "artery", "vein", "sparse_vessel")
    output_weights: list[float] | tuple[float, ...] = (1.0, 0.15, 0.15, 0.2)
    bce_weight: float = 1.0
    dice_weight: float = 1.0

    cnn_widths: list[int] | tuple[int, ...] = (32, 48, 64, 96, 128)  # At 1/2 to 1/32.
    fusion_width: int = 64
    texture_width: int = 16
    vit_width: int = 96
    vit_depth: int = 1
    vit_heads: int = 12
    vit_patch_size: int = 16
    msvt_widths: list[int] | tuple[int, ...] = (16, 32, 96, 224)  # P2 to P5.
    msvt_window: int = 8
    refinement_steps: int = 2
    # The reach of the ViT's attention and of channel pooling: the training patch, so that any size behaves alike.
    context_size: int = 256

    use_vit: bool = True
    use_texture: bool = True
    use_msvt: bool = True
    use_hff: bool = True
    use_bisrnet: bool = True
    use_se_cbam: bool = True

    def __post_init__(self, **kwargs: object) -> None:
        super().__post_init__(**kwargs)
        self.id2label = dict(enumerate(self.outputs))
        self.label2id = {name: index for index, name in enumerate(self.outputs)}
