"""A visitor's photographs and corrections. They hold no pixels, so memory does not grow with visitors."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from secrets import token_hex

import numpy as np

from retina_hub.analysis import analyze
from retina_hub.photo.photograph import MAX_MEGABYTES
from retina_hub.report import table
from retina_hub.result import Analysis, Eye, Point
from retina_hub.review import correct, cup_through, move_outline

EXAMPLE = Path(str(files("skimage") / "data" / "retina.jpg"))
ANALYSIS_THREADS = 3
CACHED_ANALYSES = 8
NOT_UPLOADED = f"The file did not arrive. It may be larger than {MAX_MEGABYTES} MB."
DELETED = "The server deletes photographs and results within the hour, and no longer has this. Upload it again."
URGENCY = ("refer", "ungradable", "error", "no_referral")


@dataclass(frozen=True, eq=False)
class Correction:
    """Everything that the clinician has changed so far."""

    eye: Eye | None = None
    disc_at: Point | None = None
    disc_outline: np.ndarray | None = None
    cup_outline: np.ndarray | None = None
    no_cup: bool = False

    def after_click(self, analysis: Analysis, tool: str, point: Point) -> "Correction":
        disc = analysis.disc
        if tool == "find" or disc is None:
            return Correction(eye=self.eye, disc_at=point)
        if tool == "disc":
            return replace(self, disc_outline=move_outline(disc.outline, point))
        cup = cup_through(disc, point) if disc.cup_outline is None else move_outline(disc.cup_outline, point)
        return replace(self, cup_outline=cup, no_cup=False)


@dataclass(eq=False)
class Case:
    """One photograph."""

    name: str
    path: Path | None
    """None when the upload failed."""
    history: list[Correction] = field(default_factory=list)
    row: table.Row = field(default_factory=dict)
    """The latest result. Empty until there is one."""
    id: str = field(default_factory=lambda: token_hex(8))

    @property
    def correction(self) -> Correction:
        return self.history[-1] if self.history else Correction()

    @property
    def is_deleted(self) -> bool:
        return self.path is not None and not self.path.exists()

    @property
    def outcome(self) -> str:
        return str(self.row["screening"] or self.row["status"])

    def record(self, analysis: Analysis) -> Analysis:
        self.row = {"file": self.name, **table.row(analysis)}
        return analysis


@dataclass
class Visit:
    """What one browser tab has open."""

    case: Case | None = None
    pair: list[Case | None] = field(default_factory=lambda: [None, None])
    batch: list[Case] = field(default_factory=list)

    def find(self, case_id: str) -> Case:
        for case in (self.case, *self.pair, *self.batch):
            if case is not None and case.id == case_id:
                return case
        raise ValueError(DELETED)

    def by_risk(self) -> list[Case]:
        """The batch's finished cases, with those that need attention first."""

        def urgency(case: Case) -> tuple[float, ...]:
            probability, vcdr = case.row["glaucoma_probability"], case.row["vcdr"]
            return URGENCY.index(case.outcome), -float(probability or 0), -float(vcdr or 0)

        return sorted((case for case in self.batch if case.row), key=urgency)


class Analyzer:
    """Turns cases into analyses. It keeps the latest few, so that a correction runs no network."""

    def __init__(self, weights: str | None) -> None:
        self.weights = weights
        self._cached = lru_cache(CACHED_ANALYSES)(self.analyze)
        # Each thread's allocator keeps the memory it once used, so analysing on the server's many threads would bloat.
        self._threads = ThreadPoolExecutor(ANALYSIS_THREADS)

    def analyze(self, path: Path | None, disc_at: Point | None = None) -> Analysis:
        if path is None:
            return Analysis("error", NOT_UPLOADED)
        return self._threads.submit(analyze, path, weights=self.weights, disc_at=disc_at).result()

    def outlined(self, case: Case, disc_at: Point | None) -> Analysis:
        """The models' result, before any outline is moved."""
        if case.is_deleted:
            raise ValueError(DELETED)
        first = self._cached(case.path, None)
        return first if disc_at is None else replace(self._cached(case.path, disc_at), original=first)

    def current(self, case: Case) -> Analysis:
        return case.record(self._apply(case, case.correction))

    def revise(self, case: Case, correction: Correction) -> Analysis:
        """Add a correction to the history. An impossible one raises ValueError and leaves no trace."""
        analysis = self._apply(case, correction)
        case.history.append(correction)
        return case.record(analysis)

    def forget(self) -> None:
        self._cached.cache_clear()

    def _apply(self, case: Case, correction: Correction) -> Analysis:
        analysis = self.outlined(case, correction.disc_at)
        disc, cup, no_cup, eye = correction.disc_outline, correction.cup_outline, correction.no_cup, correction.eye
        if disc is None and cup is None and not no_cup and eye in (None, analysis.eye):
            return analysis
        return correct(analysis, disc_outline=disc, cup_outline=cup, no_cup=no_cup, eye=eye)
