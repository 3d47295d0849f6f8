"""Every vessel measurement of one photograph, by its column name. docs/measurements.md defines each."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.measure import geometry
from retina_hub.measure.equivalents import ARTERIOLE_COEFFICIENT, VENULE_COEFFICIENT, central_equivalent, radial_spans
from retina_hub.measure.masks import as_binary, as_labels, resize_cover
from retina_hub.measure.network import Network, build_network, labelled_segments
from retina_hub.measure.scale import check_scale, plausible_for_disc
from retina_hub.measure.tree import WORKING_DIAMETER, VesselTree, trace_vessels
from retina_hub.result import ARTERY, UNCERTAIN, VEIN, Point

Values = dict[str, float | None]

KINDS = ("vessel", "artery", "vein")
ZONES = {"zone_b": (2.0, 3.0), "zone_c": (2.0, 5.0)}
"""Inner and outer radius, in disc radii."""
RIM_BAND = (0.8, 1.2)
ROOT_RADIUS = 1.5
"""A piece that comes within this many disc radii of the centre counts as joined to the disc."""
WORKING_DISC_DIAMETER = 140
"""A typical disc at the working scale, which sets the scale of a crop."""
EQUIVALENTS = {"artery": ("crae", ARTERIOLE_COEFFICIENT), "vein": ("crve", VENULE_COEFFICIENT)}
UNITS = ("px", "dd", "um")
REGION_MEASURES = (
    "density",
    "fractal_dimension",
    "tortuosity",
    "curvature_deg_per_px",
    "curvature_deg_per_dd",
    *(f"calibre_{unit}" for unit in UNITS),
    "junctions",
    "branching_angle_deg",
    "pieces",
    "connectivity",
)
RIM_MEASURES = ("crossings", *(f"calibre_{unit}" for unit in UNITS))


def column_name(region: str, kind: str, measure: str) -> str:
    """`zone_b_artery_tortuosity`, say. The whole field and all vessels go unsaid, except in `vessel_density`."""
    is_unsaid = kind == "vessel" and measure != "density"
    return "_".join(part for part in (region, "" if is_unsaid else kind, measure) if part)


VESSEL_COLUMNS: tuple[str, ...] = (
    "avr",
    *(f"{name}_{unit}" for name, _ in EQUIVALENTS.values() for unit in UNITS),
    *(
        column_name(region, kind, measure)
        for region in ("", *ZONES)
        for kind in KINDS
        for measure in REGION_MEASURES
        # Zone B is narrower than the largest boxes.
        if (region, measure) != ("zone_b", "fractal_dimension")
    ),
    *(column_name("rim", kind, measure) for kind in KINDS for measure in RIM_MEASURES),
    *(f"{zone}_visible" for zone in ZONES),
)


@dataclass(frozen=True)
class _Frame:
    """The disc and the units, in the pixels of the masks being measured."""

    centre: complex | None
    radius: float
    per_pixel: dict[str, float]
    """One pixel in each unit that is known."""

    def lengths(self, name: str, pixels: float | None) -> Values:
        return {} if pixels is None else {f"{name}_{unit}": pixels * size for unit, size in self.per_pixel.items()}


def measure_vessels(
    vessels: np.ndarray | VesselTree,
    artery_vein: np.ndarray | None = None,
    *,
    field_of_view: np.ndarray | None = None,
    disc_centre: Point | None = None,
    disc_diameter: float | None = None,
    microns_per_pixel: float | None = None,
    pixel_size: float = 1.0,
    whole_field: bool = True,
) -> Values:
    """Measure a vessel mask of any size. The keys are `VESSEL_COLUMNS`; what cannot be measured is None.

    Args:
        vessels: a binary mask, or the tree that `trace_vessels` made of one already at the working scale.
        artery_vein: 0, ARTERY, VEIN or UNCERTAIN; or RGB with arteries red, veins blue and the uncertain green.
        field_of_view: a binary mask of the visible retina. Without one, the whole frame counts as visible.
        disc_centre: (x, y) in the masks' pixels.
        disc_diameter: in the masks' pixels.
        microns_per_pixel: the scale of the photograph.
        pixel_size: photograph pixels per mask pixel, where they differ. `_px` values are in the photograph's.
        whole_field: False for a crop around the disc, which gets only the zones' and the rim's measures.
    """
    _check_sizes(disc_centre, disc_diameter, microns_per_pixel, pixel_size)
    mask = vessels.mask if isinstance(vessels, VesselTree) else as_binary(vessels, "vessels")
    field = np.ones(mask.shape, bool) if field_of_view is None else as_binary(field_of_view, "field_of_view")
    labels = None if artery_vein is None else as_labels(artery_vein)
    for name, other in (("field_of_view", field), ("artery_vein", labels)):
        if other is not None and other.shape != mask.shape:
            raise ValueError(f"{name} has shape {other.shape}, but vessels has {mask.shape}.")
    if not field.any():
        raise ValueError("field_of_view is empty: it must mark the visible retina.")

    classes = (
        {} if labels is None else {"artery": labels == ARTERY, "vein": labels == VEIN, "both": labels == UNCERTAIN}
    )
    centre = None if disc_centre is None else complex(*disc_centre)
    if isinstance(vessels, VesselTree):
        tree, zoom = vessels, 1.0
    else:
        left, top, width, height = cv2.boundingRect(field.astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        is_crop = disc_diameter and not whole_field
        zoom = WORKING_DISC_DIAMETER / disc_diameter if is_crop else WORKING_DIAMETER / max(width, height)
        tree = trace_vessels(resize_cover((mask & field)[box], zoom))
        field = resize_cover(field[box], zoom) >= 0.5
        classes = {name: resize_cover(labelled[box], zoom) > 0 for name, labelled in classes.items()}
        if centre is not None:
            centre = (centre - complex(left, top) + (0.5 + 0.5j)) * zoom - (0.5 + 0.5j)

    per_pixel = {"px": pixel_size / zoom}
    if disc_diameter:
        per_pixel["dd"] = 1 / (disc_diameter * zoom)
    if microns_per_pixel:
        per_pixel["um"] = per_pixel["px"] * microns_per_pixel
    frame = _Frame(centre, (disc_diameter or 0) * zoom / 2, per_pixel)
    values = _measure(tree, classes, field, frame, whole_field)
    return {column: _plain(values.get(column)) for column in VESSEL_COLUMNS}


def _plain(value: float | None) -> float | None:
    return value if value is None or isinstance(value, int) else float(value)


def _check_sizes(centre: Point | None, diameter: float | None, microns: float | None, pixel_size: float) -> None:
    if centre is not None and (diameter is None or not np.isfinite(centre).all()):
        raise ValueError("disc_centre must be a finite (x, y) and come with disc_diameter.")
    for name, size in (("disc_diameter", diameter), ("pixel_size", pixel_size)):
        if size is not None and not 0 < size < np.inf:
            raise ValueError(f"{name} must be a positive number of pixels, not {size}.")
    if microns is not None:
        check_scale(microns)
        if diameter is not None and not plausible_for_disc(microns, diameter * pixel_size):
            raise ValueError(
                f"A scale of {microns:g} microns per pixel makes the disc "
                f"{microns * diameter * pixel_size / 1000:.2g} mm across. Was the photograph resized?"
            )


def _measure(
    tree: VesselTree, classes: dict[str, np.ndarray], field: np.ndarray, frame: _Frame, whole_field: bool
) -> Values:
    if not tree.is_vessel.any():
        return {}
    values: Values = {}
    regions = {"": field} if whole_field else {}
    if frame.centre is not None:
        for name, (ring, visible) in _rings(field, frame.centre, frame.radius).items():
            values[f"{name}_visible"] = visible
            if visible >= 0.5:
                regions[name] = ring
    rim = regions.pop("rim", None)

    kinds = {"vessel": (tree.is_vessel, tree.cover > 0)}
    for kind in EQUIVALENTS if classes else ():
        is_kind = classes[kind].ravel()[tree.pixels] | classes["both"].ravel()[tree.pixels]
        kinds[kind] = labelled_segments(tree, classes[kind]), is_kind
    for kind, (segments, is_kind) in kinds.items():
        network = build_network(tree, segments)
        if not network.is_own.any():
            continue
        rooted = None
        if frame.centre is not None:
            near, far = spans = radial_spans(network, frame.centre)
            if rim is not None:
                is_root = (network.path >= 0) & (near[network.path] < ROOT_RADIUS * frame.radius)
                rooted = np.unique(network.piece[tree.ends[is_root, 0]])
                values[column_name("rim", kind, "crossings")] = int(
                    ((near < frame.radius) & (frame.radius <= far)).sum()
                )
                values |= frame.lengths(
                    column_name("rim", kind, "calibre"), geometry.per_length(network, rim, tree.area)
                )
            if kind in EQUIVALENTS and "zone_b" in regions:
                name, coefficient = EQUIVALENTS[kind]
                values |= frame.lengths(
                    name, central_equivalent(network, regions["zone_b"], spans, frame.radius, coefficient)
                )
        for name, region in regions.items():
            measures = _measure_region(network, is_kind, region, rooted, frame)
            values |= {column_name(name, kind, measure): value for measure, value in measures.items()}
    if (crae := values.get("crae_px")) and (crve := values.get("crve_px")):
        values["avr"] = crae / crve
    return values


def _rings(field: np.ndarray, centre: complex, radius: float) -> dict[str, tuple[np.ndarray, float]]:
    """The visible part of each zone and of the rim's band, and its share of the whole ring."""
    rows, columns = (np.arange(size, dtype=np.float32) for size in field.shape)
    squared = ((rows[:, None] - centre.imag) / radius) ** 2 + ((columns - centre.real) / radius) ** 2
    rings = {}
    for name, (inner, outer) in (ZONES | {"rim": RIM_BAND}).items():
        ring = field & (squared >= inner**2) & (squared < outer**2)
        rings[name] = ring, min(1.0, np.count_nonzero(ring) / (np.pi * radius**2 * (outer**2 - inner**2)))
    return rings


def _measure_region(
    network: Network, is_kind: np.ndarray, region: np.ndarray, rooted: np.ndarray | None, frame: _Frame
) -> Values:
    tree = network.tree
    inside = is_kind & region.ravel()[tree.pixels]
    pieces = geometry.piece_lengths(network, region)
    values = frame.lengths("calibre", geometry.per_length(network, region, tree.area)) | {
        "density": tree.cover[inside].sum() / np.count_nonzero(region),
        "fractal_dimension": geometry.box_dimension(
            *np.divmod(tree.pixels[inside & (tree.cover >= 0.5)], region.shape[1])
        ),
        "tortuosity": geometry.arc_over_chord(network, region),
        "junctions": geometry.junction_count(network, region),
        "branching_angle_deg": geometry.branching_angle(network, region),
        "pieces": int((pieces >= geometry.SHORTEST_STRETCH).sum()),
        "connectivity": pieces[rooted].sum() / pieces.sum() if rooted is not None and pieces.any() else None,
    }
    if (curvature := geometry.per_length(network, region, tree.turn)) is not None:
        values |= {f"curvature_deg_per_{unit}": np.degrees(curvature) / size for unit, size in frame.per_pixel.items()}
    return values
