"""Settings of the disc and cup U-Net."""

from transformers import PreTrainedConfig


class DiscCupUnetConfig(PreTrainedConfig):
    model_type = "disc_cup_unet"

    # A `timm` architecture with features at 1/2 to 1/32.
    encoder: str = "mobilenetv2_100"
    decoder_widths: list[int] | tuple[int, ...] = (96, 48, 32, 16)  # At 1/16 to 1/2.
    bce_weight: float = 1.0
    dice_weight: float = 1.0
    # With both at 0, the model has neither of these two heads.
    glaucoma_weight: float = 0.1
    eye_weight: float = 0.05

    def __post_init__(self, **kwargs: object) -> None:
        super().__post_init__(**kwargs)
        self.id2label = {0: "disc", 1: "cup"}
        self.label2id = {"disc": 0, "cup": 1}
