"""Drawn vessels of known width, shape and dimension."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.morphology

from retina_hub.measure.artery_vein import label_vessels
from retina_hub.measure.equivalents import knudtson
from retina_hub.measure.geometry import box_dimension
from retina_hub.measure.scale import check_scale, plausible_for_disc
from retina_hub.measure.skeleton import thin
from retina_hub.measure.tree import trace_vessels
from retina_hub.measure.vessels import VESSEL_COLUMNS, measure_vessels
from retina_hub.result import ARTERY, VEIN

SIZE = 1024
MIDDLE = 511.3 + 512.4j
ANGLES = [3, 20, 43, 70, 88, 125]
DISC = {"disc_centre": (MIDDLE.real, MIDDLE.imag), "disc_diameter": 140}
ARTERY_WIDTHS, VEIN_WIDTHS = [4, 5, 6, 7, 8, 9, 10], [6, 7, 8, 9, 11, 12, 13]


def towards(degrees):
    return np.exp(1j * np.radians(degrees))


def draw(points, width, zoom=1):
    """The pixels whose centres lie within half the width of a curve, given by points about a pixel apart."""
    size, radius = round(SIZE * zoom), width * zoom / 2
    points = (points + 0.5 + 0.5j) * zoom - 0.5 - 0.5j
    reach = np.arange(-int(radius + zoom) - 2, int(radius + zoom) + 3)
    start, along = points[:-1, None], np.diff(points)[:, None]
    pixels = start.round() + (reach + 1j * reach[:, None]).ravel()
    nearest = start + ((pixels - start) / along).real.clip(0, 1) * along
    inside = pixels[np.abs(pixels - nearest) < radius]
    mask = np.zeros((size, size), bool)
    mask[inside.imag.astype(int), inside.real.astype(int)] = True
    return mask


def ray(angle, start, end, origin=MIDDLE):
    return origin + np.arange(start, end) * towards(angle)


def wave(angle, amplitude, wavelength):
    along = np.arange(-400, 400, 0.5)
    return MIDDLE + (along + 1j * amplitude * np.sin(2 * np.pi * along / wavelength)) * towards(angle)


def draw_eye(zoom=1):
    """Seven arteries and seven veins that wind out of the disc, as labels."""
    labels = np.zeros((round(SIZE * zoom),) * 2, np.uint8)
    along = np.arange(40, 480)
    course = along + 8j * np.sin(along / 16)
    for number, (artery, vein) in enumerate(zip(ARTERY_WIDTHS, VEIN_WIDTHS, strict=True)):
        labels[draw(MIDDLE + course * towards(number * 360 / 7), artery, zoom)] = ARTERY
        labels[draw(MIDDLE + course * towards((number + 0.5) * 360 / 7), vein, zoom)] = VEIN
    return labels


@pytest.fixture(scope="module")
def eye():
    return draw_eye()


@pytest.fixture(scope="module")
def eye_values(eye):
    return measure_vessels(eye > 0, eye, microns_per_pixel=12, **DISC)


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("width", [2.5, 6, 15])
def test_straight_vessel(angle, width):
    values = measure_vessels(draw(ray(angle, -400, 400), width))
    assert values["calibre_px"] == pytest.approx(width, rel=0.02)
    assert values["tortuosity"] == pytest.approx(1, abs=0.003)
    assert values["tortuosity_density_per_px"] < 2e-5
    assert (values["junctions"], values["pieces"]) == (0, 1)


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize(("radius", "sweep"), [(400, 60), (300, 120)])
def test_arc_over_chord_of_a_circle(angle, radius, sweep):
    values = measure_vessels(draw(MIDDLE + radius * towards(angle + np.linspace(0, sweep, 700)), 6))
    half = np.radians(sweep) / 2
    assert values["tortuosity"] == pytest.approx(half / np.sin(half), rel=0.01)
    assert values["calibre_px"] == pytest.approx(6, rel=0.02)
    # One bend, however long, is no tortuosity to Grisan's index.
    assert values["tortuosity_density_per_px"] == 0


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize(("amplitude", "wavelength"), [(10, 80), (30, 160)])
def test_winding_vessel(angle, amplitude, wavelength):
    points = wave(angle, amplitude, wavelength)
    arc, chord = np.abs(np.diff(points)).sum(), abs(points[-1] - points[0])
    values = measure_vessels(draw(points, 6))
    assert values["tortuosity"] == pytest.approx(arc / chord, rel=0.01)
    assert values["calibre_px"] == pytest.approx(6, rel=0.02)
    bends = 2 * 800 / wavelength
    assert values["tortuosity_density_per_px"] == pytest.approx((bends - 1) * (arc / chord - 1) / arc, rel=0.15)


@pytest.mark.parametrize("angle", ANGLES)
def test_box_dimension_of_known_sets(angle):
    rows, columns = np.indices((SIZE, SIZE))
    sierpinski = (columns + 1j * rows)[rows & columns == 0] * towards(angle)
    dimension = box_dimension(sierpinski.imag.round().astype(int), sierpinski.real.round().astype(int))
    assert dimension == pytest.approx(np.log2(3), rel=0.05)
    assert measure_vessels(draw(ray(angle, -500, 500), 1.5))["fractal_dimension"] == pytest.approx(1, abs=0.07)


def test_box_dimension_of_a_filled_square():
    assert box_dimension(*np.indices((512, 512)).reshape(2, -1)) == pytest.approx(2)


@pytest.mark.parametrize("spread", [45, 75, 100])
def test_branching(spread):
    mask = np.zeros((SIZE, SIZE), bool)
    for angle in ANGLES[0], 120, 250:
        fork = MIDDLE + 250 * towards(angle)
        mask |= draw(ray(angle, 100, 251), 8)
        mask |= draw(ray(angle + spread / 2, 0, 120, fork), 6) | draw(ray(angle - spread / 2, 0, 120, fork), 5)
    values = measure_vessels(mask)
    assert (values["junctions"], values["pieces"]) == (3, 3)
    assert values["branching_angle_deg"] == pytest.approx(spread, abs=4)


@pytest.mark.parametrize("angle", [30, 60, 90])
def test_a_crossing_neither_branches_nor_breaks_an_artery(angle):
    labels = draw(ray(10, -300, 300), 6) * np.uint8(ARTERY)
    labels[draw(ray(10 + angle, -300, 300), 9)] = VEIN
    values = measure_vessels(labels > 0, labels)
    assert [values[f"{kind}_{name}"] for kind in ("artery", "vein") for name in ("junctions", "pieces")] == [0, 1, 0, 1]
    assert values["junctions"] == 1
    assert values["artery_calibre_px"] == pytest.approx(6, rel=0.03)
    assert values["vein_calibre_px"] == pytest.approx(9, rel=0.03)


def test_a_touching_pair_gives_no_doubled_width():
    labels = draw(ray(20, -300, 300), 7) * np.uint8(ARTERY)
    labels[draw(ray(20, -300, 300, MIDDLE + 6j), 7)] = VEIN
    values = measure_vessels(labels > 0, labels)
    assert values["artery_calibre_px"] is values["vein_calibre_px"] is None


def test_pinholes_and_rough_edges_make_no_junctions():
    mask = draw(ray(20, -300, 300), 12) | draw(ray(110, 0, 9, MIDDLE + 100 * towards(20)), 3)
    mask[511:514, 510:513] = False
    assert measure_vessels(mask)["junctions"] == 0


def test_knudtson_by_hand():
    # 3 with 12 and 4 with 5, the results with each other; and an odd one out waits a round.
    assert knudtson([12, 3, 5, 4], 0.88) == pytest.approx(0.88**2 * np.sqrt(9 + 144 + 16 + 25))
    assert knudtson([3, 4, 12], 0.95) == pytest.approx(0.95 * np.hypot(4, 0.95 * np.hypot(3, 12)))
    assert knudtson([1, *[5] * 6], 0.88) == knudtson([5] * 6, 0.88)


def test_equivalents_zones_and_rim(eye, eye_values):
    crae, crve = knudtson(ARTERY_WIDTHS, 0.88), knudtson(VEIN_WIDTHS, 0.95)
    expected = {
        "crae_px": crae,
        "crve_um": 12 * crve,
        "crve_dd": crve / 140,
        "avr": crae / crve,
        "vessel_density": (eye > 0).mean(),
        "zone_b_artery_calibre_px": np.mean(ARTERY_WIDTHS),
        "zone_c_vein_calibre_px": np.mean(VEIN_WIDTHS),
        "zone_b_vein_density": sum(VEIN_WIDTHS) * 70 * eye_values["tortuosity"] / (np.pi * (210**2 - 140**2)),
        "rim_artery_calibre_px": np.mean(ARTERY_WIDTHS),
        "rim_crossings": 14,
        "rim_vein_crossings": 7,
        "connectivity": 1,
    }
    assert {name: eye_values[name] for name in expected} == pytest.approx(expected, rel=0.03)
    assert tuple(eye_values) == VESSEL_COLUMNS
    assert {type(value) for value in eye_values.values()} == {int, float, type(None)}
    assert all("branching_angle" in name for name, value in eye_values.items() if value is None)


def test_a_trunk_is_not_counted_with_its_branches():
    labels = np.zeros((SIZE, SIZE), np.uint8)
    for angle in 10, 100, 190, 280:
        fork = MIDDLE + 195 * towards(angle)
        branches = draw(ray(angle + 30, 0, 100, fork), 7) | draw(ray(angle - 30, 0, 100, fork), 7)
        labels[draw(ray(angle, 50, 196), 9) | branches] = ARTERY
    assert measure_vessels(labels > 0, labels, **DISC)["crae_px"] == pytest.approx(knudtson([9] * 4, 0.88), rel=0.03)


def test_gaps_lower_connectivity(eye):
    rows, columns = np.indices(eye.shape)
    gap = np.abs(np.abs(columns + 1j * rows - MIDDLE) - 260) < 4
    values = measure_vessels((eye > 0) & ~(gap & (eye == VEIN)), eye, **DISC)
    assert values["vein_connectivity"] == pytest.approx(0.5, abs=0.03)
    assert (values["vein_pieces"], values["artery_pieces"], values["artery_connectivity"]) == (14, 7, 1)


@pytest.mark.parametrize("zoom", [0.5, 2])
def test_any_size_of_mask(zoom, eye_values):
    labels = draw_eye(zoom)
    disc = {name: np.multiply(value, zoom) for name, value in DISC.items()}
    values = measure_vessels(labels > 0, labels, microns_per_pixel=12 / zoom, **disc)
    for name in "avr", "crae_um", "calibre_dd", "vessel_density", "fractal_dimension", "tortuosity":
        assert values[name] == pytest.approx(eye_values[name], rel=0.03), name
    assert values["crae_px"] == pytest.approx(zoom * eye_values["crae_px"], rel=0.02)


def test_mirror_and_border(eye, eye_values):
    bordered = np.pad(eye[:, ::-1], 100)
    values = measure_vessels(
        bordered > 0,
        bordered,
        field_of_view=np.pad(np.ones(eye.shape, bool), 100),
        disc_centre=(100 + SIZE - 1 - MIDDLE.real, 100 + MIDDLE.imag),
        disc_diameter=140,
        microns_per_pixel=12,
    )
    for name, value in eye_values.items():
        assert values[name] == (None if value is None else pytest.approx(value, rel=0.05)), name


def test_a_tree_and_colours_measure_like_the_masks(eye, eye_values):
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255]], np.uint8)[eye]
    assert measure_vessels(colours.max(2), colours, microns_per_pixel=12, **DISC) == eye_values
    values = measure_vessels(trace_vessels(eye > 0), eye, pixel_size=3, microns_per_pixel=4, **DISC)
    assert values["crae_px"] == pytest.approx(3 * eye_values["crae_px"])
    assert values["crae_um"] == pytest.approx(eye_values["crae_um"])


def test_a_crop_gets_only_the_zones_it_shows(eye, eye_values):
    crop = eye[292:732, 292:732]
    centre = MIDDLE.real - 292, MIDDLE.imag - 292
    values = measure_vessels(crop > 0, crop, disc_centre=centre, disc_diameter=140, whole_field=False)
    assert values["avr"] == pytest.approx(eye_values["avr"], rel=0.01)
    assert values["zone_c_visible"] < 0.5
    assert values["vessel_density"] is values["tortuosity"] is values["zone_c_tortuosity"] is None


def test_nothing_is_made_up(eye):
    assert set(measure_vessels(np.zeros((300, 400), bool)).values()) == {None}
    bare = measure_vessels(eye > 0)
    unknown = [name for name in bare if any(part in name for part in ("zone", "rim", "artery", "vein", "_um", "_dd"))]
    assert {bare[name] for name in [*unknown, "avr", "crae_px", "connectivity"]} == {None}
    too_few = np.where(np.indices(eye.shape)[0] < MIDDLE.imag - 30, eye, 0)
    assert measure_vessels(too_few > 0, too_few, **DISC)["crae_px"] is None


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_finite_values_or_none(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(150, 150)), (0, 0), 0.5 + seed)
    tree = trace_vessels(noise > 0)
    labels = label_vessels(tree, (noise.T > 0).astype(np.float32))
    assert ((labels > 0) == (noise > 0)).all()
    values = measure_vessels(tree, labels, disc_centre=(70, 70), disc_diameter=30)
    assert np.isfinite([value for value in values.values() if value is not None]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"microns_per_pixel": 0.006}, "microns per pixel.*give 6"),
        ({"microns_per_pixel": 40, "disc_diameter": 140}, "5.6 mm"),
        ({"disc_centre": (4, 4)}, "disc_diameter"),
        ({"disc_diameter": 0}, "positive"),
        ({"artery_vein": np.zeros((4, 4), np.uint8)}, "shape"),
        ({"artery_vein": np.full((8, 8), 255, np.uint8)}, "red artery"),
        ({"field_of_view": np.zeros((8, 8), bool)}, "empty"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        measure_vessels(np.zeros((8, 8), bool), **arguments)


def test_scale():
    for scale in 0, -6, 6000, float("nan"):
        with pytest.raises(ValueError, match="microns per pixel"):
            check_scale(scale)
    assert plausible_for_disc(6, 300)
    assert not plausible_for_disc(6, 80)


@pytest.mark.parametrize("angle", [35, 60, 90])
def test_labels_hold_along_a_vessel_and_through_a_crossing(angle):
    artery, vein = draw(ray(10, -300, 60), 6), draw(ray(10 + angle, -300, 300), 9)
    probability = np.where(vein, 0.2, 0.8) + np.random.default_rng(0).uniform(-0.4, 0.4, vein.shape)
    # Beyond the crossing, and for a stretch before it, the network leans the wrong way.
    probability[(draw(ray(10, 0, 60), 8) & ~vein) | draw(ray(10, -200, -160), 8)] = 0.45
    labels = label_vessels(artery | vein, probability.astype(np.float32))
    away = ~draw(ray(10, -12, 12), 30)
    assert (labels[artery & away] == ARTERY).all()
    assert (labels[vein & away] == VEIN).all()


def test_an_artery_that_touches_a_vein_keeps_its_label_and_adds_nothing_to_the_veins_width():
    artery, vein = draw(ray(0, -200, 200) - 4j, 7), draw(ray(0, -200, 200) + 4j, 10)
    lone_vein = draw(ray(0, -200, 200) + 100j, 10)
    tree = trace_vessels(artery | vein | lone_vein)
    labels = label_vessels(tree, np.where(artery & ~vein, 0.97, 0.03).astype(np.float32))
    assert (labels[artery & ~vein] == ARTERY).all()
    assert (labels[vein] == VEIN).all()
    assert measure_vessels(tree, labels)["vein_calibre_px"] == pytest.approx(10, rel=0.05)


def test_a_trunk_counts_in_the_equivalent_however_many_twigs_leave_it():
    veins = np.any([draw(ray(60 * index, 60, 300), width) for index, width in enumerate(VEIN_WIDTHS[:0:-1])], axis=0)
    twigs = np.any([draw(ray(90, 0, 25) + along, 2.5) for along in range(120, 240, 30)], axis=0)
    bare, twiggy = (measure_vessels(mask, VEIN * mask, **DISC)["crve_px"] for mask in (veins, veins | twigs))
    assert twiggy == pytest.approx(bare, rel=0.03)


def test_thinning_agrees_with_scikit_image(eye):
    mask = np.pad(eye[400:620, 400:620] > 0, 1)
    assert np.array_equal(thin(mask.astype(np.uint8)), np.flatnonzero(skimage.morphology.thin(mask)))


def test_measuring_imports_no_slow_library():
    code = "import sys, retina_hub.measure.vessels; print({'scipy', 'skimage', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
