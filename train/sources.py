"""What `--data` may name: a folder of sets, one set, or zips of corrected outlines from the page."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd

from train.metadata import METADATA, DataError, file_columns, read_metadata

UNPACKED_SET = "corrections"


def find_sets(data: Path, shares: dict[str, float], scratch: Path) -> tuple[Path, dict[str, float]]:
    """The folder that holds the sets, and their shares. A single set replaces the recipe's. Zips go to `scratch`."""
    if (data / METADATA).is_file():
        return data.resolve().parent, {data.resolve().name: 1.0}
    missing = [name for name in shares if not (data / name / METADATA).is_file()]
    if not missing:
        return data, shares
    zips = [data] if data.is_file() else sorted(data.glob("*.zip"))
    if not zips or any(data.glob(f"*/{METADATA}")):
        advice = "Give the folder of one set, or name the sets here with --set 'sets: {NAME: 1}'."
        raise DataError(f"There is no {data / missing[0] / METADATA}. {advice}")
    folder = scratch / UNPACKED_SET
    pd.concat(_unpack(archive, folder) for archive in zips).to_csv(folder / METADATA, index=False)
    return scratch, {UNPACKED_SET: 1.0}


def _unpack(archive: Path, folder: Path) -> pd.DataFrame:
    """Each zip gets a folder of its own, since they all have a `metadata.csv`. Returns its rows."""
    try:
        with ZipFile(archive) as files:
            files.extractall(folder / archive.name)
    except BadZipFile as error:
        raise DataError(f"Cannot unpack {archive}: {error}") from error
    rows = read_metadata(folder / archive.name)
    return rows.assign(**{column: f"{archive.name}/" + rows[column].astype("str") for column in file_columns(rows)})
