"""A set of weights: three models and the calibration that belongs to them, bundled, in a folder or on the Hub."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from retina_hub.measure.screening import Calibration

BUNDLED = Path(__file__).parents[1] / "weights"
MANIFEST = "fundus-analysis"
FORMAT_VERSION = 1
MODEL_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
ROLES = {
    "vaht_bisrnet": "vessels",
    "yolo11_disc": "detection",
    "faster_rcnn_disc": "detection",
    "disc_cup_unet": "disc_cup",
    "disc_cup_maskformer": "disc_cup",
}
"""Each model type's part in the analysis."""
CALIBRATED_ROLES = ("detection", "disc_cup")


class WeightsError(ValueError):
    """The named weights cannot be used. No others are used in their place."""


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise WeightsError(f"Cannot read {path}: {error}") from error


@dataclass(frozen=True)
class Model:
    name: str
    folder: Path

    @cached_property
    def digest(self) -> str:
        """Of everything that decides its output: the weights, and the settings whatever their layout in the file."""
        config, processing, weights = (self.folder / name for name in MODEL_FILES)
        if not weights.is_file():
            raise WeightsError(f"{self.folder} has no {weights.name}. Only safetensors weights are loaded.")
        if not processing.is_file():
            raise WeightsError(f"{self.folder} has no {processing.name}. Save the image processor there too.")
        settings = json.dumps([read_json(config), read_json(processing)], sort_keys=True)
        return hashlib.sha256(settings.encode() + weights.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Weights:
    models: dict[str, Model]
    """By role."""
    folder: Path
    """The `fundus-analysis` folder."""

    @property
    def versions(self) -> dict[str, str]:
        return {role: f"{model.name} {model.digest[:8]}" for role, model in self.models.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a result could."""
        return hashlib.sha256(f"{self.versions}{self.calibration}".encode()).hexdigest()[:16]

    def modified(self) -> list[int]:
        """When each file was last written."""
        paths = [model.folder / name for model in self.models.values() for name in MODEL_FILES]
        return [path.stat().st_mtime_ns for path in (*paths, self.folder / "calibration.json") if path.exists()]

    def digests(self, roles: tuple[str, ...]) -> dict[str, str]:
        return {role: self.models[role].digest for role in roles}

    @cached_property
    def calibration(self) -> Calibration | None:
        record = self._record_of_these_weights("calibration.json")
        return Calibration.from_dict(record["calibration"]) if record else None

    @cached_property
    def evaluation(self) -> dict[str, Any] | None:
        return self._record_of_these_weights("evaluation.json")

    def _record_of_these_weights(self, name: str) -> dict[str, Any] | None:
        if not (self.folder / name).exists():
            return None
        record = read_json(self.folder / name)
        return record if record["weights"] == self.digests(tuple(record["weights"])) else None


def load_weights(name: str | os.PathLike[str] | None = None) -> Weights:
    """The bundled weights, or those of a folder, a Hub namespace or a repository (`owner/name[@revision]`).

    A folder or repository with a single model replaces the bundled model of its kind.
    """
    folder = BUNDLED if name is None else locate(os.fspath(name))
    if (folder / MANIFEST).is_dir():
        folder /= MANIFEST
    config = read_json(folder / "config.json")
    if role := ROLES.get(config.get("model_type", "")):
        bundled = load_weights()
        model = Model(Path(name or folder).absolute().name, folder)
        weights = Weights(bundled.models | {role: model}, bundled.folder)
    elif config.get("model_type") != "fundus_analysis":
        raise WeightsError(f"{name} holds no Retina Hub model: its model_type is {config.get('model_type')!r}.")
    elif config["format_version"] > FORMAT_VERSION:
        raise WeightsError(f"{name} was written by a newer Retina Hub. Upgrade to use it.")
    else:
        weights = Weights({role: _component(entry, folder) for role, entry in config["components"].items()}, folder)
    weights.fingerprint  # noqa: B018 (reads every file now, so that a broken one is reported here)
    return weights


def _component(entry: dict[str, str], manifest: Path) -> Model:
    """A published manifest pins each model's repository; a local one lies beside the models' folders."""
    if "repo_id" in entry:
        return Model(entry["name"], _download(entry["repo_id"], entry["revision"]))
    return Model(entry["name"], manifest.absolute().parent / entry["name"])


def locate(name: str) -> Path:
    """The folder of this name, or else the downloaded data of this namespace or repository."""
    path = Path(name).expanduser()
    if path.is_dir():
        return path.absolute()
    if path.is_absolute() or name.startswith(".") or len(path.parts) > 2:
        raise WeightsError(f"There is no folder of weights at {name}.")
    repository, _, revision = name.partition("@")
    return _download(repository if "/" in repository else f"{repository}/{MANIFEST}", revision or None)


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # Data only: a repository's code is never fetched or run.
        return Path(snapshot_download(repository, revision=revision, allow_patterns=["*.json", "*.safetensors"]))
    except Exception as error:
        raise WeightsError(f"Cannot load {repository}, as a folder or from the Hub: {error}") from error
