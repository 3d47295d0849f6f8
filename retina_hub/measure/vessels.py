"""Every vessel measurement of one photograph, by its column name. docs/measurements.md defines each."""

import numpy as np

from retina_hub.measure import geometry
from retina_hub.measure.equivalents import ARTERIOLE_COEFFICIENT, VENULE_COEFFICIENT, central_equivalent, radial_spans
from retina_hub.measure.masks import to_working_scale
from retina_hub.measure.network import Network, build_networks
from retina_hub.measure.regions import ZONES, Regions, lay_out_regions
from retina_hub.measure.scale import check_scale, plausible_for_disc
from retina_hub.measure.tree import VesselTree
from retina_hub.result import Point

Values = dict[str, float | None]
Units = dict[str, float]
"""One working pixel in each unit that is known."""

KINDS = ("vessel", "artery", "vein")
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
    "tortuosity_density_per_px",
    "tortuosity_density_per_dd",
    *(f"calibre_{unit}" for unit in UNITS),
    "junctions",
    "branching_angle_deg",
    "pieces",
    "connectivity",
)
RIM_MEASURES = ("crossings", *(f"calibre_{unit}" for unit in UNITS))


def column_name(region: str, kind: str, measure: str) -> str:
    """`zone_b_artery_tortuosity`, say. The whole field and all vessels go unsaid, except in `vessel_density`."""
    unsaid = {"field"} if measure == "density" else {"field", "vessel"}
    return "_".join(part for part in (region, kind, measure) if part not in unsaid)


VESSEL_COLUMNS: tuple[str, ...] = (
    "avr",
    *(f"{name}_{unit}" for name, _ in EQUIVALENTS.values() for unit in UNITS),
    *(
        column_name(region, kind, measure)
        for region in ("field", *ZONES)
        for kind in KINDS
        for measure in REGION_MEASURES
        # Zone B is narrower than the largest boxes.
        if (region, measure) != ("zone_b", "fractal_dimension")
    ),
    *(column_name("rim", kind, measure) for kind in KINDS for measure in RIM_MEASURES),
    *(f"{zone}_visible" for zone in ZONES),
)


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
    crop_zoom = WORKING_DISC_DIAMETER / disc_diameter if disc_diameter and not whole_field else None
    masks = to_working_scale(vessels, artery_vein, field_of_view, crop_zoom)
    centre = None if disc_centre is None else masks.locate(disc_centre)
    regions = lay_out_regions(masks.field, centre, (disc_diameter or 0) * masks.zoom / 2, whole_field)
    units = {"px": pixel_size / masks.zoom}
    if disc_diameter:
        units["dd"] = 1 / (disc_diameter * masks.zoom)
    if microns_per_pixel:
        units["um"] = units["px"] * microns_per_pixel

    values: Values = {f"{name}_visible": share for name, share in regions.visible.items()}
    for kind, network in build_networks(masks.tree, masks.classes).items():
        values |= _measure_network(kind, network, regions, units)
    if (crae := values.get("crae_px")) and (crve := values.get("crve_px")):
        values["avr"] = crae / crve
    plain = {column: np.asarray(value).item() for column, value in values.items()}
    return {column: plain.get(column) for column in VESSEL_COLUMNS}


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


def _measure_network(kind: str, network: Network, regions: Regions, units: Units) -> Values:
    near, far = spans = radial_spans(network, regions.centre)
    is_root = (network.path >= 0) & (near[network.path] < ROOT_RADIUS * regions.radius)
    rooted_pieces = np.unique(network.piece[network.tree.ends[is_root]]) if "rim" in regions.masks else None
    values: Values = {}
    for name, region in regions.masks.items():
        measures = _in_units("calibre", geometry.mean_width(network, region), units)
        if name == "rim":
            measures["crossings"] = int(((near < regions.radius) & (regions.radius <= far)).sum())
        else:
            measures |= _measure_region(network, region, rooted_pieces, units)
        values |= {column_name(name, kind, measure): value for measure, value in measures.items()}
    if kind in EQUIVALENTS and "zone_b" in regions.masks:
        name, coefficient = EQUIVALENTS[kind]
        width = central_equivalent(network, regions.masks["zone_b"], spans, regions.radius, coefficient)
        values |= _in_units(name, width, units)
    return values


def _measure_region(network: Network, region: np.ndarray, rooted_pieces: np.ndarray | None, units: Units) -> Values:
    tree = network.tree
    cover = tree.cover * (network.has_pixel & region.ravel()[tree.pixels])
    pieces = geometry.piece_lengths(network, region)
    values: Values = {
        "density": cover.sum() / np.count_nonzero(region),
        "fractal_dimension": geometry.box_dimension(*np.divmod(tree.pixels[cover >= 0.5], region.shape[1])),
        "junctions": geometry.junction_count(network, region),
        "branching_angle_deg": geometry.branching_angle(network, region),
        "pieces": int((pieces >= geometry.SHORTEST_STRETCH).sum()),
    }
    if rooted_pieces is not None and pieces.any():
        values["connectivity"] = np.average(np.isin(np.arange(len(pieces)), rooted_pieces), weights=pieces)
    if curves := geometry.stretches(network, region):
        values["tortuosity"] = curves.arc_over_chord()
        density = curves.tortuosity_density()
        values |= {f"tortuosity_density_per_{unit}": density / size for unit, size in units.items()}
    return values


def _in_units(name: str, length: float | None, units: Units) -> Values:
    return {} if length is None else {f"{name}_{unit}": length * size for unit, size in units.items()}
