"""The glaucoma paper's own figures, from its tables 3 to 7, under our names. Its "OD" is taken to be the rim."""

_BOXES = ("precision", "recall", "f1", "accuracy", "map_50", "map_75", "map_50_95")
_OUTLINES = ("rim_iou", "cup_iou", "rim_dice", "cup_dice", "vcdr_error", "balanced_accuracy", "balanced_f1")

PUBLISHED = {
    label: dict(zip(names, values, strict=True))
    for label, names, values in (
        ("YOLO11", _BOXES, (0.9987, 0.9987, 0.9987, 0.9974, 0.995, 0.9944, 0.8793)),
        ("Faster R-CNN", _BOXES, (0.9911, 1, 0.9955, 0.9911, 1, 0.98, 0.848)),
        ("U-Net, ResNet-50", _OUTLINES, (0.8422, 0.8502, 0.9114, 0.9147, 0.03, 0.86, 0.86)),
        ("U-Net, VGG16", _OUTLINES, (0.7731, 0.7992, 0.8657, 0.8846, 0.05, 0.84, 0.85)),
        ("U-Net, MobileNetV2", _OUTLINES, (0.8472, 0.8521, 0.915, 0.9158, 0.03, 0.87, 0.87)),
        (
            "MaskFormer",
            (*_OUTLINES, "balanced_precision", "recall", "auc"),
            (0.8829, 0.9109, 0.9383, 0.9371, 0.02, 0.8403, 0.8456, 0.8077, 0.8873, 0.9246),
        ),
    )
}
