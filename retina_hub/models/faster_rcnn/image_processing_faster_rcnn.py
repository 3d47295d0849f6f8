"""Faster R-CNN's input and output are those of the other detector."""

from retina_hub.models.yolo11.image_processing_yolo11 import Yolo11DiscImageProcessor


class FasterRcnnDiscImageProcessor(Yolo11DiscImageProcessor):
    """From photographs to the detector's input, and from its output to one box each."""
