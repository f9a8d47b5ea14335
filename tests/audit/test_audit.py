import json

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import audit
from msnb.datasets import noise, simulate_design, simulate_spectra


def statuses(report):
    return report.checks.set_index("check")["status"]


def finding(report, check):
    return report.checks.set_index("check").loc[check]


def test_srbct_is_supported_and_its_copy_leaves_the_validation_score(srbct):
    report = audit(srbct, n_permutations=39)
    assert report.verdict == "supported"
    assert "not a validation in another cohort" in report.headline()
    assert "EWS-T13 = TEST-21" in finding(report, "copies").message
    assert len(report.validation()[1]) == report.summary()["validation"]["n_samples"] == 19
    assert statuses(report)["batch"] == "not checked"
    assert report.pairs["status"].tolist() == ["told apart"] * 6
    assert audit(srbct.select(classes=["BL", "NB"])).verdict == "supported"


def test_noise_is_no_evidence():
    report = audit(noise(40, 300))
    assert report.verdict == "no-evidence"
    assert "does not prove" in report.headline()
    assert report.summary()["simulated"]
    assert len(report.permutation.permuted) < 999  # it stops once 0.01 is out of reach


def test_the_summary_is_plain_json_with_the_options_used():
    data = simulate_design("markers-and-age").data
    summary = audit(data, prevalence=0.1, random_state=3).summary()
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert summary["auc_interval"][0] < summary["auc"] <= summary["auc_interval"][1]
    assert summary["options"]["covariate"] == list(data.covariates)
    assert (summary["options"]["random_state"], summary["positive"]) == (3, "case")
    assert summary["rivals"][0]["rival"] == data.covariates.columns[0]


def test_a_leaking_column_is_suspect_and_its_command_settles_it(shifted):
    data = shifted(p=60, effect=0)
    data.X[:, 9] += 20 * (data.y == "b")
    report = audit(data, arguments=["my study.csv"])
    leak = finding(report, "leaking-column")
    assert (report.verdict, leak.status) == ("suspect", "serious")
    assert leak.command.replace('"', "'") == "msnb audit 'my study.csv' --drop 'feature 10'"
    settled = audit(data.without(["feature 10"]))
    assert settled.verdict == "no-evidence"
    assert "Dropped at your request, and so not allowed for: 'feature 10'" in settled.headline()


def test_a_recoded_label_is_a_leak_even_among_real_markers(shifted):
    data = shifted(p=60, effect=4)
    data.X[:, 30] = np.where(data.y == "b", 7, 3)
    assert finding(audit(data), "leaking-column").command.endswith("feature 31'")


@pytest.mark.parametrize(
    ("confounding", "n_markers", "verdict", "status"),
    [(1, 0, "suspect", "serious"), (0.8, 0, "suspect", "serious"), (0, 5, "supported", "passed")],
)
def test_batches_of_spectra(confounding, n_markers, verdict, status):
    study = simulate_spectra(
        n_points=1500, n_markers=n_markers, batch_effect=3, confounding=confounding
    )
    report = audit(study.data)
    assert (report.verdict, statuses(report)["batch"]) == (verdict, status)


def test_hidden_replicates_are_caught_and_a_pattern_suggested():
    data = noise(30, 500, replicates=3)
    data.X += np.random.default_rng(1).standard_normal(data.X.shape)
    report = audit(data.replace(samples=data.samples.index))
    assert (report.verdict, statuses(report)["hidden-replicates"]) == ("suspect", "serious")
    assert "--subject" in finding(report, "hidden-replicates").command
    assert report.summary()["n_subjects"] == 30
    assert report.estimate.best.high > 0.5
    assert audit(data).verdict == "no-evidence"


def test_a_replicate_of_a_training_subject_is_no_validation_sample():
    data = noise(30, 500, replicates=3)
    data.X += np.random.default_rng(1).standard_normal(data.X.shape)
    is_held = np.arange(90) >= 62  # the first of these is the third row of a training subject
    split = pd.DataFrame({"split": np.where(is_held, "validation", "train")}, data.samples.index)
    answers = audit(data.replace(samples=split)).validation()[1]
    assert answers["sample"].tolist() == data.samples.index[63:].tolist()


def test_validation_rows_change_nothing_that_is_fitted():
    data = simulate_design("failed-validation").data
    X = data.X.copy()
    X[~data.is_training] = np.random.default_rng(0).permuted(X[~data.is_training], axis=1)
    first, second = audit(data), audit(data.replace(X=X))
    weights = [report.pipeline["classify"].views_.weights for report in (first, second)]
    np.testing.assert_array_equal(*weights)
    pd.testing.assert_frame_equal(first.estimate.errors, second.estimate.errors)
    assert first.permutation.observed == second.permutation.observed


def test_rescaled_copies_are_serious_only_if_their_labels_differ(shifted):
    for original, status in [(1, "caution"), (30, "serious")]:
        data = shifted(p=100, effect=4)
        data.X[:] = np.exp(data.X)
        data.X[0] = 3 * data.X[original]
        report = audit(data)
        assert statuses(report)["copies"] == status
        assert report.raw.groups[0] == report.raw.groups[original]


def test_one_large_column_makes_no_copies():
    data = simulate_design("markers").data
    data.X[:, 0] *= 1e6
    assert statuses(audit(data))["copies"] == "passed"


def test_flaws_in_single_spectra_and_in_the_design():
    data = simulate_spectra({"a": 20, "b": 20}, 1500, replicates=2).data
    data.X[0] = 0
    data.X[2] = data.X[2].clip(None, np.quantile(data.X[2], 0.97))
    data.X[4, 500:900] *= np.tile([1, 50], 200)
    data.X[40:] *= 2
    data.y[7] = "b"
    report = audit(data.replace(samples=data.samples.assign(order=np.arange(80))))
    names = {"empty-samples": "S1_1", "saturation": "S2_1", "outliers": "S3_1"}
    for check, name in (names | {"mixed-subjects": "S4"}).items():
        assert finding(report, check).status == "caution"
        assert name in finding(report, check).message
    assert statuses(report)[["run-order", "overall-intensity"]].tolist() == ["serious"] * 2


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 30), (4, 5, 3)])
@pytest.mark.parametrize("p", [1, 100])
def test_a_tiny_study_gets_what_can_be_done(shifted, sizes, p):
    report = audit(shifted(sizes, p, effect=0))
    assert report.verdict == "no-evidence"
    assert "not checked" in set(report.checks["status"])
    assert "seed 0" in report.methods()
    json.dumps(report.summary(), allow_nan=False)


def test_four_against_four_is_too_small_to_test_and_five_is_not(shifted):
    report = audit(shifted((4, 4), 20, effect=6))
    assert report.verdict == "no-evidence"
    assert "too small to test" in report.explanation()[0]
    assert "five subjects" in report.headline()
    enough = audit(shifted((5, 5), 20, effect=6))
    assert enough.permutation.p_value == pytest.approx(2 / 252)


def test_partial_names_the_classes_that_are_alike():
    report = audit(simulate_design("one-easy-class").data)
    assert report.verdict == "partial"
    assert "could not be told apart: control and case." in report.headline()


def test_missing_values_are_left_for_the_splits(shifted):
    data = shifted(p=60, effect=3)
    X = pd.DataFrame(np.exp(data.X)).mask(np.random.default_rng(0).random(data.X.shape) < 0.05)
    report = audit(data.replace(X=X.to_numpy()))
    assert "were logged" in report.preparation()
    assert (np.isnan(report.prepared.X) == X.isna().to_numpy()).all()
    assert report.verdict == "supported"


def test_the_empty_region_counts_whatever_the_range():
    sizes = {"control": 20, "cancer": 20}
    data = simulate_spectra(sizes, 4000, (0, 20_000), n_markers=0, artefact=4).data
    for axis_range in (None, (2000, None)):
        report = audit(data, axis_range)
        assert (report.verdict, statuses(report)["empty-region"]) == ("suspect", "serious")
        assert not report.findings["command"].str.contains("--range").any()


def test_memory_is_not_quadratic_in_the_samples():
    import tracemalloc

    data = noise(6000, 60)
    tracemalloc.start()
    audit(data, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 2


def test_cns_holds_seven_copies(real_study):
    assert finding(audit(real_study("cns")), "copies").message.startswith("7 pair")


def test_the_cases_on_file(shared):
    cases = shared / "cases"
    barcodes = audit(msnb.read(cases / "barcode-column/barcode.csv"))
    assert (barcodes.verdict, statuses(barcodes)["copies"]) == ("supported", "passed")
    assert audit(msnb.read(cases / "qc-as-class/table.csv")).verdict == "no-evidence"
    empty, zero = (
        audit(msnb.read(cases / f"zeros-for-missing/gaps_{name}.csv")) for name in ("empty", "zero")
    )
    assert empty.verdict == zero.verdict == "supported"
    assert empty.estimate.best.balanced_error == pytest.approx(zero.estimate.best.balanced_error)


@pytest.mark.parametrize(
    ("name", "classes", "auc"),
    [
        ("MTBLS92", None, 0.77),
        ("MTBLS404", None, 0.92),
        ("ST000369", None, 0.76),
        ("ST000496", None, 0.96),
        ("ST001047", ["HE", "GC"], 0.89),
    ],
)
def test_published_metabolomics_studies(shared, name, classes, auc):
    report = audit(msnb.read(shared / f"studies/{name}.xlsx").select(classes=classes))
    assert (report.verdict, statuses(report)["copies"]) == ("supported", "passed")
    assert report.estimate.best.auc == pytest.approx(auc, abs=0.1)  # theirs is from one split
    assert ("compares 'Female' with 'Male'" in report.headline()) == (name == "MTBLS404")
    assert ("--subject" in "".join(report.findings["command"])) == (name == "ST000496")


def test_raman_spectra_of_ear_lobes_show_nothing(shared):
    data = msnb.read(shared / "studies/earLobe.csv", label="has_DM2")
    assert audit(data).verdict == "no-evidence"


def test_csf_asks_about_its_assays(real_study):
    data = real_study("csf-alzheimer")
    report = audit(data)
    assert report.verdict == "suspect"
    assert 0.12 < report.estimate.best.balanced_error < 0.22
    asked = [column for column in data.covariates if column in report.findings["command"].iloc[0]]
    assert "_t-tau [ng/L]" in asked
    assert "_age at CSF collection" not in asked
    assert audit(data.without(asked)).verdict == "supported"


@pytest.mark.slow
def test_verdicts_on_real_studies(ovarian, formats):
    for axis_range in (None, (2000, 20_000)):
        report = audit(ovarian, axis_range)
        assert (report.verdict, statuses(report)["empty-region"]) == ("suspect", "serious")
        assert statuses(report)["copies"] == "passed"
    assert audit(msnb.datasets.load("leukemia")).verdict == "supported"
    species = audit(msnb.read(formats / "bruker/species_spectra.tar.gz"))  # each on its own day
    assert (species.verdict, statuses(species)["run-order"]) == ("suspect", "serious")


@pytest.mark.slow
def test_labels_drawn_from_sex_are_never_supported(shared):
    data = msnb.read(shared / "studies/MTBLS404.xlsx")
    for seed in range(10):
        follows = np.random.default_rng(seed).random(len(data.y)) < 0.85
        labels = np.where((data.y == data.classes[0]) == follows, "ill", "well")
        assert audit(data.replace(y=labels)).verdict != "supported"


@pytest.mark.slow
def test_undeclared_replicates_with_random_labels_are_seldom_supported(real_study):
    evms, verdicts = real_study("prostate-evms"), []
    for seed in range(100):
        men = np.random.default_rng(seed).choice(326, 30, replace=False)
        rows = (2 * men[:, None] + [0, 1]).ravel()
        data = msnb.Dataset(evms.X[rows], np.repeat(["a", "b"], 30), evms.features, kind="table")
        verdicts.append(audit(data, random_state=seed).verdict)
    assert verdicts.count("supported") <= 5
