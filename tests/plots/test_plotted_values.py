"""The figures of the course draw the numbers that their results hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from msnb import plots, preprocessing, selection, validation
from msnb.classifiers import BootstrapLDA


def lines_of(axes):
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def means_and_intervals(container):
    """An error bar series as rows of mean, low and high."""
    line, _, (bars,) = container
    ends = np.array(bars.get_segments())[:, :, 1]
    return np.column_stack([np.asarray(line.get_ydata(), dtype=float), ends])


def widths(axes):
    names = [label.get_text() for label in axes.get_yticklabels()]
    return {names[round(bar.get_center()[1])]: bar.get_width() for bar in axes.patches}


@pytest.fixture(scope="module")
def data(shifted):
    made = shifted((20, 16), p=40, effect=1.2)
    return made.replace(features=np.arange(40.0), kind="spectra").partition(0.75)


@pytest.fixture(scope="module")
def result(data):
    return validation.compare_classifiers(data, ["lda", "knn"], [2, 5], 6)


def test_spectra_are_drawn_within_the_range(data):
    (axes,) = plots.spectra({"Raw": data}, (10, 19)).axes
    assert lines_of(axes)["b"][:, 1] == pytest.approx(data.X[20, 10:20])
    assert len(axes.lines) == 16


def test_the_baseline_is_the_one_that_is_removed(data):
    top, bottom = plots.baselines(data, 9).axes
    flat = preprocessing.RemoveBaseline(data.axis, window=9).fit_transform(data.X)[0]
    assert bottom.lines[0].get_ydata() == pytest.approx(flat)
    assert lines_of(top)["lowess"][:, 1] == pytest.approx(data.X[0] - flat)
    assert plots.baselines(data, 1000).axes[0].get_title() == "Window of 40 points"


def test_peaks_are_marked_where_they_stand(data):
    hills = data.replace(X=np.tile(-np.abs(np.arange(40) % 20 - 10.0), (36, 1)))
    (axes,) = plots.peaks(hills, np.array([10.0, 30.0]), (0, 20)).axes
    assert 10 in lines_of(axes)["its peaks"][:, 0]
    assert [segment[0, 0] for segment in axes.collections[0].get_segments()] == [10]


def test_class_means_are_of_training_rows_under_the_regions(data):
    train = data.training()
    selector = selection.RegionSelector(2, n_generations=3, random_state=0).fit(train.X, train.y)
    axes, history = plots.class_means(data, selector).axes
    assert lines_of(axes)["b"][:, 1] == pytest.approx(train.X[train.y == "b"].mean(axis=0))
    shaded = [(span.get_x(), span.get_x() + span.get_width() + 1) for span in axes.patches]
    assert shaded == selector.regions_
    assert lines_of(history)["best"][:, 1] == pytest.approx(selector.history_["best"].to_numpy())


def test_scatter_keeps_validation_rows_apart(data):
    lines = lines_of(plots.scatter(data, {"View": data.X}).axes[0])
    assert lines["a, validation"] == pytest.approx(data.X[(data.y == "a") & ~data.is_training, :2])


@pytest.mark.parametrize(("positive", "sign"), [("b", 1), ("a", -1)])
def test_coefficients_and_probabilities_speak_of_the_positive_class(data, positive, sign):
    few = data.select(feature_numbers=[1]).with_positive(positive)  # a feature that is higher in b
    model = BootstrapLDA(50, 0).fit(few.training().X, few.training().y)
    left, right = plots.robust_classifier(model, few).axes
    size = abs(model.coef_[0, 0]) * few.training().X.std()
    assert left.lines[0].get_xdata()[0] == pytest.approx(sign * size)
    assert left.get_xlabel().startswith(f"Log-odds of {positive} ")
    own = model.predict_proba(few.X[~few.is_training & (few.y == positive)])
    counts = np.histogram(own[:, "ab".index(positive)], 20, (0, 1))[0]
    assert [bar.get_height() for bar in right.containers[1]] == counts.tolist()
    assert right.get_xlabel() == f"Probability of {positive}"


def test_distances_stand_in_their_groups_rows():
    near, far, limit = plots.distances({"near": [1, 2], "far": [9]}, 5).axes[0].lines
    assert (list(near.get_xdata()), far.get_xdata()[0], limit.get_xdata()[0]) == ([1, 2], 9, 5)
    assert round(far.get_ydata()[0]) == 1


def test_suspects_bars_are_miss_rates(data):
    doubts = validation.doubtful_labels(data, n_splits=12)
    worst = doubts.suspects.head(4).set_index("sample")["miss_rate"]
    assert widths(plots.suspects(doubts, worst.index[:1], 4).axes[0]) == worst.to_dict()


def test_regression_says_which_class_is_plus_one(data):
    flipped = data.with_positive("a")
    fit = validation.regress(flipped)
    (axes,) = plots.regression(fit, flipped).axes
    own = fit.predictions[fit.predictions["class"] == "a"]
    assert lines_of(axes)["a"].tolist() == [[each, 1] for each in own["predicted"]]
    assert axes.get_ylabel() == "Label (+1 is a)"


def test_errors_by_method_are_the_table(result):
    points = lines_of(plots.errors_by_method(result).axes[0])["knn"]
    assert dict(points) == result.table().loc["knn"].to_dict()


def test_error_bars_are_the_intervals(result):
    columns = ["balanced_error", "low", "high"]
    (drawn,) = plots.best_of_each(result).axes[0].containers
    assert means_and_intervals(drawn) == pytest.approx(result.best_of_each[columns].to_numpy())
    (drawn,) = plots.protocols({"holdout": result}, "knn").axes[0].containers
    cells = result.summary.query("classifier == 'knn'")
    assert means_and_intervals(drawn) == pytest.approx(cells[columns].to_numpy())


def test_the_roc_curve_is_the_positive_classs_and_has_its_area(result):
    lines = lines_of(plots.roc(result).axes[0])
    assert set(lines) == {"b as positive", "chance"}
    x, y = lines["b as positive"].T
    assert np.trapezoid(y, x) == pytest.approx(result.best.auc, 0.02)


def test_feature_frequency_bars_are_shares(result):
    top = result.feature_frequency(2).head(3)
    expected = {f"{feature:g}": share for feature, share in top[["feature", "share"]].to_numpy()}
    assert widths(plots.feature_frequency(result, 2, 3).axes[0]) == expected


def test_confusion_shows_counts_and_shades_shares():
    (axes,) = plots.confusion(pd.DataFrame([[3, 1], [0, 2]], ["a", "b"], ["a", "b"])).axes
    assert [text.get_text() for text in axes.texts] == ["3", "1", "0", "2"]
    assert axes.collections[0].get_array().ravel().tolist() == [0.75, 0.25, 0, 1]


def test_the_marked_p_value_is_the_binomials():
    counting_dot = plots.p_values((12, 8), 0.25).axes[0].lines[3]
    assert counting_dot.get_xydata()[0] == pytest.approx([0.25, np.log10(binom.cdf(5, 20, 0.5))])


def test_every_permutation_is_drawn(data):
    test = validation.permutation_test(data, "lda", 2, 9, 3)
    (axes,) = plots.permutations(test).axes
    heights = [bar.get_height() for bar in axes.patches]
    assert heights == np.histogram(test.permuted, 20)[0].tolist()
    assert axes.lines[0].get_xdata()[0] == test.observed


def test_each_kind_of_shuffle_has_its_counts_and_its_p_value():
    kinds = {"free": [0.5, 0.49, 0.41], "within": [0.2, 0.1, 0.3]}
    (axes,) = plots.shuffles(0.2, kinds).axes
    free, within = axes.patches
    assert (free.get_label(), within.get_label()) == ("free: p = 0.25", "within: p = 0.75")
    counts, edges, _ = free.get_data()
    assert counts[np.searchsorted(edges, [0.21, 0.41, 0.5]) - 1].tolist() == [0, 1, 2]
    assert axes.lines[0].get_xdata()[0] == 0.2


def test_the_census_counts_every_permutation(data):
    census = selection.chance_census(data, n_permutations=7)
    left, right = plots.chance_census(census).axes
    drawn = {round(bar.get_center()[0]): bar.get_height() for bar in left.patches}
    assert drawn == census.permuted["fewest_errors"].value_counts().to_dict()
    assert right.lines[0].get_xdata()[0] == census.observed.n_near_perfect


def test_the_learning_curve_is_the_power_law(shifted):
    curve = validation.learning_curve(shifted((40, 40), effect=1.3), "svm", 3, n_splits=10)
    (axes,) = plots.learning_curve(curve, 0.1).axes
    a, alpha, b = curve.parameters.loc[0, ["a", "alpha", "b"]]
    sizes, errors = axes.lines[0].get_xydata().T
    assert errors == pytest.approx(a * sizes**-alpha + b)
    measured = curve.points[["balanced_error", "low", "high"]].to_numpy()
    assert means_and_intervals(axes.containers[0]) == pytest.approx(measured)


def test_the_reject_curve_has_a_line_for_each_rule():
    curve = {"rule": ["distance", "distance", "ambiguity"], "rejected": [0, 0.5, 0]}
    lines = lines_of(plots.reject_curve(pd.DataFrame(curve).assign(error=[0.2, 0, 0.2])).axes[0])
    assert lines["distance"].tolist() == [[0, 0.2], [0.5, 0]]
    assert lines["ambiguity"].tolist() == [[0, 0.2]]
