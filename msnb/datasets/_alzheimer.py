"""The cerebrospinal-fluid proteomes of Bader et al. 2020, and a simulation of their design."""

from pathlib import Path

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._roles import COVARIATE, TECHNICAL, Role

_LABEL = "_primary biochemical AD classification"
_SITE = "_collection site"
_CLASSES = ("biochemical control", "biochemical AD")
_SITE_SIZES = {"Sweden": (31, 29), "Magdeburg": (12, 26), "Kiel": (16, 0), "Berlin": (50, 33)}
_ASSAY_MEDIANS = {
    "_t-tau [ng/L]": (276, 801),
    "_p-tau [ng/L]": (35, 91),
    "_Abeta-42 [ng/L]": (864, 440),
    "_Abeta-40 [ng/L]": (9296, 9959),
}
_N_PROTEINS = 1542
_N_MARKERS = 40


def from_workbook(path: Path) -> Dataset:
    table = pd.read_excel(path, engine="calamine")
    note = "Cerebrospinal-fluid proteomes from four sites, unlogged (Bader et al. 2020)."
    return _study(table, "csf-alzheimer").replace(notes=[note]).with_rows_set_aside()


def simulated() -> Dataset:
    rng = np.random.default_rng(0)
    counts = np.ravel(list(_SITE_SIZES.values()))
    sites = np.arange(len(_SITE_SIZES)).repeat(2).repeat(counts)
    codes = np.tile([0, 1], len(_SITE_SIZES)).repeat(counts)
    n_samples = len(codes)

    # The markers follow one severity, in which the classes overlap.
    severity = 2 * codes + rng.standard_normal(n_samples)
    levels = rng.standard_normal((n_samples, _N_PROTEINS))
    levels += 0.7 * rng.standard_normal((len(_SITE_SIZES), _N_PROTEINS))[sites]
    markers = rng.choice(_N_PROTEINS, _N_MARKERS, replace=False)
    levels[:, markers] += np.outer(severity, rng.normal(0, 0.8, _N_MARKERS))
    logs = rng.normal(11.5, 1.8, _N_PROTEINS) + 0.4 * levels
    detected = logs + rng.standard_normal(logs.shape) > 9.8
    proteins = [f"protein {number + 1}" for number in range(_N_PROTEINS)]

    details = {
        _SITE: np.array(list(_SITE_SIZES))[sites],
        "_age at CSF collection": rng.normal(65 + 6 * codes, 10).clip(20, 88).round(),
        "_gender": rng.choice(["f", "m"], n_samples),
    }
    for assay, medians in _ASSAY_MEDIANS.items():
        details[assay] = rng.lognormal(np.log(medians)[codes], 0.3).round()
    details["_Abeta-42/Abeta-40 ratio"] = details["_Abeta-42 [ng/L]"] / details["_Abeta-40 [ng/L]"]
    details[_LABEL] = np.array(_CLASSES)[codes]
    details["_clinical AD diagnosis"] = np.where(severity > 1.5, "AD", "non-AD")
    details["_MMSE score"] = rng.normal(28 - 2 * severity, 2).clip(0, 30).round()
    measured = pd.DataFrame(np.where(detected, np.exp(logs), np.nan), columns=proteins)
    table = pd.concat([measured, pd.DataFrame(details)], axis=1)
    return _study(table, "csf-alzheimer-simulated").replace(simulated=True)


def _study(table: pd.DataFrame, name: str) -> Dataset:
    """The columns that begin with '_' are no proteins."""
    table = table.set_axis([f"sample {row + 1}" for row in range(len(table))])
    details = table.loc[:, table.columns.str.startswith("_")]
    roles = dict.fromkeys(details, Role(COVARIATE))
    roles[_SITE] = Role(TECHNICAL, declared=True)
    roles[_LABEL] = Role("label", declared=True)
    return Dataset(
        table.drop(columns=details.columns),
        details[_LABEL].fillna(""),
        samples=details.drop(columns=_LABEL),
        name=name,
        roles=roles,
    )
