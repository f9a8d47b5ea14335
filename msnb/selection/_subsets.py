"""Subset search by leave-one-out LDA."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from msnb._dataset import Dataset
from msnb._errors import InputError, NotEstimableError
from msnb._fitting import TwoClasses, UsesGroups, as_subjects, checked_classes
from msnb._results import Result
from msnb.parallel import task_seeds
from msnb.selection._loo import ScaledFeatures
from msnb.selection._ranking import Selector
from msnb.selection._search import Tally, grow, search
from msnb.splits import subject_means


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubsetSearch(Result):
    """Subsets ranked on training rows: by errors, then by the left-out probabilities.

    Attributes
    ----------
    counts : Series
        The exact number of subsets with each number of leave-one-out errors.
    best : DataFrame
        Best first: features, their 1-based feature_numbers, loo_errors, squared_error and
        validation_errors. Those never rank, and are missing if there is no validation set.
    n_perfect : int
        The subsets with no error on training or validation rows.
    n_subsets, n_singular : int
        All that were tried, and those skipped because their features are constant or collinear.
    size, n_train, n_validation : int
        The features in a subset, and the subjects on each side.
    simulated : bool
        Whether the study was.
    """

    counts: pd.Series
    best: pd.DataFrame
    n_perfect: int
    n_subsets: int
    n_singular: int
    size: int
    n_train: int
    n_validation: int

    def headline(self) -> str:
        """How many subsets make no error, in a sentence."""
        sentence = (
            f"Of {self.n_subsets:,} subsets of {self.size}, {self.counts[0]:,} make no "
            f"leave-one-out error on {self.n_train} training subjects"
        )
        if self.n_validation:
            sentence += f", and {self.n_perfect:,} of those none on {self.n_validation} others"
        return sentence + (f". {self.n_singular:,} were singular." if self.n_singular else ".")

    def table(self) -> pd.DataFrame:
        """The five best subsets."""
        return self.best.head(5).drop(columns=[] if self.n_validation else "validation_errors")


def search_subsets(
    data: Dataset,
    size: int = 2,
    max_errors: int = 0,
    n_random: int | None = None,
    keep: int = 1000,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> SubsetSearch:
    """Score subsets of features by leave-one-out LDA at equal priors, as Somorjai does.

    The errors are those of `MASS::lda(CV = TRUE)`. The best of very many subsets looks better than
    it is: see `chance_census`.

    Parameters
    ----------
    data : Dataset
        A study of two classes. A subject's rows are averaged.
    size : int
        The features in each subset. Pairs and triples are by far the quickest.
    max_errors : int
        Subsets are counted up to this many errors.
    n_random : int, optional
        Try this many distinct random subsets. By default, all are tried.
    keep : int
        How many of the best to list, however many errors they make.
    random_state : int, optional
        Seeds the random subsets.
    n_jobs : int
        Cores to use; -1 for all.

    Returns
    -------
    SubsetSearch

    Examples
    --------
    >>> from msnb.datasets import load
    >>> found = search_subsets(load("srbct").select(classes=["EWS", "RMS"]), max_errors=1)
    >>> found.counts.tolist(), found.n_perfect
    ([150, 3112], 53)
    """
    data, features = scaled_study(data)
    seed = task_seeds(random_state, 1)[0]
    return _result(data, search(features, size, max_errors, keep, n_random, seed, n_jobs))


def grow_subsets(
    data: Dataset,
    size: int = 5,
    beam: int = 50,
    max_errors: int = 0,
    keep: int = 1000,
    *,
    n_jobs: int | None = -1,
) -> SubsetSearch:
    """Grow the best subsets by one feature at a time, where there are too many to try.

    Parameters
    ----------
    data, size, max_errors, keep, n_jobs
        As for `search_subsets`.
    beam : int
        How many subsets go on to each next step. More miss fewer good ones, and take longer.

    Returns
    -------
    SubsetSearch
        Its counts are of the last step.
    """
    data, features = scaled_study(data)
    return _result(data, grow(features, size, beam, max_errors, keep, n_jobs))


class SubsetSelector(TwoClasses, UsesGroups, Selector):
    """Keep the best subset of features: a subset search as a step of a pipeline.

    Parameters
    ----------
    size, n_random, random_state, n_jobs
        As for `search_subsets`.
    beam : int, optional
        Grow subsets instead, as `grow_subsets` does.
    shortest : bool
        Stop growing as soon as a subset makes no leave-one-out error.

    Attributes
    ----------
    columns_ : ndarray
        The positions of the kept columns.
    loo_errors_ : int
        Their leave-one-out errors, which flatter them, since they were chosen for it.
    """

    def __init__(
        self,
        size: int = 2,
        n_random: int | None = None,
        beam: int | None = None,
        shortest: bool = False,
        random_state: int | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.size = size
        self.n_random = n_random
        self.beam = beam
        self.shortest = shortest
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the search.

        Parameters
        ----------
        X, y : array-like
            The training rows and their two classes.
        groups : array-like, optional
            Each row's subject. A subject's rows are averaged.

        Returns
        -------
        self
        """
        if self.beam and self.n_random:
            raise InputError("Give n_random or beam, not both.")
        X, codes = checked_classes(self, X, y)
        X, first = subject_means(X, codes, as_subjects(groups))
        features = ScaledFeatures.of(X, codes[first] == 1)
        if self.beam:
            tally = grow(features, self.size, self.beam, n_jobs=self.n_jobs, shortest=self.shortest)
        else:
            seed = task_seeds(self.random_state, 1)[0]
            tally = search(
                features, self.size, n_random=self.n_random, seed=seed, n_jobs=self.n_jobs
            )
        if not len(tally.subsets):
            raise NotEstimableError("Every subset is singular. Choose a smaller size.")
        self.columns_ = tally.subsets[0]
        self.loo_errors_ = int(tally.scores[0, 0])
        return self


def scaled_study(data: Dataset) -> tuple[Dataset, ScaledFeatures]:
    """The study with no gaps and a row for each subject, and its features as searches take them."""
    data.require_two_classes("A subset search")
    data = data.imputed().by_subject()
    return data, ScaledFeatures.of(data.X, data.y == data.classes[1], data.is_training)


def _result(data: Dataset, tally: Tally) -> SubsetSearch:
    subsets = np.sort(tally.subsets)
    names = data.features.to_numpy(dtype=object)
    n_validation = int((~data.is_training).sum())
    errors, squared_error, validation_errors = tally.scores.T
    best = {
        "features": list(map(tuple, names[subsets].tolist())),
        "feature_numbers": list(map(tuple, (subsets + 1).tolist())),
        "loo_errors": errors.astype(int),
        "squared_error": squared_error,
        "validation_errors": validation_errors.astype(int) if n_validation else np.nan,
    }
    counted = pd.RangeIndex(tally.max_errors + 1, name="loo_errors")
    return SubsetSearch(
        simulated=data.simulated,
        counts=pd.Series(tally.counts, name="subsets").reindex(counted, fill_value=0),
        best=pd.DataFrame(best),
        n_perfect=tally.n_perfect,
        n_subsets=tally.n_subsets,
        n_singular=tally.n_singular,
        size=subsets.shape[1],
        n_train=int(data.is_training.sum()),
        n_validation=n_validation,
    )
