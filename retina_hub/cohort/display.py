"""What a run tells the person who started it."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from retina_hub.cohort.inputs import Inputs
from retina_hub.cohort.share import Share
from retina_hub.report.table import Row

SECONDS_BETWEEN_LOG_LINES = 30
ERRORS_SHOWN = 5


def announce(inputs: Inputs, share: Share, due: int) -> None:
    console = _console(stderr=True)
    if inputs.skipped and share.rank == 0:
        console.print(f"Files skipped as no photograph: {len(inputs.skipped)}, such as {inputs.skipped[0]!r}.")
    done = len(share.of(inputs.files)) - due
    console.print(f"{_speaker(share)}{due} to analyse" + (f", {done} already done." if done else "."))


@contextmanager
def progress(total: int, share: Share) -> Iterator[Callable[[], None]]:
    """A bar on a terminal of one's own; a line now and then in a log, or beside other processes."""
    console, time_left = _console(stderr=True), TimeRemainingColumn()
    shows_bar = console.is_terminal and share.processes == 1
    bar = Progress(BarColumn(), MofNCompleteColumn(), time_left, "left", console=console, transient=True)
    task = bar.add_task("", total=total)
    logged_at = time.monotonic()

    def advance() -> None:
        nonlocal logged_at
        bar.advance(task)
        if not shows_bar and time.monotonic() - logged_at > SECONDS_BETWEEN_LOG_LINES:
            logged_at, state = time.monotonic(), bar.tasks[task]
            console.print(f"{_speaker(share)}{state.completed:.0f}/{total}, {time_left.render(state)} left")

    with bar if shows_bar else nullcontext():
        yield advance


def summarise(rows: Iterable[Row], table: Path) -> int:
    """Print the first errors and the counts, or a lone photograph's result. Returns how many rows are errors."""
    statuses: Counter[object] = Counter()
    for row in rows:
        statuses[row["status"]] += 1
        if row["status"] == "error" and statuses["error"] <= ERRORS_SHOWN:
            _console(stderr=True).print(f"{row['file']!r}: {row['reason']}")
    console = _console(stderr=False)
    if statuses.total() == 1 and statuses["ok"]:
        console.print(f"vCDR {row['vcdr']:.2f}, {row['screening']}. {row['explanation']}")
    elif statuses.total() == 1 and statuses["ungradable"]:
        console.print(row["reason"])
    console.print(", ".join(f"{statuses[status]} {status}" for status in ("ok", "ungradable", "error")) + f": {table}")
    return statuses["error"]


def _speaker(share: Share) -> str:
    return f"Process {share.rank + 1} of {share.processes}: " if share.processes > 1 else ""


def _console(stderr: bool) -> Console:
    # A file's name is text, whatever brackets or colons it holds.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
