"""`predict` gives no confident answer that it has no grounds for. All data are simulated."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import Model, audit, method

FORMAT_1 = Path(__file__).parent / "format-1"
MARKERS = 6


def locked(data):
    return Model.fit(data, method(data).fit(data.X, data.y), None, "supported")


def intensities(n, p, seed=0, effect=2.0):
    levels = np.random.default_rng(p).normal(8, 1, p)
    scores = np.random.default_rng(seed).standard_normal((n, p))
    scores[1::2, :MARKERS] += effect
    y = np.tile(["control", "cancer"], n // 2)
    return msnb.Dataset(np.exp(levels + 0.5 * scores), y, simulated=True)


def with_markers(X, value):
    X = X.copy()
    X[:, :MARKERS] = value
    return X


FAULTS = {
    "markers blank": lambda X: with_markers(X, np.nan),
    "markers zero": lambda X: with_markers(X, 0),
    "markers in another unit": lambda X: with_markers(X, X[:, :MARKERS] * 1000),
    "flat": lambda X: np.full_like(X, X.mean()),
    "all zero": np.zeros_like,
    "logged": lambda X: np.log2(np.abs(X) + 1),
    "columns mixed up": lambda X: X[:, ::-1],
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("p", [20, 200])
def test_faulty_tables_are_rejected(p, fault):
    new = intensities(40, p, seed=1)
    answers = locked(intensities(40, p)).predict(new.replace(X=FAULTS[fault](new.X)))
    assert (answers["reject"] != "").all()
    assert answers["class"][answers["reject"] == "empty"].isna().all()


@pytest.mark.parametrize("p", [20, 200])
def test_another_unit_is_rejected_or_changes_nothing(p):
    model, new = locked(intensities(40, p)), intensities(40, p, seed=1)
    answers = model.predict(new.replace(X=new.X / 1000))
    if p == 200:  # wide tables are normalised
        pd.testing.assert_frame_equal(answers, model.predict(new))
    else:
        assert set(answers["reject"]) == {"distance"}


@pytest.mark.parametrize("fault", ["markers blank", "flat", "all zero", "logged"])
def test_format_1_rejects_faulty_tables_too(fault):
    model = Model.load(FORMAT_1 / "logged-table.npz")
    new = msnb.read(FORMAT_1 / "logged-table-new.csv", labelled=False)
    assert (model.predict(new.replace(X=FAULTS[fault](np.nan_to_num(new.X))))["reject"] != "").all()


def test_zeros_in_centred_markers_are_not_taken_for_measurements(shifted):
    model, new = locked(shifted(effect=3)), shifted(effect=3, seed=1)
    new.X[:, :3] = 0
    assert set(model.predict(new)["reject"]) == {"empty"}


def test_a_marker_that_one_class_lacks_may_be_zero_but_not_blank():
    train, new = intensities(40, 100), intensities(40, 100, seed=1)
    for data in (train, new):
        data.X[data.y == "control", :MARKERS] = 0
    model = locked(train)
    answers = model.predict(new)
    assert (answers["class"] == new.y).all()
    assert (answers["reject"] == "").mean() > 0.8
    assert set(model.predict(new.replace(X=with_markers(new.X, np.nan)))["reject"]) == {"empty"}


def test_a_class_may_lack_a_whole_panel_but_not_everything():
    data = intensities(40, 100)
    data.X[data.y == "control", :MARKERS] = 0
    model = audit(data, n_permutations=99, panel=3).model
    assert (model.predict(data)["class"] == data.y).all()
    assert set(model.predict(data.replace(X=data.X * 0))["reject"]) == {"empty"}


@pytest.mark.parametrize("factor", [1.003, 0.997, 0.001])
@pytest.mark.parametrize("version", [1, 2])
def test_peak_lists_at_the_wrong_masses_are_rejected(version, factor):
    new = msnb.read(FORMAT_1 / "peak-lists-new.zip", labelled=False)
    model = Model.load(FORMAT_1 / "peak-lists.npz")
    if version == 2:
        model = locked(new.replace(y=model.predict(new)["class"].tolist()))
    assert (model.predict(new)["reject"] == "").mean() > 0.6
    assert (model.predict(new.replace(features=new.axis * factor))["reject"] != "").all()


def test_spectra_that_are_logged_or_lack_the_markers_are_rejected():
    data = msnb.datasets.simulate_spectra({"control": 25, "cancer": 25}, 800, effect=3).data
    model = locked(data)
    assert (model.predict(data.replace(X=np.log(data.X)))["reject"] != "").all()
    counts = np.convolve(model.territory.importance > 1e-3, np.ones(25), "same") > 0
    holed = data.select(feature_numbers=(np.flatnonzero(~counts) + 1).tolist())
    answers = model.predict(holed)
    assert set(answers["reject"]) == {"empty"}
    assert (answers["imputed"] > 0).all()


def test_an_empty_row_stays_and_gaps_are_counted(tmp_path):
    model, new = locked(intensities(40, 20)), intensities(4, 20, seed=1)
    table = pd.DataFrame(new.X, new.samples.index, new.features)
    table.iloc[1], table.iloc[2, -5:], table.iloc[3, :2] = np.nan, np.nan, np.nan
    table.to_csv(tmp_path / "new.csv")
    answers = model.predict(tmp_path / "new.csv")
    assert answers["sample"].tolist() == table.index.tolist()
    assert answers["imputed"].tolist() == [0, 1, 0.25, 0.1]
    assert answers["reject"][1] == "empty"
    assert answers["imputed_weight"][2] < 0.05 < answers["imputed_weight"][3]


@pytest.mark.parametrize(("n", "p"), [(12, 20), (12, 200), (60, 8), (60, 200)])
def test_a_twentieth_of_fresh_samples_are_rejected_for_distance(n, p):
    rejects = [
        locked(intensities(n, p, seed)).predict(intensities(200, p, 100 + seed))["reject"]
        for seed in range(12)
    ]
    assert 0.015 < (pd.concat(rejects) == "distance").mean() < 0.09
    assert (pd.concat(rejects) == "empty").mean() == 0


@pytest.mark.slow
def test_memory_is_not_quadratic_in_the_samples():
    data = intensities(12_000, 10)
    pipeline = method(data).fit(data.X, data.y)
    tracemalloc.start()
    model = Model.fit(data, pipeline, None, "supported")
    assert model.fingerprints.recognises(model.examine(data)[1].values).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2  # a byte for each pair
