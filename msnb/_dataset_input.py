"""Checking what a Dataset is made from, and finding its parts by label."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from msnb._errors import InputError, listing
from msnb._roles import row_roles

T = TypeVar("T")


def as_matrix(X: ArrayLike | pd.DataFrame) -> np.ndarray:
    try:
        values = X.to_numpy(dtype=float, na_value=np.nan) if isinstance(X, pd.DataFrame) else X
        matrix = np.ascontiguousarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers only ({error}). Drop its text columns.") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"X needs samples in rows and features in columns, not {matrix.shape}.")
    return matrix


def in_row_order(values: T, rows: pd.Index) -> T:
    """Match pandas labels or sample details to X by name, where both name their rows."""
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(rows):
        return values
    if values.index.is_unique and rows.isin(values.index).all():
        return values.loc[rows]
    if isinstance(values.index, pd.RangeIndex) or isinstance(rows, pd.RangeIndex):
        return values
    raise InputError(
        f"Rows {listing(rows.difference(values.index))} of X are missing from the labels or "
        "sample details. Use the same names in each, or pass plain arrays."
    )


def check_sizes(X: np.ndarray, y: np.ndarray, features: pd.Index, names: pd.Index) -> None:
    n_rows, n_columns = X.shape
    for what, given, needed in [
        ("labels", y.shape, n_rows),
        ("sample names", names.shape, n_rows),
        ("feature names", features.shape, n_columns),
    ]:
        if given != (needed,):
            raise InputError(
                f"X has {n_rows} rows and {n_columns} columns, so it needs {needed} {what}, "
                f"not shape {given}. Samples go in rows."
            )


def check_rows(
    study: str, X: np.ndarray, y: np.ndarray, unlabelled: np.ndarray, samples: pd.DataFrame
) -> None:
    """Refuse rows that no analysis could use, by name."""

    def refuse(faulty: np.ndarray, problem: str) -> None:
        if faulty.any():
            raise InputError(f"In '{study}', samples {listing(samples.index[faulty])} {problem}.")

    def refuse_samples(faulty: pd.Series, problem: str) -> None:
        if faulty.any():  # a QC, a blank or an unlabelled row needs no subject and no split
            refuse(faulty.to_numpy() & (row_roles(y, samples) == ""), problem)

    refuse(samples.index.duplicated(), "share a name with another. Give each its own")
    refuse(unlabelled, "have no label. Label them or leave them out")
    infinite = ~np.isfinite(X.sum(axis=1))
    infinite[infinite] = [np.isinf(X[row]).any() for row in np.flatnonzero(infinite)]
    refuse(infinite, "hold infinite values. Replace these, or leave them empty")
    if "subject" in samples:
        refuse_samples(samples["subject"].isna(), "have no subject. Give every sample one")
    if "split" in samples:
        undecided = ~samples["split"].isin(["train", "validation"])
        refuse_samples(undecided, "need 'train' or 'validation' as their split")
    if "subject" in samples and "split" in samples and _on_both_sides(samples):
        shared = _on_both_sides(samples[row_roles(y, samples) == ""])
        if shared:
            raise InputError(
                f"In '{study}', subjects {listing(shared)} are in both training and "
                "validation. Put all of a subject's samples on one side."
            )


def _on_both_sides(samples: pd.DataFrame) -> list[object]:
    trains = samples["split"] == "train"
    return sorted(set(samples["subject"][trains]) & set(samples["subject"][~trains]), key=str)


def positions(what: str, wanted: Iterable[object], labels: pd.Index) -> np.ndarray:
    """Where the wanted labels are, in the order asked for."""
    asked = pd.Index([wanted] if isinstance(wanted, str) else list(wanted)).unique()
    if not len(asked):
        raise InputError(f"Name at least one {what}.")
    found, missing = labels.get_indexer_non_unique(asked)
    if len(missing):
        raise InputError(f"There is no {what} {listing(asked[missing])} among {listing(labels)}.")
    return found


def within_range(
    axis: np.ndarray, columns: np.ndarray, axis_range: Sequence[float | None]
) -> np.ndarray:
    """Those of the columns that lie in (low, high), where None leaves an end open."""
    if len(axis_range) != 2:
        raise InputError(f"axis_range is (low, high), not {axis_range!r}.")
    low, high = axis_range
    if low is not None:
        columns = columns[axis[columns] >= low]
    if high is not None:
        columns = columns[axis[columns] <= high]
    if not len(columns):
        raise InputError(
            f"No feature lies between {low} and {high}. Choose a range within "
            f"{axis.min():.6g} to {axis.max():.6g}."
        )
    return columns
