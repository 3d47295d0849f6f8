"""MaskFormer's input and output are those of the U-Net."""

from retina_hub.models.unet.image_processing_unet import DiscCupUnetImageProcessor


class DiscCupMaskformerImageProcessor(DiscCupUnetImageProcessor):
    """From photographs and disc boxes to MaskFormer's input, and from its output to masks and the vCDR."""
