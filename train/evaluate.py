"""Run the command line's analysis on labelled sets and score it."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import typer

from retina_hub.cohort.folder import OutputFolder
from retina_hub.cohort.job import Job
from retina_hub.cohort.run import CSV, run_cohort
from retina_hub.cohort.share import share_from_launcher
from retina_hub.report.figures import FIGURE_LABELS
from retina_hub.runtime.weights import load_weights
from train.data import load_cases
from train.markdown import markdown_table
from train.metrics import ABSTENTION_ERROR, RESAMPLES, score_set
from train.plots import plot_agreement

DOCS = Path(__file__).parents[1] / "docs"
PROTOCOL = (
    "The {part} split of each set, analysed from the whole file by `retina-hub analyze` with one set of weights and "
    "one threshold. Masks are compared at the photograph's own size, vessels inside the set's field-of-view mask "
    "where it has one, and each figure is a mean over photographs. A photograph that is not graded counts as a missed "
    f"disc, a vCDR error of {ABSTENTION_ERROR}, a wrong screening result and the wrong end of the ROC ranking. "
    f"Intervals are 95% percentiles of {RESAMPLES} bootstrap samples of photographs."
)


def table(sets: dict[str, Any], names: list[str]) -> str:
    """Markdown, with a column for each set that has any of these figures."""
    shown = {
        name: each for name, each in sets.items() if set(names) & set(each["figures"]) - {"graded", "eye_accuracy"}
    }
    if not shown:
        return ""
    rows = []
    for name in names:
        figures = (each["figures"].get(name) for each in shown.values())
        cells = ("{value:.3f} ({low:.3f}-{high:.3f})".format(**figure) if figure else "" for figure in figures)
        rows.append([FIGURE_LABELS[name], *cells])
    return markdown_table(["", *(f"{name} ({each['images']})" for name, each in shown.items())], rows)


def markdown(record: dict[str, Any]) -> str:
    vessels = [name for name in FIGURE_LABELS if name.startswith(("vessel", "artery", "vein"))]
    disc = [name for name in FIGURE_LABELS if name not in vessels]
    return "\n\n".join([record["protocol"], table(record["sets"], disc), table(record["sets"], vessels)]).strip()


def evaluate(
    data: Annotated[Path, typer.Option(help="A folder of labelled sets.", exists=True, file_okay=False)],
    out: Annotated[Path, typer.Option(help="For each set's results, evaluation.json and agreement.png.")],
    part: Annotated[Literal["held_back", "test"], typer.Option(help="Choose methods on held_back only.")] = "held_back",
    sets: Annotated[list[str] | None, typer.Option("--set", help="By default, every set.")] = None,
    weights: Annotated[str | None, typer.Option(help="By default, the bundled weights.")] = None,
    record: Annotated[bool, typer.Option(help="Store the figures with the weights and in docs/accuracy.md.")] = False,
) -> None:
    if record and (part != "test" or sets or weights):
        raise typer.BadParameter("--record is for the bundled weights on every test split.")
    loaded, scored, tables = load_weights(weights), {}, {}
    for name in sets or sorted(path.parent.name for path in data.glob("*/metadata.csv")):
        if not (cases := load_cases(data, [name], part)):
            continue
        files = [Path(case["file_name"]).resolve() for case in cases]
        run_cohort(files, Job(OutputFolder(out / name, 0), weights), share_from_launcher(), parquet=False)
        results = pd.read_csv(out / name / CSV, encoding="utf-8-sig", index_col="file").loc[list(map(str, files))]
        scored[name] = {"images": len(cases), "figures": score_set(cases, results, out / name)}
        tables[name] = results.join(pd.DataFrame(cases, results.index).add_prefix("true_"))

    protocol = PROTOCOL.format(part=part.replace("_", "-"))
    evaluation = {"weights": loaded.digests(tuple(loaded.models)), "protocol": protocol, "sets": scored}
    ((loaded.folder if record else out) / "evaluation.json").write_text(json.dumps(evaluation, indent=2) + "\n")
    plot_agreement(tables, (DOCS if record else out) / "agreement.png")
    print(text := markdown(evaluation))
    if record:
        page = (DOCS / "accuracy.md").read_text(encoding="utf-8")
        page = re.sub(r"(?s)(?<=<!-- figures -->\n).*(?=\n<!-- end -->)", lambda _: text, page)
        (DOCS / "accuracy.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    typer.run(evaluate)
