"""ROC and Bland-Altman plots of an evaluation."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve


def plot_agreement(sets: dict[str, pd.DataFrame], path: Path) -> None:
    """Each table has the results' columns, and `true_glaucoma` and `true_vcdr` where they are known."""
    graded = {name: rows[rows.status == "ok"] for name, rows in sets.items()}
    outlined = {name: rows for name, rows in graded.items() if "true_vcdr" in rows}
    figure = Figure(figsize=(4 * (1 + len(outlined)), 3.8), layout="constrained")
    roc, *others = figure.subplots(1, 1 + len(outlined), squeeze=False)[0]
    for name, rows in graded.items():
        if "true_glaucoma" in rows and rows.glaucoma_probability.notna().all():
            roc.plot(*roc_curve(rows.true_glaucoma, rows.glaucoma_probability)[:2], label=name)
    roc.set(title="Probability of glaucoma, graded eyes", xlabel="1 - specificity", ylabel="Sensitivity")
    if roc.lines:
        roc.legend()

    for axes, (name, rows) in zip(others, outlined.items(), strict=True):
        difference = rows.vcdr - rows.true_vcdr
        axes.scatter((rows.vcdr + rows.true_vcdr) / 2, difference, s=8, alpha=0.5)
        for deviations, style in ((0, "-"), (1.96, "--"), (-1.96, "--")):
            axes.axhline(difference.mean() + deviations * difference.std(), color="black", linestyle=style, lw=0.8)
        axes.set(title=f"vCDR, {name}", xlabel="Mean of ours and the experts'", ylabel="Ours minus the experts'")
        reach = max(0.35, 1.05 * difference.abs().max())
        axes.set(xlim=(0, 1), ylim=(-reach, reach))
    figure.savefig(path, dpi=90)
