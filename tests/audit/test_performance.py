import numpy as np
import pandas as pd
import pytest
from scipy import stats

import msnb
from msnb.audit._covariates import covariates_by_class, repeatability
from msnb.audit._performance import measure_performance
from msnb.metrics import auc
from msnb.validation import compare_classifiers


def performance_of(data, prevalence=None, n_splits=10):
    estimate = compare_classifiers(data, "shrinkage-lda", None, n_splits)
    return measure_performance(data, estimate, prevalence), estimate


def with_columns(data, **columns):
    return data.replace(samples=data.samples.assign(**columns))


def test_a_large_study_has_the_figures_of_its_distributions(shifted):
    found, estimate = performance_of(shifted((3000, 1500), 3, 1), prevalence=0.02)
    distance = np.sqrt(3)
    right = stats.norm.cdf(distance / 2)
    expected = {
        "AUC": stats.norm.cdf(distance / np.sqrt(2)),
        "Sensitivity": right,
        "Specificity": right,
        "Sensitivity at 90% specificity": stats.norm.cdf(distance - stats.norm.ppf(0.9)),
        "Sensitivity at 95% specificity": stats.norm.cdf(distance - stats.norm.ppf(0.95)),
        "Positive predictive value": 0.02 * right / (0.02 * right + 0.98 * (1 - right)),
        "Negative predictive value": 0.98 * right / (0.98 * right + 0.02 * (1 - right)),
    }
    measures = found.measures.set_index("measure")
    assert measures["value"].to_dict() == pytest.approx(expected, abs=0.025)
    assert pd.Series(expected).between(measures["low"], measures["high"]).all()
    quoted = estimate.best[["auc", "sensitivity", "specificity"]].tolist()
    assert measures["value"].head(3).tolist() == pytest.approx(quoted)
    assert found.roc["sensitivity"][10] == pytest.approx(measures["value"].iloc[3], abs=0.002)
    # The classes are unequal, and the probabilities take them to be equal.
    bins = found.calibration
    assert bins["observed"].tolist() == pytest.approx(bins["predicted"].tolist(), abs=0.04)


def test_sensitivity_at_a_specificity_is_not_flattered_in_small_studies(shifted):
    truth = stats.norm.cdf(2 - stats.norm.ppf(0.9))
    studies = (shifted((30, 30), 1, 2, seed) for seed in range(60))
    rows = pd.DataFrame([performance_of(data)[0].measures.iloc[3] for data in studies])
    assert rows["value"].mean() < truth + 0.03
    assert ((rows["low"] <= truth) & (truth <= rows["high"])).mean() >= 0.9


def test_many_classes_are_given_each_and_in_pairs(shifted):
    data = shifted((30, 30, 30), 3, 3)  # the third class is the first again
    found, _ = performance_of(data)
    areas = found.measures.query("measure == 'AUC'").set_index("class")["value"]
    assert areas.to_dict() == pytest.approx({"a": 0.75, "b": 1, "c": 0.75}, abs=0.1)
    assert "lowest for 'a' against 'c'" in found.headline()


@pytest.mark.parametrize("adds", [False, True])
def test_measurements_that_only_echo_age_add_nothing(shifted, adds):
    data = shifted((60, 60), 5, 1.5 if adds else 0)
    age = np.random.default_rng(1).normal(np.where(data.y == "b", 62, 50), 8)
    data.X[:, 3:] += age[:, None] / 4
    found, estimate = performance_of(with_columns(data, age=age, site=data.y, diagnosis=data.y))
    alone, measured, both = found.added_value.itertuples()
    assert found.covariates_used == ["age"]
    assert alone.auc == pytest.approx(auc(age, data.y == "b"), abs=0.04)
    assert measured.auc == pytest.approx(estimate.best.auc)
    assert measured.auc > 0.75
    assert (both.gain_low > 0) == adds
    assert ("does not show" in found.added_value_sentence()) != adds


def test_covariates_count_each_subject_once():
    details = {
        "subject": [1, 1, 1, 2, 3, 4, 5, 6],
        "age": [40, 40, 40, 50, 60, 61.5, None, 70.5],
        "sex": ["F", "F", "F", "F", "M", "M", "M", "M"],
        "remark": list("stuvwxyz"),
    }
    data = msnb.Dataset(np.eye(8), list("aaaaabbb"), samples=pd.DataFrame(details))
    table = covariates_by_class(data)
    assert table.columns.tolist() == ["covariate", "level", "a (n = 3)", "b (n = 3)"]
    assert table.to_numpy().tolist() == [
        ["age", "median (quartiles)", "50 (45 to 55)", "66 (63.8 to 68.2)"],
        ["age", "missing", "0 (0%)", "1 (33%)"],
        ["sex", "F", "2 (67%)", "0 (0%)"],
        ["sex", "M", "1 (33%)", "3 (100%)"],
    ]


def test_repeatability_is_the_relative_spread_of_the_qcs():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.lognormal(5, 1, (20, 8)), rng.lognormal(5, 0.1, (5, 8))])
    data = msnb.Dataset(X, ["a", "b"] * 10 + ["QC"] * 5).with_rows_set_aside()
    table = repeatability(data)
    assert table["qc_rsd"].tolist() == pytest.approx(stats.variation(X[20:], ddof=1))
    assert table["d_ratio"].tolist() == pytest.approx(stats.tstd(X[20:]) / stats.tstd(X[:20]))
    assert "above 30% in 0 of 8" in performance_of(data)[0].repeatability_sentence()


@pytest.mark.parametrize(
    ("sizes", "prevalence", "message"),
    [((9, 9), 5, "such as 0.05"), ((9, 9, 9), 0.1, "two classes")],
)
def test_an_impossible_prevalence_is_refused(shifted, sizes, prevalence, message):
    with pytest.raises(msnb.InputError, match=message):
        performance_of(shifted(sizes), prevalence)
