"""The audit's figures draw the numbers in its tables."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import msnb
from msnb import plots, reports
from msnb.plots._text import _family_with, feature_labels


@pytest.fixture(scope="module")
def report():
    rng = np.random.default_rng(0)
    X = rng.normal(5, 0.5, (66, 60))
    X[30:60, :4] += 1
    ages = np.r_[rng.normal(55, 8, 30), rng.normal(63, 8, 36)].round()
    samples = pd.DataFrame({"Age": ages}, [f"s{n:x}z" for n in range(66)])
    y = np.repeat(["control", "$ill$", "QC"], [30, 30, 6])
    data = msnb.Dataset(np.exp(X), y, samples=samples, simulated=True).with_rows_set_aside()
    return msnb.audit.audit(data.partition(0.8), panel=2, n_jobs=1)


@pytest.fixture(scope="module")
def palette(report):
    return plots.class_colours(report.raw)


def line(figure, label, panel=0):
    (found,) = [each for each in figure.axes[panel].lines if each.get_label() == label]
    return found.get_xydata()


@pytest.mark.parametrize("n_features", [5, 60])
def test_principal_components_are_learned_from_training_rows_alone(report, n_features):
    data = report.prepared.select(feature_numbers=range(1, n_features + 1))
    scaler = StandardScaler().fit(data.training().X)
    pca = PCA(2, svd_solver="full").fit(scaler.transform(data.training().X))
    expected = pca.transform(scaler.transform(np.vstack([data.X, data.set_aside.X])))
    scores = reports.principal_components(data)
    np.testing.assert_allclose(scores.iloc[:, -2:].abs(), np.abs(expected), atol=1e-8)
    assert scores.columns[-1] == f"PC2 ({pca.explained_variance_ratio_[1]:.0%} of the variance)"


def test_score_plots(report, palette):
    scores = reports.principal_components(report.prepared)
    figure = plots.score_plot(scores, scores["class"], palette)
    controls = scores.query("`class` == 'control' and set == 'train'")
    np.testing.assert_array_equal(line(figure, "control"), controls.iloc[:, -2:])
    np.testing.assert_array_equal(line(figure, "QC"), scores.iloc[-6:, -2:])
    ages = reports.strongest_rival(report)
    (points,) = plots.score_plot(scores, ages).axes[0].collections
    np.testing.assert_array_equal(points.get_array(), report.raw.samples["Age"])


def test_rivals_before_and_after():
    table = pd.DataFrame(
        [("Age", 0.01, 0.9, 0.8, "passed"), ("Day", 0.01, 0.9, 0.6, "serious"),
         ("Site", 0.001, 0.9, np.nan, "serious")],
        columns=["rival", "association_p", "auc_before", "auc_after", "status"],
    )  # fmt: skip
    figure = plots.rivals(table)
    assert line(figure, "after: signal remains").tolist() == [[0.8, 0]]
    assert line(figure, "after: no signal shown").tolist() == [[0.6, 1]]
    assert [text.get_position()[1] for text in figure.axes[0].texts] == [2]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == list(table["rival"])


def test_curves(report, palette):
    found = report.performance
    drawn = line(plots.roc_curves(found.roc, palette), r"\$ill\$")
    np.testing.assert_array_equal(drawn[1:], found.roc[["false_positive_rate", "sensitivity"]])
    drawn = line(plots.calibration(found.calibration, palette), r"\$ill\$")
    np.testing.assert_array_equal(drawn, found.calibration[["predicted", "observed"]])
    figure = plots.panel_sizes(report.panel)
    np.testing.assert_array_equal(line(figure, "panels"), report.panel.curve[["size", "auc"]])
    assert line(figure, "saved panel").tolist() == [[2, report.panel.estimate["auc"]]]


def test_histograms_count_everything(report):
    figure = plots.signal_test(report.permutation)
    assert figure.axes[0].patches[0].get_data().values.sum() == 999
    assert line(figure, "real labels")[0, 0] == report.permutation.observed
    study, qcs = plots.repeatability(report.performance.repeatability).axes[0].patches
    assert study.get_data().values.sum() == qcs.get_data().values.sum() == 60


def test_markers(report, palette):
    markers = report.marker_evidence
    found = markers.features.query("fdr <= 0.05")
    expected = np.column_stack([np.log2(found["fold_change"]), -np.log10(found["p_value"])])
    np.testing.assert_allclose(line(plots.volcano(markers, palette), r"\$ill\$"), expected)
    figure = plots.best_markers(markers, palette, 4)
    assert len(figure.axes) == 4
    last = markers.values(4).query(
        "feature == @markers.features.feature[3] and `class` == 'control'"
    )
    np.testing.assert_array_equal(line(figure, "control", panel=3)[:, 1], last["value"])


def test_a_marker_that_one_class_lacks_stays_in_the_volcano(report, palette):
    table = report.markers.copy()
    table.loc[0, ["direction", "fold_change"]] = "detected less", np.nan
    figure = plots.volcano(replace(report.marker_evidence, features=table), palette)
    diamonds, _ = [each for each in figure.axes[0].lines if each.get_marker() == "D"]
    ((across, up),) = diamonds.get_xydata()
    assert across < np.log2(table["fold_change"]).min()
    assert up == -np.log10(table["p_value"][0])


@pytest.mark.filterwarnings("error")
def test_a_figure_is_the_same_when_drawn_in_another_process(report, palette):
    figure = plots.best_markers(report.marker_evidence, palette)
    sent = pickle.loads(pickle.dumps(figure))
    assert plots.for_print(sent) == plots.for_print(figure)
    assert repr(sent).startswith("Simulated data. The values of the surest features")


def test_names_that_share_their_start_stay_apart():
    names = [f"Immunoglobulin heavy constant gamma glycoform {end}" for end in ("G0F", "G1F", "G1")]
    labels = feature_labels(names)
    assert len(set(labels)) == 3
    assert max(map(len, labels)) <= 36


@pytest.mark.filterwarnings("error")
def test_chinese_is_drawn_in_a_font_that_has_it(missing):
    if not _family_with("癌"):
        missing("no font for Chinese is installed")
    figure, axes = plots.new_figure(False)
    axes.set_title("卵巢癌")
    assert "卵巢癌" in plots.for_print(figure)["svg"].decode()
