"""Settings of the YOLO11 disc detector."""

from transformers import PreTrainedConfig


class Yolo11DiscConfig(PreTrainedConfig):
    model_type = "yolo11_disc"

    scale: str = "n"
    # The weights of the three loss terms, as in `ultralytics`.
    box_weight: float = 7.5
    class_weight: float = 1.0
    dfl_weight: float = 1.5

    def __post_init__(self, **kwargs: object) -> None:
        super().__post_init__(**kwargs)
        self.id2label = {0: "optic_disc"}
        self.label2id = {"optic_disc": 0}
