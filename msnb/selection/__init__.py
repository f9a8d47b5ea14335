"""Choosing features: ranking, subset search and regions."""

from msnb.selection._ranking import RANKERS, TopFeatures, rank_features

__all__ = ["RANKERS", "TopFeatures", "rank_features"]
