import re

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import Model, audit, method
from msnb.audit._panel import find_panel
from msnb.audit._panel_rule import NestedPanels
from msnb.audit._tables import TableScale
from msnb.metrics import auc
from msnb.validation import compare_classifiers


@pytest.fixture(scope="module")
def study(shifted):
    def make(sizes=(30, 30), p=100, effect=2.0, seed=0):
        data = shifted(sizes, p, effect, seed)
        return data.replace(X=100 * np.exp(data.X / 2))

    return make


def panel_of(data, size, n_splits=8, **options):
    estimate = compare_classifiers(data, method(data), None, n_splits)
    return find_panel(data, estimate, size, **options)


def test_an_automatic_panel_holds_the_markers(study):
    panel = panel_of(study((40, 40), effect=1.8), "auto")
    assert 2 <= panel.size <= 3
    assert set(panel.features["feature"]) <= {"feature 1", "feature 2", "feature 3"}
    on_curve = panel.curve.set_index("size").loc[panel.size]
    assert on_curve["auc"] >= panel.all_features["auc"] - 0.02
    assert panel.estimate["balanced_error"] >= on_curve["balanced_error"]


@pytest.mark.parametrize("sizes", [(30, 30), (20, 20, 20)])
def test_the_printed_equation_gives_the_probabilities(study, sizes):
    data = study(sizes)
    data.X[::7, :4] = 0
    panel = panel_of(data, 9)
    sums, gaps = panel.equation().split("This takes")
    stand_ins = dict(re.findall(r"ln\((.+)\) = (.+)", gaps))
    terms = np.log(pd.DataFrame(data.X, columns=data.features).replace(0, np.nan))
    scores = [np.zeros(len(data.y))]
    for intercept, lines in re.findall(r"score\(.\) = (.+)\n((?:    .+\n)+)", sums):
        score = float(intercept)
        for sign, weight, name in re.findall(r"([+-]) (\S+) \* ln\((.+)\)", lines):
            score += float(sign + weight) * terms[name].fillna(float(stand_ins[name]))
        scores.append(score)
    odds = np.exp(np.transpose(scores))
    expected = panel.rule.probabilities(data.X[:, panel.rule.columns])
    assert len(stand_ins) == panel.size == 9
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(expected, abs=1e-3)


def test_every_size_is_the_discriminant_on_its_columns(shifted):
    data = shifted((40, 25, 30), 20, 1)
    X = data.X + data.X[:, [9]]
    codes = np.unique_inverse(data.y)[1]
    panels = NestedPanels.learn(X, codes, 6)
    scale = TableScale(np.zeros(20, dtype=bool), False, np.full(20, np.nan))
    for size in (2, 6):
        values = X[:, panels.columns[:size]]
        means = np.array([values[codes == code].mean(axis=0) for code in range(3)])
        residuals = values - means[codes]
        covariance = residuals.T @ residuals / (95 + 50)
        np.fill_diagonal(covariance, residuals.var(axis=0) + 0.02 * values.var(axis=0, ddof=1))
        offsets = values[:, None] - means
        odds = np.exp(-(offsets @ np.linalg.inv(covariance) * offsets).sum(axis=2) / 2)
        expected = odds / odds.sum(axis=1, keepdims=True)
        assert panels.rule(scale, size, 1).probabilities(values) == pytest.approx(expected)
        resampled = np.exp(panels.log_odds(X, np.array([size]))[0])
        assert resampled / resampled.sum(axis=1, keepdims=True) == pytest.approx(expected)


def test_absence_can_be_the_marker_and_accidental_gaps_do_little_harm(study):
    data = study(effect=0)
    data.X[data.y == "a", 5] = 0
    assert panel_of(data, 1).estimate["balanced_error"] < 0.05
    data = study(effect=3)
    data.X[np.random.default_rng(0).random(data.X.shape) < 0.2] = 0
    assert panel_of(data, 3).estimate["balanced_error"] < 0.08


def test_one_held_out_row_changes_no_answer_for_another(study):
    data = study(effect=1)
    estimate = compare_classifiers(data, method(data), None, 1)
    ((_, test),) = estimate.splits
    changed = data.X.copy()
    changed[test[1:]] = -changed[test[:0:-1]]
    first, second = (
        find_panel(data.replace(X=X), estimate, 5).held_out[0] for X in (data.X, changed)
    )
    assert first.scores[0] == pytest.approx(second.scores[0])


def test_neither_the_unit_nor_the_workers_matter(study):
    data = study(effect=1)
    first = panel_of(data, "auto", n_jobs=1)
    second = panel_of(data.replace(X=data.X / 1e6), "auto", n_jobs=2)
    assert first.features["weight"].tolist() == pytest.approx(second.features["weight"].tolist())
    assert first.estimate.tolist() == pytest.approx(second.estimate.tolist())


@pytest.mark.parametrize("effect", [0, 1.2])
def test_the_quoted_error_and_the_confidence_hold_on_fresh_samples(study, effect):
    fresh = study((500, 500), effect=effect, seed=999)
    rows = []
    for seed in range(20):
        panel = panel_of(study((20, 20), effect=effect, seed=seed), "auto")
        scores = panel.rule.probabilities(fresh.X[:, panel.rule.columns])
        error = np.mean(scores.argmax(axis=1) != (fresh.y == "b"))
        flattery = [
            error - panel.estimate["balanced_error"],
            panel.estimate["auc"] - auc(scores[:, 1], fresh.y == "b"),
        ]
        rows.append([*flattery, scores.max(axis=1).mean() - (1 - error)])
    assert (np.mean(rows, axis=0) < [0.02, 0.03, 0.05]).all()


@pytest.mark.parametrize("size", [0, 31, 2.5, "best", True])
def test_an_impossible_size_is_refused(study, size):
    with pytest.raises(msnb.InputError, match="'auto' or a number of features from 1 to 30"):
        panel_of(study(p=30), size, 1)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_the_audit_saves_a_model_that_needs_only_the_panel(study, positive, tmp_path):
    report = audit(study(effect=3).with_positive(positive), panel=2)
    report.model.save(tmp_path / "model.npz")
    fresh = study((50, 50), effect=3, seed=1).select(features=report.panel.features["feature"])
    answers = Model.load(tmp_path / "model.npz").predict(fresh)
    expected = report.panel.rule.probabilities(fresh.X)[:, 1]
    assert answers[f"p({positive})"].tolist() == pytest.approx(expected)
    assert (answers["class"] == fresh.y).mean() > 0.9
    assert f"p({positive}) = " in report.panel.equation()
    best = report.markers.iloc[0]
    assert (best["class"], best["weight"] > 0) == (positive, positive == "b")
    assert best["direction"] == ("higher" if positive == "b" else "lower")
