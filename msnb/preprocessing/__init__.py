"""Spectra to features, as scikit-learn transformers."""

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
    checked_axis as checked_axis,
)

__all__ = [
    "Align", "Derivative", "ImputeMedians", "Log", "MergeNeighbours", "NormaliseArea",
    "NormaliseToMedian", "PeakFeatures", "RankOrder", "RemoveBaseline", "RowwiseStep", "apply",
    "compute_once", "estimate_baseline", "features_after", "find_peaks", "lowess_baseline",
    "wu_pipeline",
]  # fmt: skip
