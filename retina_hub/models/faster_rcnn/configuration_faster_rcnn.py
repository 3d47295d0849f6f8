"""Settings of the Faster R-CNN disc detector."""

from transformers import PreTrainedConfig


class FasterRcnnDiscConfig(PreTrainedConfig):
    model_type = "faster_rcnn_disc"

    # A `timm` architecture with features at 1/8 to 1/32. No disc is small enough to need 1/4.
    encoder: str = "resnet50"
    pyramid_width: int = 256
    # The sides of the square anchors at each of those three levels, in pixels.
    anchor_sizes: list[list[int]] | tuple[tuple[int, ...], ...] = ((32, 45), (64, 90), (128, 181))
    # Far fewer than for everyday scenes, since a photograph has one disc.
    trained_regions: int = 32
    proposals: int = 16

    def __post_init__(self, **kwargs: object) -> None:
        super().__post_init__(**kwargs)
        self.id2label = {0: "optic_disc"}
        self.label2id = {"optic_disc": 0}
