"""What the audit's page shows that is no result of the audit itself."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.preprocessing import StandardScaler

from msnb import _roles
from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, listing

if TYPE_CHECKING:
    from msnb.audit import Audit

_MEANINGS = {
    "label": "the class",
    "name": "names the sample",
    "subject": "the subject, kept whole in every split",
    "split": "training or validation",
    _roles.TECHNICAL: "technical: a rival explanation",
    _roles.COVARIATE: "covariate: a rival explanation",
    _roles.CLASS_AGAIN: "says the class again; not used",
    _roles.MEASUREMENT: "measurement: a feature",
}


def study_facts(report: Audit, study: Dataset) -> dict[str, str]:
    """What was analysed, for the first screen.

    Parameters
    ----------
    report : Audit
        The study's audit.
    study : Dataset
        The study as it was given to the audit.

    Returns
    -------
    dict
        The study's name, its classes, its range or number of features, what was left out, and
        the result on a declared validation set.
    """
    data = report.raw
    sizes = data.class_table()["samples"]
    classes = [
        f"{label} ({count}{', positive' if label == data.positive else ''})"
        for label, count in sizes.items()
    ]
    facts = {"Study": PurePath(data.name).name, "Classes": ", ".join(classes)}
    n_features = data.X.shape[1]
    if data.kind == "table":
        facts["Features"] = f"{n_features:,}"
    else:
        facts["Range"] = f"{_span(data)} ({n_features:,} points)"
    facts["Left out"] = "; ".join(_left_out(data, len(study.y) - len(data.y))) or "nothing"
    if not data.is_training.all():
        facts["Validation"] = _validation_result(report)
    return facts


def _validation_result(report: Audit) -> str:
    _, answers = report.validation()
    is_right = (answers["class"] == answers["true_class"]).groupby(answers["true_class"])
    shares = is_right.mean()
    text = f"{is_right.sum().sum()} of {len(answers)} right"
    if report.raw.positive is None or len(shares) < 2:
        return text
    specificity, sensitivity = (shares[label] for label in report.raw.classes)
    return f"{text}; sensitivity {sensitivity:.0%}, specificity {specificity:.0%}"


def _span(data: Dataset) -> str:
    """From the first feature to the last. An axis is given to six digits of its larger end."""
    if data.kind == "table":
        return " to ".join(dict.fromkeys(map(str, data.features[[0, -1]])))
    decimals = 5 - int(np.log10(np.abs(data.axis).max()))
    low, high = (round(end, decimals) for end in (data.axis.min(), data.axis.max()))
    return f"{data.axis_label} {low:zg} to {high:zg}"


def _left_out(data: Dataset, n_unusable: int) -> list[str]:
    parts = []
    if n_unusable:
        parts.append(f"{n_unusable} empty or repeated {'sample' if n_unusable == 1 else 'samples'}")
    if len(dropped := data.roles.index[data.roles["dropped"]]):
        parts.append(f"{'column' if len(dropped) == 1 else 'columns'} {listing(dropped)}")
    if others := [label for label in data.study_classes if label not in data.classes]:
        parts.append(f"{'class' if len(others) == 1 else 'classes'} {listing(others)}")
    if data.set_aside is not None:
        for role, count in data.set_aside.samples["role"].value_counts().items():
            name = "QC" if role == _roles.QC else role
            parts.append(f"{count} {name} {'row' if count == 1 else 'rows'}")
    return parts


def roles_table(data: Dataset) -> pd.DataFrame:
    """The role of every column, in words.

    Parameters
    ----------
    data : Dataset
        The study.

    Returns
    -------
    DataFrame
        Each `column`, its `role`, and whether that was declared or guessed.
    """
    rows = []
    for heading, role, declared, dropped in data.roles.itertuples():
        meaning = _MEANINGS.get(role, role)
        if dropped:
            meaning = f"{meaning}, though dropped" if role == _roles.TECHNICAL else "dropped"
        how = "declared" if declared or dropped else "guessed"
        rows.append((str(heading) or "(no heading)", meaning, how))
    block = f"{_span(data)} ({len(data.features):,})"
    rows.append((block, "measurements: the features", "all others"))
    return pd.DataFrame(rows, columns=["column", "role", "chosen"])


def pairs_table(report: Audit) -> pd.DataFrame:
    """Each pair of classes.

    Parameters
    ----------
    report : Audit
        The study's audit.

    Returns
    -------
    DataFrame
        The method's `auc` for each pair with its interval, and the result of the pair's own test.
    """
    pairs = report.performance.pairs
    if report.pairs.empty:
        return pairs
    return pairs.merge(report.pairs.drop(columns="auc"), how="left", on=["first", "second"])


def principal_components(data: Dataset) -> pd.DataFrame:
    """The samples and QCs on the first two principal components of the training rows.

    Parameters
    ----------
    data : Dataset
        Prepared values. Each feature is standardised, and a gap counts as its mean.

    Returns
    -------
    DataFrame
        By sample: its `class`, its `set` ("train", "validation" or "QC") and its two scores,
        whose headings give their shares of the variance.
    """
    table = pd.DataFrame({"class": data.y}, data.samples.index)
    table["set"] = np.where(data.is_training, "train", "validation")
    X, aside = data.X, data.set_aside
    if aside is not None and (is_qc := (aside.samples["role"] == _roles.QC).to_numpy()).any():
        qcs = pd.DataFrame({"class": "QC", "set": "QC"}, aside.samples.index[is_qc])
        table, X = pd.concat([table, qcs]), np.vstack([X, aside.X[is_qc]])
    trains = (table["set"] == "train").to_numpy()
    with np.errstate(invalid="ignore"):  # a feature that no training sample has
        standard = np.nan_to_num(StandardScaler().fit(X[trains]).transform(X), copy=False)
    directions, shares = _two_directions(standard[trains])
    for number, (direction, share) in enumerate(zip(directions.T, shares, strict=True), 1):
        table[f"PC{number} ({share:.0%} of the variance)"] = standard @ direction
    return table


def _two_directions(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first two principal axes, as columns, and their shares of the variance."""
    is_wide = centred.shape[1] > len(centred)
    products = centred @ centred.T if is_wide else centred.T @ centred
    if len(products) < 2 or np.linalg.norm(products) == 0:
        raise NotEstimableError("A score plot needs two features that vary.")
    variances, vectors = eigh(products, subset_by_index=[len(products) - 2, len(products) - 1])
    directions = centred.T @ vectors if is_wide else vectors
    directions = directions / (np.linalg.norm(directions, axis=0) + 1e-300)
    return directions[:, ::-1], variances[::-1].clip(min=0) / products.trace()


def strongest_rival(report: Audit) -> pd.Series | None:
    """The values of the rival explanation that threatens the signal most.

    Parameters
    ----------
    report : Audit
        The study's audit.

    Returns
    -------
    Series or None
        By sample, named after the rival. None if the study has no rival.
    """
    rivals = report.rivals[report.rivals["rival"].isin(report.rival_values.columns)]
    rivals = rivals.assign(survived=rivals["status"] != "serious")
    if rivals.empty:
        return None
    ranked = rivals.sort_values(["survived", "association_p", "auc_after"], na_position="first")
    tested = report.rival_values[ranked["rival"].iloc[0]]
    if tested.name not in (recorded := report.raw.covariates):
        return tested
    # The file's own column has the user's spelling, and covers the validation samples too.
    own = recorded[tested.name]
    if tested.dtype.kind != "f":
        return own.astype(object)
    return own.astype(float) if own.dtype.kind in "fiu" else tested
