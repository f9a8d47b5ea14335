"""Spectra to features, as scikit-learn transformers."""

from typing import TYPE_CHECKING

from msnb._lazy import lazy_names

__all__ = [
    "Align", "Derivative", "ImputeMedians", "Log", "MergeNeighbours", "NormaliseArea",
    "NormaliseToMedian", "PeakFeatures", "RankOrder", "RemoveBaseline", "RowwiseStep", "apply",
    "compute_once", "estimate_baseline", "features_after", "find_peaks", "lowess_baseline",
    "wu_pipeline",
]  # fmt: skip

if TYPE_CHECKING:
    from msnb.preprocessing._arrays import (
        checked_axis as checked_axis,
        merge_neighbours as merge_neighbours,
        mirrored_log as mirrored_log,
        normalise_area as normalise_area,
    )
    from msnb.preprocessing._baseline import RemoveBaseline, estimate_baseline
    from msnb.preprocessing._learned import Align, ImputeMedians, NormaliseToMedian
    from msnb.preprocessing._lowess import lowess_baseline
    from msnb.preprocessing._peaks import PeakFeatures, find_peaks
    from msnb.preprocessing._pipelines import apply, compute_once, features_after, wu_pipeline
    from msnb.preprocessing._rowwise import (
        Derivative,
        Log,
        MergeNeighbours,
        NormaliseArea,
        RankOrder,
        RowwiseStep,
    )
else:
    # Names load on first use, since a saved model needs neither scikit-learn nor, often, numba.
    _NAMES_BY_MODULE = {
        "_arrays": ("checked_axis", "merge_neighbours", "mirrored_log", "normalise_area"),
        "_baseline": ("RemoveBaseline", "estimate_baseline"),
        "_learned": ("Align", "ImputeMedians", "NormaliseToMedian"),
        "_lowess": ("lowess_baseline",),
        "_peaks": ("PeakFeatures", "find_peaks"),
        "_pipelines": ("apply", "compute_once", "features_after", "wu_pipeline"),
        "_rowwise": (
            "Derivative", "Log", "MergeNeighbours", "NormaliseArea", "RankOrder", "RowwiseStep",
        ),
    }  # fmt: skip
    __getattr__, __dir__ = lazy_names(__name__, _NAMES_BY_MODULE)
