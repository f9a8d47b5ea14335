import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import audit
from msnb.datasets import noise, simulate_spectra


def statuses(report):
    return report.checks.set_index("check")["status"]


def finding(report, check):
    return report.checks.set_index("check").loc[check]


def test_srbct_is_supported_and_its_copy_leaves_the_validation_score(srbct):
    report = audit(srbct, n_permutations=39)
    assert report.verdict == "supported"
    assert "not a validation in another cohort" in report.headline()
    assert "EWS-T13 = TEST-21" in finding(report, "copies").message
    assert len(report.validation()[1]) == 19
    assert statuses(report)["batch"] == "not checked"
    assert audit(srbct.select(classes=["BL", "NB"]), n_permutations=39).verdict == "supported"


def test_noise_is_no_evidence():
    report = audit(noise(40, 300), n_permutations=39)
    assert report.verdict == "no-evidence"
    assert "does not prove" in report.headline()
    assert report.summary()["simulated"]


def test_a_leaking_column_is_suspect_and_its_command_settles_it(shifted):
    data = shifted(p=60, effect=0)
    data.X[:, 9] += 20 * (data.y == "b")
    report = audit(data, n_permutations=39, arguments=["my study.csv"])
    leak = finding(report, "leaking-column")
    assert (report.verdict, leak.status) == ("suspect", "serious")
    assert "without" in leak.message
    assert leak.command.replace('"', "'") == "msnb audit 'my study.csv' --drop 'feature 10'"
    on_axis = data.replace(features=np.arange(60.0))
    assert statuses(audit(on_axis, n_permutations=19))["leaking-column"] == "passed"


@pytest.mark.parametrize(
    ("confounding", "n_markers", "verdict"),
    [(1, 0, "suspect"), (0.8, 0, "suspect"), (0, 5, "supported")],
)
def test_batches(confounding, n_markers, verdict):
    study = simulate_spectra(
        n_points=1500, n_markers=n_markers, batch_effect=3, confounding=confounding
    )
    report = audit(study.data, n_permutations=39)
    assert report.verdict == verdict
    assert statuses(report)["batch"] == ("serious" if confounding else "passed")


def test_hidden_replicates_are_caught_and_a_pattern_suggested():
    data = noise(30, 500, replicates=3)
    data.X += np.random.default_rng(0).standard_normal(data.X.shape)
    report = audit(data.replace(samples=data.samples.index), n_permutations=39)
    assert (report.verdict, statuses(report)["hidden-replicates"]) == ("suspect", "serious")
    assert "--subject" in finding(report, "hidden-replicates").command
    assert audit(data, n_permutations=39).verdict == "no-evidence"


def test_rescaled_copies_are_serious_only_if_their_labels_differ(shifted):
    for original, status in [(1, "caution"), (30, "serious")]:
        data = shifted(p=100, effect=4)
        data.X[0] = 3 * data.X[original] + 1
        report = audit(data, n_permutations=19)
        assert statuses(report)["copies"] == status
        assert report.raw.groups[0] == report.raw.groups[original]


def test_flaws_in_single_spectra_and_in_the_design():
    data = simulate_spectra({"a": 20, "b": 20}, 1500, replicates=2).data
    data.X[0] = 0
    data.X[2] = data.X[2].clip(None, np.quantile(data.X[2], 0.97))
    data.X[4, 500:900] *= np.tile([1, 50], 200)
    data.X[40:] *= 2
    data.y[7] = "b"
    report = audit(
        data.replace(samples=data.samples.assign(order=np.arange(80))), n_permutations=19
    )
    names = {"empty-samples": "S1_1", "saturation": "S2_1", "outliers": "S3_1"}
    for check, name in (
        names | {"mixed-subjects": "S4", "run-order": "", "overall-intensity": ""}
    ).items():
        assert finding(report, check).status == "caution"
        assert name in finding(report, check).message


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 30), (4, 5, 3)])
@pytest.mark.parametrize("p", [1, 100])
def test_a_tiny_study_gets_what_can_be_done(shifted, sizes, p):
    report = audit(shifted(sizes, p, effect=0), n_permutations=19)
    assert report.verdict == "no-evidence"
    assert "not checked" in set(report.checks["status"])
    assert "seed 0" in report.methods()


def test_missing_values_are_left_for_the_splits(shifted):
    data = shifted(p=60, effect=3)
    X = pd.DataFrame(np.exp(data.X)).mask(np.random.default_rng(0).random(data.X.shape) < 0.05)
    report = audit(data.replace(X=X.to_numpy()), n_permutations=39)
    assert report.recipe.log
    assert (np.isnan(report.prepared.X) == X.isna().to_numpy()).all()
    assert report.verdict == "supported"


def test_cns_holds_seven_copies(real_study):
    assert finding(audit(real_study("cns"), None, 19), "copies").message.startswith("7 pair")


@pytest.mark.slow
def test_verdicts_on_real_studies(ovarian, formats):
    report = audit(ovarian)
    assert (report.verdict, statuses(report)["empty-region"]) == ("suspect", "serious")
    assert statuses(report)["copies"] == "passed"
    assert audit(msnb.datasets.load("leukemia")).verdict == "supported"
    assert audit(msnb.read(formats / "bruker/species_spectra.tar.gz")).verdict == "supported"


@pytest.mark.slow
def test_noise_is_seldom_supported():
    verdicts = [audit(noise(40, 1000, 1, seed), random_state=seed).verdict for seed in range(100)]
    print("Supported noise studies of 100:", verdicts.count("supported"))
    assert verdicts.count("supported") <= 11


@pytest.mark.slow
def test_undeclared_replicates_with_random_labels_are_seldom_supported(real_study):
    evms, verdicts = real_study("prostate-evms"), []
    for seed in range(100):
        men = np.random.default_rng(seed).choice(326, 30, replace=False)
        rows = (2 * men[:, None] + [0, 1]).ravel()
        data = msnb.Dataset(evms.X[rows], np.repeat(["a", "b"], 30), evms.features, kind="table")
        verdicts.append(audit(data, random_state=seed).verdict)
    print("Verdicts on random labels:", pd.Series(verdicts).value_counts().to_dict())
    assert verdicts.count("supported") <= 11
