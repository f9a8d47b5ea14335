"""What a study says besides its measurements: who the subjects are, and how well QCs agree."""

import numpy as np
import pandas as pd

from msnb import _roles
from msnb._dataset import Dataset
from msnb._errors import NotEstimableError
from msnb.audit._markers import feature_names
from msnb.audit._tables import TableScale
from msnb.splits import subject_means
from msnb.validation import (
    Comparison,
    HeldOut,
    compare_classifiers,
    difference_p_value,
    mean_interval,
)

_MOST_LEVELS = 12
_LEAST_QCS = 3


def clinical_columns(data: Dataset) -> pd.DataFrame:
    """The covariates to predict from: those that are not technical, nor the class again."""
    roles = data.roles["role"]
    usable = {}
    for heading, values in data.covariates.items():
        if roles[heading] != _roles.COVARIATE or values.nunique() < 2:
            continue
        if values.dtype.kind in "fiub" or _common_levels(values):
            usable[heading] = values
    return pd.DataFrame(usable)


def added_value(
    data: Dataset, clinical: pd.DataFrame, estimate: Comparison, n_jobs: int | None
) -> pd.DataFrame:
    """The covariates alone, the measurements alone and both, on the splits of `estimate`.

    Both are joined by adding their log odds. That learns nothing, so it cannot flatter the gain.
    """
    if clinical.empty:
        return pd.DataFrame()
    study = data.replace(X=_as_numbers(clinical), features=None, kind="table", annotations=None)
    try:
        alone = compare_classifiers(
            study, "shrinkage-lda", None, splits=estimate.splits, n_jobs=n_jobs
        )
    except NotEstimableError:
        return pd.DataFrame()
    scores = []
    for known, measured in zip(alone.held_out(), estimate.held_out(), strict=True):
        # A discriminant on a few columns can claim a certainty that nothing could then amend.
        both = known.scores.clip(1e-3) * measured.scores
        scores.append(np.stack([known.scores, measured.scores, both / both.sum(1, keepdims=True)]))
    codes = pd.Index(data.classes).get_indexer(data.y)
    held_out = HeldOut.from_scores(estimate.splits, scores, codes, data.groups)
    gains = held_out.aucs - held_out.aucs[:, :1]
    table = held_out.summary()[["auc", "auc_low", "auc_high", "balanced_error"]].copy()
    table.insert(0, "inputs", ["Covariates alone", "Measurements alone", "Both"])
    table["gain"] = gains.mean(axis=0)
    table["gain_low"], table["gain_high"] = mean_interval(gains, held_out.test_to_train)
    table["p_value"] = difference_p_value(gains, held_out.test_to_train)
    table.loc[0, "gain":] = np.nan
    return table


def covariates_by_class(data: Dataset) -> pd.DataFrame:
    """A paper's first table. A subject counts once in each of its classes, by its first row."""
    first_rows = subject_means(data.X[:, :1], data.y, data.groups)[1]
    labels = data.y[first_rows]
    roles = data.roles["role"]
    rows = []
    for heading, column in data.covariates.iloc[first_rows].items():
        if roles[heading] == "name":
            continue
        is_counted = _is_counted(column, roles[heading] == _roles.TECHNICAL)
        by_class = [column[labels == label] for label in data.classes]
        if is_counted:
            levels = _common_levels(column)
            if not levels:  # free text, or a code for each sample
                continue
            for level in levels:
                rows.append(
                    [heading, _shown(level), *(_count(own.isin([level])) for own in by_class)]
                )
            if not column.dropna().isin(levels).all():
                rest = [_count(own.notna() & ~own.isin(levels)) for own in by_class]
                rows.append([heading, "any other", *rest])
        else:
            rows.append([heading, "median (quartiles)", *map(_quartiles, by_class)])
        if column.isna().any():
            rows.append([heading, "missing", *(_count(own.isna()) for own in by_class)])
    headings = [f"{label} (n = {(labels == label).sum()})" for label in data.classes]
    return pd.DataFrame(rows, columns=["covariate", "level", *headings])


def repeatability(data: Dataset) -> pd.DataFrame:
    """Each feature's spread among the QC rows beside the study's, on the values as they came."""
    aside = data.set_aside
    is_qc = np.array([]) if aside is None else (aside.samples["role"] == _roles.QC).to_numpy()
    if aside is None or is_qc.sum() < _LEAST_QCS:
        return pd.DataFrame()
    scale = TableScale.learn(data.X, normalise=False)
    qc, study = (pd.DataFrame(X).mask(scale.gaps(X)) for X in (aside.X[is_qc], data.X))
    qc_spread = qc.std().where(qc.count() >= _LEAST_QCS)
    study_spread = study.std()
    table = {
        "feature": data.features,
        "name": feature_names(data),
        "qc_rsd": (qc_spread / qc.mean()).where(scale.logged),
        "study_rsd": (study_spread / study.mean()).where(scale.logged),
        "d_ratio": qc_spread / study_spread.where(study_spread > 0),
    }
    return pd.DataFrame(table)


def _as_numbers(clinical: pd.DataFrame) -> np.ndarray:
    """Numbers as they are, and a column of 0 and 1 for each common level of text."""
    columns = []
    for _, values in clinical.items():
        if values.dtype.kind in "fiub":
            columns.append(values.to_numpy(dtype=float, na_value=np.nan))
        else:
            columns += [values.isin([level]).to_numpy(float) for level in _common_levels(values)]
    numbers = np.column_stack(columns)
    return np.where(np.isinf(numbers), np.nan, numbers)


def _is_counted(column: pd.Series, is_technical: bool) -> bool:
    """Whether a column is told by its levels. Numbers are if they look like codes."""
    if column.dtype.kind not in "fiuM":
        return True
    if column.dtype.kind == "f" and (column.dropna() % 1 != 0).any():
        return False
    most = _MOST_LEVELS if is_technical else 5
    return column.nunique() <= min(most, column.count() / 2)


def _common_levels(column: pd.Series) -> list[object]:
    """The commonest values, in order; none if most rows have a value of their own."""
    counts = column.value_counts()
    if counts[counts > 1].sum() <= counts.sum() / 2:
        return []
    return sorted(counts.index[:_MOST_LEVELS], key=str if column.dtype == object else None)


def _count(is_so: pd.Series) -> str:
    return f"{is_so.sum()} ({is_so.mean():.0%})"


def _quartiles(values: pd.Series) -> str:
    if not values.count():
        return "–"
    median, lower, upper = map(_shown, values.quantile([0.5, 0.25, 0.75]))
    return f"{median} ({lower} to {upper})"


def _shown(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    return str(value)
