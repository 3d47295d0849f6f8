"""The `retina-hub` command. Each command imports what it needs, so that `--help` is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

SOME_FAILED, CANNOT_RUN = 1, 2

app = typer.Typer(
    help="Vessels, optic disc and cup, vCDR and glaucoma screening from colour fundus photographs. For research only.",
    no_args_is_help=True,
    add_completion=False,
    # Decorated tracebacks can print local variables, which hold patients' files.
    pretty_exceptions_enable=False,
)

Weights = Annotated[
    str | None, typer.Option(help="A folder or Hub repository to use in place of the released weights.")
]


@app.command()
def analyze(
    paths: Annotated[list[Path], typer.Argument(help="Photographs, or folders of them.", readable=False)],
    out: Annotated[Path, typer.Option(help="The folder for results.csv, masks and overlays.", file_okay=False)],
    masks: Annotated[bool, typer.Option(help="Write masks and overlays.")] = True,
    pdf: Annotated[bool, typer.Option("--pdf", help="Also write a PDF report for each photograph.")] = False,
    parquet: Annotated[bool, typer.Option("--parquet", help="Also write results.parquet.")] = False,
    microns_per_pixel: Annotated[float | None, typer.Option(help="The scale on the retina, such as 6.")] = None,
    weights: Weights = None,
) -> None:
    """Analyse photographs into a table with one row each. Run it again to resume.

    Exits with 1 when some rows are errors, and with 2 when it cannot run.
    """
    from retina_hub.cohort import CohortError
    from retina_hub.cohort.folder import OutputFolder
    from retina_hub.cohort.job import Job
    from retina_hub.cohort.run import run_cohort
    from retina_hub.cohort.share import share_from_launcher
    from retina_hub.measure.scale import check_scale
    from retina_hub.runtime.weights import WeightsError, load_weights

    with _stopping_on(ValueError, WeightsError):
        if microns_per_pixel is not None:
            check_scale(microns_per_pixel)
        load_weights(weights)
    share = share_from_launcher()
    job = Job(OutputFolder(out, share.rank), weights, microns_per_pixel, masks, pdf)
    with _stopping_on(CohortError, WeightsError, OSError):
        errors = run_cohort(paths, job, share, parquet)
    if errors:
        raise typer.Exit(SOME_FAILED)


@app.command()
def demo(
    host: Annotated[str, typer.Option(help="The default serves this machine alone.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(help="By default the first free one from 7860.")] = None,
    weights: Weights = None,
) -> None:
    """Serve the page."""
    from retina_hub.runtime.weights import WeightsError
    from retina_hub.ui import launch

    with _stopping_on(WeightsError, OSError):
        launch(weights=weights, host=host, port=port)


@app.command()
def publish(
    namespace: Annotated[str, typer.Argument(help="Your user or organisation on the Hugging Face Hub.")],
    public: Annotated[bool, typer.Option("--public", help="Make the repositories public.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be uploaded.")] = False,
) -> None:
    """Upload the models, their cards and the Space to the Hub."""
    from retina_hub import hub

    with _stopping_on(hub.PublishError):
        hub.publish(namespace, public=public, dry_run=dry_run)


@contextmanager
def _stopping_on(*errors: type[Exception]) -> Iterator[None]:
    """End with the message alone for errors that are the user's to fix."""
    try:
        yield
    except errors as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(CANNOT_RUN) from None
