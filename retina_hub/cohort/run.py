"""A whole run: find the photographs, analyse this process's share of those that are due, and write the tables."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from pathlib import Path

from retina_hub.cohort import CohortError
from retina_hub.cohort.display import announce, progress, summarise
from retina_hub.cohort.inputs import find_inputs
from retina_hub.cohort.job import Job
from retina_hub.cohort.share import Share
from retina_hub.report.table import Row, write_csv, write_parquet
from retina_hub.runtime.networks import load_networks

CSV, PARQUET = "results.csv", "results.parquet"


def run_cohort(paths: list[Path], job: Job, share: Share, parquet: bool) -> int:
    """Returns how many rows of the table are errors, or 0 when another process is left to write it."""
    folder = job.folder
    inputs = find_inputs(paths, folder.is_output)
    if not inputs.files:
        raise CohortError("The folders hold no photograph: no JPEG, PNG, TIFF, BMP, PPM, WebP, HEIC or DICOM file.")
    writers = {CSV: write_csv}
    # An earlier run's Parquet is kept in step, or it would contradict the CSV beside it.
    if parquet or ((folder.path / PARQUET).exists() and not folder.holds_foreign(PARQUET)):
        writers[PARQUET] = write_parquet
    for name in writers:
        folder.check_table(name)

    with folder.opened():
        due = [file for file in share.of(inputs.files) if job.is_due(file)]
        announce(inputs, share, len(due))
        if due:
            threads = load_networks(job.weights).concurrency
            with progress(len(due), share) as advance:
                for _ in _in_threads(job.run, due, threads):
                    advance()
        with folder.table_lock():
            # Only the last process to finish sees every record. The others must exit with 0, or be its end.
            if share.processes > 1 and not all(map(job.current_record, inputs.files)):
                return 0
            for name, write in writers.items():
                folder.write_table(name, partial(write, _rows(job, inputs.files)))
            return summarise(_rows(job, inputs.files), folder.path / CSV)


def _rows(job: Job, files: list[str]) -> Iterator[Row]:
    for file in files:
        if not (record := job.folder.record(file)):
            raise CohortError(f"Files vanished from {job.folder.path} during the run. Run the command again.")
        yield record.row


def _in_threads(work: Callable[[str], None], files: list[str], threads: int) -> Iterator[None]:
    """Yield as each file is done. Only a few are queued, which keeps memory flat and an interruption prompt."""
    waiting = iter(files)
    with ThreadPoolExecutor(threads) as pool:
        running = {pool.submit(work, file) for file in islice(waiting, threads)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, file) for file in islice(waiting, len(done))}
            yield from (future.result() for future in done)
