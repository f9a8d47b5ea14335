"""A locked model on a second cohort. The data are simulated, but for `csf-alzheimer`."""

import json
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import msnb
from msnb import plots
from msnb.audit import Model, audit
from msnb.audit._cohort_tables import at_cohort_shares, calibration_fits
from msnb.audit._scorecard import Scorecard, shortfalls

FORMAT_1 = Path(__file__).parent / "format-1"


def study(sizes=(40, 40), seed=0, effect=1.3, p=60):
    codes = np.arange(len(sizes)).repeat(sizes)
    scores = np.random.default_rng(seed).standard_normal((len(codes), p))
    for code in range(1, len(sizes)):
        scores[codes == code, 5 * code - 5 : 5 * code] += effect
    y = np.array(["control", "cancer", "other"])[codes]
    names = [f"person {seed}-{row}" for row in range(len(y))]
    return msnb.Dataset(np.exp(8 + scores / 2), y, samples=names, simulated=True)


def with_columns(data, **columns):
    return data.replace(samples=data.samples.assign(**columns))


@pytest.fixture(scope="module")
def model():
    return audit(study(), n_permutations=199).model


def test_a_like_cohort_confirms(model):
    before = model.to_bytes()
    result = model.validate(study((60, 30), seed=1))
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert (summary["verdict"], summary["ranking"]) == ("confirmed", "kept")
    assert (summary["shifted_features"], summary["training_samples"]) == ([], [])
    right = result.answers["class"] == result.answers["true_class"]
    assert summary["specificity"] == pytest.approx(right[:60].mean())
    assert summary["sensitivity"] == pytest.approx(right[60:].mean())
    assert summary["balanced_error"] == pytest.approx(
        1 - (right[:60].mean() + right[60:].mean()) / 2
    )
    assert model.to_bytes() == before


def test_auc_and_calibration_equal_r(model, run_r):
    cohort = study((70, 25), seed=2, effect=0.8)
    summary = model.validate(cohort).summary()
    code = """
        odds <- qlogis(p) + log(sum(y) / sum(1 - y))
        result <- c(as.numeric(pROC::ci.auc(y, p, direction = '<', quiet = TRUE)),
            coef(glm(y ~ odds, binomial))[2], coef(glm(y ~ offset(odds), binomial)))
    """
    expected = run_r(code, y=cohort.y == "cancer", p=model.predict(cohort)["p(cancer)"])
    low, high = summary["auc_interval"]
    found = [
        low,
        summary["auc"],
        high,
        summary["calibration_slope"],
        summary["calibration_intercept"],
    ]
    assert found == pytest.approx(expected, abs=1e-5)


def test_true_probabilities_are_calibrated_at_any_class_shares():
    codes = np.repeat([0, 1], [9000, 1000])
    log_odds = np.random.default_rng(0).normal(4 * (codes - 0.5), 2)  # exact, at equal priors
    risks = at_cohort_shares(expit(np.column_stack([-log_odds, log_odds])), codes)
    fit = calibration_fits(risks, codes, ["control", "cancer"]).iloc[0]
    assert [fit["slope"], fit["intercept"]] == pytest.approx([1, 0], abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_labels_are_not_confirmed(model, seed):
    cohort = study((30, 30), seed=1)
    result = model.validate(cohort.replace(y=np.random.default_rng(seed).permutation(cohort.y)))
    assert (result.verdict, result.ranking) == ("not-confirmed", "lost")
    assert not result.threshold_shifted


def test_a_shifted_threshold_is_told_from_a_lost_ranking(model):
    cohort = study((50, 50), seed=1)
    cohort.X[:, :5] *= 2
    result = model.validate(cohort)
    assert (result.verdict, result.ranking) == ("not-confirmed", "kept")
    assert result.threshold_shifted
    assert "too few of 'control'" in result.headline()
    assert set(result.shifts["feature"]) == set(cohort.features[:5])
    assert result.shifts["shift"].to_numpy() == pytest.approx(np.log(2) / 0.5, abs=0.5)
    bars = plots.cohort_shifts(result).axes[0].patches
    assert [bar.get_width() for bar in bars] == result.shifts["shift"].tolist()
    controls = plots.cohort_scores(result, plots.class_colours(result)).axes[0].collections[0]
    assert (controls.get_offsets()[:, 0] < 0).mean() == pytest.approx(
        result.scores.specificity.value
    )


def test_a_small_cohort_is_inconclusive(model):
    assert model.validate(study((3, 3), seed=1)).verdict == "inconclusive"


def test_replicates_add_no_certainty(model):
    cohort = study((20, 20), seed=1)
    rows = np.arange(40).repeat(3)
    samples = pd.DataFrame({"subject": rows})
    thrice = cohort.replace(X=cohort.X[rows], y=cohort.y[rows], samples=samples)
    once = model.validate(cohort).measures
    pd.testing.assert_frame_equal(model.validate(thrice).measures, once)
    undeclared = model.validate(thrice.replace(samples=None))
    pd.testing.assert_frame_equal(undeclared.measures, once)
    assert undeclared.findings["check"].tolist() == ["copies"]


def test_the_cohorts_own_rivals_are_tried(model):
    cohort = study(seed=1)
    crossed = with_columns(cohort, Site=np.tile(["north", "south"], 40))
    assert model.validate(crossed).verdict == "confirmed"
    sites = np.where(cohort.y == "cancer", "north", "south")
    result = model.validate(with_columns(cohort, Site=sites))
    assert result.verdict == "inconclusive"
    assert "'Site'" in result.findings["message"][0]


def test_age_beside_a_panel_is_a_rival(tmp_path):
    model, cohort = (
        audit(study(effect=2), n_permutations=199, panel=3).model,
        study(seed=1, effect=2),
    )
    table = pd.DataFrame(cohort.X, cohort.samples.index, cohort.features)[model.features]
    ages = np.random.default_rng(0).normal(np.where(cohort.y == "cancer", 75, 40), 4)
    table.assign(Group=cohort.y, Age=ages).to_csv(tmp_path / "cohort.csv")
    result = model.validate(tmp_path / "cohort.csv", arguments=["model.npz", "cohort.csv"])
    assert result.verdict == "inconclusive"
    assert result.findings["command"][0] == "msnb validate model.npz cohort.csv --drop Age"
    assert model.validate(tmp_path / "cohort.csv", drop=["Age"]).verdict == "confirmed"


@pytest.mark.parametrize("panel", [None, 2])
def test_training_samples_are_known_though_renamed_reordered_and_rounded(panel):
    train, fresh = study(effect=2), study(seed=1, effect=2)
    model = audit(train, n_permutations=199, panel=panel).model
    X = fresh.X.copy()
    X[[7, 50]] = train.X[[30, 41]].round(-2)
    result = model.validate(fresh.replace(X=X[:, ::-1], features=fresh.features[::-1]))
    assert result.training_samples == ["person 1-7", "person 1-50"]
    assert result.verdict == "inconclusive"


def test_the_model_holds_no_sample_name_or_value(model):
    train = study()
    with np.load(BytesIO(model.to_bytes())) as stored:
        arrays = list(stored.values())
    assert not any("person" in str(array.tolist()) for array in arrays)
    assert max(array.size for array in arrays) < train.X.size * 2 / 3
    numbers = np.concatenate([array.ravel() for array in arrays if array.dtype.kind == "f"])
    assert not np.isin(train.X, numbers).any()


def test_coarse_scores_that_agree_by_chance_are_no_training_samples():
    def coarse(seed):
        data = study((100, 100), seed, effect=2, p=4)
        return data.replace(X=np.log(data.X).round())

    assert audit(coarse(0), n_permutations=199).model.validate(coarse(1)).training_samples == []


def test_two_like_flowers_are_not_one():
    iris = msnb.datasets.load("iris")
    assert (iris.X[101] == iris.X[142]).all()
    odd = np.arange(150) % 2 == 1
    model = audit(iris.take(odd), n_permutations=199).model
    assert model.validate(iris.take(~odd)).verdict == "confirmed"
    assert len(model.validate(iris.take(odd)).training_samples) == 75


def test_three_classes_and_a_cohort_that_lacks_one():
    model = audit(study((30, 30, 30), effect=2), n_permutations=199).model
    cohort = study((25, 25, 25), seed=1, effect=2)
    assert model.validate(cohort).verdict == "confirmed"
    for pair in (["control", "other"], ["cancer", "control"]):
        result = model.validate(cohort.select(classes=pair))
        assert result.verdict == "inconclusive"
        assert result.scores.auc.value > 0.95
        assert "absent-classes" in result.findings["check"].tolist()


def test_format_1_is_validated_without_an_estimate():
    model = Model.load(FORMAT_1 / "logged-table.npz")
    new = msnb.read(FORMAT_1 / "logged-table-new.csv", labelled=False)
    rows = np.tile(np.arange(6), 15)
    cohort = msnb.Dataset(new.X[rows], np.tile(["control", "cancer"], 45), new.features)
    summary = model.validate(cohort).summary()
    assert (summary["verdict"], summary["positive"]) == ("confirmed", "cancer")
    assert summary["stored_estimate"] is summary["training_samples"] is None
    shuffled = cohort.replace(y=np.random.default_rng(0).permutation(cohort.y))
    assert model.validate(shuffled).verdict == "not-confirmed"


def test_bad_cohorts_get_a_clear_error(model):
    cohort = study(seed=1)
    assert model.validate(cohort.replace(y=np.char.upper(cohort.y))).verdict == "confirmed"
    for bad, message in [
        (study((9, 9, 9)), "the class 'other'.* --classes"),
        (cohort.without(["feature 3"]), "lacks 1 of the model's 60 features: 'feature 3'"),
        (cohort.select(classes=["cancer"]), "needs two classes"),
        (cohort.replace(X=cohort.X * 0), "80 of the 80 samples"),
    ]:
        with pytest.raises(msnb.InputError, match=message):
            model.validate(bad)


def test_like_cohorts_seldom_fall_short():
    rng, codes = np.random.default_rng(0), np.tile([0, 1], 40)

    def scorecard(effect):
        risk = 1 / (1 + np.exp(-rng.normal(effect * (codes - 0.5))))
        return Scorecard.of_answers(np.column_stack([1 - risk, risk]), codes)

    assert np.mean([bool(shortfalls(scorecard(2), scorecard(2))) for _ in range(300)]) < 0.06
    assert np.mean([bool(shortfalls(scorecard(0.5), scorecard(2))) for _ in range(50)]) > 0.9


@pytest.mark.slow
def test_berlin_has_a_shifted_threshold(real_study):
    data = real_study("csf-alzheimer")
    berlin = (data.samples["_collection site"] == "Berlin").to_numpy()
    result = audit(data.take(~berlin), n_permutations=99).model.validate(data.take(berlin))
    assert (result.verdict, result.ranking) == ("not-confirmed", "kept")
    assert result.threshold_shifted
    assert f"specificity is {result.scores.specificity.value:.0%}" in result.explanation()[1]
    assert result.training_samples == []
