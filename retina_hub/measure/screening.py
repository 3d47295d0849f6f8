"""From a measured disc to a screening result, with its reasons."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from retina_hub.result import Analysis, Disc, RiskShare

PAPER_VCDR = 0.5
# The findings that always refer (Foster et al. 2002).
REFERRAL_VCDR, REFERRAL_RIM, REFERRAL_ASYMMETRY = 0.7, 0.1, 0.2
# The sets have too few smaller cups to calibrate on, and a cup that was missed has no edge to be unsure about.
LOWEST_UPPER_BOUND = 0.3

LABELS = {
    "vcdr": "Vertical cup-to-disc ratio",
    "narrowest_polar_rim": "Narrowest upper or lower rim",
    "appearance": "Learned score of the disc's appearance",
}


def risk_inputs(disc: Disc, appearance: float | None) -> dict[str, float]:
    measured = {"vcdr": disc.vcdr, "narrowest_polar_rim": disc.narrowest_polar_rim}
    return measured if appearance is None else measured | {"appearance": appearance}


@dataclass(frozen=True)
class RiskModel:
    """Logistic regression: a typical eye's log-odds, plus a share for each input's distance from its typical value."""

    typical_log_odds: float
    typical: dict[str, float]
    slopes: dict[str, float]
    threshold: float

    def shares(self, inputs: dict[str, float]) -> tuple[RiskShare, ...]:
        return tuple(
            RiskShare(name, LABELS[name], inputs[name], slope * (inputs[name] - self.typical[name]))
            for name, slope in self.slopes.items()
        )

    def probability(self, inputs: dict[str, float]) -> float:
        return 1 / (1 + math.exp(-self.typical_log_odds - sum(share.log_odds for share in self.shares(inputs))))


@dataclass(frozen=True)
class Calibration:
    """What `train.calibrate` fitted to one set of weights."""

    prevalence: float
    risk: RiskModel
    corrected_risk: RiskModel
    """For outlines that a person drew. It has no learned score."""
    interval_base: float
    interval_slope: float
    widest_interval: float

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Calibration:
        models: dict[str, Any] = {name: RiskModel(**record[name]) for name in ("risk", "corrected_risk")}
        return cls(**record | models)

    def reach(self, slack: float) -> float:
        """How far one side of the interval lies from the ratio."""
        return self.interval_base + self.interval_slope * 2 * slack

    def interval(self, vcdr: float, slack: tuple[float, float]) -> tuple[float, float]:
        """Each side follows its own slack, so doubt that there is a cup at all does not suggest a large one."""
        down, up = map(self.reach, slack)
        return max(vcdr - down, 0.0), min(max(vcdr + up, LOWEST_UPPER_BOUND), 1.0)


def referral_rules(disc: Disc) -> tuple[str, ...]:
    """Judged at the two decimals that are shown, so that a reader never sees 0.70 pass."""
    rules = []
    if round(disc.vcdr, 2) >= REFERRAL_VCDR:
        rules.append(f"the vCDR of {disc.vcdr:.2f} is {REFERRAL_VCDR} or more")
    if round(disc.narrowest_polar_rim, 2) <= REFERRAL_RIM:
        rules.append(
            f"the upper or lower rim narrows to {disc.narrowest_polar_rim:.2f} of the disc, {REFERRAL_RIM} or less"
        )
    return tuple(rules)


def screen(analysis: Analysis, disc: Disc, appearance: float | None = None, drawn: bool = False) -> Analysis:
    """The analysis with this disc and its screening result. `drawn` is for outlines that a person drew."""
    rules = referral_rules(disc)
    sentences = [f"Refer because {' and '.join(rules)}."] if rules else []
    refer = bool(rules)
    if calibration := analysis.calibration:
        model = calibration.corrected_risk if drawn else calibration.risk
        inputs = risk_inputs(disc, appearance)
        probability, shares = model.probability(inputs), model.shares(inputs)
        refer |= probability >= model.threshold
        sentences.append(_explain_risk(probability, model.threshold, shares, bool(rules), drawn))
        analysis = replace(
            analysis,
            glaucoma_probability=probability,
            referral_threshold=model.threshold,
            assumed_prevalence=calibration.prevalence,
            risk_shares=shares,
        )
    else:
        only_rules = "" if rules else " Only the referral rules were applied, and none is met."
        sentences.append(f"These weights are not calibrated, so there is no probability or interval.{only_rules}")
    return replace(
        analysis,
        status="ok",
        reason=None,
        disc=disc,
        vcdr=disc.vcdr,
        exceeds_paper_rule=round(disc.vcdr, 2) > PAPER_VCDR,
        referral_rules=rules,
        screening="refer" if refer else "no_referral",
        explanation=" ".join(sentences),
    )


def _explain_risk(probability: float, threshold: float, shares: tuple[RiskShare, ...], ruled: bool, drawn: bool) -> str:
    subject = "From the corrected outlines alone, the" if drawn else "The"
    side = "reaches" if probability >= threshold else "is below"
    sentence = f"{subject} probability of glaucoma {side} the referral threshold of {threshold:.0%}"
    if probability >= threshold:
        largest = max(shares, key=lambda share: share.log_odds)
        return f"{sentence}, raised most by the {largest.label.lower()}."
    return f"{sentence}." if ruled else f"{sentence}, and neither the ratio nor the rim meets a referral rule."
