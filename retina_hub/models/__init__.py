"""Importing this registers the networks, their image processors and the pipeline with `transformers`."""

from typing import Any, NamedTuple

from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModel,
    AutoModelForObjectDetection,
    AutoModelForSemanticSegmentation,
)

from retina_hub.models.faster_rcnn.image_processing_faster_rcnn import FasterRcnnDiscImageProcessor
from retina_hub.models.faster_rcnn.modeling_faster_rcnn import FasterRcnnDiscForObjectDetection
from retina_hub.models.maskformer.image_processing_maskformer import DiscCupMaskformerImageProcessor
from retina_hub.models.maskformer.modeling_maskformer import DiscCupMaskformerForSemanticSegmentation
from retina_hub.models.unet.image_processing_unet import DiscCupUnetImageProcessor
from retina_hub.models.unet.modeling_unet import DiscCupUnetForSemanticSegmentation
from retina_hub.models.vaht_bisrnet.image_processing_vaht_bisrnet import VahtBisrnetImageProcessor
from retina_hub.models.vaht_bisrnet.modeling_vaht_bisrnet import VahtBisrnetForSemanticSegmentation
from retina_hub.models.yolo11.image_processing_yolo11 import Yolo11DiscImageProcessor
from retina_hub.models.yolo11.modeling_yolo11 import Yolo11DiscForObjectDetection
from retina_hub.pipeline import register_pipeline


class Architecture(NamedTuple):
    model: Any
    processor: Any
    task_class: Any


ARCHITECTURES = {
    each.model.config_class.model_type: each
    for each in (
        Architecture(VahtBisrnetForSemanticSegmentation, VahtBisrnetImageProcessor, AutoModelForSemanticSegmentation),
        Architecture(Yolo11DiscForObjectDetection, Yolo11DiscImageProcessor, AutoModelForObjectDetection),
        Architecture(FasterRcnnDiscForObjectDetection, FasterRcnnDiscImageProcessor, AutoModelForObjectDetection),
        Architecture(
            DiscCupMaskformerForSemanticSegmentation, DiscCupMaskformerImageProcessor, AutoModelForSemanticSegmentation
        ),
        Architecture(DiscCupUnetForSemanticSegmentation, DiscCupUnetImageProcessor, AutoModelForSemanticSegmentation),
    )
}

for model_type, (model, processor, task_class) in ARCHITECTURES.items():
    AutoConfig.register(model_type, model.config_class)
    AutoModel.register(model.config_class, model)
    task_class.register(model.config_class, model)
    AutoImageProcessor.register(model.config_class, image_processor_classes={"pil": processor})

register_pipeline()
