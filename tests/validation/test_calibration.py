"""Over many simulated studies, the figures mean what they claim."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.pipeline import make_pipeline

import msnb
from msnb.classifiers import make_classifier, predict_with_scores
from msnb.datasets import noise
from msnb.metrics import auc
from msnb.selection import TopFeatures, chance_census
from msnb.validation import compare_classifiers, permutation_test

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("replicates", [1, 3])
def test_every_classifier_scores_at_chance_on_noise(replicates):
    studies = (noise(60, 5000, replicates, seed) for seed in range(10))
    cells = pd.concat(compare_classifiers(data).summary for data in studies)
    means = cells.groupby(["classifier", "n_features"])["balanced_error"].mean().dropna()
    assert means.index.get_level_values(0).nunique() == 9
    assert means[~means.between(0.45, 0.55)].empty


def test_selecting_outside_the_splits_makes_noise_look_perfect():
    studies = (noise(60, 5000, random_state=seed) for seed in range(10))
    cells = [compare_classifiers(data, "svm", 100, select_outside=True).best for data in studies]
    assert np.mean([cell.balanced_error for cell in cells]) < 0.05


@pytest.mark.parametrize("name", ["lda", "svm"])
@pytest.mark.parametrize(
    ("sizes", "effect"), [((30, 30), 0), ((30, 30), 1.2), ((60, 15), 1.5), ((15, 15), 3)]
)
def test_intervals_cover_the_true_error_and_auc(shifted, name, sizes, effect):
    model, future = (
        make_pipeline(TopFeatures(5), make_classifier(name)),
        shifted((500, 500), 200, effect, 9999),
    )
    smaller = (
        shifted([2 * n // 3 for n in sizes], 200, effect, 1000 + seed) for seed in range(300)
    )
    errors, areas = [], []
    for data in smaller:
        answers, scores = predict_with_scores(model.fit(data.X, data.y), future.X)
        errors.append(np.mean(answers != future.y))
        areas.append(auc(scores[:, 1], future.y == "b"))
    error, area = np.mean(errors), np.mean(areas)
    studies = (shifted(sizes, 200, effect, seed) for seed in range(150))
    cells = [compare_classifiers(data, name, 5).best for data in studies]
    assert np.mean([cell.low <= error <= cell.high for cell in cells]) >= 0.9
    assert np.mean([cell.auc_low <= area <= cell.auc_high for cell in cells]) >= 0.9


def assert_uniform_or_conservative(p_values):
    for level in (0.05, 0.1, 0.25, 0.5):
        assert np.sum(np.array(p_values) <= level) <= binom.ppf(0.995, len(p_values), level)
    assert min(p_values) <= 0.05


@pytest.mark.parametrize("replicates", [1, 3])
def test_null_permutation_p_values(replicates):
    studies = (noise(24, 200, replicates, seed) for seed in range(200))
    assert_uniform_or_conservative(
        [
            permutation_test(data, "lda", [3, 8], 19, 5, random_state=seed).p_value
            for seed, data in enumerate(studies)
        ]
    )


def test_null_census_p_values():
    studies = (msnb.datasets.noise(24, 100, random_state=seed) for seed in range(200))
    assert_uniform_or_conservative(
        [
            chance_census(data, n_permutations=19, random_state=n).p_value
            for n, data in enumerate(studies)
        ]
    )
