"""A quick part of `python -m benchmarks verdicts`, and what must not change a verdict."""

import numpy as np
import pandas as pd
import pytest

import msnb
from benchmarks import fresh_designs, odd_designs
from msnb.audit import audit
from msnb.datasets import DESIGNS, simulate_design

RIGHT = {
    "flawed": {"suspect", "no-evidence"},
    "fails validation": {"suspect"},
    "partly real": {"partial"},
    "real": {"supported"},
}


@pytest.mark.parametrize("name", DESIGNS)
def test_each_design_gets_its_verdict_from_a_file(name, tmp_path):
    design = simulate_design(name)
    assert design.data.simulated
    design.to_csv(tmp_path / "study.csv")
    data = msnb.read(tmp_path / "study.csv", label="Group", kind=design.data.kind)
    assert audit(data).verdict in RIGHT[design.truth]


@pytest.mark.slow
@pytest.mark.parametrize("module", [odd_designs, fresh_designs])
def test_less_usual_designs(module):
    for make in module.FLAWED + module.REAL:
        found = [audit(make(np.random.default_rng(seed))).verdict for seed in range(5)]
        right = RIGHT["real" if make in module.REAL else "flawed"]
        assert sum(verdict in right for verdict in found) >= 3, make.__name__


def in_another_unit(data, rng):
    return data.replace(X=data.X * 1e-7)


def rows_shuffled(data, rng):
    return data.take(rng.permutation(len(data.y)))


def columns_shuffled(data, rng):
    return data.select(features=rng.permutation(data.features))


def classes_renamed(data, rng):
    return data.replace(y=np.where(data.y == "case", "z", "y"))


def with_row_numbers(data, rng):
    data = data.take(np.argsort(data.y))
    numbers = np.arange(len(data.y)) + 1
    return data.replace(
        X=np.column_stack([numbers, data.X]),
        features=["ID", *data.features],
        samples=data.samples.assign(Record=numbers, Tube=[f"T-{n}" for n in numbers]),
    )


@pytest.mark.parametrize("name", ["markers-and-age", "gaps-as-zeros", "loose-replicates"])
def test_what_cannot_matter_does_not(name):
    data = simulate_design(name, strength=0.6).data  # weak, so that the p-values are not at a bound
    before = audit(data)
    for change in (
        in_another_unit,
        rows_shuffled,
        columns_shuffled,
        classes_renamed,
        with_row_numbers,
    ):
        after = audit(change(data, np.random.default_rng(1)))
        assert after.verdict == before.verdict, change.__name__
        assert after.permutation.observed == pytest.approx(before.permutation.observed, abs=1e-3)
        assert after.permutation.p_value == pytest.approx(before.permutation.p_value, abs=0.003)


def test_the_worker_count_changes_nothing():
    data = simulate_design("markers-and-plates", strength=0.6).data
    assert audit(data, n_jobs=1).summary() == audit(data, n_jobs=2).summary()


def test_a_dropped_site_still_counts_and_a_dropped_covariate_does_not():
    data = simulate_design("site").data
    values = data.covariates.iloc[:, 0]
    for heading, verdict in [("Site", "suspect"), ("Symptom", "supported")]:
        own = data.replace(samples=pd.DataFrame({heading: values}))
        assert audit(own).verdict == "suspect"
        assert audit(own.without([heading])).verdict == verdict


def test_a_subject_on_both_plates_is_not_confounded():
    data = simulate_design("markers", strength=1.5).data
    twice = np.arange(len(data.y)).repeat(2)
    X = data.X[twice] * np.random.default_rng(0).lognormal(0, 0.1, (len(twice), 300))
    X[::2, :50] *= 2
    samples = pd.DataFrame({"subject": twice, "Plate": np.tile(["I", "II"], len(data.y))})
    report = audit(msnb.Dataset(X, data.y[twice], samples=samples))
    assert report.verdict == "supported"
    assert report.rivals.set_index("rival").loc["Plate", "association_p"] == 1


def test_the_error_within_a_flattering_rival_leads():
    data = simulate_design("batch-80", random_state=1).data
    data.X[data.y == "case", -10:] *= 1.45
    report = audit(data)
    rival = report.rivals.iloc[0]
    assert report.verdict == "supported"
    assert rival.error_after > report.estimate.best.balanced_error + 0.02
    assert f"Allowing for '{rival.rival}', the classifier was wrong" in report.headline()


def test_a_class_of_two_does_not_drown_the_others():
    data = simulate_design("markers", strength=1.5).data
    report = audit(data.replace(y=np.where(np.arange(len(data.y)) < 2, "rare", data.y)))
    assert report.verdict == "partial"


def test_sparse_counts_are_not_taken_for_filled_gaps():
    is_case = np.arange(72) % 2
    rates = 0.08 * (1 + 8 * np.outer(is_case, np.arange(300) < 15))
    assert (
        audit(msnb.Dataset(np.random.default_rng(0).poisson(rates), is_case)).verdict == "supported"
    )
