"""Samples that stand apart whichever way they are looked at."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, check_count
from msnb.rdp._census import census
from msnb.rdp._distances import METRICS
from msnb.rdp._mapping import project
from msnb.rdp._projection import Projection
from msnb.rdp._references import training_rows

_FAR = 3.5  # robust standard deviations
_MAD_TO_SD = 1.4826
_FEWEST_FOR_A_SPREAD = 10  # training samples of a class


def outliers(
    data: Dataset, metrics: Sequence[str] = METRICS, n_pairs: int = 10, alpha: float = 0.5
) -> pd.DataFrame:
    """Find the samples that lie far from their class, or across the separator, in any view.

    Far is 3.5 robust standard deviations from the median of the class's training samples. Fewer
    than ten give no spread to measure by, and then only the separator flags.

    Parameters
    ----------
    data : Dataset
        A study of two classes.
    metrics : sequence of str
        The distances to look under. One that is singular is left out.
    n_pairs : int
        How many of each metric's best pairs of references to look from.
    alpha : float
        As for `project`.

    Returns
    -------
    DataFrame
        Most often flagged first: sample, class, for each metric the share of its views that flag
        the sample, and confirmed, which is true if most do under two metrics or more.
    """
    check_count("n_pairs", n_pairs)
    shares: dict[str, np.ndarray] = {}
    for metric in metrics:
        try:
            pairs = census(data, metric, alpha).pairs.head(n_pairs)[["first", "second"]]
            views = [project(data, pair, metric, alpha) for pair in pairs.to_numpy()]
        except NotEstimableError:
            if not shares and metric == metrics[-1]:
                raise
        else:
            shares[metric] = np.mean([_flagged(view, data) for view in views], axis=0)
    table = pd.DataFrame(shares, data.samples.index)
    confirmed = (table > 0.5).sum(axis=1) >= min(2, len(shares))
    overall = table.mean(axis=1)
    order = overall[overall > 0].sort_values(ascending=False, kind="stable").index
    table.insert(0, "class", data.y)
    return table.assign(confirmed=confirmed).loc[order].reset_index()


def _flagged(view: Projection, data: Dataset) -> np.ndarray:
    points = view.coordinates.to_numpy()
    flagged = view.samples["wrong"].to_numpy().copy()
    for label in view.classes:
        train = training_rows(data, label)
        if train.sum() < _FEWEST_FOR_A_SPREAD:
            continue
        offsets = np.abs(points - np.median(points[train], axis=0))
        spread = _MAD_TO_SD * np.median(offsets[train], axis=0)
        flagged |= (data.y == label) & (offsets > _FAR * spread).any(axis=1)
    # A reference sits at height zero by construction, which says nothing about it.
    return flagged & ~view.samples.index.isin(view.references.index)
