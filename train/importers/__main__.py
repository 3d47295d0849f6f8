"""`python -m train.importers NAME SOURCE --data DIR` writes the set to DIR/NAME."""

from pathlib import Path
from typing import Annotated

import typer

from train.importers import IMPORTERS
from train.importers.layout import Download, write_set
from train.metadata import DataError


def import_set(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(IMPORTERS)}.")],
    source: Annotated[Path, typer.Argument(help="The unpacked download.", exists=True, file_okay=False)],
    data: Annotated[Path, typer.Option(help="The folder of sets.", file_okay=False)],
) -> None:
    if name not in IMPORTERS:
        raise typer.BadParameter(f"must be one of {', '.join(IMPORTERS)}.", param_hint="NAME")
    try:
        count = write_set(IMPORTERS[name](Download(source)), data / name)
    except DataError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None
    print(f"{count} photographs are in {data / name}.")


if __name__ == "__main__":
    typer.run(import_set)
