"""The words and number formats that the page, the PDF and the notebook picture share."""

from retina_hub.result import Analysis, Disc

NOTICE = "For research only. Retina Hub is not a medical device, and a screening result is not a diagnosis."
NOT_ASSESSED = "Not assessed: eye pressure, visual field, disc haemorrhage, nerve fibre layer and other diseases."
NOT_MEASURED = "\N{EN DASH}"
VERDICTS = {
    "refer": "Refer",
    "no_referral": "No sign for referral",
    "ungradable": "Ungradable",
    "error": "Not analysed",
}
DISC_SIZES = {
    "small": "The disc is small for this eye. A small disc can have glaucoma at a ratio that looks normal.",
    "average": "The disc is of average size for this eye.",
    "large": "The disc is large for this eye. A large disc can have a large cup in health.",
    None: "This photograph does not allow the disc's size to be judged.",
}
# Column name: label, format.
VESSEL_MEASURES = {
    "avr": ("Artery-to-vein ratio", "{:.2f}"),
    "crae_px": ("Artery calibre (CRAE)", "{:.1f} px"),
    "crve_px": ("Vein calibre (CRVE)", "{:.1f} px"),
    "crae_um": ("Artery calibre (CRAE)", "{:.0f} µm"),
    "crve_um": ("Vein calibre (CRVE)", "{:.0f} µm"),
    "vessel_density": ("Vessel density", "{:.1%}"),
    "fractal_dimension": ("Fractal dimension", "{:.2f}"),
    "tortuosity": ("Tortuosity (arc over chord)", "{:.3f}"),
}


def ratio(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:.2f}"


def percent(probability: float | None) -> str:
    """Never 0% or 100%, which no screening test can claim."""
    if probability is None:
        return NOT_MEASURED
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def outcome(analysis: Analysis) -> str:
    """A key of VERDICTS."""
    return analysis.screening or analysis.status


def eye_name(analysis: Analysis) -> str:
    return f"{analysis.eye.capitalize()} eye" if analysis.eye else "Side unknown"


def headline(analysis: Analysis) -> str:
    parts = [VERDICTS[outcome(analysis)]]
    if analysis.vcdr is not None:
        parts += [f"vCDR {ratio(analysis.vcdr)}", eye_name(analysis)]
    if analysis.original is not None:
        parts.append("Corrected")
    return "  ·  ".join(parts)


def reasons(analysis: Analysis) -> str:
    return (analysis.explanation if analysis.status == "ok" else analysis.reason) or ""


def interval(analysis: Analysis) -> str:
    if analysis.vcdr_low is not None:
        return f"90% interval {ratio(analysis.vcdr_low)} to {ratio(analysis.vcdr_high)}"
    return "No interval: " + ("corrected by hand" if analysis.calibration else "uncalibrated weights")


def probability_note(analysis: Analysis) -> str:
    if analysis.glaucoma_probability is None:
        return "These weights are not calibrated, so the referral rules alone decide."
    threshold, prevalence = percent(analysis.referral_threshold), percent(analysis.assumed_prevalence)
    return f"Refers from {threshold}. Assumes that {prevalence} of the eyes screened have glaucoma."


def narrowest_rim(disc: Disc) -> str:
    return f"Narrowest rim: {ratio(disc.narrowest_rim)} at {disc.narrowest_rim_clock_hour} o'clock."


def before_correction(original: Analysis) -> str:
    """What the models said by themselves."""
    parts = [VERDICTS[outcome(original)].lower()]
    if original.vcdr is not None:
        parts.append(f"vCDR {ratio(original.vcdr)}")
    if original.glaucoma_probability is not None:
        parts.append(f"probability {percent(original.glaucoma_probability)}")
    return f"Corrected by hand. The models' own result: {', '.join(parts)}."


def vessel_measures(analysis: Analysis) -> dict[str, str]:
    """The main measures by label. Microns replace pixels where there is a scale."""
    shown = dict.fromkeys((label for label, _ in VESSEL_MEASURES.values()), NOT_MEASURED)
    for column, (label, pattern) in VESSEL_MEASURES.items():
        if (value := analysis.vessels.get(column)) is not None:
            shown[label] = pattern.format(value)
    return shown
