"""Estimators made of others: pairs, fusion, rejects, and the whole strategy."""

from msnb.strategy._fusion import Fusion, probabilities as probabilities
from msnb.strategy._pairs import PairClassifier, PairReport, couple, few_feature_lda, pair_report
from msnb.strategy._rejects import (
    Neighbourhood as Neighbourhood,
    RejectClassifier,
    reject_reasons as reject_reasons,
)
from msnb.strategy._stages import count_features, strategy_pipeline

__all__ = [
    "Fusion", "PairClassifier", "PairReport", "RejectClassifier", "count_features", "couple",
    "few_feature_lda", "pair_report", "strategy_pipeline",
]  # fmt: skip
