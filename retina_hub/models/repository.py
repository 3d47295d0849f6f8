"""Writes a model as a folder that stands alone on the Hub."""

import copy
import json
import re
from importlib import import_module
from inspect import getsource
from pathlib import Path
from typing import Any

import torch

from retina_hub.models import ARCHITECTURES

PACKAGE_IMPORT = re.compile(r"^from (retina_hub[\w.]*)\.(\w+) import", re.MULTILINE)


def remote_code(model_type: str) -> dict[str, str]:
    """The source files of a model and its processor by name, flattened, since remote code can import only siblings."""
    model, processor, _ = ARCHITECTURES[model_type]
    files, waiting = {}, [model.__module__, processor.__module__]
    while waiting:
        module = waiting.pop()
        source = getsource(import_module(module))
        files[f"{module.rpartition('.')[2]}.py"] = PACKAGE_IMPORT.sub(r"from .\2 import", source)
        waiting += [f"{package}.{name}" for package, name in PACKAGE_IMPORT.findall(source)]
    return files


def write_code(folder: Path, model_type: str) -> None:
    for name, source in remote_code(model_type).items():
        (folder / name).write_text(source, encoding="utf-8", newline="\n")


def save_repository(model: Any, processor: Any, folder: Path) -> None:
    """Save weights, settings and code. The weights are stored as fp16, and load as fp32, which a CPU needs."""
    stored = copy.deepcopy(model).to("cpu", torch.float16, memory_format=torch.contiguous_format)
    if not all(tensor.isfinite().all() for tensor in stored.state_dict().values()):
        raise ValueError("The weights are not finite in fp16. The training run has probably diverged.")
    stored.save_pretrained(folder)
    processor.save_pretrained(folder)
    write_code(folder, model.config.model_type)

    task_class = ARCHITECTURES[model.config.model_type].task_class
    classes = {"AutoConfig": model.config, "AutoModel": model, task_class.__name__: model}
    _update(folder / "config.json", dtype="float32", auto_map=_auto_map(classes))
    _update(folder / "preprocessor_config.json", auto_map=_auto_map({"AutoImageProcessor": processor}))


def _auto_map(objects: dict[str, Any]) -> dict[str, str]:
    return {auto: f"{type(each).__module__.rpartition('.')[2]}.{type(each).__name__}" for auto, each in objects.items()}


def _update(path: Path, **settings: Any) -> None:
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings, indent=2, sort_keys=True) + "\n")
