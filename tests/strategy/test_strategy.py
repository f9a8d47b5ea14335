import numpy as np
import pytest

import msnb
from msnb import strategy
from msnb.classifiers import LDA, NearestNeighbour
from msnb.validation import compare_classifiers


def test_coupling_returns_consistent_probabilities_exactly():
    p = np.random.default_rng(0).dirichlet(np.ones(5), 20)
    assert strategy.couple(p[:, :, None] / (p[:, :, None] + p[:, None])) == pytest.approx(p)


def test_a_pair_of_no_weight_has_no_say():
    table = np.full((1, 3, 3), 0.5)
    table[0, 0, 1], table[0, 1, 0] = 0.99, 0.01
    weights = np.array([[1, 0, 1], [0, 1, 1], [1, 1, 1]])
    assert strategy.couple(table, weights)[0] == pytest.approx([1 / 3] * 3)
    assert strategy.couple(table).argmax() == 0


def test_each_pair_gets_its_own_features(shifted):
    data = shifted((15, 15, 15), effect=5)
    report = strategy.pair_report(data, 1)
    numbers = [int(name.split()[1]) for name in report.pairs["features"]]
    assert numbers[0] in (1, 2, 3)
    assert numbers[1] in (4, 5, 6)
    assert np.trace(report.confusion) == 45
    assert strategy.count_features(strategy.PairClassifier().fit(data.X, data.y)) <= 3


def test_choosing_genes_on_all_leukemia_samples_flatters():
    data = msnb.datasets.load("leukemia")
    honest = compare_classifiers(data, [strategy.PairClassifier()], None, 6).best.counting_error
    assert strategy.pair_report(data).optimistic_error < 0.06
    assert 0.18 < honest < 0.36


def test_fusion_learns_from_out_of_fold_scores(shifted):
    """A nearest neighbour is perfect on its own rows, so fusion on those would follow it."""
    train, test = (shifted((60, 60), 8, 2, seed) for seed in (0, 1))
    units = [1, 1, 1, *[100] * 5]
    fused = strategy.Fusion([NearestNeighbour(), LDA()], random_state=0).fit(
        train.X * units, train.y
    )
    assert fused.score(test.X * units, test.y) > 0.9
    assert abs(fused.final_[-1].coef_[0, 0]) < fused.final_[-1].coef_[0, 1] / 2


@pytest.mark.parametrize(("effect", "fused"), [(5, False), (0.5, True)])
def test_fusion_is_used_only_where_one_classifier_falls_short(shifted, effect, fused):
    data = shifted(effect=effect)
    model = strategy.strategy_pipeline(None, 2, 200, random_state=0).fit(data.X, data.y)
    assert model.estimators_[0].fused_ == fused


def test_rejects_on_srbct(srbct):
    train = srbct.training()
    model = strategy.RejectClassifier().fit(train.X, train.y)
    unknown, held = msnb.datasets.load("srbct-unknown"), srbct.take(~srbct.is_training)
    assert (model.decide(unknown.X)["reject"] == "distance").sum() >= 3
    assert (model.decide(held.X)["reject"] != "").sum() <= 4


def test_distance_is_tested_before_ambiguity(shifted):
    data = shifted((200, 200), 4)
    model = strategy.RejectClassifier().fit(data.X, data.y)
    middle, slope = data.X.mean(axis=0), np.diff(model.estimator_.coef_, axis=0)[0]
    across = np.array([slope[1], -slope[0], 0, 0])[np.argsort(model.neighbourhood_.columns)]
    rows = np.array([data.X[:200].mean(axis=0), middle, middle + 50 * across])
    assert model.decide(rows)["reject"].tolist() == ["", "ambiguity", "distance"]
    fresh = shifted((500, 500), 4, seed=1)
    assert (model.decide(fresh.X)["reject"] == "distance").mean() == pytest.approx(0.05, abs=0.03)
    curve = model.reject_curve(fresh.X, fresh.y).query("rule == 'ambiguity'")
    assert curve["error"].iloc[0] == pytest.approx(1 - model.score(fresh.X, fresh.y))
    assert curve.query("rejected > 0.3")["error"].max() < curve["error"].iloc[0] / 2


@pytest.mark.slow
@pytest.mark.parametrize("axis", [None, np.arange(1000.0)], ids=["table", "spectra"])
def test_the_whole_strategy_scores_at_chance_on_noise(axis):
    whole = strategy.strategy_pipeline(axis, n_rounds=500)
    studies = [msnb.datasets.noise(60, 1000, random_state=seed) for seed in range(10)]
    errors = [compare_classifiers(each, [whole], None, 10).best.balanced_error for each in studies]
    assert 0.45 <= np.mean(errors) <= 0.55


def test_the_default_strategy_keeps_five_subjects_a_feature_on_small_classes(srbct):
    small = srbct.select(classes=["BL", "NB"]).training()
    fitted = strategy.strategy_pipeline(max_error=1, min_crispness=0).fit(small.X, small.y)
    assert strategy.count_features(fitted) == len(small.y) // 5 == 4
    assert compare_classifiers(small, [fitted], None, 5).best.balanced_error < 0.3
