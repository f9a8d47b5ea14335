"""Samples that stand apart whichever way they are looked at."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import NotEstimableError, check_count
from msnb.rdp._census import census
from msnb.rdp._distances import METRICS
from msnb.rdp._projection import Projection, project

_FAR = 3.5  # robust standard deviations


def outliers(
    data: Dataset, metrics: Sequence[str] = METRICS, n_pairs: int = 10, alpha: float = 0.5
) -> pd.DataFrame:
    """The samples that lie far from their class, or across the separator, in any view.

    Each metric's column is the share of its best `n_pairs` views that flag the sample. It is
    `confirmed` if most views do under two metrics or more. A singular metric is left out.
    """
    check_count("n_pairs", n_pairs)
    shares = {}
    for metric in metrics:
        with suppress(*[NotEstimableError] * (len(metrics) > 1)):
            pairs = census(data, metric, alpha).pairs.head(n_pairs)[["first", "second"]]
            views = [project(data, pair, metric, alpha) for pair in pairs.to_numpy()]
            shares[metric] = np.mean([_flagged(view) for view in views], axis=0)
    table = pd.DataFrame(shares, data.samples.index)
    confirmed = (table > 0.5).sum(axis=1) >= min(2, len(shares))
    order = (
        table.mean(axis=1).loc[lambda mean: mean > 0].sort_values(ascending=False, kind="stable")
    )
    table.insert(0, "class", data.y)
    return table.assign(confirmed=confirmed).loc[order.index].reset_index()


def _flagged(view: Projection) -> np.ndarray:
    points, flagged = view.coordinates.to_numpy(), view.samples["wrong"].to_numpy().copy()
    for label in view.classes:
        own = (view.samples["class"] == label).to_numpy()
        offsets = np.abs(points[own] - np.median(points[own], axis=0))
        flagged[own] |= (offsets > _FAR * 1.4826 * np.median(offsets, axis=0)).any(axis=1)
    # A reference sits at height zero by construction, which says nothing about it.
    return flagged & ~view.samples.index.isin(view.references.index)
