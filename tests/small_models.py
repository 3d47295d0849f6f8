"""Settings that shrink the large architectures, for tests of how they are wired."""

SMALL_CONFIGS = {
    "faster_rcnn_disc": {"encoder": "resnet10t", "pyramid_width": 32},
    "disc_cup_maskformer": {
        "swin_width": 16,
        "swin_depths": [2, 2, 2, 2],
        "swin_heads": [1, 1, 2, 2],
        "decoder_width": 32,
        "decoder_depth": 2,
        "queries": 6,
    },
}
