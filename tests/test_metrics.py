"""Evaluation's figures and calibration's fits, on inputs whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from train.calibrate import fit_interval, fit_risk
from train.metrics import auc, bootstrap, centre_line_dice, dice


def test_auc_agrees_with_scikit_learn_and_punishes_abstention():
    rng = np.random.default_rng(0)
    sick, scores = rng.random(200) < 0.3, rng.integers(10, size=200).astype(float)
    assert auc(sick, scores) == pytest.approx(roc_auc_score(sick, scores))
    assert auc(np.array([True, False]), np.array([np.nan, 0.2])) == 0


def test_cldice_forgives_width_where_dice_does_not():
    thin, thick = np.zeros((2, 40, 200), bool)
    thin[19:22], thick[16:25] = True, True
    assert dice(thin, thick) == 0.5
    assert centre_line_dice(thin, thick) > 0.97


def test_a_bootstrap_interval_has_the_width_that_theory_gives():
    figure = bootstrap(np.mean, np.random.default_rng(0).normal(size=400))
    assert figure["high"] - figure["low"] == pytest.approx(2 * 1.96 / 20, rel=0.15)


def test_the_risk_model_recovers_a_known_slope_at_the_stated_prevalence():
    sick = np.arange(6000) % 3 == 0
    inputs = pd.DataFrame({"vcdr": np.random.default_rng(0).normal(np.where(sick, 0.6, 0.4), 0.1)})
    model = fit_risk(inputs, pd.DataFrame({"set": "one", "glaucoma": sick}), prevalence=0.05)
    assert model.slopes["vcdr"] == pytest.approx(20, rel=0.08)
    assert model.probability({"vcdr": 0.5}) == pytest.approx(0.05, abs=0.007)


def test_the_interval_covers_nine_in_ten_and_widens_with_the_spread():
    rng = np.random.default_rng(0)
    spread = rng.uniform(0.05, 0.3, 400)
    rows = pd.DataFrame({"set": "one", "slack": spread / 2, "error": np.abs(rng.normal(0, 0.01 + spread / 3))})
    base, slope = fit_interval(rows)
    assert (rows.error <= base + slope * spread).mean() == pytest.approx(0.9, abs=0.01)
    assert slope > 0.3


def test_the_interval_holds_for_the_set_whose_experts_differ_most():
    rng, noisy = np.random.default_rng(0), np.arange(400) < 80
    error = np.abs(rng.normal(0, np.where(noisy, 0.09, 0.03)))
    rows = pd.DataFrame({"set": noisy, "slack": rng.uniform(0.025, 0.05, 400), "error": error})
    base, slope = fit_interval(rows)
    assert (rows.error <= base + slope * 2 * rows.slack + 1e-9)[noisy].mean() >= 0.9
