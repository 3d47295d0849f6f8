"""Fit the screening model and the vCDR's interval to a set of weights, on the rows held back from training."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from retina_hub.measure.disc import measure_disc
from retina_hub.measure.screening import Calibration, RiskModel, risk_inputs
from retina_hub.photo.field import find_field
from retina_hub.processing.disc_cup import trace
from retina_hub.runtime.networks import Networks, load_networks
from retina_hub.runtime.weights import BUNDLED, CALIBRATED_ROLES, MANIFEST
from train.data import Case, DataError, load_cases, read_mask, read_pixels

SETS = ["REFUGE", "ORIGA", "Drishti-GS"]
# The way in which each input may raise the risk. A slope of the other sign would be noise, and would explain nothing.
DIRECTIONS = {"vcdr": 1, "narrowest_polar_rim": -1, "appearance": 1}
RIDGE = 1.0
COVERAGE = 0.9
# Few held-back eyes have much slack. A steeper line extrapolates from the others, and refuses eyes that were read well.
STEEPEST_SLOPE = 1.25
# An interval wider than this reaches from a small cup's 0.3 to beyond a referable 0.7.
WIDEST_INTERVAL = 0.45


def observe(networks: Networks, case: Case) -> dict[str, object]:
    """What the experts drew and, where they found the disc, what the networks read."""
    pixels = read_pixels(case)
    mask = read_mask(case, "disc_cup", pixels.shape)
    if (outline := trace(mask > 64)) is None:
        raise DataError(f"{case['disc_cup_file_name']} shows no disc.")
    drawn = risk_inputs(measure_disc(outline, trace(mask > 192), None), None)
    seen = {"set": case["set"], "glaucoma": case["glaucoma"]} | {f"drawn_{name}": drawn[name] for name in drawn}
    if reading := networks.find_disc(pixels, find_field(pixels)):
        disc = measure_disc(reading.outlines.disc, reading.outlines.cup, None)
        excess = (case.get("vcdr") or drawn["vcdr"]) - disc.vcdr
        slack = reading.outlines.vcdr_slack[excess > 0]
        seen |= risk_inputs(disc, reading.appearance) | {"slack": slack, "error": abs(excess)}
    return seen


def fit_risk(inputs: pd.DataFrame, rows: pd.DataFrame, prevalence: float) -> RiskModel:
    """Each set is weighted to one prevalence, so that a camera's look cannot stand in for the diagnosis."""
    sick = rows.glaucoma.to_numpy(bool)
    set_prevalence = rows.groupby("set").glaucoma.transform("mean").to_numpy()
    weights = 0.5 / np.where(sick, set_prevalence, 1 - set_prevalence)
    typical, scale = inputs[~sick].median(), inputs.std() * inputs.columns.map(DIRECTIONS)
    standard = ((inputs - typical) / scale).to_numpy()

    def loss(parameters: np.ndarray) -> float:
        log_odds = parameters[0] + standard @ parameters[1:]
        return weights @ np.logaddexp(0, np.where(sick, -log_odds, log_odds)) + RIDGE * (parameters[1:] ** 2).sum()

    intercept, *slopes = minimize(loss, np.zeros(1 + len(scale)), bounds=[(None, None)] + [(0, None)] * len(scale)).x
    # Fitted at even odds, then moved to the stated prevalence. A threshold at the prevalence refers an eye whose
    # findings are likelier with glaucoma than without, which maximises sensitivity plus specificity.
    typical_log_odds = float(intercept + np.log(prevalence / (1 - prevalence)))
    return RiskModel(typical_log_odds, typical.to_dict(), (slopes / scale).to_dict(), threshold=prevalence)


def fit_interval(rows: pd.DataFrame) -> tuple[float, float]:
    """The base and slope of the best `Calibration.reach` that covers nine experts' ratios in ten, in every set.

    Pooled, a set whose experts agree closely would narrow the interval for one whose experts do not.
    """
    lines = []
    for slope in np.linspace(0, STEEPEST_SLOPE, 26).tolist():
        left_over = (rows.error - slope * 2 * rows.slack).groupby(rows["set"])
        lines.append((max(left_over.agg(np.quantile, COVERAGE, method="inverted_cdf").max(), 0.0), slope))

    def quantile_loss(line: tuple[float, float]) -> float:
        reach = line[0] + line[1] * 2 * rows.slack
        return (reach + (rows.error - reach).clip(lower=0) / (1 - COVERAGE)).mean()

    return min(lines, key=quantile_loss)


def summarise(rows: pd.DataFrame, calibration: Calibration) -> dict[str, float]:
    probability = rows.apply(lambda row: calibration.risk.probability(row.to_dict()), axis=1)
    referred, sick = probability >= calibration.risk.threshold, rows.glaucoma == 1
    figures = {
        "images": len(rows),
        "with_glaucoma": sick.sum(),
        "vcdr_mae": rows.error.mean(),
        "interval_coverage": (rows.error <= calibration.reach(rows.slack)).mean(),
        **{f"auc_{name}": roc_auc_score(sick, rows[name]) for name in ("vcdr", "appearance") if name in rows},
        "auc_glaucoma_probability": roc_auc_score(sick, probability),
        "sensitivity": referred[sick].mean(),
        "specificity": 1 - referred[~sick].mean(),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}


def calibrate(
    data: Annotated[Path, typer.Option(help="A folder of labelled sets.", exists=True, file_okay=False)],
    weights: Annotated[Path, typer.Option(help="The folder that holds fundus-analysis and the models.")] = BUNDLED,
    sets: Annotated[list[str], typer.Option("--set", help="Sets with outlines and diagnoses.")] = SETS,
    prevalence: Annotated[float, typer.Option(help="What the probability assumes.", min=0.001, max=0.9)] = 0.1,
) -> None:
    if not (weights / MANIFEST).is_dir():
        raise typer.BadParameter(f"{weights} has no {MANIFEST} folder to store the calibration in.")
    networks = load_networks(weights)
    rows = pd.DataFrame(observe(networks, case) for case in load_cases(data, sets, "held_back"))
    read = rows.dropna()
    drawn = rows.filter(like="drawn_").rename(columns=lambda name: name.removeprefix("drawn_"))
    calibration = Calibration(
        prevalence,
        fit_risk(read.filter(DIRECTIONS), read, prevalence),
        fit_risk(drawn, rows, prevalence),
        *fit_interval(read),
        WIDEST_INTERVAL,
    )
    record = {
        "weights": networks.weights.digests(CALIBRATED_ROLES),
        "calibration": asdict(calibration),
        "fitted_on": {name: summarise(group, calibration) for name, group in read.groupby("set")},
    }
    (networks.weights.folder / "calibration.json").write_text(text := json.dumps(record, indent=2) + "\n")
    print(text)


if __name__ == "__main__":
    typer.run(calibrate)
