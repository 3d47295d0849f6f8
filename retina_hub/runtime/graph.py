"""Networks as OpenVINO graphs, exported once from their PyTorch classes into the user's cache."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from retina_hub.runtime.weights import Model, WeightsError

PACKAGE = Path(__file__).parents[1]
# Marks our name for an output among those that compiling adds.
OUTPUT_PREFIX = "output:"


def import_openvino() -> ModuleType:
    """Importing OpenVINO reports to an analytics service, unless its telemetry package seems to be missing."""
    hidden = "openvino_telemetry" not in sys.modules
    if hidden:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    finally:
        if hidden:
            del sys.modules["openvino_telemetry"]
    return openvino


def cache_folder() -> Path:
    return Path(os.environ.get("RETINA_HUB_CACHE") or user_cache_path("retina-hub"))


def graph_path(model: Model) -> Path:
    """Keyed by the weights, the code that defines the networks and the runtime's version."""
    sources = [*sorted((PACKAGE / "models").rglob("*.py")), PACKAGE / "runtime/eager.py", PACKAGE / "runtime/export.py"]
    key = hashlib.sha256((model.digest + import_openvino().get_version()).encode())
    for source in sources:
        key.update(source.read_bytes())
    return cache_folder() / f"{key.hexdigest()[:24]}.xml"


def export_missing(models: Iterable[Model]) -> None:
    """Export in another process, which keeps `torch` and `ultralytics` out of this one."""
    paths = {model.folder: graph_path(model) for model in models}
    if all(path.exists() for path in paths.values()):
        return
    from filelock import FileLock

    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "export.lock"):
        if not (arguments := [str(each) for pair in paths.items() if not pair[1].exists() for each in pair]):
            return
        print("Preparing the networks for this computer. This happens once, and takes a minute.", file=sys.stderr)
        finished = subprocess.run(
            [sys.executable, "-P", "-m", "retina_hub.runtime.export", *arguments],
            env=os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONUTF8": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            encoding="utf-8",
        )
    if finished.returncode:
        raise WeightsError(finished.stderr.strip().rpartition("\n")[2] or "The export of the networks was killed.")


class GraphNetwork:
    """Safe to call from several threads."""

    def __init__(self, model: Model, full_precision: bool) -> None:
        openvino = import_openvino()
        # OpenVINO sets up its bridge to numpy on first use, and deadlocks if two threads are first at once.
        openvino.Type.f32.to_dtype()
        core = openvino.Core()
        use_bf16 = not full_precision and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = {
            # Named outright, because on Arm the default is fp16.
            "INFERENCE_PRECISION_HINT": "bf16" if use_bf16 else "f32",
            "ENABLE_CPU_PINNING": False,
            "CACHE_DIR": str(cache_folder() / "compiled"),
        }
        self.compiled = core.compile_model(graph_path(model), "CPU", settings)
        self.outputs = {
            name.removeprefix(OUTPUT_PREFIX): index
            for index, output in enumerate(self.compiled.outputs)
            for name in output.names
            if name.startswith(OUTPUT_PREFIX)
        }
        self.idle: SimpleQueue[Any] = SimpleQueue()

    def __call__(self, picture: np.ndarray) -> dict[str, np.ndarray]:
        try:
            request = self.idle.get_nowait()
        except Empty:
            request = self.compiled.create_infer_request()
        outputs = request.infer(picture[None])
        self.idle.put(request)
        return {name: outputs[index][0] for name, index in self.outputs.items()}
