"""A set's `metadata.csv`, as a program or a spreadsheet saved it."""

import re
from io import StringIO
from pathlib import Path

import pandas as pd

METADATA = "metadata.csv"
NUMBER_COLUMN = re.compile(r"vcdr.*|(disc|fovea)_[xy]|box_(width|height)")
SPELLINGS: dict[str, dict[str, str | int]] = {
    "split": {"train": "train", "validation": "validation", "test": "test"},
    "eye": {"left": "left", "right": "right", "os": "left", "od": "right"},
    "glaucoma": {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "no": 0, "yes": 1, "false": 0, "true": 1},
}


class DataError(ValueError):
    """The message names the file at fault."""


def read_metadata(folder: Path) -> pd.DataFrame:
    """One checked row a photograph, indexed by its row in a spreadsheet. Paths stay relative to the folder."""
    path = folder / METADATA
    rows, decimal = _read_text_cells(path)
    for column in ("file_name", "split"):
        if column not in rows:
            raise DataError(f"{path} has no column called {column}. Its first line must name the columns.")
        _refuse(path, rows[column].fillna(""), rows[column].isna(), "must be filled in")

    for column, cells in rows.items():
        if column in SPELLINGS:
            values, fault = cells.str.lower().map(SPELLINGS[column]), f"must be one of {', '.join(SPELLINGS[column])}"
        elif NUMBER_COLUMN.fullmatch(column):
            values, fault = pd.to_numeric(cells.str.replace(decimal, "."), errors="coerce"), "must be a number"
            if column.startswith("vcdr"):
                values, fault = values.where(values.between(0, 1)), f"{fault} from 0 to 1"
        elif column in file_columns(rows):
            values, fault = cells.str.replace("\\", "/"), f"must be a file in {folder}"
            values = values.where(values.map(lambda name: isinstance(name, str) and (folder / name).is_file()))
        else:
            continue
        _refuse(path, cells, cells.notna() & values.isna(), fault)
        rows[column] = values
    _refuse(path, rows.file_name, rows.file_name.duplicated(), "is on an earlier row too")
    return rows


def file_columns(rows: pd.DataFrame) -> list[str]:
    return [column for column in rows if column.endswith("file_name")]


def _read_text_cells(path: Path) -> tuple[pd.DataFrame, str]:
    """The table and its decimal mark. Spreadsheets separate with semicolons where that is a comma."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        separator = max(",;\t", key=text.partition("\n")[0].count)
        # With no header, a row that has too many cells is an error instead of shifting its columns.
        rows = pd.read_csv(StringIO(text), sep=separator, header=None, dtype=str, skip_blank_lines=False)
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read {path} as a UTF-8 CSV file: {error}") from error
    rows = rows.apply(lambda cells: cells.str.strip()).replace("", None).dropna(how="all", axis="columns")
    names = rows.iloc[0].fillna("").str.lower()
    if (repeated := names[names.duplicated()]).any():
        raise DataError(f"{path} has two columns called {repeated.max()}.")
    rows = rows.iloc[1:].set_axis(list(names), axis="columns").drop(columns="", errors="ignore").dropna(how="all")
    return rows.set_axis(rows.index + 1), "," if separator == ";" else "."


def _refuse(path: Path, cells: pd.Series, wrong: pd.Series, fault: str) -> None:
    if wrong.any():
        row = wrong.idxmax()
        raise DataError(f"{path}, row {row}: {cells.name} '{cells[row]}' {fault}.")
