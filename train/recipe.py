"""A recipe: everything that decides a training run, read from YAML."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml


@dataclass(frozen=True)
class Recipe:
    task: str
    model_type: str
    sets: dict[str, float]
    """Each set's share of the samples."""
    steps: int
    batch_size: int
    """For each process."""
    learning_rate: float
    optimizer: Literal["muon", "adamw"] = "muon"
    weight_decay: float = 0.05
    seed: int = 0
    compile: bool = False
    """`torch.compile` costs minutes at the start and needs a C++ compiler, so it suits long runs."""
    config: dict[str, Any] = field(default_factory=dict)
    processing: dict[str, Any] = field(default_factory=dict)
    pretrained_encoder: str | None = None
    """The weights that the encoder starts from: `timm`'s, or for MaskFormer a Swin of the Hub."""
    pretrained_model: str | None = None
    """A whole MaskFormer to start from, in place of `pretrained_encoder`."""
    augmentation: Literal["cameras", "paper"] = "cameras"
    split: tuple[float, float, float] | None = None
    """Shares of every photograph to train on, hold back and test, in place of the sets' own splits."""
    camera_strength: float = 1.0
    patch_size: int = 256
    sparse_sets: list[str] = field(default_factory=list)
    """Sets traced without their thin vessels. They train an output of their own."""
    tessellated_share: float = 0.0
    """The share of traced photographs that get a painted choroid."""
    diseased_share: float = 0.0
    """The share that get painted haemorrhages and exudates."""
    cup_variation: float = 0.0
    """The share of discs whose cup is resized."""
    atrophy_share: float = 0.0
    """The share of discs that get painted atrophy beside them."""
    teachers: list[str] = field(default_factory=list)
    """Cup models' folders. They label the photographs that have no outlines, and have these shares in the others."""
    teachers_outline_share: float = 0.2
    teachers_risk_share: float = 0.75

    @classmethod
    def read(cls, path: Path, overrides: list[str]) -> "Recipe":
        """Each override is a line of YAML that replaces one setting, such as `seed: 1`."""
        settings = yaml.safe_load(path.read_text(encoding="utf-8"))
        for override in overrides:
            settings |= yaml.safe_load(override)
        return cls(**settings)
