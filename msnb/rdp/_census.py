"""Every pair of references, one from each class, and how well its axis separates them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError
from msnb._results import Result
from msnb.parallel import run_tasks
from msnb.rdp._candidates import Candidates, score_pairs
from msnb.rdp._distances import check_share
from msnb.rdp._references import candidate_names, fit_metric, separable_pair
from msnb.rdp._separators import at_most


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Census(Result):
    """Reference pairs ranked on training rows: by errors, then by margin over the axis' span.

    Attributes
    ----------
    pairs : DataFrame
        Best first: first, second, train_errors, validation_errors, train_margin and
        validation_margin. Validation rows play no part in the order.
    metric : str
        The distance that was used.
    n_validation : int
        The number of validation rows.
    """

    pairs: pd.DataFrame
    metric: str
    n_validation: int

    @property
    def n_error_free(self) -> int:
        """Pairs with no error on training rows."""
        return int((self.pairs["train_errors"] == 0).sum())

    @property
    def n_perfect(self) -> int:
        """Pairs with no error on training or validation rows."""
        return int((self.pairs["train_errors"] + self.pairs["validation_errors"] == 0).sum())

    def references(self, rank: int = 0) -> tuple[Hashable, Hashable]:
        """The names of the pair at this `rank`, where 0 is the best."""
        return self.pairs["first"].iloc[rank], self.pairs["second"].iloc[rank]

    def rank_of(self, references: Sequence[Hashable]) -> int | None:
        """The rank of these `references`, or None if they are not one of the pairs."""
        if len(references) != 2:
            return None
        found = (self.pairs["first"] == references[0]) & (self.pairs["second"] == references[1])
        return int(found.argmax()) if found.any() else None

    def headline(self) -> str:
        """How many pairs make no error, in a sentence."""
        sentence = (
            f"Under the {self.metric} metric, {self.n_error_free:,} of {len(self.pairs):,} "
            "reference pairs make no training error"
        )
        if self.n_validation and self.n_error_free:
            sentence += f", and {self.n_perfect:,} of those none in validation"
        return f"{sentence}."

    def table(self) -> pd.DataFrame:
        """The five best pairs."""
        unused = [] if self.n_validation else ["validation_errors", "validation_margin"]
        return self.pairs.head(5).drop(columns=unused)


def census(
    data: Dataset,
    metric: str = "euclidean",
    alpha: float = 0.5,
    beta: float | None = None,
    *,
    n_jobs: int | None = -1,
) -> Census:
    """Count the errors of every pair of references, one from each class.

    The candidates are each class's training samples and its centroid (Somorjai's slides 53-62).

    Parameters
    ----------
    data : Dataset
        A study of two classes.
    metric, alpha
        The distance, as for `project`.
    beta : float, optional
        Put each separator at 1 - beta of the way between the references. By default it stands
        upright where it makes the fewest training errors.
    n_jobs : int
        Cores to use; -1 for all.

    Returns
    -------
    Census

    Examples
    --------
    >>> from msnb.datasets import load
    >>> found = census(load("iris").select(classes=["versicolor", "virginica"]))
    >>> len(found.pairs), found.n_error_free
    (2601, 0)
    """
    data = separable_pair(data)
    is_second = data.y == data.classes[1]
    distance = fit_metric(data, metric, alpha)
    candidates = Candidates.of(data.X, is_second, data.is_training, distance, n_jobs)
    pairs = score_pairs(candidates, is_second, data.is_training, beta, n_jobs)
    names = candidate_names(data)
    return Census(
        simulated=data.simulated,
        pairs=pairs.assign(first=names[pairs["first"]], second=names[pairs["second"]]),
        metric=metric,
        n_validation=int((~data.is_training).sum()),
    )


def search_alpha_beta(
    data: Dataset,
    alphas: Sequence[float] | None = None,
    betas: Sequence[float] | None = None,
    *,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Take a census under Anderson and Bahadur's metric at each alpha and beta (slides 73-74).

    Parameters
    ----------
    data : Dataset
        A study of two classes and a few features. Only its training rows are used.
    alphas, betas : sequence of float, optional
        The values to try, by default 0 to 1 in steps of 0.01. An alpha that makes the covariance
        singular is left out.
    n_jobs : int
        Cores to use; -1 for all.

    Returns
    -------
    DataFrame
        Best first: alpha, beta, train_errors (the fewest of any pair) and n_pairs (that make them).
    """
    train = separable_pair(data).training()
    steps = np.linspace(0, 1, 101).round(2)
    falling_betas = np.unique(steps if betas is None else betas)[::-1]
    for beta in falling_betas:
        check_share("beta", beta)

    def attempt(alpha: float) -> pd.DataFrame | NotEstimableError:
        try:
            return _fewest_errors(train, alpha, falling_betas)
        except NotEstimableError as error:
            return error

    tasks = steps if alphas is None else alphas
    tried = list(run_tasks(attempt, tasks, n_jobs=n_jobs, description="Alpha"))
    tables = [each for each in tried if isinstance(each, pd.DataFrame)]
    if not tables:
        raise tried[0]
    grid = pd.concat(tables)
    return grid.sort_values(["train_errors", "n_pairs"], ascending=[True, False], ignore_index=True)


def _fewest_errors(train: Dataset, alpha: float, betas: np.ndarray) -> pd.DataFrame:
    is_second = train.y == train.classes[1]
    distance = fit_metric(train, "anderson-bahadur", alpha)
    candidates = Candidates.of(train.X, is_second, train.is_training, distance, 1)
    sides = candidates.for_rows(~is_second), candidates.for_rows(is_second)
    errors = []
    for part in candidates.parts():
        first, second = (np.sort(side.shares(part)) for side in sides)
        errors.append(first.shape[1] - at_most(first, 1 - betas) + at_most(second, 1 - betas))
    by_pair = np.vstack(errors)
    fewest = by_pair.min(axis=0)
    n_pairs = (by_pair == fewest).sum(axis=0)
    return pd.DataFrame({"alpha": alpha, "beta": betas, "train_errors": fewest, "n_pairs": n_pairs})
