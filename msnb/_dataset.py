"""Dataset: the one type that analyses take."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from msnb import _dataset_input as given, _roles
from msnb._errors import InputError, check_choice, check_count, listing
from msnb._medians import column_medians, fill_gaps
from msnb._results import SIMULATED, as_html
from msnb._roles import Role
from msnb.splits import Seed, Subjects, subject_means

KINDS = ("mass-spectra", "spectra", "table")
EMPTY_BELOW = 20  # m/z
_ASIDE_AS = {_roles.QC: "as QCs", _roles.BLANK: "as blanks", _roles.UNLABELLED: "with no label"}
_CANONICAL = ("subject", "split", "batch", "acquired", "order")


class Dataset:
    """A study: samples in rows, each with a class label.

    Parameters
    ----------
    X : array or DataFrame
        The measurements. NaN is a missing value.
    y : array or Series
        Each sample's class.
    features : sequence, optional
        Positions on the axis (floats), or names.
    samples : sequence or DataFrame, optional
        Names, or a DataFrame by name. `subject` and `split` ("train" or "validation") steer
        resampling; other columns, such as `batch`, `acquired` or age, are `covariates`.
    simulated : bool
        Whether the data are simulated, which every result then says.
    kind : {"mass-spectra", "spectra", "table"}, optional
        Decides axis labels and the audit's preparation. Floats as features mean "spectra".
    name : str
        What messages and reports call the study.
    notes : sequence of str
        Sentences on how the data were understood, shown with them.
    axis_label : str, optional
        The axis and its unit, for figures.
    roles : mapping, optional
        The role of each of the file's columns that is no feature. Others are guessed.
    annotations : DataFrame, optional
        A row for each feature, in order: its `name`, m/z, retention time and so on.
    set_aside : Dataset, optional
        QC, blank and unlabelled rows, with which of these they are in `samples["role"]`.
    peak_lists : bool
        Whether the features are bins into which centroided peaks were summed.

    Attributes
    ----------
    classes : tuple
        The classes, controls first. With two, the second is the `positive` one.

    Examples
    --------
    >>> data = Dataset([[1, 2], [3, 4], [5, 6]], ["tumour", "healthy", "tumour"])
    >>> data.classes, data.positive
    (('healthy', 'tumour'), 'tumour')
    """

    def __init__(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        features: ArrayLike | None = None,
        samples: ArrayLike | pd.DataFrame | None = None,
        *,
        simulated: bool = False,
        kind: str | None = None,
        name: str = "study",
        notes: Sequence[str] = (),
        axis_label: str | None = None,
        roles: Mapping[str, Role] | None = None,
        annotations: pd.DataFrame | None = None,
        set_aside: "Dataset | None" = None,
        peak_lists: bool = False,
    ) -> None:
        if isinstance(X, pd.DataFrame):
            features = X.columns if features is None else features
            samples = X.index if samples is None else given.in_row_order(samples, X.index)
            y = given.in_row_order(y, X.index)
        self.X = given.as_matrix(X)
        self.y = np.asarray(y.tolist() if hasattr(y, "tolist") else y)
        if features is None:
            features = [f"feature {column + 1}" for column in range(self.X.shape[1])]
        if samples is None:
            samples = [f"sample {row + 1}" for row in range(len(self.X))]
        details = samples if isinstance(samples, pd.DataFrame) else pd.DataFrame(index=samples)
        self.features: pd.Index = pd.Index(features)
        self.samples: pd.DataFrame = details.copy().rename_axis("sample")
        self.kind = kind or ("spectra" if self.features.dtype.kind == "f" else "table")
        self.simulated = simulated
        self.name = name
        self.notes = tuple(notes)
        self.set_aside = set_aside
        self.peak_lists = peak_lists
        self._axis_label = axis_label
        self._roles = dict(roles or {})
        self._annotations = annotations
        check_choice("kind", self.kind, KINDS)
        given.check_sizes(self.X, self.y, self.features, self.samples.index)
        given.check_rows(name, self.X, self.y, pd.isna(np.asarray(y, dtype=object)), self.samples)
        if self.kind != "table":
            if self.features.dtype.kind not in "fiu":
                raise InputError("Spectra need numbers as their features. Use the kind 'table'.")
            self.features = self.features.astype(float)
        self.classes: tuple[Any, ...] = _roles.controls_first(np.unique(self.y).tolist())
        self.study_classes = self.classes  # outlives `select`, so that a class keeps its colour
        self._declared_positive: object = None
        self._classes_declared = False
        self._cut_region: pd.DataFrame | None = None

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
        """What the features are, for a figure's axis."""
        by_kind = {"mass-spectra": "m/z", "spectra": "Position on the axis", "table": "Feature"}
        return self._axis_label or by_kind[self.kind]

    @property
    def is_training(self) -> np.ndarray:
        """True for every row that is not set aside for validation."""
        if "split" not in self.samples:
            return np.ones(len(self.y), dtype=bool)
        return (self.samples["split"] == "train").to_numpy(dtype=bool)

    @property
    def positive(self) -> Any:
        """The class that sensitivity is about: the second of two, and None of more."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def annotations(self) -> pd.DataFrame:
        """What the files say of each feature, such as its `name`, by feature."""
        if self._annotations is None:
            return pd.DataFrame(index=self.features)
        return self._annotations.set_axis(self.features)

    @property
    def covariates(self) -> pd.DataFrame:
        """Every column that is no measurement, label, name, subject or split, by sample."""
        columns = {
            heading: _roles.typed(self.samples[heading])
            for heading, role in self._column_roles().items()
            if heading in self.samples and role.role in (_roles.TECHNICAL, _roles.COVARIATE)
        }
        return pd.DataFrame(columns, index=self.samples.index)

    @property
    def roles(self) -> pd.DataFrame:
        """The `role` of every column that is no feature, and whether `declared` or `dropped`."""
        roles, trains = self._column_roles(), self.is_training
        for heading, values in self.covariates.items():
            if roles[heading].role != _roles.COVARIATE:
                continue
            if _roles.is_identifier(heading, values):
                roles[heading] = Role("name")
            elif _roles.restates_class(heading, values[trains], self.y[trains]):
                roles[heading] = Role(_roles.CLASS_AGAIN)
        rows = [asdict(role) for role in roles.values()]
        columns = pd.Index(list(roles), dtype=object, name="column")
        table = pd.DataFrame(rows, columns, ["role", "declared", "dropped"])
        return table.astype({"declared": bool, "dropped": bool})

    def training(self) -> "Dataset":
        """The rows that may be learned from."""
        return self.take(self.is_training)

    def take(self, rows: np.ndarray) -> "Dataset":
        """Some of the rows.

        Parameters
        ----------
        rows : ndarray
            Their positions, or a mask.
        """
        if rows.dtype == bool and rows.all():
            return self
        return self.replace(
            X=self.X[rows],
            y=self.y[rows],
            samples=self.samples.iloc[rows],
            set_aside=self.set_aside,
        )

    def replace(self, **changes: Any) -> "Dataset":
        """The same study with some of the constructor's arguments changed.

        Parameters
        ----------
        **changes
            New values. A new `X` leaves `set_aside` behind, and new `features` the annotations.
        """
        names = ("X", "y", "features", "samples", "simulated", "kind", "name", "notes")
        kept: dict[str, Any] = {name: getattr(self, name) for name in (*names, "peak_lists")}
        kept |= {"axis_label": self._axis_label, "roles": self._roles}
        if "X" not in changes:
            kept["set_aside"] = self.set_aside
        if self.features.equals(changes.get("features", self.features)):
            kept["annotations"] = self._annotations
        changed = Dataset(**(kept | changes))
        changed._cut_region = self._cut_region
        if set(changed.classes) <= set(self.classes):
            changed.classes = tuple(c for c in self.classes if c in changed.classes)
            changed.study_classes = self.study_classes
            changed._declared_positive = self._declared_positive
            changed._classes_declared = self._classes_declared
        return changed

    def select(
        self,
        classes: Sequence[Any] | None = None,
        axis_range: Sequence[float | None] | None = None,
        features: Sequence[Any] | None = None,
        samples: Sequence[Any] | None = None,
        feature_numbers: Sequence[int] | None = None,
    ) -> "Dataset":
        """A part of the study, by label.

        Parameters
        ----------
        classes : sequence, optional
            The classes to keep, in this order. Rows that were set aside, such as QCs, may be named.
        axis_range : (low, high), optional
            The part of the axis to keep; None leaves an end open.
        features, samples : sequence, optional
            Those to keep, by name or position on the axis.
        feature_numbers : sequence of int, optional
            Features counted from 1, as the sources do.
        """
        data = self
        if samples is not None:
            data = data.take(given.positions("sample", samples, data.samples.index))
        if classes is not None:
            data = data._with_classes([classes] if isinstance(classes, str) else list(classes))
        if features is not None and feature_numbers is not None:
            raise InputError("Give features or feature_numbers, not both.")
        has_range = axis_range is not None and any(end is not None for end in axis_range)
        columns = np.arange(self.X.shape[1])
        if features is not None:
            columns = given.positions("feature", features, self.features)
        elif feature_numbers is not None:
            columns = given.positions("feature number", feature_numbers, pd.Index(columns + 1))
        elif not has_range:
            return data
        if axis_range is not None and has_range:
            columns = given.within_range(self.axis, columns, axis_range)
        part = data._take_columns(columns)
        part._cut_region = data.empty_region()
        return part

    def empty_region(self) -> pd.DataFrame | None:
        """The raw points of mass spectra below m/z 20, where no analyte can be, by sample.

        They outlive `select`: leaving the region out does not cure what it shows.
        """
        cut = self._cut_region
        if cut is not None and self.samples.index.isin(cut.index).all():
            return cut.loc[self.samples.index]
        if self.kind != "mass-spectra":
            return None
        return pd.DataFrame(self.X[:, self.axis < EMPTY_BELOW], self.samples.index)

    def without(self, columns: Sequence[str]) -> "Dataset":
        """The study with some columns dropped. A technical one is marked, and still counts.

        Parameters
        ----------
        columns : sequence of str
            Headings of features or covariates, in any letter case.
        """
        roles, features = self._column_roles(), self.features.astype(str)
        headings = [*roles, *features] if len(columns) else []
        for name in columns:
            alike = [each for each in headings if _roles.words(each) == _roles.words(name)]
            if not alike:
                raise InputError(f"'{self.name}' has no column '{name}' to drop. Check the name.")
            heading = name if name in alike else alike[0]
            roles[heading] = replace(roles.get(heading, Role(_roles.MEASUREMENT)), dropped=True)
        gone = [h for h, role in roles.items() if role.dropped and role.role != _roles.TECHNICAL]
        data = self.replace(roles=roles, samples=self.samples.drop(columns=gone, errors="ignore"))
        keep = ~features.isin([h for h in gone if roles[h].role == _roles.MEASUREMENT])
        return data if keep.all() else data._take_columns(np.flatnonzero(keep))

    def with_positive(self, label: object = None) -> "Dataset":
        """The study with this class last, which makes it the positive one of two.

        Parameters
        ----------
        label : optional
            A class, in any letter case. By default controls go first.
        """
        data = self.replace()
        if label is None or label == "":
            label = self._declared_positive
            if label not in self.classes:
                data.classes = _roles.controls_first(self.classes)
                return data
        by_text = {str(each).casefold(): each for each in self.classes}
        label = label if label in self.classes else by_text.get(str(label).casefold(), label)
        check_choice("positive class", label, self.classes)
        data.classes = (*(each for each in self.classes if each != label), label)
        data._declared_positive = label
        return data

    def with_rows_set_aside(self) -> "Dataset":
        """The study with its QC, blank and unlabelled rows moved to `set_aside`."""
        roles = _roles.row_roles(self.y, self.samples)
        aside = roles != ""
        if self._classes_declared or not aside.any():
            return self
        if aside.all():
            raise InputError(f"No sample of '{self.name}' has a class. Fill in the label column.")
        details = self.samples[aside].assign(role=roles[aside])
        if "subject" in details:
            details["subject"] = details.index
        if "split" in details:
            details["split"] = "train"
        labels = [str(label).strip() for label in self.y[aside]]
        labels = [label or role for label, role in zip(labels, roles[aside], strict=True)]
        others = self.replace(X=self.X[aside], y=labels, samples=details, notes=())
        notes = [
            f"Set aside, {what}: {listing(self.samples.index[roles == role], 20)}."
            for role, what in _ASIDE_AS.items()
            if role in roles
        ]
        data = self.take(~aside).replace(set_aside=others, notes=[*self.notes, *notes])
        data.study_classes = data.classes
        return data

    def partition(self, train: Mapping[Any, int] | float, random_state: Seed = 0) -> "Dataset":
        """The study with a new `split` column.

        Parameters
        ----------
        train : mapping or float
            How many subjects of each class to train on, or that share of them.
        random_state : int, Generator or None
            Seeds the draw. None takes the first subjects in row order.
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
            if (room >= subjects.carries[subject]).all():
                chosen[subject] = True
                room -= subjects.carries[subject]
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
        if not np.isnan(self.X.sum()):
            return self
        return self.replace(X=fill_gaps(self.X, column_medians(self.training().X)))

    def largest_classes(self) -> list[Any]:
        """The two classes with the most training rows, in their usual order."""
        sizes = pd.Series(self.y[self.is_training]).value_counts().reindex(self.classes)
        return [label for label in self.classes if label in sizes.nlargest(2).index]

    def require_two_classes(self, purpose: str) -> None:
        """Refuse a study of any other number of classes.

        Parameters
        ----------
        purpose : str
            What needs them, which begins the message.
        """
        if len(self.classes) != 2:
            raise InputError(
                f"{purpose} needs two classes, and '{self.name}' has {listing(self.classes)}. "
                "Pick two with select(classes=[...])."
            )

    def describe(self) -> str:
        """What the study holds, and how it was understood."""
        n_rows, n_columns = self.X.shape
        what = f"{n_rows} samples, {n_columns:,} {'feature' if n_columns == 1 else 'features'}"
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

    def _column_roles(self) -> dict[str, Role]:
        roles = dict(self._roles)
        for heading in self.samples:
            if heading not in roles and not self._repeats_a_column(heading):
                roles[heading] = _roles.guess_role(heading)
        return roles

    def _repeats_a_column(self, heading: str) -> bool:
        """Whether this is the `batch`, say, that a reader copied from the file's own column."""
        if heading not in _CANONICAL:
            return False
        if heading in ("subject", "split"):
            return any(role.role == heading for role in self._roles.values())
        levels = pd.factorize(self.samples[heading])[0]
        return any(
            np.array_equal(levels, pd.factorize(self.samples[other])[0])
            for other, role in self._roles.items()
            if role.role == _roles.TECHNICAL and other in self.samples
        )

    def _take_columns(self, columns: np.ndarray) -> "Dataset":
        return self.replace(
            X=self.X.take(columns, axis=1),
            features=self.features[columns],
            annotations=None if self._annotations is None else self._annotations.iloc[columns],
            set_aside=self.set_aside and self.set_aside._take_columns(columns),
        )

    def _with_classes(self, classes: list[Any]) -> "Dataset":
        data, aside = self, self.set_aside
        recalled = [label for label in classes if label not in self.classes]
        if aside is not None and (back := pd.Index(aside.y).isin(recalled)).any():
            data = self.replace(
                X=np.vstack([self.X, aside.X[back]]),
                y=[*self.y.tolist(), *aside.y[back].tolist()],
                samples=pd.concat([self.samples, aside.samples[back].drop(columns="role")]),
                set_aside=None if back.all() else aside.take(~back),
            )
        known = pd.Index(data.classes)
        wanted = known[given.positions("class", classes, known)].tolist()
        data = data.take(np.isin(data.y, wanted)).replace()
        data.classes = tuple(wanted)
        data._classes_declared = True
        return data.with_positive() if data._declared_positive in wanted else data
