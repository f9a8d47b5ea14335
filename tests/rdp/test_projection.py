from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from msnb import Dataset, InputError, rdp
from msnb.classifiers import LDA
from msnb.strategy import Fusion


def distances(data, rows, metric, alpha):
    if metric != "anderson-bahadur":
        return cdist(data.X, data.X[rows], metric)
    train = data.training()
    first, second = (np.cov(train.X[train.y == label].T) for label in data.classes)
    inverse = np.linalg.inv(alpha * first + (1 - alpha) * second)
    return cdist(data.X, data.X[rows], "mahalanobis", VI=inverse)


@pytest.mark.parametrize(
    ("metric", "rows"),
    [*product(rdp.METRICS, [[0, 25], [3, 4], [0, 25, 9]]), ("euclidean", [0, 25, 9, 31])],
)
def test_distances_to_the_references_are_kept(shifted, metric, rows):
    data = shifted(p=6).partition({"a": 15, "b": 15}, None)
    view = rdp.project(data, data.samples.index[rows], metric, alpha=0.3)
    embeds = view.samples["embeds"].to_numpy()
    kept = np.isclose(
        cdist(view.coordinates, view.references), distances(data, rows, metric, 0.3), atol=1e-6
    )
    assert (kept.all(axis=1) == embeds).all()
    assert embeds.all() or (len(rows) > 2 and metric in ("cityblock", "chebyshev"))
    assert ("do not embed" in view.headline()) == (not embeds.all())


def test_new_and_third_class_samples_are_shown_and_never_counted(shifted):
    data, new = shifted((10, 10, 10), effect=5), shifted(seed=9, effect=0)
    centroids = ["a centroid", "b centroid"]
    view = rdp.project(data, centroids, new=new)
    alone = rdp.project(data.select(classes=["a", "b"]), centroids)
    assert len(view.coordinates) == 70
    assert view.coordinates[:20].to_numpy() == pytest.approx(alone.coordinates.to_numpy())
    assert (view.train_errors, view.margin()) == (0, pytest.approx(alone.margin()))


def test_the_separator_ignores_validation_rows(shifted):
    data = shifted(p=4).partition(0.5)
    moved = data.replace(X=data.X + 3 * ~data.is_training[:, None])
    first, second = (
        rdp.project(d, None, "anderson-bahadur", rotation="best") for d in (data, moved)
    )
    assert first.references.equals(second.references)
    assert np.append(*first.separator) == pytest.approx(np.append(*second.separator))


def test_beta_between_centroids_is_the_generalised_discriminant(shifted):
    data = shifted(p=4, effect=1)
    first, second = data.X[:20], data.X[20:]
    S = 0.2 * np.cov(first.T) + 0.8 * np.cov(second.T)
    m1, m2 = first.mean(axis=0), second.mean(axis=0)
    expected = (data.X - (0.35 * m1 + 0.65 * m2)) @ np.linalg.solve(S, m1 - m2)
    assert rdp.discriminant(data, 0.2, 0.35).to_numpy() == pytest.approx(expected)
    view = rdp.project(data, ["a centroid", "b centroid"], "anderson-bahadur", 0.2, 0.35)
    assert ((view.samples["side"] < 0) == (expected > 0)).all()


def test_rotation_and_a_third_reference_never_add_errors(shifted):
    data, pair = shifted(p=5, effect=1), ["sample 1", "sample 40"]
    upright = rdp.project(data, pair).train_errors
    assert rdp.project(data, pair, rotation="best").train_errors <= upright
    assert rdp.project(data, [*pair, "sample 7"]).train_errors < upright


def test_ks_is_taken_on_the_reference_axis(shifted):
    data = shifted(effect=1).partition(0.5)
    view = rdp.project(data)
    x = view.coordinates["x"][data.y == "a"]
    expected = ks_2samp(x[data.is_training[:20]], x[~data.is_training[:20]])
    assert view.ks().iloc[1][["ks", "p_value"]].tolist() == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["sample 1", "sample 1"],), "chosen twice"),
        ((["sample 1", "nobody"],), "no reference 'nobody'"),
        ((None, "anderson-bahadur"), "Select a few features first"),
        ((["sample 1", "sample 26", "sample 1 "],), "no reference 'sample 1 '"),
        ((None, "cosine"), "no metric 'cosine'"),
    ],
)
def test_bad_choices(shifted, arguments, message):
    with pytest.raises(InputError, match=message):
        rdp.project(shifted(p=100), *arguments)


def test_references_that_do_not_embed_are_reported():
    square = Dataset([[0, 0], [1, 0], [1, 1], [0, 1]], list("aabb"))
    with pytest.raises(InputError, match="do not embed"):
        rdp.project(square, square.samples.index, "cityblock")


def test_a_planted_outlier_is_confirmed(shifted):
    data = shifted(p=5, effect=4)
    data.X[3, 4] += 30
    table = rdp.outliers(data)
    assert table["sample"][table["confirmed"]].tolist() == ["sample 4"]


def test_the_estimators_agree_with_project(shifted):
    data = shifted(p=5, effect=1).partition(0.6)
    train, view = data.training(), rdp.project(data, metric="cityblock")
    mapped = rdp.RDPMap(metric="cityblock").fit(train.X, train.y).transform(data.X)
    assert mapped == pytest.approx(view.coordinates.to_numpy(), abs=1e-6)
    answers = rdp.RDPClassifier(metric="cityblock").fit(train.X, train.y).predict(data.X)
    assert ((answers != data.y) == view.samples["wrong"]).all()


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(rdp.RDPMap(), PolynomialFeatures(2, include_bias=False), LDA()),
        Fusion(
            [rdp.RDPClassifier(rank=rank, leave_two_out=True) for rank in range(3)], random_state=0
        ),
        make_pipeline(rdp.RDPMap("orthogonal"), LDA()),
        rdp.RDPClassifier(rotation="best"),
        rdp.RDPClassifier("unsupervised"),
    ],
    ids=["quadratic", "fused", "two axes", "rotated", "unsupervised"],
)
def test_the_five_ideas_of_slide_76_classify(shifted, model):
    train, test = (shifted(p=6, effect=3, seed=seed) for seed in (0, 1))
    assert model.fit(train.X, train.y).score(test.X, test.y) >= 0.9


def test_classes_too_small_for_a_spread_have_no_far_outliers(shifted):
    for seed in range(3):
        data = shifted((4, 4), 3, 20, seed).partition(0.75)
        assert rdp.outliers(data, ["euclidean", "cityblock"]).empty
