"""Imports `ultralytics` offline, and undoes what that import does to the process."""

import os
import tempfile
from functools import cache
from types import ModuleType

import cv2
import numpy as np
import torch
from PIL import Image

PATCHED = ((Image, "open"), (torch, "save"), (cv2, "imread"), (cv2, "imwrite"), (cv2, "imshow"))


@cache
def import_tasks() -> ModuleType:
    """`ultralytics.nn.tasks`, which builds YOLO's network and loss."""
    environment, threads = os.environ.copy(), cv2.getNumThreads()
    originals = [(module, name, getattr(module, name)) for module, name in PATCHED]
    torch_printing = vars(torch._tensor_str.PRINT_OPTS).copy()
    try:
        with tempfile.TemporaryDirectory() as settings, np.printoptions():
            os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=settings)
            from ultralytics.nn import tasks
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        cv2.setNumThreads(threads)
        torch.set_printoptions(**torch_printing)
        for module, name, original in originals:
            setattr(module, name, original)
    return tasks
