"""Check the vessel measurements and print the tables of docs/measurements.md.

python -m benchmarks.measurements --data DIR [--only PART ...] [--photographs N] [--split NAME]
"""

import argparse
import contextlib
import csv
import importlib.util
import io
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import CubicSpline
from scipy.io import loadmat
from scipy.stats import pearsonr, spearmanr
from skimage.morphology import skeletonize

import retina_hub
from retina_hub.measure.fovea import find_fovea
from retina_hub.measure.tree import WORKING_DIAMETER
from retina_hub.measure.vessels import Values, measure_vessels
from retina_hub.photo.field import find_field
from retina_hub.result import Analysis, Disc
from train.markdown import markdown_table

RET_TORT_FRAME_WIDTH = 1200
SCALE_FREE = (
    "vessel_density",
    "fractal_dimension",
    "tortuosity",
    "avr",
    "crae_dd",
    "crve_dd",
    "calibre_dd",
    "branching_angle_deg",
    "connectivity",
    "junctions",
    "rim_crossings",
    "tortuosity_density_per_dd",
    "artery_density",
    "vein_density",
    "artery_tortuosity",
    "vein_tortuosity",
    "zone_b_vessel_density",
    "zone_c_vessel_density",
)
CHANGES = {
    "Half size": lambda pixels: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "Mirrored": lambda pixels: np.ascontiguousarray(pixels[:, ::-1]),
    "Black border": lambda pixels: np.pad(pixels, ((150, 150), (250, 250), (0, 0))),
}


@dataclass
class Case:
    """One row of a labelled set. It is analysed once, when first needed."""

    folder: Path
    row: dict[str, str]

    def read(self, column: str, mode: str = "L") -> np.ndarray:
        return np.asarray(Image.open(self.folder / self.row[column]).convert(mode))

    @cached_property
    def analysis(self) -> Analysis:
        return retina_hub.analyze(self.read("file_name", "RGB"))

    def measure(self, vessels: np.ndarray, colours: np.ndarray) -> Values:
        """Our values from the experts' masks, around the predicted disc, as HRF outlines none."""
        disc = self.analysis.disc
        return measure_vessels(
            vessels,
            colours,
            field_of_view=self.read("fov_file_name"),
            disc_centre=disc.centre if disc else None,
            disc_diameter=disc.diameter_px if disc else None,
        )


def read_cases(folder: Path, split: str) -> list[Case]:
    with (folder / "metadata.csv").open() as file:
        return [Case(folder, row) for row in csv.DictReader(file) if row["split"] == split]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n{markdown_table(header, rows)}", flush=True)


def paired(name: str, first: list[Values], second: list[Values]) -> np.ndarray:
    """The two series of one measure, (2, n), for the photographs where both have it."""
    pairs = np.array([[one.get(name), other.get(name)] for one, other in zip(first, second, strict=True)], float)
    return pairs[np.isfinite(pairs).all(1) & (pairs[:, 1] != 0)].T


def agreement(name: str, values: list[Values], references: list[Values]) -> list[object]:
    value, reference = paired(name, values, references)
    if len(value) < 3:
        return [f"`{name}`", len(value), "", "", "", ""]
    means = (f"{series.mean():.4g}" for series in (value, reference))
    difference = np.median(np.abs(value / reference - 1))
    return [f"`{name}`", len(value), *means, f"{difference:.1%}", f"{pearsonr(value, reference)[0]:.2f}"]


def draw_centre_line(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A vessel's mask, as wide as the set's frame, along a spline through the clinician's points."""
    points = np.stack([x, y], axis=1) * (WORKING_DIAMETER / RET_TORT_FRAME_WIDTH)
    travelled = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    line = CubicSpline(travelled, points)(np.arange(travelled[-1]))
    canvas = np.zeros((WORKING_DIAMETER, WORKING_DIAMETER), np.uint8)
    return cv2.polylines(canvas, [np.round(16 * line).astype(np.int32)], False, 1, thickness=5, shift=4)


def tortuosity(data: Path) -> None:
    with (data / "RET-TORT/clinical_rank.csv").open() as file:
        rank = {row["image"]: int(row["clinical_rank"]) for row in csv.DictReader(file)}
    rows = {name: [f"`{name}`"] for name in ("tortuosity_density_per_px", "tortuosity")}
    for kind in "Artery", "Vein":
        vessels = loadmat(data / f"RET-TORT/{kind}_Data.mat", squeeze_me=True, struct_as_record=False)["seg"]
        values = [measure_vessels(draw_centre_line(vessel.x, vessel.y)) for vessel in vessels]
        ranks = [rank[vessel.imagename] for vessel in vessels]
        for name, row in rows.items():
            row.append(f"{spearmanr([each[name] for each in values], ranks)[0]:.3f}")
    print_table(
        "RET-TORT: Spearman correlation with the clinical rank", ["Measure", "Arteries", "Veins"], rows.values()
    )


def fovea(data: Path) -> None:
    cases, errors = read_cases(data / "REFUGE", "validation"), []
    for case in cases:
        pixels = case.read("file_name", "RGB")
        rows, columns = np.nonzero(case.read("disc_cup_file_name") > 64)
        diameter = 2 * np.sqrt(len(rows) / np.pi)
        if found := find_fovea(pixels, find_field(pixels), (columns.mean(), rows.mean()), diameter, None):
            marked = float(case.row["fovea_x"]), float(case.row["fovea_y"])
            errors.append(np.linalg.norm(np.subtract(found.position, marked)) / diameter)
    print_table(
        "Fovea: REFUGE validation, from the experts' discs",
        ["Photographs", "Found", "Median error", "Over 0.5 disc diameters off"],
        [[len(cases), len(errors), f"{np.median(errors):.2f} disc diameters", np.sum(np.array(errors) > 0.5)]],
    )


def invariance(cases: list[Case]) -> None:
    originals = [case.analysis.vessels for case in cases]
    rows = {name: [f"`{name}`"] for name in SCALE_FREE}
    for change in CHANGES.values():
        changed = [retina_hub.analyze(change(case.read("file_name", "RGB"))).vessels for case in cases]
        for name, row in rows.items():
            shift = np.abs(np.divide(*paired(name, changed, originals)) - 1)
            row.append(f"{np.median(shift):.1%} ({shift.max():.1%})" if len(shift) else "")
    print_table(f"Median (largest) change over {len(cases)} photographs", ["Measure", *CHANGES], rows.values())


def experts(cases: list[Case]) -> None:
    predicted = [case.analysis.vessels for case in cases]
    traced = [case.measure(case.read("vessels_file_name"), case.read("artery_vein_file_name", "RGB")) for case in cases]
    print_table(
        "Predicted masks against the experts'",
        ["Measure", "Eyes", "Mean, predicted", "Mean, experts'", "Median difference", "Pearson r"],
        (agreement(name, predicted, traced) for name in SCALE_FREE),
    )


def measure_with_pvbm(colours: np.ndarray, disc: Disc) -> Values:
    """PVBM's values under our column names. Crossings belong to both networks, as it expects."""
    from PVBM.CentralRetinalAnalysis import CREVBMs
    from PVBM.FractalAnalysis import MultifractalVBMs
    from PVBM.GeometryAnalysis import GeometricalVBMs

    x, y, radius = round(disc.centre[0]), round(disc.centre[1]), round(disc.diameter_px / 2)
    rows, columns = np.indices(colours.shape[:2])
    distance = np.hypot(columns - x, rows - y) / radius
    outside_disc, zone_b = distance > 1, (distance >= 2) & (distance < 3)
    fractals = MultifractalVBMs(optimize=False, min_proba=0.0001, maxproba=0.9999)
    values: Values = {}
    for kind, channel, equivalent in ("artery", 0, "crae"), ("vein", 2, "crve"):
        mask = (colours[..., [channel, 1]] > 127).any(2).astype(float)
        skeleton = skeletonize(mask).astype(float)
        geometry, _ = GeometricalVBMs().compute_geomVBMs(mask * outside_disc, skeleton * outside_disc, x, y, radius)
        widths, _ = CREVBMs().compute_central_retinal_equivalents(
            mask * zone_b, skeleton * zone_b, x, y, radius, artery=kind == "artery"
        )
        knudtson = widths[f"{equivalent}k"]
        values |= {
            f"{equivalent}_px": knudtson if knudtson > 0 else None,
            f"{kind}_tortuosity": geometry[1],
            f"{kind}_branching_angle_deg": geometry[4],
            f"{kind}_junctions": geometry[7],
            f"{kind}_fractal_dimension": fractals.compute_multifractals(mask)[0],
        }
    crae, crve = values["crae_px"], values["crve_px"]
    return values | {"avr": crae / crve if crae and crve else None}


def pvbm(cases: list[Case]) -> None:
    if importlib.util.find_spec("PVBM") is None:
        print("\nPVBM is left out: `pip install --no-deps --target FOLDER pvbm`, and put FOLDER on PYTHONPATH.")
        return
    sys.setrecursionlimit(100_000)  # PVBM recurses once for each pixel of a skeleton.
    ours, theirs, clock = [], [], []
    for case in cases:
        if disc := case.analysis.disc:
            colours = case.read("artery_vein_file_name", "RGB")
            start = time.process_time()
            ours.append(case.measure(colours.max(2), colours))
            between = time.process_time()
            with contextlib.redirect_stdout(io.StringIO()):
                theirs.append(measure_with_pvbm(colours, disc))
            clock.append([start, between, time.process_time()])
    our_seconds, their_seconds = np.median(np.diff(clock), axis=0)
    print_table(
        f"On the experts' masks. CPU seconds a photograph: ours {our_seconds:.2f}, PVBM {their_seconds:.1f}",
        ["Measure", "Eyes", "Mean, ours", "Mean, PVBM", "Median difference", "Pearson r"],
        (agreement(name, ours, theirs) for name in sorted(theirs[0])),
    )


def main() -> None:
    on_data = {part.__name__: part for part in (tortuosity, fovea)}
    on_hrf = {part.__name__: part for part in (invariance, experts, pvbm)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds HRF, REFUGE and RET-TORT")
    parser.add_argument("--only", nargs="+", choices=[*on_data, *on_hrf], default=[*on_data, *on_hrf])
    parser.add_argument("--split", default="test", help="of HRF")
    parser.add_argument("--photographs", type=int, help="use only the first so many of HRF")
    arguments = parser.parse_args()
    cases = read_cases(arguments.data / "HRF", arguments.split)[: arguments.photographs]
    for name in arguments.only:
        if name in on_data:
            on_data[name](arguments.data)
        else:
            on_hrf[name](cases)


if __name__ == "__main__":
    main()
