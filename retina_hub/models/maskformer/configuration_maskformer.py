"""Settings of the disc and cup MaskFormer. The defaults are those of Swin-Base."""

from transformers import PreTrainedConfig


class DiscCupMaskformerConfig(PreTrainedConfig):
    model_type = "disc_cup_maskformer"

    swin_width: int = 128
    swin_depths: list[int] | tuple[int, ...] = (2, 2, 18, 2)
    swin_heads: list[int] | tuple[int, ...] = (4, 8, 16, 32)
    swin_window: int = 7
    drop_path_rate: float = 0.1
    decoder_width: int = 256
    decoder_depth: int = 6
    queries: int = 100

    def __post_init__(self, **kwargs: object) -> None:
        super().__post_init__(**kwargs)
        self.id2label = {0: "disc", 1: "cup"}
        self.label2id = {"disc": 0, "cup": 1}
