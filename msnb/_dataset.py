"""Dataset: the one type that analyses take."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from msnb._errors import InputError, check_choice, check_count, listing
from msnb._results import SIMULATED, as_html
from msnb.splits import Seed, Subjects, subject_means

KINDS = ("mass-spectra", "spectra", "table")
_CONTROL_NAMES = {"control", "controls", "ctrl", "normal", "healthy", "benign", "negative", "no"}


class Dataset:
    """A study: samples in rows, each with a class label.

    X, y: arrays or pandas objects. NaN in X is a missing value.
    features: positions on the axis (floats), or names.
    samples: names, or a DataFrame by name that may hold `subject`, `batch`, `acquired` and
        `split` ("train" or "validation").
    kind: "mass-spectra", "spectra" or "table"; by default "spectra" if features are floats.
    notes: sentences on how the data were understood, shown with them.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        features: Any = None,
        samples: Any = None,
        *,
        simulated: bool = False,
        kind: str | None = None,
        name: str = "study",
        notes: Sequence[str] = (),
        axis_label: str | None = None,
    ) -> None:
        if isinstance(X, pd.DataFrame):
            features = X.columns if features is None else features
            y, samples = _in_row_order(y, X.index), _in_row_order(samples, X.index)
            samples = X.index if samples is None else samples
        self.X = _as_matrix(X)
        self.y = np.asarray(y.tolist() if hasattr(y, "tolist") else y)
        n_rows, n_columns = self.X.shape
        self.features = pd.Index(
            [f"feature {i + 1}" for i in range(n_columns)] if features is None else features
        )
        samples = [f"sample {i + 1}" for i in range(n_rows)] if samples is None else samples
        self.samples = (
            samples.copy() if isinstance(samples, pd.DataFrame) else pd.DataFrame(index=samples)
        ).rename_axis("sample")
        self.kind = kind or ("spectra" if self.features.dtype.kind == "f" else "table")
        self.simulated, self.name, self.notes = simulated, name, tuple(notes)
        self._axis_label = axis_label
        self._check(pd.isna(np.asarray(y, dtype=object)))
        if self.kind != "table":
            self.features = self.features.astype(float)
        # With two classes the second is the "positive" one, so a control goes first.
        by_name = np.unique(self.y).tolist()
        self.classes = tuple(sorted(by_name, key=lambda c: str(c).lower() not in _CONTROL_NAMES))
        self.study_classes = self.classes  # outlives `select`, so that a class keeps its colour

    @property
    def groups(self) -> np.ndarray | None:
        """Each row's subject as an integer, or None if no subjects are declared."""
        return pd.factorize(self.samples["subject"])[0] if "subject" in self.samples else None

    @property
    def axis(self) -> np.ndarray:
        """The features as positions on the spectral axis."""
        if self.features.dtype.kind != "f":
            raise InputError(f"'{self.name}' is a table with no axis; this needs spectra.")
        return self.features.to_numpy(dtype=float)

    @property
    def axis_label(self) -> str:
        by_kind = {"mass-spectra": "m/z", "spectra": "Position on the axis", "table": "Feature"}
        return self._axis_label or by_kind[self.kind]

    @property
    def is_training(self) -> np.ndarray:
        """True for every row that is not set aside for validation."""
        if "split" not in self.samples:
            return np.ones(len(self.y), dtype=bool)
        return (self.samples["split"] == "train").to_numpy(dtype=bool)

    def training(self) -> "Dataset":
        """The rows that may be learned from."""
        return self.take(self.is_training)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows at these positions, or under this mask."""
        if rows.dtype == bool and rows.all():
            return self
        return self.replace(X=self.X[rows], y=self.y[rows], samples=self.samples.iloc[rows])

    def replace(self, **changes: Any) -> "Dataset":
        """The same study with some of the constructor's arguments changed."""
        names = ("X", "y", "features", "samples", "simulated", "kind", "name", "notes")
        kept: dict[str, Any] = {name: getattr(self, name) for name in names}
        kept["axis_label"] = self._axis_label
        changed = Dataset(**(kept | changes))
        if set(changed.classes) <= set(self.classes):
            changed.classes = tuple(c for c in self.classes if c in changed.classes)
            changed.study_classes = self.study_classes
        return changed

    def select(
        self,
        classes: Sequence[Any] | None = None,
        axis_range: Sequence[float | None] | None = None,
        features: Sequence[Any] | None = None,
        samples: Sequence[Any] | None = None,
        feature_numbers: Sequence[int] | None = None,
    ) -> "Dataset":
        """A part of the study, by label. `feature_numbers` count from 1, as the sources do."""
        data = self
        if samples is not None:
            data = data.take(_positions("sample", samples, data.samples.index))
        if classes is not None:
            wanted = pd.Index(data.classes)[_positions("class", classes, pd.Index(data.classes))]
            data = data.take(np.isin(data.y, wanted.tolist())).replace()
            data.classes = tuple(wanted.tolist())
        columns = self._columns(axis_range, features, feature_numbers)
        if columns is None:
            return data
        return data.replace(X=data.X.take(columns, axis=1), features=data.features[columns])

    def partition(self, train: Mapping[Any, int] | float, random_state: Seed = 0) -> "Dataset":
        """Set the `split` column: so many subjects of each class, or that share, for training.

        They are drawn at random; `random_state=None` takes the first in row order.
        """
        subjects = Subjects(self.y, self.groups)
        available = dict(zip(subjects.classes.tolist(), subjects.per_class.tolist(), strict=True))
        if not isinstance(train, Mapping):
            train = {label: max(1, round(train * count)) for label, count in available.items()}
        if set(train) != set(available):
            raise InputError(f"Give a training size for each of {listing(self.classes)}.")
        for label, count in train.items():
            check_count(f"The training size of '{label}'", count)
            if count > available[label]:
                raise InputError(
                    f"Class '{label}' has {available[label]} subjects; ask for no more than "
                    f"that for training, not {count}."
                )
        room = np.array([train[label] for label in available])
        order = np.arange(len(subjects))
        if random_state is not None:
            order = np.random.default_rng(random_state).permutation(order)
        chosen = np.zeros(len(subjects), dtype=bool)
        for subject in order:
            chosen[subject] = (room >= subjects.carries[subject]).all()
            room -= subjects.carries[subject] * chosen[subject]
        split = np.where(chosen[subjects.of_row], "train", "validation")
        return self.replace(samples=self.samples.assign(split=split))

    def by_subject(self) -> "Dataset":
        """One mean row for each subject and class, named after the first of its rows."""
        means, first = subject_means(self.X, self.y, self.groups)
        if len(first) == len(self.y):
            return self
        return self.replace(X=means, y=self.y[first], samples=self.samples.iloc[first])

    def imputed(self) -> "Dataset":
        """Missing values filled with training medians, for analyses that do not resample."""
        gaps = np.flatnonzero(np.isnan(self.X.sum(axis=0)))
        if not len(gaps):
            return self
        X, columns = self.X.copy(), pd.DataFrame(self.X[:, gaps])
        X[:, gaps] = columns.fillna(columns[self.is_training].median().fillna(0))
        return self.replace(X=X)

    def largest_classes(self) -> list[Any]:
        """The two classes with the most training rows, in their usual order."""
        sizes = pd.Series(self.y[self.is_training]).value_counts().reindex(self.classes)
        return [label for label in self.classes if label in sizes.nlargest(2).index]

    def require_two_classes(self, purpose: str) -> None:
        if len(self.classes) != 2:
            raise InputError(
                f"{purpose} needs two classes, and '{self.name}' has {listing(self.classes)}. "
                "Pick two with select(classes=[...])."
            )

    def describe(self) -> str:
        """What the study holds, and how it was understood."""
        n_rows, n_columns = self.X.shape
        what = f"{n_rows} samples, {n_columns:,} features"
        if self.kind != "table":
            span = f"{self.axis_label} {self.axis.min():.6g} to {self.axis.max():.6g}"
            what = f"{n_rows} {self.kind.replace('-', ' ')} of {n_columns:,} points, {span}"
        prefix = f"{SIMULATED}. " if self.simulated else ""
        return " ".join([f"{prefix}{self.name}: {what}.", *self.notes])

    def class_table(self) -> pd.DataFrame:
        """Samples, subjects and the training and validation sizes of each class."""
        rows = self.samples.groupby(pd.Index(self.y, name="class"))
        table = rows.size().to_frame("samples")
        if "subject" in self.samples:
            table["subjects"] = rows["subject"].nunique()
        if "split" in self.samples:
            table["train"] = rows["split"].agg(lambda split: (split == "train").sum()).astype(int)
            table["validation"] = table["samples"] - table["train"]
        return table.loc[pd.Index(self.classes, name="class")]

    def __repr__(self) -> str:
        return f"{self.describe()}\n{self.class_table()}"

    def _repr_html_(self) -> str:
        return as_html(self.describe(), self.class_table().reset_index())

    def _columns(
        self,
        axis_range: Sequence[float | None] | None,
        features: Sequence[Any] | None,
        numbers: Sequence[int] | None,
    ) -> np.ndarray | None:
        columns = None
        if features is not None and numbers is not None:
            raise InputError("Give features or feature_numbers, not both.")
        if features is not None:
            columns = _positions("feature", features, self.features)
        if numbers is not None:
            columns = _positions("feature number", numbers, pd.RangeIndex(1, self.X.shape[1] + 1))
        if axis_range is None or all(end is None for end in axis_range):
            return columns
        if len(axis_range) != 2:
            raise InputError(f"axis_range is (low, high), not {axis_range!r}.")
        low, high = axis_range
        inside = (self.axis >= (-np.inf if low is None else low)) & (
            self.axis <= (np.inf if high is None else high)
        )
        columns = np.flatnonzero(inside) if columns is None else columns[inside[columns]]
        if not len(columns):
            raise InputError(
                f"No feature lies between {low} and {high}. Choose a range within "
                f"{self.axis.min():.6g} to {self.axis.max():.6g}."
            )
        return columns

    def _check(self, unlabelled: np.ndarray) -> None:
        check_choice("kind", self.kind, KINDS)
        n_rows, n_columns = self.X.shape
        for what, given, needed in [
            ("labels", self.y.shape, n_rows),
            ("sample names", self.samples.index.shape, n_rows),
            ("feature names", self.features.shape, n_columns),
        ]:
            if given != (needed,):
                raise InputError(
                    f"X has {n_rows} rows and {n_columns} columns, so it needs {needed} {what}, "
                    f"not shape {given}. Samples go in rows."
                )
        if self.kind != "table" and self.features.dtype.kind not in "fiu":
            raise InputError("Spectra need numbers as their features. Use the kind 'table'.")
        names, nowhere = self.samples.index, pd.Series(np.nan, self.samples.index)
        suspects = ~np.isfinite(self.X.sum(axis=1))
        suspects[suspects] = [np.isinf(self.X[row]).any() for row in np.flatnonzero(suspects)]
        split = self.samples.get("split", nowhere.astype(object).fillna("train"))
        subject = self.samples.get("subject", pd.Series(np.arange(n_rows), names))
        for faulty, problem in [
            (names.duplicated(), "share a name with another. Give each its own"),
            (unlabelled, "have no label. Label them or leave them out"),
            (suspects, "hold infinite values. Replace these, or leave them empty"),
            (subject.isna(), "have no subject. Give every sample one"),
            (~split.isin(["train", "validation"]), "need 'train' or 'validation' as their split"),
        ]:
            if faulty.any():
                raise InputError(f"In '{self.name}', samples {listing(names[faulty])} {problem}.")
        if shared := sorted(
            set(subject[split == "train"]) & set(subject[split != "train"]), key=str
        ):
            raise InputError(
                f"In '{self.name}', subjects {listing(shared)} are in both training and "
                "validation. Put all of a subject's samples on one side."
            )


def _as_matrix(X: Any) -> np.ndarray:
    try:
        values = X.to_numpy(dtype=float, na_value=np.nan) if isinstance(X, pd.DataFrame) else X
        matrix = np.ascontiguousarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers only ({error}). Drop its text columns.") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"X needs samples in rows and features in columns, not {matrix.shape}.")
    return matrix


def _in_row_order(values: Any, rows: pd.Index) -> Any:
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


def _positions(what: str, wanted: Iterable[Any], labels: pd.Index) -> np.ndarray:
    asked = pd.Index([wanted] if isinstance(wanted, str) else list(wanted)).unique()
    if not len(asked):
        raise InputError(f"Name at least one {what}.")
    positions, missing = labels.get_indexer_non_unique(asked)
    if len(missing):
        raise InputError(f"There is no {what} {listing(asked[missing])} among {listing(labels)}.")
    return positions
