"""An analysis as one row of a table, and rows as CSV or Parquet."""

import csv
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path

from retina_hub.measure.vessels import VESSEL_COLUMNS
from retina_hub.photo.quality import SCORE_NAMES
from retina_hub.result import Analysis, Point

Cell = str | float | bool | None
Row = Mapping[str, Cell]

RESULT_COLUMNS = (
    *("status", "reason", "eye", "vcdr", "vcdr_low", "vcdr_high", "glaucoma_probability", "screening", "explanation"),
    *("referral_threshold", "assumed_prevalence", "exceeds_paper_rule", "disc_size", "microns_per_pixel"),
)
RIM_COLUMNS = (
    *("narrowest_rim", "narrowest_rim_clock_hour", "narrowest_polar_rim"),
    *("inferior_rim", "superior_rim", "nasal_rim", "temporal_rim"),
)
# Parquet needs each column's type before it has seen a value. The others are numbers.
TEXT_COLUMNS = {
    *("file", "status", "reason", "eye", "screening", "explanation", "disc_size", "referral_rules", "risk_shares"),
    *("models", "vessels_mask", "disc_cup_mask", "artery_vein_mask", "overlay", "report"),
}
FLAG_COLUMNS = {"exceeds_paper_rule", "corrected"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
ROWS_A_GROUP = 2000


def row(analysis: Analysis) -> dict[str, Cell]:
    """Every scalar of an analysis. The columns are the same whatever its status; None is "not measured"."""
    disc, fovea = analysis.disc, analysis.fovea
    shares = (f"{share.name}={share.log_odds:+.3f}" for share in analysis.risk_shares)
    cells = {
        **{name: getattr(analysis, name) for name in RESULT_COLUMNS},
        "referral_rules": "; ".join(analysis.referral_rules) or None,
        "risk_shares": "; ".join(shares) or None,
        **_position("disc", disc.centre if disc else None),
        "disc_diameter_px": disc and disc.diameter_px,
        "cup_area_ratio": disc and disc.area_ratio,
        **{name: disc and getattr(disc, name) for name in RIM_COLUMNS},
        **_position("fovea", fovea.position if fovea else None),
        "fovea_distance_dd": fovea and fovea.distance_dd,
        **{name: analysis.vessels.get(name) for name in VESSEL_COLUMNS},
        **{f"quality_{name}": analysis.quality.get(name) for name in SCORE_NAMES},
        "corrected": analysis.original is not None,
        "uncorrected_vcdr": analysis.original and analysis.original.vcdr,
        "models": "; ".join(f"{name}={version}" for name, version in analysis.models.items()) or None,
    }
    return {name: _plain(name, value) for name, value in cells.items()}


def write_csv(rows: Iterable[Row], path: Path) -> None:
    """Stream rows that share their columns to a file that a spreadsheet opens safely, in any script."""
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        columns, rows = _peek_columns(rows)
        writer.writerow(columns)
        writer.writerows([_defuse(cells[name]) for name in columns] for cells in rows)


def write_parquet(rows: Iterable[Row], path: Path) -> None:
    import pyarrow as pa  # Slow to import, and most runs write only CSV.
    import pyarrow.parquet as pq

    columns, rows = _peek_columns(rows)
    types = dict.fromkeys(TEXT_COLUMNS, pa.string()) | dict.fromkeys(FLAG_COLUMNS, pa.bool_())
    schema = pa.schema([(name, types.get(name, pa.float64())) for name in columns])
    with Path(path).open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, ROWS_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _position(name: str, point: Point | None) -> dict[str, float | None]:
    x, y = point or (None, None)
    return {f"{name}_x_px": x, f"{name}_y_px": y}


def _plain(name: str, value: Cell) -> Cell:
    """A built-in type in place of numpy's, with no more digits than mean anything."""
    if value is None or isinstance(value, str | int):
        return value
    return bool(value) if name in FLAG_COLUMNS else float(f"{value:.6g}")


def _peek_columns(rows: Iterable[Row]) -> tuple[list[str], Iterable[Row]]:
    rows = iter(rows)
    first = list(islice(rows, 1))
    return [name for cells in first for name in cells], chain(first, rows)


def _defuse(cell: Cell) -> Cell:
    """A leading apostrophe keeps a spreadsheet from running a file's name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
