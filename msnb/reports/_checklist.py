"""A reporting checklist, by the topics of TRIPOD+AI and DOME. The wording is msnb's own."""

from __future__ import annotations

import tomllib
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from msnb._errors import listing

if TYPE_CHECKING:
    from msnb.audit import Audit


def checklist(report: Audit) -> pd.DataFrame:
    """What a paper on this classifier should report.

    Parameters
    ----------
    report : Audit
        The study's audit.

    Returns
    -------
    DataFrame
        Each `topic`, the `guideline` that asks for it, what is known `from_this_audit`, and what
        is left `for_the_author`. It does not replace the guidelines' own forms.
    """
    topics = tomllib.loads(files("msnb.reports").joinpath("checklist.toml").read_text("utf-8"))
    known = _about_the_data(report) | _about_the_results(report)
    rows = [
        (topic, entry["guideline"], entry.get("known", "").format(**known), entry.get("author", ""))
        for topic, entry in topics.items()
    ]
    return pd.DataFrame(rows, columns=["topic", "guideline", "from_this_audit", "for_the_author"])


def _about_the_data(report: Audit) -> dict[str, str]:
    data, sizes = report.raw, report.raw.class_table()
    by_class = ", ".join(f"{label}: {count}" for label, count in sizes["samples"].items())
    subjects = "Each sample was taken to be from a different subject."
    if data.groups is not None:
        subjects = (
            f"They are from {data.groups.max() + 1} subjects, and no split divides a subject."
        )
    n_gaps = int(np.isnan(data.X).sum())
    gaps = "No value is blank."
    if n_gaps:
        gaps = f"{n_gaps:,} of {data.X.size:,} values are blank."
    rivals = "Nothing was recorded that could be tested as a rival."
    if len(report.rivals):
        rivals = f"Tested as rival explanations: {listing(report.rivals['rival'], 12)}."
    aside = 0 if data.set_aside is None else len(data.set_aside.y)
    return {
        "study": f"{data.name} (simulated)" if data.simulated else data.name,
        "classes": listing(data.classes, 12),
        "positive": "" if data.positive is None else f" The positive class is '{data.positive}'.",
        "samples": f"{len(data.y)} samples ({by_class}). {subjects}",
        "set_aside": f"QC, blank or unlabelled rows set aside: {aside}.",
        "features": f"{data.X.shape[1]:,}",
        "gaps": gaps,
        "rivals": rivals,
        "software": f"msnb {version('msnb')}, random seed {report.options['random_state']}",
    }


def _about_the_results(report: Audit) -> dict[str, str]:
    n_held = int((~report.raw.is_training).sum())
    validation = "Not yet: every figure comes from resampling this one study."
    if n_held:
        validation = f"{n_held} samples were declared for validation, and were scored once."
    results = {
        "verdict": report.explanation()[0],
        "validation": validation,
        "cautions": listing(report.findings["title"], 20) or "none",
    }
    if report.estimate is None:
        too_small = "The study is too small for this."
        return results | dict.fromkeys(["splits", "performance", "baseline", "model"], too_small)
    model = "model.npz holds the full method, fitted on all training samples."
    if report.panel.size is not None:
        model = f"model.npz holds the panel (size {report.panel.size}); its equation is above."
    return results | {
        "splits": f"{len(report.estimate.splits)} random splits, with all fitting inside each.",
        "performance": report.performance.headline(),
        "baseline": report.performance.added_value_sentence() or "Shuffled labels.",
        "model": model,
    }
