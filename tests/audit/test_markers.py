from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import msnb
from msnb.audit import method
from msnb.audit._markers import feature_names, find_markers
from msnb.audit._tables import TablePreparation


def intensities(sizes=(30, 30), p=40, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(["control", "case", "other"][: len(sizes)], sizes)
    return msnb.Dataset(rng.lognormal(rng.normal(5, 1, p), 0.4, (len(y), p)), y)


def markers_of(data):
    train = data.training()
    fitted = method(data).fit(train.X, pd.Index(data.classes).get_indexer(train.y))
    preparation = fitted["prepare"].preparation_
    prepared = data.replace(X=preparation.values(data.X))
    return find_markers(prepared, preparation, fitted["classify"].views_)


def table_of(data):
    return markers_of(data).features.set_index("feature")


def test_a_planted_marker_has_the_textbook_figures():
    data = intensities()
    is_case = data.y == "case"
    data.X[is_case, 0] *= 2.5
    data.X[is_case, 1] /= 2.5
    table = table_of(data)
    logs = np.log(data.X)
    assert set(table.index[table["stable"]]) == {"feature 1", "feature 2"}
    for column, direction, sign in [(0, "higher", 1), (1, "lower", -1)]:
        row, values = table.loc[f"feature {column + 1}"], logs[:, column]
        assert (row["class"], row["direction"], np.sign(row["weight"])) == ("case", direction, sign)
        means = [stats.gmean(data.X[rows, column]) for rows in (is_case, ~is_case)]
        assert row["fold_change"] == pytest.approx(means[0] / means[1])
        assert row["auc"] == pytest.approx(roc_auc_score(is_case, sign * values))
        test = stats.ttest_ind(values[is_case], values[~is_case])
        assert row["p_value"] == pytest.approx(test.pvalue, rel=1e-6, abs=0)
        assert row["effect"] == pytest.approx(test.statistic * np.sqrt(2 / 30))
    assert table["fdr"].tolist() == pytest.approx(stats.false_discovery_control(table["p_value"]))


def test_normalising_does_not_turn_other_features_into_markers():
    data = intensities((600, 600), 60)
    data.X[data.y == "case", :8] *= 2
    table = table_of(data)
    assert table["stable"].sum() == 8
    assert table["fold_change"].head(8).mean() == pytest.approx(2, abs=0.05)


def test_pairs_are_compared_within_themselves():
    data = intensities((15, 15))
    data.X *= np.tile(np.random.default_rng(1).lognormal(0, 2, (15, 40)), (2, 1))
    data.X[15:, 0] *= 3
    paired = table_of(data.replace(samples=data.samples.assign(subject=np.arange(30) % 15)))
    expected = stats.ttest_rel(*np.log(data.X[:, 0]).reshape(2, 15)).pvalue
    assert paired.loc["feature 1", "p_value"] == pytest.approx(expected, rel=1e-6, abs=0)
    assert paired["stable"].iloc[0]
    assert table_of(data).loc["feature 1", "fdr"] > 0.05


def test_pairs_beside_a_third_class_lose_neither_kind_of_marker():
    data = intensities((20, 20, 20))
    subjects = np.array([*range(20), *range(20), *range(20, 40)])
    data.X *= np.random.default_rng(1).lognormal(0, 0.8, (40, 40))[subjects]
    data.X[data.y == "case", 0] *= 2.5
    data.X[data.y == "other", 1] *= 6
    table = table_of(data.replace(samples=data.samples.assign(subject=subjects)))
    assert set(table.index[table["fdr"] <= 0.05]) == {"feature 1", "feature 2"}
    assert table.loc["feature 2", "class"] == "other"
    assert 3 < table.loc["feature 2", "fold_change"] < 8


def test_replicates_and_validation_rows_add_no_evidence():
    data = intensities((10, 10))
    rows = np.arange(20).repeat(3)
    details = pd.DataFrame({"subject": [*rows, *range(20, 40)], "split": "train"})
    details.loc[60:, "split"] = "validation"
    flattering = data.X * np.where(data.y == "case", 9, 1)[:, None]
    larger = msnb.Dataset(
        np.vstack([data.X[rows], flattering]), [*data.y[rows], *data.y], None, details
    )
    assert table_of(larger)["p_value"].tolist() == pytest.approx(table_of(data)["p_value"].tolist())


def test_a_protein_found_in_one_class_comes_first():
    data = intensities()
    data.X[data.y == "control", 7] = 0
    first = table_of(data).iloc[0]
    assert (first.name, first["direction"], first["auc"]) == ("feature 8", "detected more", 1)
    assert np.isnan(first["fold_change"])


def test_of_many_classes_the_one_that_stands_out_is_named():
    data = intensities((15, 15, 15))
    data.X[data.y == "other", 3] /= 4
    found = markers_of(data)
    assert found.best(1)[["feature", "class", "direction"]].to_numpy().tolist() == [
        ["feature 4", "other", "lower"]
    ]
    assert found.values(2).query("feature == 'feature 4'")["value"].tolist() == pytest.approx(
        np.log(data.X[:, 3])
    )


def test_values_that_may_be_logged_get_a_difference_and_no_fold_change():
    data = intensities(p=100)
    data.X[data.y == "case", 0] *= 4
    found = markers_of(data.replace(X=np.log2(data.X)))
    assert found.features["fold_change"].isna().all()
    assert found.features["difference"][0] == pytest.approx(2, abs=0.4)
    assert "no fold changes" in found.headline()


def test_features_go_by_their_own_names():
    names = pd.DataFrame({"name": ["TP53", "ESR1", None, "ESR1"]})
    data = msnb.Dataset(np.eye(4), list("aabb"), list("wxyz"), annotations=names)
    assert feature_names(data).tolist() == ["TP53", "ESR1 (x)", "y", "ESR1 (z)"]


def noise(design, seed):
    rng = np.random.default_rng([seed, 1])
    if design == "sparse":
        data = intensities((50, 6), 69, seed)
        return data.replace(X=data.X * (rng.random(data.X.shape) < rng.random(69) ** 3))
    data = intensities((20, 20), 69, seed)
    if design == "plain":
        return data
    subjects = np.arange(40) // 4 if design == "replicates" else np.arange(40) % 20
    own_levels = rng.lognormal(0, 1, (20, 69))[subjects]
    return data.replace(X=data.X * own_levels, samples=data.samples.assign(subject=subjects))


@pytest.mark.parametrize("design", ["plain", "sparse", "replicates", "pairs"])
def test_noise_has_a_marker_in_one_study_of_twenty(design):
    found = []
    for seed in range(100):
        data = noise(design, seed)
        preparation, Z = TablePreparation.learn(data.X)
        views = SimpleNamespace(weights=np.zeros((Z.shape[1], 2)))
        markers = find_markers(data.replace(X=preparation.values(data.X)), preparation, views)
        table = markers.features
        found.append(
            [table["fdr"].min() <= 0.05, table["stability"].max() > markers.chance_stability]
        )
    assert np.sum(found, axis=0).max() <= stats.binom.ppf(0.99, 100, 0.05)
