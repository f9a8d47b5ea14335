"""What a locked model shows in a second cohort: its ROC, its calibration, and what has moved."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit, stdtr

from msnb.audit._scorecard import log_odds
from msnb.audit._territory import Territory
from msnb.metrics import Estimate, roc_curve, wilson

_Z = 1.959964
_LEAST_SHIFT = 0.5  # standard deviations
_LEAST_CHANGE_IN_GAPS = 0.25
_FDR = 0.05


def roc_table(
    probabilities: np.ndarray, codes: np.ndarray, classes: Sequence[object]
) -> pd.DataFrame:
    """Each class against the rest, or only the second of two."""
    rates, scores = np.linspace(0, 1, 201), log_odds(probabilities)
    curves = [
        pd.DataFrame(
            {
                "class": classes[code],
                "false_positive_rate": rates,
                "sensitivity": roc_curve(scores[:, code], codes == code, rates),
            }
        )
        for code in _judged(codes, classes)
    ]
    return pd.concat(curves, ignore_index=True)


def at_cohort_shares(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Probabilities that assumed equally common classes, moved to the cohort's own shares."""
    weighed = (probabilities + 1e-300) * np.bincount(codes, minlength=probabilities.shape[1])
    return weighed / weighed.sum(axis=1, keepdims=True)


def calibration_bins(
    risks: np.ndarray, codes: np.ndarray, classes: Sequence[object]
) -> pd.DataFrame:
    """The share that really had a class, in bins of about equal size by predicted risk."""
    rows = []
    for code in _judged(codes, classes):
        order = np.argsort(risks[:, code], kind="stable")
        for members in np.array_split(order, np.clip(len(order) // 12, 2, 10)):
            observed = (codes[members] == code).mean()
            low, high = map(float, wilson(observed, len(members)))
            predicted = risks[members, code].mean()
            rows.append((classes[code], predicted, observed, low, high, len(members)))
    columns = ["class", "predicted", "observed", "low", "high", "n_samples"]
    return pd.DataFrame(rows, columns=columns)


def calibration_fits(
    risks: np.ndarray, codes: np.ndarray, classes: Sequence[object]
) -> pd.DataFrame:
    """Cox's (1958) slope, and the intercept with the slope held at one, with Wald intervals."""
    scores = log_odds(risks)
    rows = []
    for code in _judged(codes, classes):
        own, is_member = scores[:, code], codes == code
        rows.append((classes[code], *_slope(own, is_member), *_intercept(own, is_member)))
    columns = ["slope", "slope_low", "slope_high", "intercept", "intercept_low", "intercept_high"]
    return pd.DataFrame(rows, columns=["class", *columns])


def _judged(codes: np.ndarray, classes: Sequence[object]) -> list[int]:
    return [1] if len(classes) == 2 else np.unique(codes).tolist()


def _slope(scores: np.ndarray, is_member: np.ndarray) -> Estimate:
    inside, outside = scores[is_member], scores[~is_member]
    if inside.min() >= outside.max() or outside.min() >= inside.max():
        return Estimate(np.nan, np.nan, np.nan)  # with no overlap, no slope is steep enough
    design = np.column_stack([np.ones(len(scores)), (scores - scores.mean()) / scores.std()])
    signs = np.where(is_member, 1, -1)

    def information(weights: np.ndarray) -> np.ndarray:
        fitted = expit(design @ weights)
        return design.T * (fitted * (1 - fitted)) @ design

    best = minimize(
        lambda weights: -log_expit(signs * (design @ weights)).sum(),
        np.zeros(2),
        jac=lambda weights: design.T @ (expit(design @ weights) - is_member),
        hess=information,
        method="trust-exact",
        tol=1e-8,
    ).x
    error = np.sqrt(np.linalg.pinv(information(best))[1, 1])
    return _wald(best[1] / scores.std(), error / scores.std())


def _intercept(scores: np.ndarray, is_member: np.ndarray) -> Estimate:
    """What must be added to every log odds for the risks to sum to the number of cases."""
    reach = np.abs(scores).max() + 50
    shift = brentq(lambda shift: expit(scores + shift).sum() - is_member.sum(), -reach, reach)
    information = (expit(scores + shift) * expit(-scores - shift)).sum()
    return _wald(shift, 1 / np.sqrt(information + 1e-12))


def _wald(value: float, error: float) -> Estimate:
    return Estimate(float(value), float(value - _Z * error), float(value + _Z * error))


def shifted_features(
    territory: Territory, values: np.ndarray, codes: np.ndarray, names: np.ndarray
) -> pd.DataFrame:
    """The features whose level or share of gaps is not as in training, class for class.

    `values` has a row for each subject, and `codes` are positions among the model's classes.
    """
    shift, shift_p = _mean_change(values, codes, territory.means, territory.spread, territory)
    usual_gaps = 1 - territory.detected
    gaps = np.isnan(values).astype(float)
    gap_spread = np.sqrt((usual_gaps * territory.detected).mean(axis=0))
    gap_change, gap_p = _mean_change(gaps, codes, usual_gaps, gap_spread, territory)
    shift = shift / territory.spread
    has_moved = _discoveries(shift_p) & (np.abs(shift) >= _LEAST_SHIFT)
    has_moved |= _discoveries(gap_p) & (np.abs(gap_change) >= _LEAST_CHANGE_IN_GAPS)
    table = pd.DataFrame(
        {
            "feature": names,
            "shift": shift,
            "change_in_gaps": gap_change,
            "p_value": np.minimum(shift_p, gap_p),
            "importance": territory.importance,
        }
    )
    pull = territory.evidence * np.fmax(np.abs(shift), np.abs(gap_change))
    order = np.argsort(-pull, kind="stable")
    return table.iloc[order[has_moved[order]]].reset_index(drop=True)


def _mean_change(
    values: np.ndarray,
    codes: np.ndarray,
    means: np.ndarray,
    spread: np.ndarray,
    territory: Territory,
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's change from the training means, averaged over classes, and its p-value."""
    present = np.unique(codes)
    members = (codes == present[:, None]).astype(float)
    counts = members @ ~np.isnan(values)
    own_means = members @ np.nan_to_num(values) / np.maximum(counts, 1)
    shares = (counts > 0) / np.maximum((counts > 0).sum(axis=0), 1)
    change = (shares * (own_means - means[present])).sum(axis=0)
    freedom = np.maximum(counts.sum(axis=0) - len(present), 1)
    own_variance = np.nansum((values - members.T @ own_means) ** 2, axis=0) / freedom
    trained = np.maximum(territory.class_sizes[:, None] * territory.detected, 1)[present]
    by_class = own_variance / np.maximum(counts, 1) + spread**2 / trained
    error = np.sqrt((shares**2 * np.nan_to_num(by_class)).sum(axis=0))
    freedom = np.minimum(freedom, territory.class_sizes.sum() - 1)
    return change, 2 * stdtr(freedom, -np.abs(change) / (error + 1e-300))


def _discoveries(p_values: np.ndarray) -> np.ndarray:
    from scipy.stats import false_discovery_control  # slow to import

    return false_discovery_control(p_values) <= _FDR
