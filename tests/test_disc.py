"""Outlines, their measurements, the screening rules and corrections."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retina_hub import Analysis, compare_eyes, correct
from retina_hub.measure.disc import measure_disc
from retina_hub.measure.pallor import may_be_cupless
from retina_hub.measure.screening import Calibration, RiskModel, screen
from retina_hub.processing.disc_cup import DiscCupProcessing, draw_mask, vertical_ratio
from retina_hub.processing.window import Window, resize
from retina_hub.review import cup_through, move_outline

RISK = RiskModel(-4, {"vcdr": 0.4, "appearance": 0}, {"vcdr": 5, "appearance": 1}, threshold=0.1)
CALIBRATION = Calibration(0.1, RISK, RiskModel(-4, {"vcdr": 0.4}, {"vcdr": 5}, 0.1), 0.02, 0.5, 0.35)


def ellipse(half_width, half_height, x=200, y=200):
    angles = np.linspace(0, 2 * np.pi, 144, endpoint=False)
    return np.column_stack([x + half_width * np.cos(angles), y + half_height * np.sin(angles)])


def screened(cup, appearance=0.0, eye=None, calibration=CALIBRATION):
    blank = Analysis("ungradable", eye=eye, calibration=calibration)
    return screen(blank, measure_disc(ellipse(100, 100), cup, eye), appearance)


def test_a_known_disc():
    disc = measure_disc(ellipse(100, 100), ellipse(50, 50, x=190), "right")
    assert (disc.vcdr, disc.area_ratio, disc.diameter_px) == pytest.approx((0.5, 0.25, 200), rel=0.002)
    assert (disc.nasal_rim, disc.temporal_rim) == pytest.approx((0.3, 0.2), abs=0.003)
    assert (disc.narrowest_rim, disc.narrowest_rim_clock_hour) == (pytest.approx(0.2), 9)
    assert measure_disc(disc.outline, disc.cup_outline, "left").nasal_rim == disc.temporal_rim


def test_a_disc_with_no_cup():
    disc = measure_disc(ellipse(90, 100), None, None)
    assert (disc.vcdr, disc.cup_calliper, disc.nasal_rim) == (0, None, None)
    assert disc.narrowest_rim == pytest.approx(0.5)


@pytest.mark.parametrize("fit_ellipse", [False, True])
def test_logits_give_outlines_true_to_a_fraction_of_a_pixel(fit_ellipse):
    y, x = np.indices((192, 192), np.float32) - 95.5
    logits = np.stack([60 - np.hypot(x, y), 27.3 - np.hypot(1.2 * x, y)])
    found = DiscCupProcessing(fit_ellipse=fit_ellipse).finish(logits, Window(100, 50, 384, 192))
    assert found.disc.mean(0) == pytest.approx([291.5, 241.5], abs=0.3)
    assert np.ptp(found.disc, axis=0) == pytest.approx([240, 240], abs=0.8)
    assert vertical_ratio(found.disc, found.cup) == pytest.approx(27.3 / 60, abs=0.003)


def test_a_mask_has_its_outlines_area():
    mask = draw_mask(ellipse(40, 42, 200.3, 199.6), ellipse(15, 20, 200.3, 199.6), (400, 400))
    assert ((mask > 0).sum(), (mask == 255).sum()) == pytest.approx((np.pi * 40 * 42, np.pi * 15 * 20), rel=0.015)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.floats(-3, 2), st.floats(-3, 2), st.booleans())
def test_whatever_the_logits_the_cup_lies_in_the_disc_and_ratios_in_0_to_1(seed, disc_bias, cup_bias, fit_ellipse):
    coarse = np.random.default_rng(seed).uniform(-2, 2, (2, 4, 4)) + np.reshape([disc_bias, cup_bias], (2, 1, 1))
    logits = np.stack([resize(plane.astype(np.float32), 48, 48) for plane in coarse])
    found = DiscCupProcessing(48, fit_ellipse=fit_ellipse).finish(logits, Window(-10, 20, 100, 48))
    if found is None:
        assert (logits[0] > 0).mean() < 0.01
        return
    disc = measure_disc(found.disc, found.cup, "left")
    assert all(0 <= ratio <= 1 for ratio in (disc.vcdr, disc.area_ratio, *disc.rim_profile))
    with_cup, alone = (draw_mask(disc.outline, cup, (100, 100)) for cup in (disc.cup_outline, None))
    assert ((with_cup > 0) == (alone > 0)).all()


def test_empty_logits_give_no_disc():
    assert DiscCupProcessing().finish(np.full((2, 192, 192), -9, np.float32), Window(0, 0, 192, 192)) is None


def test_the_papers_rule_is_shown_but_does_not_refer():
    result = screened(ellipse(55, 55))
    assert (result.exceeds_paper_rule, result.screening) == (True, "no_referral")


def test_the_shares_add_up_to_the_probability():
    result = screened(ellipse(50, 50), appearance=2.0)
    assert {share.name: share.log_odds for share in result.risk_shares} == pytest.approx({"vcdr": 0.5, "appearance": 2})
    assert (result.glaucoma_probability, result.screening) == (pytest.approx(1 / (1 + np.exp(1.5))), "refer")
    assert "appearance" in result.explanation


@pytest.mark.parametrize("calibration", [CALIBRATION, None])
@pytest.mark.parametrize(("cup", "named"), [(ellipse(50, 69.6), "vCDR of 0.70"), (ellipse(40, 50, y=232), "rim")])
def test_some_findings_always_refer(cup, named, calibration):
    result = screened(cup, appearance=-9.0, calibration=calibration)
    assert result.screening == "refer"
    assert len(result.referral_rules) == 1
    assert named in result.explanation


def test_uncalibrated_weights_give_no_probability_and_say_so():
    result = screened(ellipse(40, 40), calibration=None)
    assert result.glaucoma_probability is None
    assert "not calibrated" in result.explanation


@pytest.mark.parametrize(
    ("radius", "eye", "screening"), [(50, "left", "refer"), (49, "left", "no_referral"), (50, "right", None)]
)
def test_a_difference_between_two_eyes_refers(radius, eye, screening):
    pair = compare_eyes(screened(ellipse(30, 30), eye="right"), screened(ellipse(radius, radius), eye=eye))
    assert (pair.screening, pair.same_side) == (screening, eye == "right")


def test_a_pair_with_an_ungradable_eye_is_never_cleared():
    assert compare_eyes(screened(ellipse(30, 30)), Analysis("ungradable")).screening is None
    assert compare_eyes(screened(ellipse(80, 80)), Analysis("ungradable")).screening == "refer"


def test_a_click_pulls_only_the_near_part_of_an_outline():
    moved = move_outline(ellipse(50, 50), (200, 130))
    assert (moved[:, 1].min(), moved[:, 1].max()) == pytest.approx((130, 250), abs=0.1)


def test_a_correction_drops_the_interval_and_the_learned_score(example_analysis):
    disc = example_analysis.disc
    corrected = correct(example_analysis, cup_outline=cup_through(disc, np.add(disc.centre, 0.3 * disc.diameter_px)))
    assert (corrected.screening, corrected.vcdr_low, corrected.vcdr_high) == ("refer", None, None)
    assert "appearance" not in {share.name for share in corrected.risk_shares}
    assert (corrected.disc_cup_mask == 255).sum() > (example_analysis.disc_cup_mask == 255).sum()
    again = correct(corrected, no_cup=True)
    assert (again.vcdr, again.screening, again.original) == (0, "no_referral", example_analysis)


def test_changing_the_side_swaps_the_rims_and_keeps_the_screening(example_analysis):
    corrected = correct(example_analysis, eye="right")
    assert corrected.disc.nasal_rim == pytest.approx(example_analysis.disc.temporal_rim)
    assert corrected.vcdr_low == example_analysis.vcdr_low
    assert corrected.glaucoma_probability == example_analysis.glaucoma_probability


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cup_outline": ellipse(20, 20, 900, 900)}, "inside the disc"),
        ({"disc_outline": np.zeros((5, 2))}, "too small"),
        ({"disc_outline": ellipse(50, 50, -500)}, "outside the photograph"),
        ({"cup_outline": np.full((5, 2), np.nan)}, "points"),
    ],
)
def test_an_impossible_correction_is_refused(example_analysis, change, message):
    with pytest.raises(ValueError, match=message):
        correct(example_analysis, **change)


def test_a_result_without_outlines_needs_both(example_analysis):
    with pytest.raises(ValueError, match="both"):
        correct(replace(example_analysis, disc=None), disc_outline=ellipse(50, 50))


def test_each_side_of_the_interval_follows_its_own_slack():
    assert CALIBRATION.interval(0.5, (0.1, 0.01)) == pytest.approx((0.38, 0.53))
    assert CALIBRATION.interval(0.1, (0.1, 0.01)) == (0, 0.3)
    assert CALIBRATION.interval(0.95, (0, 0.05)) == pytest.approx((0.93, 1))


@pytest.mark.parametrize(("cup_radius", "cup_green", "doubted"), [(35, 190, False), (35, 130, True), (75, 130, False)])
def test_a_small_cup_that_is_no_paler_than_its_rim_is_doubted(cup_radius, cup_green, doubted):
    disc, cup = ellipse(100, 100), ellipse(cup_radius, cup_radius)
    colours = np.array([(160, 70, 30), (255, 140, 60), (255, cup_green, 60)], np.uint8)
    assert may_be_cupless(colours[draw_mask(disc, cup, (400, 400)) // 127], disc, cup) == doubted
