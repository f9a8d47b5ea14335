"""Splits, folds and permutations that keep a subject whole.

`groups` names each row's subject; None means that every row is its own subject.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from msnb._errors import InputError, NotEstimableError, check_count, listing

__all__ = [
    "bootstrap_splits", "holdout_splits", "kfold_splits", "permutation_p_value", "permute_labels",
    "subject_means",
]  # fmt: skip

Split = tuple[np.ndarray, np.ndarray]
Seed = int | np.random.Generator | None

_MOST_DRAWS = 1000


class Subjects:
    """Which subject each row belongs to, and which classes each subject carries."""

    def __init__(self, y: np.ndarray, groups: np.ndarray | None = None) -> None:
        self.classes, self.codes = np.unique(y, return_inverse=True)
        self.of_row = np.arange(len(y)) if groups is None else np.unique_inverse(groups)[1]
        self.carries = np.zeros((self.of_row.max() + 1, len(self.classes)), dtype=bool)
        self.carries[self.of_row, self.codes] = True

    def __len__(self) -> int:
        return len(self.carries)

    @property
    def per_class(self) -> np.ndarray:
        """How many subjects carry each class."""
        return self.carries.sum(axis=0)

    def strata(self) -> list[np.ndarray]:
        """The subjects, grouped by the set of classes that they carry.

        The groups come in order of appearance, so that no draw depends on the classes' names.
        """
        packed = np.packbits(self.carries, axis=1)
        _, first, stratum = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        return [np.flatnonzero(stratum == each) for each in first.argsort()]

    def require(self, least: int, purpose: str) -> None:
        """Refuse a study with one class, or with fewer than `least` subjects in a class."""
        if len(self.classes) < 2:
            raise NotEstimableError(
                f"There is only one class, '{self.classes[0]}'; {purpose} needs two or more."
            )
        smallest = self.per_class.argmin()
        if self.per_class[smallest] < least:
            raise NotEstimableError(
                f"Class '{self.classes[smallest]}' has {self.per_class[smallest]} subject(s), and "
                f"{purpose} needs {least}. Add subjects, or leave that class out."
            )

    def draw(self, count: int, draw_copies: Callable[[int], np.ndarray]) -> np.ndarray:
        """How often each row is trained on, in `count` draws that put every class on both sides."""
        copies = draw_copies(count)
        carries = self.carries.astype(np.float32)
        pending = np.arange(count)
        for _ in range(_MOST_DRAWS):
            trained = (copies[pending] > 0) @ carries
            pending = pending[((trained == 0) | (trained == self.per_class)).any(axis=1)]
            if not len(pending):
                return copies.take(self.of_row, axis=1)
            copies[pending] = draw_copies(len(pending))
        raise NotEstimableError(
            "No split keeps subjects whole and puts every class on both sides. "
            "Check the subject column, or add subjects."
        )


def holdout_masks(
    y: np.ndarray, groups: np.ndarray | None, n_splits: int, test_size: float, random_state: Seed
) -> np.ndarray:
    """A row for each stratified split, true where it trains."""
    check_count("n_splits", n_splits)
    if not 0 < test_size < 1:
        raise InputError(f"test_size is a share between 0 and 1, not {test_size!r}.")
    subjects = Subjects(y, groups)
    rng = np.random.default_rng(random_state)
    subjects.require(2, "a split")

    def draw_copies(count: int) -> np.ndarray:
        trains = np.empty((count, len(subjects)), dtype=bool)
        for members in subjects.strata():
            draws = rng.random((count, len(members)))
            n_test = min(max(round(len(members) * test_size), 1), len(members) - 1)
            if n_test:
                trains[:, members] = draws >= np.sort(draws)[:, [n_test]]
            else:  # a lone subject, such as the only one with two labels, takes turns on each side
                trains[:, members] = draws >= test_size
        return trains

    return subjects.draw(n_splits, draw_copies)


def holdout_splits(
    y: np.ndarray,
    groups: np.ndarray | None = None,
    n_splits: int = 50,
    test_size: float = 1 / 3,
    random_state: Seed = 0,
) -> list[Split]:
    """Stratified random splits, each of which holds out a share of the subjects.

    Parameters
    ----------
    y : array
        Each row's class.
    groups : array or None
        Each row's subject.
    n_splits : int
        How many to draw.
    test_size : float
        The share of each class's subjects to hold out; at least one is on each side.
    random_state : int, Generator or None
        Seeds the draw.

    Returns
    -------
    list of (train, test)
        Row positions.

    Examples
    --------
    >>> train, test = holdout_splits(np.repeat(["a", "b"], 6), groups=np.arange(12) // 2)[0]
    >>> len(train), len(test)
    (8, 4)
    """
    return _as_splits(holdout_masks(y, groups, n_splits, test_size, random_state))


def kfold_splits(
    y: np.ndarray, groups: np.ndarray | None = None, n_folds: int = 5, random_state: Seed = 0
) -> list[Split]:
    """Stratified folds that hold each subject out once.

    Parameters
    ----------
    y : array
        Each row's class.
    groups : array or None
        Each row's subject.
    n_folds : int
        How many; fewer if there are fewer subjects.
    random_state : int, Generator or None
        Seeds the draw.

    Returns
    -------
    list of (train, test)
        Row positions.
    """
    check_count("n_folds", n_folds, least=2)
    subjects = Subjects(y, groups)
    rng = np.random.default_rng(random_state)
    subjects.require(2, "cross-validation")
    n_folds = min(n_folds, len(subjects))
    fold = np.empty(len(subjects), dtype=int)
    strata = subjects.strata()
    for _ in range(_MOST_DRAWS):
        order = np.concatenate([rng.permutation(strata[i]) for i in rng.permutation(len(strata))])
        fold[order] = np.arange(len(subjects)) % n_folds
        if all(subjects.carries[fold != each].any(0).all() for each in range(n_folds)):
            held = fold[subjects.of_row] == np.arange(n_folds)[:, None]
            return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held]
    raise NotEstimableError(f"No {n_folds} folds leave every class in training. Use more folds.")


def bootstrap_counts(
    y: np.ndarray, groups: np.ndarray | None, n_splits: int, random_state: Seed
) -> np.ndarray:
    """A row for each stratified bootstrap sample of subjects: how often it draws each row."""
    check_count("n_splits", n_splits)
    subjects = Subjects(y, groups)
    rng = np.random.default_rng(random_state)
    subjects.require(2, "the bootstrap")

    def draw_copies(count: int) -> np.ndarray:
        copies = np.empty((count, len(subjects)), dtype=int)
        for members in subjects.strata():
            evenly = np.full(len(members), 1 / len(members))
            copies[:, members] = rng.multinomial(len(members), evenly, count)
        return copies

    return subjects.draw(n_splits, draw_copies)


def bootstrap_splits(
    y: np.ndarray, groups: np.ndarray | None = None, n_splits: int = 50, random_state: Seed = 0
) -> list[Split]:
    """Subjects drawn with replacement within each class, and those that were not drawn.

    Parameters
    ----------
    y : array
        Each row's class.
    groups : array or None
        Each row's subject.
    n_splits : int
        How many bootstrap samples to draw.
    random_state : int, Generator or None
        Seeds the draw.

    Returns
    -------
    list of (train, test)
        Row positions. A row is in `train` as often as its subject was drawn.
    """
    return _as_splits(bootstrap_counts(y, groups, n_splits, random_state))


def checked_splits(
    splits: Iterable[tuple[ArrayLike, ArrayLike]], y: np.ndarray, groups: np.ndarray | None
) -> list[Split]:
    """A user's own splits as row positions, refused if they leak or leave a class untried."""
    subjects = Subjects(y, groups)
    checked = []
    untested = np.ones(len(subjects.classes), dtype=bool)
    for number, sides in enumerate(splits, 1):
        try:
            train, test = (np.arange(len(y))[np.asarray(side)] for side in sides)
        except (IndexError, TypeError, ValueError):
            raise InputError(
                f"Split {number} must be (train, test): two lists of positions, neither empty, "
                f"among the {len(y)} training rows."
            ) from None
        if np.isin(subjects.of_row[test], subjects.of_row[train]).any():
            raise InputError(
                f"Split {number} has a subject on both sides. Hold whole subjects out, as the "
                "functions of msnb.splits do."
            )
        untrained = np.setdiff1d(subjects.classes, y[train])
        if len(untrained):
            raise NotEstimableError(
                f"Split {number} has no training row of {listing(untrained)}. Leave that split out."
            )
        if not len(test):
            raise NotEstimableError(f"Split {number} has no held-out row. Leave that split out.")
        untested[subjects.codes[test]] = False
        checked.append((train, np.unique(test)))
    if untested.any():
        raise NotEstimableError(
            f"No split holds out {listing(subjects.classes[untested])}. Add one that does."
        )
    return checked


def _as_splits(copies: np.ndarray) -> list[Split]:
    return [(np.arange(len(each)).repeat(each), np.flatnonzero(each == 0)) for each in copies]


def permute_labels(
    y: np.ndarray, groups: np.ndarray | None = None, random_state: Seed = 0
) -> np.ndarray:
    """Move labels between whole subjects; a subject with several labels swaps its own.

    Parameters
    ----------
    y : array
        Each row's class.
    groups : array or None
        Each row's subject.
    random_state : int, Generator or None
        Seeds the draw.

    Returns
    -------
    array
        Each row's new class.
    """
    subjects = Subjects(y, groups)
    rng = np.random.default_rng(random_state)
    relabel = np.tile(np.arange(len(subjects.classes)), (len(subjects), 1))
    has_one = subjects.carries.sum(axis=1) == 1
    relabel[has_one] = rng.permutation(subjects.carries[has_one].argmax(axis=1))[:, None]
    for subject in np.flatnonzero(~has_one):
        own = np.flatnonzero(subjects.carries[subject])
        relabel[subject, own] = rng.permutation(own)
    return subjects.classes[relabel[subjects.of_row, subjects.codes]]


def permutation_p_value(as_good: np.ndarray) -> float:
    """The p-value of a permutation test, which counts the real labels as one of them.

    Parameters
    ----------
    as_good : boolean array
        Whether each permutation did as well as the real labels, or better.

    Returns
    -------
    float
    """
    return (1 + int(np.sum(as_good))) / (1 + len(as_good))


def subject_means(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Average each subject's replicates within each class.

    Parameters
    ----------
    X : array
        The rows.
    y : array
        Each row's class.
    groups : array or None
        Each row's subject.

    Returns
    -------
    means : array
        A row for each subject and class, in order of appearance.
    first_rows : array
        The position in `X` of the first row behind each.
    """
    subjects = Subjects(y, groups)
    unit = subjects.of_row * len(subjects.classes) + subjects.codes
    _, first, sizes = np.unique(unit, return_index=True, return_counts=True)
    if len(first) == len(X):
        return X, np.arange(len(X))
    rows_of_unit = np.split(unit.argsort(kind="stable"), sizes.cumsum()[:-1])
    means = np.empty((len(first), X.shape[1]))
    for mean, each in zip(means, first.argsort(), strict=True):
        X[rows_of_unit[each]].mean(axis=0, out=mean)
    return means, np.sort(first)
