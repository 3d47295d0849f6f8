"""What the `/analyze` endpoint answers. Gradio publishes these types as its schema."""

from base64 import b64encode
from typing import Literal, TypedDict, cast

import numpy as np

from retina_hub.report import table
from retina_hub.result import Analysis, Eye, Screening, Status
from retina_hub.ui.downloads import mask_files


class Result(TypedDict):
    status: Status
    reason: str | None
    eye: Eye | None
    vcdr: float | None
    vcdr_low: float | None
    vcdr_high: float | None
    glaucoma_probability: float | None
    screening: Screening | None
    explanation: str | None
    disc_size: Literal["small", "average", "large"] | None
    disc_outline: list[list[float]] | None
    cup_outline: list[list[float]] | None
    details: dict[str, table.Cell]
    """The other columns of `results.csv`."""


def answer(analysis: Analysis) -> tuple[Result, dict[str, str]]:
    """The result, and the masks as PNGs in base64."""
    details, disc = table.row(analysis), analysis.disc
    result = {name: details.pop(name) for name in Result.__annotations__ if name in details} | {
        "disc_outline": disc and _listed(disc.outline),
        "cup_outline": disc and _listed(disc.cup_outline),
        "details": details,
    }
    return cast(Result, result), {column: b64encode(png).decode() for column, png in mask_files(analysis).items()}


def _listed(outline: np.ndarray | None) -> list[list[float]] | None:
    return None if outline is None else outline.astype(float).round(1).tolist()
