import numpy as np
import pytest

import msnb
from msnb import datasets


@pytest.mark.parametrize(
    ("name", "n_features", "sizes"),
    [
        ("srbct", 2308, [11, 29, 18, 25]),
        ("srbct-unknown", 2308, [5]),
        ("leukemia", 2526, [15, 27, 64, 20, 43, 79]),
        ("serum-maldi", 42_388, [8, 8]),
        ("iris", 4, [50, 50, 50]),
        ("ovarian", 15_154, [91, 162]),
        ("cns", 7129, [42, 60]),
        ("prostate-evms", 779, [164, 154, 334]),
        ("csf-alzheimer", 1542, [109, 88]),
        ("csf-alzheimer-simulated", 1542, [109, 88]),
        ("yale-simulated", 91_360, [77, 93]),
        ("ovarian-simulated", 15_154, [91, 162]),
        ("prostate-simulated", 15_154, [63, 69]),
    ],
)
def test_named_studies(real_study, name, n_features, sizes):
    data = real_study(name)
    assert data.X.shape[1] == n_features
    assert sorted(data.class_table()["samples"]) == sorted(sizes)
    assert data.simulated == name.endswith("simulated") == ("Simulated" in repr(data))


def test_declared_splits_and_subjects(srbct):
    assert srbct.class_table()["train"].to_dict() == {"BL": 8, "EWS": 23, "NB": 12, "RMS": 20}
    assert datasets.load("serum-maldi").groups.tolist() == np.arange(8).repeat(2).tolist()


def test_a_stand_in_is_given_only_on_request_and_never_for_a_path(tmp_path, monkeypatch):
    monkeypatch.setenv("MSNB_DATA", str(tmp_path))
    with pytest.raises(datasets.DownloadError, match="put them in"):
        datasets.load("cns")
    assert datasets.load("cns", stand_in=True).simulated
    with pytest.raises(msnb.InputError, match="named stud"):
        datasets.load(str(tmp_path / "cns"), stand_in=True)


def test_the_simulators_markers_are_the_true_ones():
    truth = datasets.simulate_spectra({"a": 300, "b": 300}, 2000, n_peaks=20, n_markers=3, effect=1)
    data = msnb.preprocessing.apply(
        msnb.preprocessing.wu_pipeline(truth.data.axis, 200), truth.data
    )
    result = msnb.validation.compare_classifiers(data, "lda", 3, 10)
    chosen = np.sort(result.feature_frequency()["feature"][:3])
    assert (np.abs(chosen - truth.markers["position"]) < 3 * truth.markers["width"]).all()
    assert result.best.balanced_error == pytest.approx(truth.best_error, abs=0.05)


@pytest.mark.slow
def test_about_a_quarter_of_yale_simulated_is_misclassified():
    data = datasets.load("yale-simulated")
    steps = msnb.preprocessing.wu_pipeline(data.axis)
    winner = msnb.validation.compare_classifiers(data, preprocess=steps).winner
    assert 0.2 < winner.balanced_error < 0.3


def test_simulated_ovarian_has_the_low_mass_artefact():
    empty = datasets.load("ovarian-simulated").select(axis_range=(None, 10))
    split = empty.partition({"control": 61, "cancer": 61})
    assert msnb.selection.search_subsets(split, 2).n_perfect > 50


@pytest.mark.parametrize("name", ["csf-alzheimer", "csf-alzheimer-simulated"])
def test_the_alzheimer_studys_details_are_never_features(real_study, name):
    data = real_study(name)
    assert not data.features.str.startswith("_").any()
    assert data.covariates.shape == (197, 10)
    assert data.roles.loc["_collection site", "role"] == "technical"
    assert data.positive == "biochemical AD"
    assert set(data.y[data.samples["_collection site"] == "Kiel"]) == {"biochemical control"}
    assert np.isnan(data.X).mean() == pytest.approx(0.2, abs=0.03)


def test_reading_options_apply_to_a_named_study():
    whole = datasets.load("csf-alzheimer-simulated")
    data = datasets.load(
        "csf-alzheimer-simulated",
        drop=["_t-tau [ng/L]", "protein 2"],
        covariates=["protein 1"],
        measurements=["_p-tau [ng/L]"],
        batch="gender",
        positive="biochemical control",
        label="",
    )
    assert data.features[[0, -1]].tolist() == ["protein 3", "_p-tau [ng/L]"]
    assert data.X[:, -1].tolist() == whole.samples["_p-tau [ng/L]"].tolist()
    np.testing.assert_array_equal(data.covariates["protein 1"], whole.X[:, 0])
    assert not {"_t-tau [ng/L]", "_p-tau [ng/L]"} & set(data.covariates)
    assert data.roles.loc["_gender"].tolist() == ["technical", True, False]
    assert data.positive == "biochemical control"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "Data"}, "applies to files"),
        ({"covariates": ["weight"]}, "no column 'weight'.*_gender"),
        ({"measurements": ["_gender"]}, "holds text"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(msnb.InputError, match=message):
        datasets.load("csf-alzheimer-simulated", **options)


def test_the_quick_reading_of_ovarian_equals_the_general_one(ovarian):
    name = ovarian.samples.index[200]
    (spectrum,) = msnb.io.read_spectra(datasets.cache_folder() / "ovarian" / f"{name}.csv")
    assert spectrum.intensity.tolist() == ovarian.X[200].tolist()
