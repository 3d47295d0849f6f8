"""Vessels, optic disc and cup, vCDR and an explained glaucoma screening result from one fundus photograph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retina_hub.analysis import analyze
    from retina_hub.result import Analysis
    from retina_hub.review import compare_eyes, correct

__all__ = ["Analysis", "analyze", "compare_eyes", "correct"]
_MODULES = {"Analysis": "result", "analyze": "analysis", "compare_eyes": "review", "correct": "review"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `retina-hub --help` loads no numerical library.
    if name not in _MODULES:
        raise AttributeError(f"module 'retina_hub' has no attribute {name!r}")
    return getattr(import_module(f"retina_hub.{_MODULES[name]}"), name)
