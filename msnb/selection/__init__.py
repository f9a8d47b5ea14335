"""Choosing features: ranking, subset search and regions."""

from msnb.selection._chance import ChanceCensus, chance_census
from msnb.selection._ranking import RANKERS, TopFeatures, rank_features
from msnb.selection._regions import RegionSelector
from msnb.selection._subsets import SubsetSearch, SubsetSelector, grow_subsets, search_subsets

__all__ = [
    "RANKERS", "ChanceCensus", "RegionSelector", "SubsetSearch", "SubsetSelector", "TopFeatures",
    "chance_census", "grow_subsets", "rank_features", "search_subsets",
]  # fmt: skip
