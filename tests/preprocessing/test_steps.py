import subprocess
import sys

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msnb
from msnb import preprocessing as steps
from msnb.preprocessing._learned import column_medians


@pytest.fixture(scope="module")
def spectra():
    return msnb.datasets.simulate_spectra({"a": 6, "b": 6}, n_points=1500, n_peaks=15).data


@pytest.mark.parametrize("step", steps.RowwiseStep.__subclasses__())
def test_a_rowwise_step_owes_nothing_to_other_rows(step, spectra):
    X = spectra.X - np.arange(12)[:, None] * 3  # later rows dip below zero
    together = step().fit_transform(X)
    for row in (0, 11):
        alone = step().fit(X[5:6] * 7).transform(X[[row]])[0]
        assert alone == pytest.approx(together[row], rel=1e-12, abs=1e-12)


def test_log_is_plain_on_positive_rows_and_keeps_order_on_others():
    X = np.array([[0.5, 1, 2, 4, 8], [-3, -1, 0, 2, 50], [0, 0, 0, 0, 0]])
    logs = steps.Log().fit_transform(X)
    assert logs[0] == pytest.approx(np.log(X[0]))
    assert (np.diff(logs[1]) > 0).all()
    assert np.isfinite(logs).all()
    assert "2 of 3 samples" in steps.apply(steps.Log(), msnb.Dataset(X, list("aab"))).describe()


def test_median_normalisation_by_hand():
    fitted = steps.NormaliseToMedian().fit([[1, 2], [2, 4], [9, 9]])
    assert fitted.transform([[6, 2]])[0] == pytest.approx([6, 2])  # <y, m> = <m, m> = 20
    assert fitted.transform([[1, 2]])[0] == pytest.approx([2, 4])


def test_a_spectrum_that_cannot_be_normalised_is_named():
    data = msnb.Dataset([[1, 2], [1, 3], [-1, -2]], list("aab"), samples=["p", "q", "upside down"])
    with pytest.raises(msnb.InputError, match="'upside down'"):
        steps.apply(steps.NormaliseToMedian(), data)


def test_small_steps_by_hand():
    y = np.array([[4.0, 1, 1, 6]])
    assert steps.NormaliseArea().fit_transform(y)[0] == pytest.approx(y[0] / 3)
    assert steps.RankOrder().fit_transform(y)[0] * 4 == pytest.approx([3, 1.5, 1.5, 4])
    merged = steps.MergeNeighbours([1, 2, 3, 4], 3).fit(y)
    assert (merged.transform(y).tolist(), merged.axis_.tolist()) == ([[2, 6]], [2, 4])
    x = np.arange(30.0)
    assert steps.Derivative().fit_transform(x[None] ** 2)[0] == pytest.approx(2 * x, abs=1e-9)


def test_medians_equal_numpy():
    X = np.random.default_rng(0).standard_normal((10, 200))
    X[1:][X[1:] > 0.8] = np.nan
    assert column_medians(X) == pytest.approx(np.nanmedian(X, axis=0))


@pytest.mark.parametrize("shift", [-6, 3])
def test_alignment_undoes_a_known_shift(spectra, shift):
    fitted = steps.Align().fit(spectra.X)
    found = fitted.shifts(np.roll(spectra.X[0], shift)) - fitted.shifts(spectra.X[0])
    assert found[300:1300] == pytest.approx(shift, abs=0.5)
    moved = fitted.transform(np.roll(spectra.X[:1], shift))[0]
    assert np.corrcoef(moved[50:-50], spectra.X[0, 50:-50])[0, 1] > 0.97


def test_peak_rule_and_votes_equal_brute_force():
    X = np.random.default_rng(0).standard_normal((8, 600)).cumsum(axis=1)
    rises = np.diff(X) > 0
    peaks = np.zeros(X.shape, dtype=bool)
    for i in range(5, 595):
        peaks[:, i] = (rises[:, i - 5 : i].sum(axis=1) >= 4) & (
            rises[:, i : i + 5].sum(axis=1) <= 1
        )
    assert (steps.find_peaks(X) == peaks).all()
    shared = [i for i in range(600) if peaks[:, max(0, i - 5) : i + 6].any(axis=1).sum() >= 4]
    fitted = steps.PeakFeatures().fit(X)
    assert [i for start, stop in fitted.runs_ for i in range(start, stop)] == shared
    assert fitted.transform(X)[:, 0] == pytest.approx(X[:, slice(*fitted.runs_[0])].max(axis=1))


def test_wu_pipeline_keeps_the_true_markers():
    truth = msnb.datasets.simulate_spectra()
    peaks = steps.apply(steps.wu_pipeline(truth.data.axis), truth.data)
    nearest = np.abs(peaks.axis - truth.markers[["position"]].to_numpy()).min(axis=1)
    assert (nearest < 3 * truth.markers["width"]).all()
    assert len(peaks.axis) < 200


def test_only_the_leading_rowwise_steps_are_computed_once(spectra):
    pipeline = make_pipeline(steps.Log(), steps.NormaliseToMedian(), steps.RankOrder())
    done, rest = steps.compute_once(spectra, pipeline)
    assert pytest.approx(np.log(spectra.X)) == done.X
    assert [type(step) for step in rest] == [steps.NormaliseToMedian, steps.RankOrder]


def test_the_plain_functions_load_without_scikit_learn():
    names = "lowess_baseline, merge_neighbours, mirrored_log, normalise_area"
    code = f"import sys; from msnb.preprocessing import {names}; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_every_public_name_loads():
    assert all(callable(getattr(msnb.preprocessing, name)) for name in msnb.preprocessing.__all__)
